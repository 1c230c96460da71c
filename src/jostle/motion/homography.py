"""The small homography that best explains the shifts of some pixels, of which some can slide along edges."""

from typing import NamedTuple

import numpy as np

from jostle.runtime.arrays import Array, Pixels
from jostle.sensing.tracks import across

_STIFFNESS = np.diag([1e-4, 1e-4, 1e-4, 1e-4, 0.02, 0.02, 0.02, 0.02])
"""Against shift, zoom, turn, shear and perspective. A thin part shows only the first four."""

_FEWEST = 4


class Shifts(NamedTuple):
    pixels: Pixels
    shifts: Pixels
    edges: Array
    """(n, 2) as in `Tracks`."""
    found: Array
    """(n,) bool: the shifts that count."""

    @property
    def strays(self) -> Array:
        """The shifts' lengths across their edges."""
        return np.asarray(np.hypot(*across(self.shifts, self.edges).T))


def fit_homography(seen: Shifts, noise: float) -> Array:
    """3×3, and the identity if too few are found. Errors beyond `noise` [px] count less and less."""
    pixels, shifts, edges = (part[seen.found] for part in seen[:3])
    if len(pixels) < _FEWEST:
        return np.eye(3)
    centre, size = pixels.mean(axis=0), pixels.std(axis=0).max() + 1e-9
    x, y = ((pixels - centre) / size).T
    one, zero = np.ones(len(x)), np.zeros(len(x))
    rows = np.array(
        [
            [one, zero, x, -y, x, y, x * x, x * y, shifts[:, 0]],
            [zero, one, y, x, -y, x, x * y, y * y, shifts[:, 1]],
        ]
    )
    rows -= edges.T[:, None] * (edges[:, 0] * rows[0] + edges[:, 1] * rows[1])
    weights = one
    for _ in range(3):
        system = ((rows * weights) @ rows.swapaxes(1, 2)).sum(axis=0)
        best = np.linalg.solve(system[:8, :8] + weights.sum() * _STIFFNESS, system[:8, 8])
        weights = 1 / (1 + ((best @ rows[:, :8] - rows[:, 8]) ** 2).sum(axis=0) / noise**2)
    u, v, zoom, turn, squeeze, shear, g, h = best / size
    change = np.array([[zoom + squeeze, shear - turn, u], [shear + turn, zoom - squeeze, v], [-g, -h, 0]])
    to_pixels = np.array([[size, 0, centre[0]], [0, size, centre[1]], [0, 0, 1]])
    return np.asarray(np.eye(3) + to_pixels @ change @ np.linalg.inv(to_pixels))


def local_maps(homography: Array, pixels: Pixels) -> Array:
    """(n, 2, 3) the affine maps from around each of `pixels`, as the origin, that agree with `homography`."""
    rays = pixels @ homography[:, :2].T + homography[:, 2]
    places = rays[:, :2, None] / rays[:, 2, None, None]
    return np.dstack([(homography[:2, :2] - places * homography[2, :2]) / rays[:, 2, None, None], places])
