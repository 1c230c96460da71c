"""Comparing places with their views cell by cell, from coarse to fine, and giving up early."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from jostle.recognition.alignment import align
from jostle.recognition.cells import BLOCK_STARTS, COLOUR_POINTS, SCALES, SIDE, Cells, U, V
from jostle.recognition.correlation import CORRELATION, SHIFT_U, SHIFT_V, fit_cells, jacobian, map_point
from jostle.recognition.evidence import exact_cells
from jostle.recognition.places import Places
from jostle.runtime.arrays import Array, Rgb
from jostle.runtime.kernels import inlined, kernel
from jostle.sensing.patches import LANES
from jostle.sensing.pyramid import Layers

_TILE = 8
"""In [px]: how finely sure places claim the picture."""

_SAME_SPOT = 0.12
"""In [unit]: within this, alignment leads two places of one view to the same end."""

_SMALLEST = 18
"""In [px / unit]: the size of one patch."""

_LEAST_ROUNDNESS = 0.22
"""Of a map's area to the sum of its squared stretches: what a tilt of 77° leaves."""

_MOST_PERSPECTIVE = 0.6
"""How much nearer than its centre a corner of the object may be, as a share."""

_COLOUR_STEP = 0.017
"""In [unit]: three such steps span the blur of a view's colour point."""

_FIRST_REACH = 0.25
"""In [unit]: how far around the matches cells are trusted at first. It doubles with each step."""

_FINEST_USED = 0.6
"""In [px / sample]: the finest level is skipped where the picture has less detail."""

_GOOD_FIT = 0.7
"""A correlation that a cell seldom reaches by chance."""


class Effort(NamedTuple):
    """How long places are tried."""

    failures: int = 60
    """Places that may turn out less than sure before the search ends. Sure ones are not counted."""
    sure_cells: float = 8.0
    """Cells of the middle level that fit exactly at a sure place."""
    rival: float = 0.15
    """Share of a sure place's votes that another needs to be tried on top of it. Look-alikes have more."""
    pinned: float = 2.5
    """Votes from which a place that is not sure is tried again, without aligning on the coarsest level.

    Few coarse cells show on a mostly hidden object, and the others lead the alignment astray.
    """
    steps: tuple[int, int, int] = (4, 3, 1)
    """The most steps of alignment on each level."""
    settled: float = 0.5
    """In [samples]: after a smaller step the next level takes over."""
    first_cells: float = 1.4
    """Cells that must fit exactly after the very first step."""
    cells: tuple[float, float, float] = (2.2, 2.8, 0.0)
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
    return Comparisons(*_compare_all(places, cells, extents, levels, rgb, effort))


