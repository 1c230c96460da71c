"""How closely tracks are tied to each other, by where they are and how they move."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from jostle.runtime.arrays import Array
from jostle.runtime.kernels import kernel
from jostle.sensing.tracks import Tracks

_NEIGHBOURS, _FARTHEST = 8, 50.0
"""Each track is tied to so many others in each frame, within so many [px]."""

_TOLL = 5.0
"""In [px], on top of every tie: a crowd of tracks is no short cut."""

_STRAIN = 8.0
"""One [px] that two tracks move on each other in two frames parts them as much as this many of distance."""


class Kinship:
    """A graph of tracks. A tie costs the cube of its length, so one gap costs more than many short steps."""

    def __init__(self, tracks: Tracks) -> None:
        count = len(tracks)
        a, b = np.divmod(np.unique(np.concatenate([*_neighbours(tracks)])).astype(np.int64), max(count, 1))
        edges = np.zeros_like(tracks.pixels) if tracks.edges is None else tracks.edges
        paths = np.ascontiguousarray(np.dstack([tracks.pixels, edges]).swapaxes(0, 1), np.float32)
        costs = (_TOLL + _lengths(paths, a, b)) ** 3
        self._graph = coo_array(
            (costs, (a.astype(np.int32), b.astype(np.int32))), shape=(count, count)
        ).tocsr()

    def distance(self, seeds: Array) -> Array:
        """From the nearest of some tracks, given as bools. Infinite where no ties lead."""
        if not seeds.any():
            return np.full(len(seeds), np.inf)
        return np.asarray(dijkstra(self._graph, directed=False, indices=np.flatnonzero(seeds), min_only=True))

    def around(self, values: Array, within: float = np.inf) -> Array:
        """For each track, the sum of `values` over itself and its neighbours by ties up to `within` [px]."""
        ties = self._graph.copy()
        ties.data = (ties.data < (_TOLL + within) ** 3).astype(float)
        return np.asarray(values + ties @ values + ties.T @ values)

    def leaning(self, seeds: Array, rivals: Array) -> Array:
        """From 1 at `seeds` to 0 at `rivals`. It is 1 wherever no rival can be reached."""
        near, far = (np.minimum(self.distance(each), 1e30) for each in (seeds, rivals & ~seeds))
        return np.where(far == 1e30, 1.0, far / (near + far))


def _neighbours(tracks: Tracks) -> list[Array]:
    found = [np.empty(0)]
    for frame in range(tracks.frame_count - 1, 0, -2):
        shown = np.flatnonzero(tracks.seen[frame] & tracks.seen[max(frame - 2, 0)])
        pixels = tracks.pixels[frame, shown]
        distances, others = KDTree(pixels).query(
            pixels, range(2, _NEIGHBOURS + 2), distance_upper_bound=_FARTHEST
        )
        own, rank = np.nonzero(np.isfinite(distances))
        a, b = shown[own], shown[others[own, rank]]
        found.append(np.minimum(a, b) * len(tracks) + np.maximum(a, b))
    return found


@kernel
def _lengths(paths: Array, a: Array, b: Array) -> Array:
    """For pairs of (tracks, frames, pixel and edge): their least distance, and their greatest strain."""
    lengths = np.empty(len(a))
    for n in range(len(a)):
        one, other, nearest, strain = paths[a[n]], paths[b[n]], np.inf, 0.0
        for f in range(len(one)):
            x, y = one[f, 0] - other[f, 0], one[f, 1] - other[f, 1]
            if np.isnan(x):
                continue
            nearest, earlier = min(nearest, x * x + y * y), max(f - 2, 0)
            u, v = x - one[earlier, 0] + other[earlier, 0], y - one[earlier, 1] + other[earlier, 1]
            for ex, ey in ((one[f, 2], one[f, 3]), (other[f, 2], other[f, 3])):
                along = u * ex + v * ey
                u, v = u - along * ex, v - along * ey
            if u * u + v * v > strain:
                strain = u * u + v * v
        lengths[n] = np.sqrt(nearest) + _STRAIN * np.sqrt(strain)
    return lengths
