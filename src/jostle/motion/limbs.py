"""Telling hands, gloves, grippers and tools from things, by how they move and never by their colour.

A limb reaches in from outside the picture, so moving points lead from the border all the way along it. The
thing that it holds comes last on that way, and a thing that it has let go of lies still, cut off from it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from jostle.runtime.arrays import Array, Pixels
from jostle.sensing.tracks import Tracks, across

_CELL = 8.0
"""In [px]: points this near each other count as one."""

_MOMENTS = 40
"""Frames that are looked at."""


@dataclass(frozen=True)
class LimbSettings:
    """Lengths are in [px]."""

    border: float = 24.0
    """Tracks end some way before the picture does."""
    stride: float = 30.0
    """The widest gap between the points of one limb."""
    rest: float = 0.5
    """How far a point at rest may stray."""
    travel: float = 2.5
    """Tracks that get less far from where the background would have them may be shadows, or jitter."""
    ends: float = 0.1
    """Share of a sequence at each end in which a rest counts. In between, a holding hand rests too."""
    tip: float = 0.75
    """Share of the longest way from the border, beyond which a limb has ended."""
    witnesses: int = 10
    """Tracks that it takes to show that something was left alone."""


@dataclass(frozen=True, eq=False)
class Limbs:
    """What tells limbs from things, for each track."""

    entering: Array
    """It moves at the border, so it is of a limb."""
    loose: Array
    """It lies still at the start or the end, with no limb on it."""
    way: Array
    """How far from the border it usually is, over moving points, in [px]. Infinite if it is never held."""

    @classmethod
    def find(cls, movers: Tracks, travel: Array, settings: LimbSettings) -> Limbs:
        """Among tracks that all move at some time, each by its `travel` in [px]."""
        size, far = np.array([movers.camera.width, movers.camera.height]), travel > settings.travel
        moments = np.unique(np.linspace(0, movers.frame_count - 1, _MOMENTS).astype(int))
        ways = np.full((len(moments), len(movers)), np.nan)
        for way, frame in zip(ways, moments, strict=True):
            way[movers.seen[frame]] = _ways(movers.pixels[frame, movers.seen[frame]], size, settings)
        ends = np.flatnonzero(np.abs(moments / moments[-1] - 0.5) >= 0.5 - settings.ends)
        loose = np.any([np.isinf(ways[n]) & _resting(movers, moments[n], settings) for n in ends], axis=0)
        margin = np.fmin.reduce(np.minimum(movers.pixels, size - movers.pixels), axis=(0, 2))
        held = np.isfinite(ways)
        usual = np.where(held, ways, 0).sum(axis=0) / np.maximum(held.sum(axis=0), 1)
        way = np.where(held.any(axis=0), usual, np.inf)
        return cls((margin < settings.border) & far & ~loose, loose, way)

    def farthest(self, among: Array, settings: LimbSettings) -> Array:
        """Those of some tracks that are at the far end of what reaches in, or out of its reach."""
        held = among & np.isfinite(self.way)
        if held.sum() < 0.5 * among.sum() or not held.any():
            return among
        return np.asarray(held & (self.way > settings.tip * np.quantile(self.way[held], 0.95)))


def _resting(tracks: Tracks, frame: int, settings: LimbSettings) -> Array:
    start = np.clip(frame - 2, 0, max(tracks.frame_count - 4, 0))
    around = tracks.take(frames=slice(start, start + 4))
    shifts = around.pixels - around.pixels[0]
    shifts = shifts if around.edges is None else across(shifts, around.edges)
    return np.asarray((np.hypot(*shifts.T) < settings.rest).all(axis=1))


def _ways(pixels: Pixels, size: Array, settings: LimbSettings) -> Array:
    """The way in [px] from the border to each of `pixels` over the others, infinite if there is none."""
    _, firsts, cell = np.unique(pixels // _CELL @ (1, 1 << 16), return_index=True, return_inverse=True)
    nodes = pixels[firsts]
    sources = np.flatnonzero(np.minimum(nodes, size - nodes).min(axis=1) < settings.border)
    if len(sources) == 0:
        return np.full(len(pixels), np.inf)
    a, b = KDTree(nodes).query_pairs(settings.stride, output_type="ndarray").T.astype(np.int32)
    graph = coo_array((np.hypot(*(nodes[a] - nodes[b]).T), (a, b)), shape=(len(nodes),) * 2)
    return np.asarray(dijkstra(graph, directed=False, indices=sources, min_only=True)[cell])