@kernel
def _compare_all(
    places: Places, cells: Cells, extents: Array, levels: Layers, rgb: Array, effort: Effort
) -> tuple[Array, Array, Array, Array]:
    room, count, failures = 2 * len(places.views), 0, 0
    views, homography = np.empty(room, np.int64), np.empty((room, 3, 3))
    fits = np.empty((room, BLOCK_STARTS[-1], 4, LANES), np.float32)
    colours = np.empty((room, COLOUR_POINTS, 3), np.float32)
    claims = np.zeros((rgb.shape[0] // _TILE + 1, rgb.shape[1] // _TILE + 1), np.float32)
    middle = slice(BLOCK_STARTS[1], BLOCK_STARTS[2])
    for i in range(len(places.views)):
        v, guess, support, weight = places.views[i], places.homography[i], places.support[i], places.weight[i]
        if failures == effort.failures:
            break
        if not _plausible(guess, extents[v]) or _repeats(v, guess, support, views[:count], homography):
            continue
        if weight < effort.rival * _claim_on(claims, guess, support):
            continue
        failures += 1
        for start in range(1 + (weight >= effort.pinned)):
            h, facts, fit = homography[count], cells.facts[v], fits[count]
            h[:] = guess
            if _settle(levels, h, support, extents[v], cells.templates[v], facts, fit, start, effort):
                _read_colours(rgb, h, cells.colours[v], colours[count])
                views[count], count = v, count + 1
                if exact_cells(facts[middle], fit[middle]) >= effort.sure_cells:
                    _claim(claims, h, facts[middle], fit[middle], weight)
                    failures -= 1
                    break
    return views[:count], homography[:count], fits[:count], colours[:count]


@kernel
def _settle(
    levels: Layers,
    h: Array,
    support: Array,
    extent: Array,
    templates: Array,
    facts: Array,
    fits: Array,
    start: int,
    effort: Effort,
) -> bool:
    """Align `h` from the level `start` down. False as soon as the place shows too little of the view."""
    fits.fill(0)
    for level in range(len(SCALES)):
        scale, blocks = SCALES[level], slice(BLOCK_STARTS[level], BLOCK_STARTS[level + 1])
        if level == 2 and size_at(h, support[0], support[1]) < _FINEST_USED * scale:
            break
        for attempt in range(effort.steps[level]):
            fit_cells(levels.pixels, levels.layout, h, scale, templates[blocks], facts[blocks], fits[blocks])
            if level < start:
                break
            reach = _FIRST_REACH * 2.0 ** (attempt + level - 2 * start)
            moved = align(h, scale, facts[blocks], fits[blocks], support, reach)
            least = effort.first_cells if level == start and attempt == 0 else effort.cells[level]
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
    squeezed = not area > _LEAST_ROUNDNESS * (xu * xu + xv * xv + yu * yu + yv * yv)
    return bool(
        area > _SMALLEST**2
        and not squeezed
        and abs(h[2, 0]) * extent[0] + abs(h[2, 1]) * extent[1] < _MOST_PERSPECTIVE
    )


@inlined
def _repeats(view: int, guess: Array, support: Array, views: Array, homography: Array) -> bool:
    """Whether a place that was kept puts the matches of a new one where its `guess` does."""
    x, y = map_point(guess, support[0], support[1])
    for k in range(len(views)):
        if views[k] == view:
            kx, ky = map_point(homography[k], support[0], support[1])
            if math.hypot(kx - x, ky - y) < _SAME_SPOT * size_at(homography[k], support[0], support[1]):
                return True
    return False


@inlined
def _claim(claims: Array, h: Array, facts: Array, fits: Array, weight: float) -> None:
    """Write `weight` on the tiles under the middle level's cells that fit well."""
    for block in range(len(facts)):
        for lane in range(LANES):
            if fits[block, CORRELATION, lane] > _GOOD_FIT:
                u, v = np.float64(facts[block, U, lane]), np.float64(facts[block, V, lane])
                (x, y), reach = map_point(h, u, v), size_at(h, u, v) * SIDE / SCALES[1] / 2
                for row in range(
                    max(int(y - reach), 0) // _TILE, min(int(y + reach) // _TILE + 1, len(claims))
                ):
                    tiles = claims[row, max(int(x - reach), 0) // _TILE : max(int(x + reach), 0) // _TILE + 1]
                    for column in range(len(tiles)):
                        tiles[column] = max(tiles[column], weight)


@inlined
def _claim_on(claims: Array, h: Array, support: Array) -> float:
    x, y = map_point(h, support[0], support[1])
    row, column = int(y) // _TILE, int(x) // _TILE
    return np.float64(
        claims[row, column] if 0 <= row < claims.shape[0] and 0 <= column < claims.shape[1] else 0
    )


@inlined
def _read_colours(rgb: Array, h: Array, points: Array, out: Array) -> None:
    """The mean of 3×3 pixels spread around each point."""
    for i in range(len(points)):
        x, y = map_point(h, np.float64(points[i, 0]), np.float64(points[i, 1]))
        xu, xv, yu, yv = jacobian(h, np.float64(points[i, 0]), np.float64(points[i, 1]), _COLOUR_STEP)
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
                if fit[CORRELATION] > _GOOD_FIT:
                    u, v = fact[U] + fit[SHIFT_U] / SCALES[level], fact[V] + fit[SHIFT_V] / SCALES[level]
                    rows[count, 0], rows[count, 1] = fact[U], fact[V]
                    rows[count, 2], rows[count, 3] = map_point(h, u, v)
                    count += 1
    return rows[:count]
