"""From a burst of votes to the affine map that most of them agree on."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jostle.recognition.votes import SEEN, STEP, WEIGHT, XU, XV, YU, YV, Bursts, U, V, X, Y
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import inlined, kernel

_ANCHORS = 8
"""Votes of a burst that are tried as the start of its fit."""

_LEVER = 5.0
"""In [samples]: a patch's own map counts like points this far from its centre."""


class Places(NamedTuple):
    """Where views may lie in a picture, the best supported first."""

    views: Array
    homography: Array
    """(n, 3, 3), from unit coordinates to the picture's pixels."""
    support: Array
    """(n, 3): mean u and v of the matches that agree, and their mean squared distance from there."""
    weight: Array
    """Of those matches."""
    activation: Array
    """The weight of the whole burst."""


def fit_places(bursts: Bursts) -> Places:
    homography, support, weight = _fit_all(bursts.votes, bursts.starts)
    order = np.argsort(-weight, kind="stable")
    return Places(
        bursts.view[order], homography[order], support[order], weight[order], bursts.activation[order]
    )


@kernel
def _fit_all(votes: Array, starts: Array) -> tuple[Array, Array, Array]:
    count = len(starts) - 1
    homography, support, weight = np.zeros((count, 3, 3)), np.zeros((count, 3)), np.zeros(count)
    trust = np.empty(len(votes))
    for i in range(count):
        burst, affine, centre = votes[starts[i] : starts[i + 1]], homography[i], support[i]
        best, most = 0, -1.0
        for anchor in range(0, len(burst), (len(burst) - 1) // _ANCHORS + 1):
            _start_from(burst[anchor], affine, centre)
            agreement = _weigh(burst, affine, centre, 0.2, trust)
            if agreement > most:
                best, most = anchor, agreement
        _start_from(burst[best], affine, centre)
        for slack in (0.2, 0.08):
            _weigh(burst, affine, centre, slack, trust)
            _refit(burst, trust, affine, centre)
        weight[i] = _weigh(burst, affine, centre, 0.04, trust)
    return homography, support, weight


@inlined
def _start_from(vote: Array, affine: Array, centre: Array) -> None:
    for row in range(2):
        affine[row, 0], affine[row, 1] = vote[XU + 2 * row], vote[XV + 2 * row]
        affine[row, 2] = vote[X + row] - affine[row, 0] * vote[U] - affine[row, 1] * vote[V]
    affine[2, 2], centre[0], centre[1] = 1, vote[U], vote[V]


@inlined
def _weigh(burst: Array, affine: Array, centre: Array, slack: float, trust: Array) -> float:
    """Fill `trust` with each vote's weight times its agreement, and sum the best of each seen patch.

    The error allowed is a sample, and `slack` times the distance from `centre`.
    """
    area = abs(affine[0, 0] * affine[1, 1] - affine[0, 1] * affine[1, 0])
    total = best = 0.0
    for i in range(len(burst)):
        vote = burst[i]
        dx = affine[0, 0] * vote[U] + affine[0, 1] * vote[V] + affine[0, 2] - vote[X]
        dy = affine[1, 0] * vote[U] + affine[1, 1] * vote[V] + affine[1, 2] - vote[Y]
        distance = (vote[U] - centre[0]) ** 2 + (vote[V] - centre[1]) ** 2
        allowed = 2 * vote[STEP] ** 2 + slack**2 * area * distance
        trust[i] = vote[WEIGHT] / (1 + ((dx * dx + dy * dy) / allowed) ** 2)
        if i and vote[SEEN] != burst[i - 1, SEEN]:
            total, best = total + best, 0.0
        best = max(best, trust[i])
    return total + best


@inlined
def _refit(burst: Array, trust: Array, affine: Array, centre: Array) -> None:
    """Least squares on the votes' points and on their own maps, which is well posed from one vote up."""
    total, u, v, x, y = 1e-12, 0.0, 0.0, 0.0, 0.0
    for i in range(len(burst)):
        vote, w = burst[i], trust[i]
        total, u, v, x, y = total + w, u + w * vote[U], v + w * vote[V], x + w * vote[X], y + w * vote[Y]
    u, v, x, y = u / total, v / total, x / total, y / total
    uu = uv = vv = xu = xv = yu = yv = 0.0
    for i in range(len(burst)):
        vote, w = burst[i], trust[i]
        du, dv, dx, dy = vote[U] - u, vote[V] - v, vote[X] - x, vote[Y] - y
        lever = (_LEVER * vote[STEP]) ** 2 / abs(vote[XU] * vote[YV] - vote[XV] * vote[YU])
        uu, uv, vv = uu + w * (du * du + lever), uv + w * du * dv, vv + w * (dv * dv + lever)
        xu, xv = xu + w * (dx * du + lever * vote[XU]), xv + w * (dx * dv + lever * vote[XV])
        yu, yv = yu + w * (dy * du + lever * vote[YU]), yv + w * (dy * dv + lever * vote[YV])
    det = uu * vv - uv * uv + 1e-30
    affine[0, 0], affine[0, 1] = (xu * vv - xv * uv) / det, (xv * uu - xu * uv) / det
    affine[1, 0], affine[1, 1] = (yu * vv - yv * uv) / det, (yv * uu - yu * uv) / det
    affine[0, 2] = x - affine[0, 0] * u - affine[0, 1] * v
    affine[1, 2] = y - affine[1, 0] * u - affine[1, 1] * v
    centre[0], centre[1], centre[2] = u, v, (uu + vv) / total
