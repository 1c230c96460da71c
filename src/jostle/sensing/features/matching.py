"""Matches between two sets of descriptors."""

import numpy as np

from jostle.runtime.arrays import Array


def distances_between(first: Array, second: Array) -> Array:
    """Euclidean, with a row for each of `first`."""
    squares = (first * first).sum(axis=1)[:, None] + (second * second).sum(axis=1) - 2 * first @ second.T
    return np.asarray(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))


def clear_matches(distances: Array, most: float, ratio: float) -> tuple[Array, Array]:
    """Rows and columns that are each other's nearest, within `most`, and under `ratio` of the row's next."""
    if distances.size == 0:
        return np.empty(0, int), np.empty(0, int)
    rows, columns = np.arange(len(distances)), distances.argmin(axis=1)
    best, others = distances[rows, columns], distances.copy()
    others[rows, columns] = np.inf
    clear = (best < most) & (best < ratio * others.min(axis=1)) & (best <= distances.min(axis=0)[columns])
    return rows[clear], columns[clear]
