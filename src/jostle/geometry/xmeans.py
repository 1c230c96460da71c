"""x-means (Pelleg and Moore): k-means that finds the number of clusters, by splitting while that pays."""

from itertools import combinations

import numpy as np

from jostle.geometry.kmeans import k_means
from jostle.runtime.arrays import Array, Points

_LOOK_AHEAD = 2
"""Splits that need not pay at once: halving a grid of clusters gains nothing until it is halved again."""


def x_means(points: Points, resolution: float, rng: np.random.Generator) -> list[Array]:
    """The numbers of the points in each cluster, the largest cluster first.

    Shape finer than `resolution` [m] is no reason to split. A cluster is a Gaussian with a full covariance:
    with a spherical one, every flat or long cluster would gain by being cut into round pieces.
    """
    if len(points) == 0:
        return []
    scaled = (points - points.mean(axis=0, dtype=np.float64)) / resolution
    clusters = _rejoined(scaled, _split(scaled, np.arange(len(points)), _LOOK_AHEAD, rng))
    return sorted(map(np.sort, clusters), key=len, reverse=True)


def _split(points: Points, members: Array, patience: int, rng: np.random.Generator) -> list[Array]:
    if len(members) < 2:
        return [members]
    side = k_means(points[members], 2, rng)[1] == 0
    halves, whole = [members[side], members[~side]], _score(points, [members])
    if side.all() or not side.any():
        return [members]
    patience = _LOOK_AHEAD if _score(points, halves) > whole else patience - 1
    if patience < 0:
        return [members]
    parts = [part for half in halves for part in _split(points, half, patience, rng)]
    return parts if _score(points, parts) > whole else [members]


def _rejoined(points: Points, clusters: list[Array]) -> list[Array]:
    """An early split may run through the middle of a cluster."""
    while len(clusters) > 1:
        scores = [_score(points, [members]) for members in clusters]
        gain, a, b = max(
            (_score(points, [np.concatenate([clusters[a], clusters[b]])]) - scores[a] - scores[b], a, b)
            for a, b in combinations(range(len(clusters)), 2)
        )
        if gain <= 0:
            break
        clusters[a] = np.concatenate([clusters[a], clusters.pop(b)])
    return clusters


def _score(points: Points, clusters: list[Array]) -> float:
    """The Bayesian information criterion, less a constant for each point. Higher is better."""
    count, dimensions = points.shape
    parameters = (dimensions + 1) * (dimensions + 2) / 2
    total = 0.0
    for members in clusters:
        offsets = points[members] - points[members].mean(axis=0)
        volume = np.linalg.slogdet(offsets.T @ offsets / len(members) + np.eye(dimensions))[1]
        total += len(members) * (np.log(len(members)) - volume / 2) - parameters / 2 * np.log(count)
    return total
