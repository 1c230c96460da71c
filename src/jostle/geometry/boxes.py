"""A few boxes that hug some points, and the inertia of the solid that they make."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from jostle.geometry.transforms import apply, from_rotation_translation, inverse
from jostle.runtime.arrays import Array, Points, Transform

_FEWEST = 12
"""Points in a box that comes of a split. With fewer, the boxes would leave the surface between them out."""

_PRICE = 0.025
"""What one more box must save, as a share of the volume of a single box around all."""


@dataclass(frozen=True, eq=False)
class Box:
    pose: Transform
    """From the box's own frame, at its centre."""
    sides: Array
    """(3,) in [m]."""

    @property
    def volume(self) -> float:
        return float(self.sides.prod())

    @property
    def corners(self) -> Points:
        return apply(self.pose, self.sides * np.array([*product((-0.5, 0.5), repeat=3)]))

    def clears(self, other: Box) -> bool:
        """Whether the plane of a face lies between the two. That misses a few near their edges."""
        for a, b in ((self, other), (other, self)):
            corners = apply(inverse(a.pose), b.corners)
            if ((corners.min(axis=0) > a.sides / 2) | (corners.max(axis=0) < -a.sides / 2)).any():
                return True
        return False


def fit_boxes(points: Points, thinnest: float, splits: int = 4) -> list[Box]:
    """Up to 2 ** `splits` boxes that hold all of `points`, with no side below `thinnest` [m]."""
    price = _PRICE * _tight_box(points, thinnest).volume

    def cheapest(some: Points, depth: int) -> list[Box]:
        whole = _tight_box(some, thinnest)
        along = (some - whole.pose[:3, 3]) @ whole.pose[:3, whole.sides.argmax()]
        if depth == splits or min((along < 0).sum(), (along >= 0).sum()) < _FEWEST:
            return [whole]
        seam = np.abs(along) <= np.quantile(np.abs(along), 0.04)  # In both halves, so that they meet.
        parts = [box for half in (along < 0, along >= 0) for box in cheapest(some[half | seam], depth + 1)]
        return min([whole], parts, key=lambda boxes: sum(box.volume + price for box in boxes))

    return cheapest(points, 0)


def inertia(boxes: Sequence[Box], density: float) -> tuple[float, Array, Array]:
    """The mass [kg], its centre, and the 3×3 inertia about that [kg m²], at a `density` in [kg / m³]."""
    masses = density * np.array([box.volume for box in boxes])
    centre = np.average([box.pose[:3, 3] for box in boxes], axis=0, weights=masses)
    spread = np.zeros((3, 3))
    for mass, box in zip(masses, boxes, strict=True):
        edges, arm = box.pose[:3, :3] * box.sides, box.pose[:3, 3] - centre
        spread += mass * (edges @ edges.T / 12 + np.outer(arm, arm))
    return float(masses.sum()), centre, np.trace(spread) * np.eye(3) - spread


def _tight_box(points: Points, thinnest: float) -> Box:
    """Principal axes lie across the corners of a square face, so the box is turned about each in turn."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1]
    axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
    for plane in ([1, 2], [0, 1], [0, 2]) * 2:
        angle = np.radians(cv2.minAreaRect((centred @ axes[:, plane] / thinnest).astype(np.float32))[2])
        angle = (angle + np.pi / 4) % (np.pi / 2) - np.pi / 4
        axes[:, plane] = axes[:, plane] @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    low, high = (points @ axes).min(axis=0), (points @ axes).max(axis=0)
    return Box(from_rotation_translation(axes, axes @ (low + high) / 2), np.maximum(high - low, thinnest))
