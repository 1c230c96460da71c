"""Spheres as their centre and radius in [m]. The same code fits circles to points in a plane."""

import numpy as np

from jostle.geometry.ransac import Consensus, draw_samples, ransac
from jostle.runtime.arrays import Array, Points

_STEPS = 4
"""Of Gauss-Newton, which starts close."""

_FLAT = 1e-12
"""The least variance in any direction, as a share of the whole, of points that fix a centre."""


def fit_sphere(points: Points) -> Array:
    """The sphere with the least squared distance to `points`. A stack of clouds gives a stack.

    All NaN where they lie in one plane (for a circle, on one line).
    """
    mean = points.mean(axis=-2, keepdims=True, dtype=np.float64)
    offsets = points - mean  # Squares of far coordinates would swallow the curvature.
    centre = _regress(offsets, (offsets * offsets).sum(axis=-1, keepdims=True) / 2)
    # That is exact for the fewest points. On a noisy cap it is too small, so true distances follow.
    for _ in range(_STEPS if points.shape[-2] > points.shape[-1] + 1 else 0):
        distances = np.linalg.norm(offsets - centre, axis=-1, keepdims=True)
        centre = centre + _regress((offsets - centre) / np.maximum(distances, 1e-12), distances)
    radius = np.linalg.norm(offsets - centre, axis=-1).mean(axis=-1, keepdims=True)
    return np.concatenate([(mean + centre)[..., 0, :], radius], axis=-1)


def distance_to_sphere(sphere: Array, points: Points) -> Array:
    """Signed distance in [m], positive outside. A stack of spheres gives a row for each."""
    squares = sum((points[:, k] - sphere[..., k, None]) ** 2 for k in range(points.shape[1]))
    return np.asarray(np.sqrt(squares) - sphere[..., -1:])


def fit_sphere_robust(
    points: Points,
    tolerance: Array | float,
    radii: tuple[float, float],
    rng: np.random.Generator,
    trials: int = 300,
) -> Consensus | None:
    """The sphere within `tolerance` [m] of most of `points`, with a radius between `radii`; or None."""
    return ransac(
        draw_samples(len(points), points.shape[1] + 1, trials, rng),
        fit=lambda chosen: with_radius_between(fit_sphere(points[chosen]), radii),
        errors=lambda spheres: np.abs(distance_to_sphere(spheres, points)),
        tolerance=tolerance,
    )


def with_radius_between(shapes: Array, radii: tuple[float, float]) -> Array:
    """`shapes`, whose last number is the radius, with NaN for any outside `radii` [m].

    Unbounded, a sphere or a cylinder beats the plane on a flat patch, by bending to its noise.
    """
    radius = shapes[..., -1:]
    return np.where((radii[0] <= radius) & (radius <= radii[1]), shapes, np.nan)


def _regress(inputs: Array, outputs: Array) -> Array:
    """The slopes, as a row, of the best affine map from `inputs` to `outputs`; NaN if they are not fixed."""
    inputs = np.nan_to_num(inputs - inputs.mean(axis=-2, keepdims=True))
    spread, axes = np.linalg.eigh(np.swapaxes(inputs, -1, -2) @ inputs)
    spread = np.where(spread > _FLAT * spread[..., -1:], spread, np.nan)
    along = np.swapaxes(outputs, -1, -2) @ inputs @ axes / spread[..., None, :]
    return np.asarray(along @ np.swapaxes(axes, -1, -2))
