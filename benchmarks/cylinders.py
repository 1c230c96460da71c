"""The axis of a noisy half cylinder among outliers, against pyRANSAC-3D. All of it is simulated."""

import json
import random
import time
from pathlib import Path

import numpy as np

from jostle.geometry.cylinder import fit_cylinder_by_gaussian_image, fit_cylinder_robust
from jostle.geometry.transforms import rotation_from_vector

NOISE_M, TOLERANCE_M, RADII_M = 0.001, 0.003, (0.01, 0.15)

PEER_TRIALS = 1000
"""A tenth of its default, at which a cloud takes it 6 s."""


def half_cylinder(rng, count=2000, outliers=0.3):
    """Points on one side of a can of 3 to 5 cm radius and in a box around it, and its axis."""
    radius, height, on = rng.uniform(0.03, 0.05), rng.uniform(0.1, 0.2), round(count * (1 - outliers))
    angles = rng.uniform(0, np.pi, on)
    wall = np.column_stack([radius * np.cos(angles), radius * np.sin(angles), rng.uniform(0, height, on)])
    clutter = rng.uniform((-0.1, -0.1, -0.02), (0.1, 0.1, height + 0.02), (count - on, 3))
    points = rng.permutation(np.vstack([wall + rng.normal(0, NOISE_M, wall.shape), clutter]))
    rotation = rotation_from_vector(rng.normal(size=3))
    return points @ rotation.T + (0, 0, 0.7), rotation[:, 2]


def degrees_between(axis, other):
    return float(np.degrees(np.arccos(min(1, abs(axis @ other)))))


def measure(data: Path, clouds: int = 30) -> dict:
    """Each method gets the bare points, so jostle's times include its normals."""
    import pyransac3d

    rng = np.random.default_rng(0)
    random.seed(0)  # pyRANSAC-3D draws from the standard library.
    cases = [half_cylinder(rng) for _ in range(clouds)]
    methods = {
        "jostle": lambda points: fit_cylinder_robust(points, TOLERANCE_M, RADII_M, rng).model[3:6],
        "paper": lambda points: fit_cylinder_by_gaussian_image(points, TOLERANCE_M, RADII_M, rng).model[3:6],
        "pyransac3d": lambda points: np.array(pyransac3d.Cylinder().fit(points, TOLERANCE_M, PEER_TRIALS)[1]),
    }
    return {name: _measured(method, cases) for name, method in methods.items()}


def _measured(method, cases):
    errors, seconds = [], []
    for points, axis in cases:
        start = time.perf_counter()
        found = method(points)
        seconds.append(time.perf_counter() - start)
        errors.append(degrees_between(found, axis))
    return {
        "median_deg": round(float(np.median(errors)), 2),
        "worst_deg": round(max(errors), 2),
        "median_ms": round(1000 * float(np.median(seconds)), 1),
    }


if __name__ == "__main__":
    print(json.dumps(measure(Path()), indent=2))
