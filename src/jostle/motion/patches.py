"""Matches that move with their neighbours. A wrong match has none that do."""

from dataclasses import dataclass

import numpy as np

from jostle.runtime.arrays import Array
from jostle.runtime.kernels import kernel


@dataclass(frozen=True)
class PatchSettings:
    neighbours: int = 12
    """Nearest in both pictures at once, which wrong matches seldom are."""
    min_support: int = 5
    """Neighbours that one affine map must carry along with a match. Any two can be made to."""
    tolerance: float = 1.5
    """In [px]."""
    bend: float = 0.06
    """More for each pixel of distance, since a surface is not flat."""
    max_stretch: float = 3.0
    """Along any direction. No descriptor survives more."""


def find_patches(matches: Array, settings: PatchSettings) -> Array:
    """For (n, 4) matches x0, y0, x1, y1 with no repeats: the smooth patch of each from 1, or 0 for none."""
    from scipy.sparse import csgraph, csr_array  # Late, because they are slow to import.
    from scipy.spatial import KDTree

    count = len(matches)
    if count <= settings.min_support:
        return np.zeros(count, int)
    near = np.ascontiguousarray(KDTree(matches).query(matches, min(settings.neighbours + 1, count))[1][:, 1:])
    carried = _carried(matches, near, settings.tolerance, settings.bend, settings.max_stretch)
    supported = carried.sum(axis=1) >= settings.min_support
    rows, columns = np.nonzero(carried & supported[:, None] & supported[near])
    links = csr_array((np.ones(len(rows), bool), (rows, near[rows, columns])), (count, count))
    patches = csgraph.connected_components(links, connection="strong")[1] + 1
    return np.asarray(patches * (np.bincount(patches)[patches] >= settings.min_support))


@kernel
def _carried(matches: Array, near: Array, tolerance: float, bend: float, max_stretch: float) -> Array:
    """Which neighbours follow the best affine map through a match and two of them."""
    count, size = near.shape
    best, now = np.zeros((count, size), np.bool_), np.zeros(size, np.bool_)
    x, y, u, v, slack = np.empty((5, size))
    for i in range(count):
        for k in range(size):
            j = near[i, k]
            x[k], y[k] = matches[j, 0] - matches[i, 0], matches[j, 1] - matches[i, 1]
            u[k], v[k] = matches[j, 2] - matches[i, 2], matches[j, 3] - matches[i, 3]
            slack[k] = (tolerance + bend * np.sqrt(x[k] ** 2 + y[k] ** 2)) ** 2
        most = 0
        for p in range(size):
            for q in range(p):
                area = x[p] * y[q] - x[q] * y[p]
                a, b = (u[p] * y[q] - u[q] * y[p]) / area, (u[q] * x[p] - u[p] * x[q]) / area
                c, d = (v[p] * y[q] - v[q] * y[p]) / area, (v[q] * x[p] - v[p] * x[q]) / area
                turn, shear = np.sqrt((a + d) ** 2 + (b - c) ** 2), np.sqrt((a - d) ** 2 + (b + c) ** 2)
                if not (turn + shear < 2 * max_stretch and turn - shear > 2 / max_stretch):
                    continue
                support = 0
                for k in range(size):
                    now[k] = (a * x[k] + b * y[k] - u[k]) ** 2 + (c * x[k] + d * y[k] - v[k]) ** 2 < slack[k]
                    support += now[k]
                if support > most:
                    most = support
                    for k in range(size):
                        best[i, k] = now[k]
    return best
