"""Planes as four numbers: a unit normal that faces the origin, and the origin's height in [m]."""

import numpy as np

from jostle.geometry.ransac import Consensus, draw_samples, ransac
from jostle.runtime.arrays import Array, Points


def fit_plane(points: Points) -> Array:
    """The plane with the least squared distance to `points`. A stack of clouds gives a stack."""
    centre = points.mean(axis=-2, keepdims=True, dtype=np.float64)  # float32 sums drift far from the origin.
    normal = np.linalg.eigh(np.swapaxes(points - centre, -1, -2) @ (points - centre))[1][..., 0]
    offset = -(normal * centre[..., 0, :]).sum(axis=-1, keepdims=True)
    return np.asarray(np.concatenate([normal, offset], axis=-1) * np.where(offset < 0, -1, 1))


def height_above(plane: Array, points: Points) -> Array:
    """Signed distance in [m], positive on the origin's side. A stack of planes gives a row for each."""
    return np.asarray(plane[..., :3] @ points.T + plane[..., 3:])


def fit_plane_robust(
    points: Points, tolerance: Array | float, rng: np.random.Generator, trials: int = 100
) -> Consensus | None:
    """The plane within `tolerance` [m] of most of `points`, if there is one."""
    return ransac(
        draw_samples(len(points), 3, trials, rng),
        fit=lambda chosen: fit_plane(points[chosen]),
        errors=lambda planes: np.abs(height_above(planes, points)),
        tolerance=tolerance,
    )
