"""How many of the picture's corners match the very patches that a place puts on them.

The votes tell much the same, but they depend on what else the library holds. This does not.
"""

from __future__ import annotations

import math

import numpy as np

from jostle.recognition.correlation import jacobian, map_point
from jostle.recognition.gallery import Gallery
from jostle.recognition.scene import Scene
from jostle.recognition.votes import MAP_SCALE, UNIT_SCALE
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import inlined, kernel

_MAX_MISMATCH = 0.45
"""Of the two patches' axes: the relative difference in size, or the angle in [rad]."""


def matching_corners(views: Array, homographies: Array, scene: Scene, gallery: Gallery) -> Array:
    """For each place, the sum over corners of their best likeness to a patch within about 3 px."""
    charts = _charts(scene.levels.layout, scene.layer, scene.pixels)
    spans = np.column_stack([gallery.first_patch[views], gallery.first_patch[views + 1]])
    place, seen, learned = _pairs(homographies, spans, gallery.geometry, scene.axes, scene.step, *charts)
    likeness = gallery.index.likeness(scene.descriptors, seen, learned)
    return _sum_of_best(place, seen, likeness, len(views), len(scene.pixels))


@kernel
def _charts(layout: Array, layer: Array, pixels: Array) -> tuple[Array, Array]:
    """Each level at half its size, holding the number plus one of a corner nearby; and their layout."""
    sizes = np.zeros((len(layout) + 1, 3), np.int64)
    for n in range(len(layout)):
        sizes[n, 1], sizes[n, 2] = layout[n, 1] // 2 + 1, layout[n, 2] // 2 + 1
        sizes[n + 1, 0] = sizes[n, 0] + sizes[n, 1] * sizes[n, 2]
    charts = np.zeros(sizes[-1, 0], np.int32)
    for reach in (1, 0):  # Corners keep a margin to the border, and each keeps its own cell.
        for i in range(len(layer)):
            first, width, side = sizes[layer[i], 0], sizes[layer[i], 1], 2 << layer[i]
            middle = first + int(pixels[i, 1] / side) * width + int(pixels[i, 0] / side)
            for row in range(-reach, reach + 1):
                for column in range(-reach, reach + 1):
                    charts[middle + row * width + column] = i + 1
    return charts, sizes[:-1]


@kernel
def _pairs(
    homographies: Array, spans: Array, geometry: Array, axes: Array, step: float, charts: Array, layout: Array
) -> tuple[Array, Array, Array]:
    """Place, corner and patch, wherever a patch lands on a corner with the same size and direction."""
    pairs, count = np.empty((3, (spans[:, 1] - spans[:, 0]).sum()), np.int64), 0
    for place in range(len(spans)):
        h = homographies[place]
        for patch in range(spans[place, 0], spans[place, 1]):
            g = geometry[patch]
            u, v = g[0] / UNIT_SCALE, g[1] / UNIT_SCALE
            (x, y), slopes = map_point(h, u, v), jacobian(h, u, v, MAP_SCALE)
            area = (slopes[0] * slopes[3] - slopes[1] * slopes[2]) / (g[2] * g[5] - g[3] * g[4]) / step**2
            level, shrink = 0, 0.5
            while area > 2 and level < len(layout) - 1:
                level, shrink, area = level + 1, shrink / 2, area / 4
            x, y = x * shrink, y * shrink
            if 0 <= x < layout[level, 1] and 0 <= y < layout[level, 2]:
                corner = charts[layout[level, 0] + int(y) * layout[level, 1] + int(x)] - 1
                if corner >= 0 and _mismatch(axes[corner], g, slopes) < _MAX_MISMATCH:
                    pairs[0, count], pairs[1, count], pairs[2, count] = place, corner, patch
                    count += 1
    return pairs[0, :count], pairs[1, :count], pairs[2, :count]


@inlined
def _mismatch(axes: Array, g: Array, slopes: tuple[float, float, float, float]) -> float:
    """How the turn and scale that the two patches imply differ from the place's, which `slopes` gives."""
    along = axes[0, 0] * g[2] + axes[0, 1] * g[4] + axes[1, 0] * g[3] + axes[1, 1] * g[5]
    across = axes[1, 0] * g[2] + axes[1, 1] * g[4] - axes[0, 0] * g[3] - axes[0, 1] * g[5]
    x, y = slopes[0] + slopes[3], slopes[2] - slopes[1]
    return math.sqrt(((along - x) ** 2 + (across - y) ** 2) / (x * x + y * y))


@kernel
def _sum_of_best(place: Array, seen: Array, likeness: Array, places: int, corners: int) -> Array:
    total, best, owner = np.zeros(places), np.zeros(corners), np.full(corners, -1)
    for i in range(len(place)):
        before = best[seen[i]] if owner[seen[i]] == place[i] else 0.0
        best[seen[i]], owner[seen[i]] = max(before, likeness[i]), place[i]
        total[place[i]] += best[seen[i]] - before
    return total
