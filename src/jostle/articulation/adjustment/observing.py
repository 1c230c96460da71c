"""Sightings of every kind, as targets and weights."""

from collections.abc import Sequence

import numpy as np

from jostle.articulation.adjustment.equations import Observations
from jostle.articulation.bodies import Body
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import kernel

_DEPTH_NOISE = 0.004
"""The error of depth in [m] that counts as one pixel. Beyond 1 m it grows with the square."""

_RELIEF = 0.15
"""With no depth, a point's distance from the guess that counts as one pixel, as a share of the guess."""

_ALONG_EDGES = 0.01
"""Share of an error along an edge that counts. With none, the point's place would be unknown."""

_CORNER = np.array([1, 0, 1], np.float32)


def observe(bodies: Sequence[Body], frames: Array, chosen: Sequence[Array]) -> tuple[Observations, Array]:
    """Of the `chosen` points of each body, and whether each sighting's depth was measured.

    A point with no depth is held weakly at that of its body, or at 1.
    """
    parts = [_sightings(body, frames, own) for body, own in zip(bodies, chosen, strict=True)]
    counts, frame, target, sharpness = map(np.concatenate, zip(*parts, strict=True))
    first, link = (
        np.append(0, counts.cumsum()),
        np.repeat(np.arange(len(bodies)), [len(own) for own in chosen]),
    )
    target, ranged, body = target.astype(np.float64), np.isfinite(target[:, 2]), bodies[0]
    if not (body.perspective and (camera := body.camera)):
        weight = np.tile(np.append(_CORNER, 1) / float(body.noise), (len(target), 1)).astype(np.float64)
        return Observations(first, link, frame, target, weight, False), ranged
    usual = _usual(target[ranged, 2], 1.0)
    guesses = np.array([_usual(part[2][np.isfinite(part[2][:, 2]), 2], usual) for part in parts])
    weight = _weigh(first, guesses[link], target, sharpness.astype(np.float32, copy=False), camera.matrix)
    return Observations(first, link, frame, target, weight, True), ranged


def _sightings(body: Body, frames: Array, points: Array) -> tuple[Array, Array, Array, Array]:
    """How many each point has, and the frame, values and sharpness of each."""
    visible = body.visible[frames][:, points].T
    point, frame = np.divmod(np.flatnonzero(visible), len(frames))
    places = frames[frame] * len(body) + points[point]
    values = body.seen.reshape(-1, 3).take(places, axis=0)
    if body.sharpness is None:
        return visible.sum(axis=1), frame, values, np.broadcast_to(_CORNER, values.shape)
    return visible.sum(axis=1), frame, values, body.sharpness.reshape(-1, 3).take(places, axis=0)


def _usual(depths: Array, otherwise: float) -> float:
    return float(np.median(depths[:: 1 + len(depths) // 500])) if len(depths) else otherwise


@kernel
def _weigh(first: Array, guesses: Array, target: Array, sharpness: Array, matrix: Array) -> Array:
    """The weights of pixels with depths, which are turned into targets in place."""
    weight, focal = np.empty((len(target), 4)), matrix[0, 0]
    for p in range(len(guesses)):
        ranged = False
        for i in range(first[p], first[p + 1]):
            for k in range(3):
                weight[i, k] = focal * (_ALONG_EDGES * (k != 1) + (1 - _ALONG_EDGES) * sharpness[i, k])
            depth, known = target[i, 2], not np.isnan(target[i, 2])
            weight[i, 3] = min(depth, 1.0) ** 2 / _DEPTH_NOISE if known else 0.0
            for k in range(2):
                target[i, k] = (target[i, k] - matrix[k, 2]) / matrix[k, k]
            target[i, 2] = 1 / (depth if known else guesses[p])
            ranged |= known
        if not ranged and first[p] < first[p + 1]:
            weight[first[p], 3] = guesses[p] / _RELIEF
    return weight
