"""Comparing places with their views cell by cell, from coarse to fine, and giving up early."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from jostle.recognition.alignment import align
from jostle.recognition.cells import BLOCK_STARTS, COLOUR_POINTS, SCALES, Cells, U, V
from jostle.recognition.correlation import CORRELATION, SHIFT_U, SHIFT_V, fit_cells, jacobian, map_point
from jostle.recognition.evidence import exact_cells
from jostle.recognition.places import Places
from jostle.runtime.arrays import Array, Rgb
from jostle.runtime.kernels import inlined, kernel
from jostle.sensing.patches import LANES
from jostle.sensing.pyramid import Layers


class Effort(NamedTuple):
    """How long places are tried."""

    places: int = 150
    """The most in one picture, not counting those that an earlier one explains."""
    steps: tuple[int, int, int] = (4, 3, 1)
    """The most steps of alignment on each level."""
    settled: float = 0.5
    """In [samples]: after a smaller step the next level takes over."""
    first_cells: float = 1.0
    """Cells that must fit exactly after the very first step."""
    cells: tuple[float, float, float] = (1.8, 2.0, 0.0)
    """The same after each later step, on each level."""


class Comparisons(NamedTuple):
    """The places that resemble their views."""

    view: Array
    homography: Array
    fits: Array
    """(n, blocks, 4, LANES), for the cells of every level."""
    colours: Array
    """(n, COLOUR_POINTS, 3): the picture's, NaN outside it."""


def compare(
    places: Places, cells: Cells, extents: Array, levels: Layers, rgb: Rgb, effort: Effort
) -> Comparisons:
    kept, homography, fits, colours = _compare_all(
        places.view, places.homography.copy(), places.support, cells, extents, levels, rgb, effort
    )
    return Comparisons(places.view[kept], homography, fits, colours)


@kernel
def _compare_all(
    view: Array,
    homography: Array,
    support: Array,
    cells: Cells,
    extents: Array,
    levels: Layers,
    rgb: Array,
    effort: Effort,
) -> tuple[Array, Array, Array, Array]:
    kept, count, tried = np.empty(len(view), np.int64), 0, 0
    fits = np.empty((len(view), BLOCK_STARTS[-1], 4, LANES), np.float32)
    colours = np.empty((len(view), COLOUR_POINTS, 3), np.float32)
    for i in range(len(view)):
        v, h = view[i], homography[i]
        if tried == effort.places:
            break
        if not _plausible(h, extents[v]) or _explained(i, kept[:count], view, homography, support[i], 0.12):
            continue
        tried += 1
        if _settle(
            levels, h, support[i], extents[v], cells.templates[v], cells.facts[v], fits[count], effort
        ):
            _read_colours(rgb, h, cells.colours[v], colours[count])
            kept[count] = i
            count += 1
    return kept[:count], homography[kept[:count]], fits[:count], colours[:count]


@kernel
def _settle(
    levels: Layers,
    h: Array,
    support: Array,
    extent: Array,
    templates: Array,
    facts: Array,
    fits: Array,
    effort: Effort,
) -> bool:
    """Align `h` level by level. False as soon as the place shows too little of the view."""
    fits.fill(0)
    for level in range(len(SCALES)):
        scale, blocks = SCALES[level], slice(BLOCK_STARTS[level], BLOCK_STARTS[level + 1])
        if level == 2 and size_at(h, support[0], support[1]) < 0.6 * scale:
            break
        for attempt in range(effort.steps[level]):
            fit_cells(levels.pixels, levels.layout, h, scale, templates[blocks], facts[blocks], fits[blocks])
            moved = align(h, scale, facts[blocks], fits[blocks], support, 0.25 * 2.0 ** (attempt + level))
            least = effort.first_cells if level + attempt == 0 else effort.cells[level]
            if not _plausible(h, extent) or exact_cells(facts[blocks], fits[blocks]) < least:
                return False
            if moved < effort.settled:
                break
    return True


@inlined
def size_at(h: Array, u: float, v: float) -> float:
    """In [px / unit]."""
    xu, xv, yu, yv = jacobian(h, u, v, 1.0)
    return math.sqrt(abs(xu * yv - xv * yu))


@inlined
def _plausible(h: Array, extent: Array) -> bool:
    """Whether a camera could see a flat thing so: not mirrored, not edge on, not reaching the lens."""
    xu, xv, yu, yv = jacobian(h, 0.0, 0.0, 1.0)
    area = xu * yv - xv * yu
    squeezed = not area > 0.22 * (xu * xu + xv * xv + yu * yu + yv * yv)
    return bool(area > 18**2 and not squeezed and abs(h[2, 0]) * extent[0] + abs(h[2, 1]) * extent[1] < 0.6)


@inlined
def _explained(i: int, kept: Array, view: Array, homography: Array, support: Array, tolerance: float) -> bool:
    """Whether a place that was kept puts the matches of place `i` where that one does."""
    x, y = map_point(homography[i], support[0], support[1])
    for k in kept:
        if view[k] == view[i]:
            kx, ky = map_point(homography[k], support[0], support[1])
            if math.hypot(kx - x, ky - y) < tolerance * size_at(homography[k], support[0], support[1]):
                return True
    return False


@inlined
def _read_colours(rgb: Array, h: Array, points: Array, out: Array) -> None:
    """The mean of 3×3 pixels spread around each point."""
    for i in range(len(points)):
        x, y = map_point(h, np.float64(points[i, 0]), np.float64(points[i, 1]))
        xu, xv, yu, yv = jacobian(h, np.float64(points[i, 0]), np.float64(points[i, 1]), 0.017)
        red = green = blue = 0
        for k in range(9):
            du, dv = k % 3 - 1, k // 3 - 1
            column = min(max(int(x + du * xu + dv * xv + 0.5), 0), rgb.shape[1] - 1)
            row = min(max(int(y + du * yu + dv * yv + 0.5), 0), rgb.shape[0] - 1)
            red, green, blue = (
                red + rgb[row, column, 0],
                green + rgb[row, column, 1],
                blue + rgb[row, column, 2],
            )
        share = 1 / 9 if 0 <= x < rgb.shape[1] and 0 <= y < rgb.shape[0] else np.nan
        out[i, 0], out[i, 1], out[i, 2] = share * red, share * green, share * blue


@kernel
def matched_points(h: Array, facts: Array, fits: Array) -> Array:
    """u, v, x and y of the cells past the coarsest level that fit well."""
    rows, count = np.empty((len(facts) * LANES, 4)), 0
    for level in range(1, len(SCALES)):
        for block in range(BLOCK_STARTS[level], BLOCK_STARTS[level + 1]):
            for lane in range(LANES):
                fact, fit = facts[block, :, lane], fits[block, :, lane]
                if fit[CORRELATION] > 0.7:
                    u, v = fact[U] + fit[SHIFT_U] / SCALES[level], fact[V] + fit[SHIFT_V] / SCALES[level]
                    rows[count, 0], rows[count, 1] = fact[U], fact[V]
                    rows[count, 2], rows[count, 3] = map_point(h, u, v)
                    count += 1
    return rows[:count]
