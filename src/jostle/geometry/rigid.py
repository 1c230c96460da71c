"""The rigid motion between matched points."""

import numpy as np

from jostle.geometry.ransac import Consensus, draw_samples, ransac
from jostle.geometry.transforms import apply, from_rotation_translation
from jostle.runtime.arrays import Array, Points, Transform


def fit_rigid(source: Points, target: Points) -> Transform:
    """`T_target_source` with the least squared error (Kabsch). Stacks of clouds give a stack."""
    source_centre = source.mean(axis=-2, keepdims=True, dtype=np.float64)
    target_centre = target.mean(axis=-2, keepdims=True, dtype=np.float64)
    u, _, vt = np.linalg.svd(np.swapaxes(target - target_centre, -1, -2) @ (source - source_centre))
    u[..., -1] *= np.sign(np.linalg.det(u @ vt))[..., None]  # Else flat clouds are mirrored half of the time.
    rotation = u @ vt
    translation = target_centre - source_centre @ np.swapaxes(rotation, -1, -2)
    return from_rotation_translation(rotation, translation[..., 0, :])


def fit_rigid_robust(
    source: Points, target: Points, tolerance: Array | float, rng: np.random.Generator, trials: int = 200
) -> Consensus | None:
    """The `T_target_source` that brings most points within `tolerance` [m], if any does. No NaN."""
    return ransac(
        draw_samples(len(source), source.shape[1], trials, rng),
        fit=lambda chosen: fit_rigid(source[chosen], target[chosen]),
        errors=lambda T: np.linalg.norm(apply(T, source) - target, axis=-1),
        tolerance=tolerance,
    )
