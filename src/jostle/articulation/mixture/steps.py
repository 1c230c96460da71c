"""Gauss-Newton steps on the motions of links, in two or three dimensions."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from jostle.articulation.mixture.cloud import Cloud, Samples, squares
from jostle.articulation.mixture.views import Matches
from jostle.geometry.transforms import apply, from_rotation_translation
from jostle.runtime.arrays import Array

MATCH_NOISE = 0.4
"""In [unit]: the standard deviation of a right match."""

LINK_GIVE = (0.02, 0.05)
"""In a photo, the standard deviations of a link's size from the others', and of its foreshortening."""

_STRETCHES = np.array([[[1.0, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]]])
"""What a photo adds to a rigid motion: a change of distance, and two of foreshortening."""

_DAMPING = 0.01
"""Share of a point's weight that holds it where it is, so that a straight edge does not slide away."""


class Pulls(NamedTuple):
    """What draws each of a stack of motions. Each pull acts along its direction only."""

    points: Array
    """(motions, n, d), as the motion places them now."""
    directions: Array
    gaps: Array
    """(motions, n) in [unit]: how far each point should go."""
    weights: Array
    """In [1 / unit²]."""


def match_fits(T: Array, matches: Matches, noise: float = MATCH_NOISE) -> Array:
    """(motions, matches): from 0 to 1, how well each motion explains each match."""
    return np.asarray(np.exp(-squares(matches.target - apply(T, matches.source)) / (2 * noise**2)))


def with_matches(pulls: Pulls, T: Array, matches: Matches, weights: Array) -> Pulls:
    """`pulls`, and one along each axis for each match."""
    points = apply(T, matches.source)
    gaps, d = matches.target - points, points.shape[-1]
    axes = np.broadcast_to(np.tile(np.eye(d), (points.shape[1], 1)), (len(T), points.shape[1] * d, d))
    more = Pulls(points.repeat(d, axis=1), axes, gaps.reshape(axes.shape[:2]), weights.repeat(d, axis=1))
    return Pulls(*(np.concatenate(pair, axis=1) for pair in zip(pulls, more, strict=True)))


def step(T: Array, pulls: Pulls, scales: Array | float, give: tuple[float, float]) -> Array:
    """The motions that `pulls` ask for. In 2-D they may stretch.

    `give` has the standard deviations of a motion's size from `scales`, and of its foreshortening.
    """
    d, weights = T.shape[-1] - 1, pulls.weights
    unit = np.eye(d)
    turns = np.array([np.outer(a, b) - np.outer(b, a) for a, b in combinations(unit, 2)])
    ways = np.concatenate([turns, _STRETCHES]) if d == 2 else turns
    total = weights.sum(axis=1) + 1e-9
    centres = (weights[:, None] @ pulls.points)[:, 0] / total[:, None]
    arms = pulls.points - centres[:, None]
    levers = (pulls.directions[..., None] * arms[..., None, :]).reshape(*weights.shape, d * d)
    slopes = np.concatenate([pulls.directions, levers @ ways.reshape(-1, d * d).T], axis=2)
    weighted = (slopes * weights[..., None]).transpose(0, 2, 1)
    normal, wanted = weighted @ slopes, (weighted @ pulls.gaps[..., None])[..., 0]
    spread = (weights * squares(arms)).sum(axis=1)
    held = _DAMPING * np.column_stack([*[total] * d, *[spread / d] * len(ways)]) + 1e-6
    if d == 2:
        linear = T[:, :2, :2] / np.reshape(scales, (-1, 1, 1))
        strain = np.einsum("nij,kij->nk", linear @ linear.transpose(0, 2, 1) - unit, _STRETCHES) / 4
        stiffness = np.array(give)[[0, 1, 1]] ** -2.0
        held[:, -3:] += stiffness
        wanted[:, -3:] -= stiffness * strain
    change = np.linalg.solve(normal + held[:, None] * np.eye(held.shape[1]), wanted[..., None])[..., 0]
    half = np.tensordot(change[:, d:], ways, 1) / 2
    linear = np.linalg.solve(unit - half, unit + half)  # Cayley's form, so that a turn stays a rotation.
    return np.asarray(
        from_rotation_translation(linear, centres + change[:, :d] - (linear @ centres[..., None])[..., 0]) @ T
    )


def scale_of(T: Array) -> Array:
    """How much each motion enlarges."""
    return np.asarray(np.abs(np.linalg.det(T)) ** (1 / (T.shape[-1] - 1)))


def align(
    T: Array,
    spots: Samples,
    matches: Matches,
    cloud: Cloud,
    reaches: tuple[float, ...],
    give: tuple[float, float],
) -> Array:
    """Each motion, drawn to where most `spots` and `matches` fit, in a step for each reach [unit]."""
    scales = scale_of(T)
    for reach in reaches:
        moved = spots.moved(T)
        nearest, fits = cloud.nearest(moved, reach)
        gaps = np.einsum("...i,...i", cloud.samples.points[nearest] - moved.points, moved.normals)
        pulls = Pulls(moved.points, moved.normals, gaps, fits / reach**2)
        noise = max(reach, MATCH_NOISE)
        T = step(T, with_matches(pulls, T, matches, match_fits(T, matches, noise) / noise**2), scales, give)
    return T
