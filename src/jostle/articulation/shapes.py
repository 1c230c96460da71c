"""Which of a link's points show its shape. They also hold strays, and a still base takes in the room."""

import numpy as np
from scipy.spatial import KDTree

from jostle.runtime.arrays import Array, Points

_NEIGHBOURS = 4
_LONELY = 4.0
"""A stray is this many times as far from its neighbours as is usual."""

_ROOM = 3.0
"""A root that reaches more than this many times as far as what moves is the room."""

_AROUND = 0.6
"""Share of the size of what moves, within which the room is taken for the object's base."""

_LEVEL = 0.02
"""Share of that size within which points are at one height."""

_TABLE = 0.3
"""Share of the room's points that make a level the table, if they lie on it."""


def without_strays(points: Points) -> Points:
    if len(points) <= 3 * _NEIGHBOURS:
        return points
    reach = KDTree(points).query(points, k=_NEIGHBOURS + 1)[0][:, -1]
    return np.asarray(points[reach <= _LONELY * np.quantile(reach, 0.75)])


def base_points(root: Points, moving: Points, pivots: Points, up: Array) -> Points:
    """The root without the room, given the points of all that hangs on it. Unseen, it is just its pivots."""
    size = longest_side(moving)
    if len(root) and longest_side(np.concatenate([root, moving])) > _ROOM * size:
        heights = root @ up
        near = KDTree(moving).query(root)[0] < _AROUND * size
        level = np.abs(heights - np.median(heights[~near] if not near.all() else heights)) < _LEVEL * size
        root = root[near & ~(level & (level.mean() > _TABLE))]
    return without_strays(root) if len(root) else pivots


def longest_side(points: Points) -> float:
    """Along the points' principal axes."""
    centred = points - points.mean(axis=0)
    return float(np.ptp(centred @ np.linalg.eigh(centred.T @ centred)[1], axis=0).max())
