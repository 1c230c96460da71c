"""Endless cylinders as seven numbers in [m]: a point of the axis, its unit direction, and the radius."""

import numpy as np

from jostle.geometry.normals import estimate_normals
from jostle.geometry.ransac import Consensus, draw_samples, ransac
from jostle.geometry.sphere import fit_sphere_robust, with_radius_between
from jostle.runtime.arrays import Array, Points

_SCORED = 300
"""Points that rank the samples: enough to tell a share of inliers to 3%."""

_NEIGHBOURS_SHARE = 1 / 50
"""Of the cloud, for a normal. A fixed number would span less than the noise in a dense cloud."""

_MIN_NEIGHBOURS = 8

_MIN_POINTS = 6
"""Five points lie on some cylinder wherever they are."""

_STEPS = 8
"""Of Gauss-Newton, each of which chooses its inliers anew."""

_OFF_GREAT_CIRCLE = 0.2
"""In [rad]: normals from a few noisy neighbours are about this far off."""


def distance_to_cylinder(cylinder: Array, points: Points) -> Array:
    """Signed distance in [m], positive outside. A stack of cylinders gives a row for each."""
    offsets = [points[:, k] - cylinder[..., k, None] for k in range(3)]
    along = sum(offsets[k] * cylinder[..., 3 + k, None] for k in range(3))
    squares = sum(offset * offset for offset in offsets) - along * along
    return np.asarray(np.sqrt(np.maximum(squares, 0)) - cylinder[..., 6:])


def fit_cylinder_robust(
    points: Points,
    tolerance: Array | float,
    radii: tuple[float, float],
    rng: np.random.Generator,
    normals: Array | None = None,
    trials: int = 300,
) -> Consensus | None:
    """The cylinder within `tolerance` [m] of most of `points`, if there is one with a radius between `radii`.

    Two points with their normals propose one, and least squares on the points alone finishes the best.
    `normals` may face either way; by default they come from each point's neighbours.
    """
    if len(points) < _MIN_POINTS:
        return None
    scored = rng.permutation(len(points))[:_SCORED]
    few = points[scored].astype(np.float64)
    facing = _normals(points, few) if normals is None else normals[scored]
    pairs = draw_samples(len(few), 2, trials, rng)
    proposed = with_radius_between(_from_pairs(few[pairs], facing[pairs]), radii)
    relative = distance_to_cylinder(proposed, few) / np.broadcast_to(tolerance, len(points))[scored]
    best = proposed[np.argmin(np.fmin(relative * relative, 1).sum(axis=1))]
    return _refined(best, points, tolerance, radii)


def fit_cylinder_by_gaussian_image(
    points: Points,
    tolerance: Array | float,
    radii: tuple[float, float],
    rng: np.random.Generator,
    normals: Array | None = None,
    axes: int = 4,
) -> Consensus | None:
    """As `fit_cylinder_robust`, by two nested searches (Chaperon and Goulette).

    A cylinder's normals lie on a great circle of the unit sphere, whose pole is the axis. For each of
    several `axes`, the points with such normals are projected along it, and searched for a circle.
    """
    if len(points) < _MIN_POINTS:
        return None
    normals = _normals(points, points) if normals is None else normals
    tolerances = np.broadcast_to(tolerance, len(points))
    found = []
    for _ in range(axes):
        if (ring := _great_circle(normals, rng)) is None:
            continue
        across = _across(ring.model)
        circle = fit_sphere_robust(points[ring.inliers] @ across.T, tolerances[ring.inliers], radii, rng, 100)
        if circle is not None:
            start = np.concatenate([circle.model[:2] @ across, ring.model, circle.model[2:]])
            found.append(_refined(start, points, tolerance, radii))
    return max(filter(None, found), key=lambda fit: fit.inliers.sum(), default=None)


def _normals(points: Points, at: Points) -> Array:
    return estimate_normals(points, max(_MIN_NEIGHBOURS, round(_NEIGHBOURS_SHARE * len(points))), at)


def _from_pairs(points: Array, normals: Array) -> Array:
    """The axis is square to both normals, and passes where they cross. NaN for parallel ones."""
    axis = np.cross(normals[:, 0], normals[:, 1])
    sine = np.linalg.norm(axis, axis=1, keepdims=True)
    sine[sine < 1e-6] = np.nan
    axis /= sine
    apart = points[:, 1:] - points[:, :1]
    reach = (np.cross(apart, normals[:, ::-1]) * axis[:, None]).sum(axis=2) / sine
    return np.column_stack([points[:, 0] + reach[:, :1] * normals[:, 0], axis, np.abs(reach).mean(axis=1)])


def _great_circle(normals: Array, rng: np.random.Generator) -> Consensus | None:
    """Few trials, so that each call may find another."""
    known = np.nan_to_num(normals)
    return ransac(
        draw_samples(len(normals), 2, 10, rng),
        fit=lambda chosen: np.linalg.eigh(np.swapaxes(known[chosen], 1, 2) @ known[chosen])[1][..., 0],
        errors=lambda poles: np.abs(poles @ normals.T),
        tolerance=_OFF_GREAT_CIRCLE,
    )


def _refined(
    cylinder: Array, points: Points, tolerance: Array | float, radii: tuple[float, float]
) -> Consensus | None:
    for step in range(_STEPS + 1):
        inliers = np.abs(distance_to_cylinder(cylinder, points)) < tolerance
        if inliers.sum() < _MIN_POINTS:
            return None
        if step < _STEPS:
            cylinder = _improved(cylinder, points[inliers])
    return Consensus(cylinder, inliers) if radii[0] <= cylinder[6] <= radii[1] else None


def _improved(cylinder: Array, points: Points) -> Array:
    """One step of Gauss-Newton, which also slides the axis's point to the middle of `points`."""
    axis, across = cylinder[3:6], _across(cylinder[3:6])
    offsets = points - cylinder[:3]
    along, flat = offsets @ axis, offsets @ across.T
    distances = np.linalg.norm(flat, axis=1)
    outwards = flat / np.maximum(distances, 1e-12)[:, None]
    slopes = np.column_stack([outwards, outwards * (along - along.mean())[:, None], np.ones(len(points))])
    step = np.linalg.lstsq(slopes.T @ slopes, slopes.T @ (distances - cylinder[6]))[0]
    centre, axis = cylinder[:3] + along.mean() * axis + step[:2] @ across, axis + step[2:4] @ across
    return np.concatenate([centre, axis / np.linalg.norm(axis), cylinder[6:] + step[4]])


def _across(axis: Array) -> Array:
    """Two unit vectors square to `axis` and to each other."""
    return np.linalg.svd(axis[None])[2][1:]
