"""How well each cell of a view fits the picture, near where a homography puts it."""

from __future__ import annotations

import numpy as np

from jostle.recognition.cells import INSIDE, SIDE, U, V
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import inlined, kernel
from jostle.sensing.corners import peak_offset
from jostle.sensing.patches import LANES, sample_block

REACH = 2
"""How far a cell is shifted each way, in samples."""

# Rows of a fit: the best correlation, the shift in samples that gives it, and the picture's contrast there.
CORRELATION, SHIFT_U, SHIFT_V, SEEN_CONTRAST = range(4)

_SHIFTS = 2 * REACH + 1
_WINDOW = SIDE + 2 * REACH

_COARSEST_STEP = 1.57
"""In [px]: a wider step between samples is taken on the next level of the pyramid."""

_NOISE = 1.0
"""Variance in [grey levels²] added to the picture's, so that a flat patch correlates with nothing."""

_SHIFT_COST = 0.01
"""Correlation given up for a sample² of shift: along a straight edge, the least shift wins."""


@inlined
def map_point(h: Array, u: float, v: float) -> tuple[float, float]:
    w = max(h[2, 0] * u + h[2, 1] * v + h[2, 2], 1e-3)
    return (h[0, 0] * u + h[0, 1] * v + h[0, 2]) / w, (h[1, 0] * u + h[1, 1] * v + h[1, 2]) / w


@inlined
def jacobian(h: Array, u: float, v: float, step: float) -> tuple[float, float, float, float]:
    """What a `step` along u and along v becomes: xu, xv, yu, yv."""
    x, y = map_point(h, u, v)
    k = step / max(h[2, 0] * u + h[2, 1] * v + h[2, 2], 1e-3)
    return (
        k * (h[0, 0] - x * h[2, 0]),
        k * (h[0, 1] - x * h[2, 1]),
        k * (h[1, 0] - y * h[2, 0]),
        k * (h[1, 1] - y * h[2, 1]),
    )


@kernel
def fit_cells(
    pixels: Array, layout: Array, h: Array, scale: float, templates: Array, facts: Array, fits: Array
) -> None:
    """Fill `fits` (blocks, 4, LANES) for one level of cells. `SEEN_CONTRAST` is −1 outside the picture."""
    maps, windows = np.empty((7, LANES), np.float32), np.empty((_WINDOW * _WINDOW, LANES), np.float32)
    weights, row_sums = np.empty(SIDE * SIDE * LANES, np.float32), np.empty(_WINDOW * 2 * LANES, np.float32)
    surface, contrast = np.empty((_SHIFTS**2, LANES), np.float32), np.empty((_SHIFTS**2, LANES), np.float32)
    fits.fill(0)
    for block in range(len(templates)):
        if facts[block, INSIDE, 0] > 0:
            _map_windows(layout, h, scale, facts[block], maps, fits[block, SEEN_CONTRAST])
            sample_block(pixels, layout, maps, _WINDOW, windows)
            _widen(templates[block].reshape(-1), weights)
            _correlate(windows.reshape(-1), weights, row_sums, surface, contrast)
            _read_peaks(surface, contrast, fits[block])


@inlined
def _map_windows(layout: Array, h: Array, scale: float, facts: Array, maps: Array, seen: Array) -> None:
    for lane in range(LANES):
        u, v = np.float64(facts[U, lane]), np.float64(facts[V, lane])
        x, y = map_point(h, u, v)
        if facts[INSIDE, lane] == 0 or not (0 <= x < layout[0, 1] and 0 <= y < layout[0, 2]):
            seen[lane] = -1
        xu, xv, yu, yv = jacobian(h, u, v, 1 / scale)
        level, k = 0, 1.0
        while abs(xu * yv - xv * yu) * k * k > _COARSEST_STEP**2 and level < len(layout) - 1:
            level, k = level + 1, k / 2
        maps[0, lane], maps[1, lane], maps[2, lane] = level, k * x, k * y
        maps[3, lane], maps[4, lane], maps[5, lane], maps[6, lane] = k * xu, k * xv, k * yu, k * yv


@inlined
def _widen(template: Array, weights: Array) -> None:
    for k in range(len(weights)):
        weights[k] = template[k]


@inlined
def _correlate(windows: Array, weights: Array, row_sums: Array, surface: Array, contrast: Array) -> None:
    """Normalised correlation of every lane at every shift."""
    for k in range(len(windows)):
        windows[k] -= np.float32(128)  # Small values keep float32 sums of squares exact enough.
    for du in range(_SHIFTS):
        for v in range(_WINDOW):
            _sum_row(windows[(v * _WINDOW + du) * LANES :], row_sums[2 * v * LANES :])
        for dv in range(_SHIFTS):
            products = surface[dv * _SHIFTS + du]
            for lane in range(LANES):
                products[lane] = 0
            for v in range(SIDE):
                _add_products(
                    windows[((v + dv) * _WINDOW + du) * LANES :], weights[v * SIDE * LANES :], products
                )
            _normalise(row_sums[2 * dv * LANES :], products, contrast[dv * _SHIFTS + du])


@inlined
def _sum_row(row: Array, sums: Array) -> None:
    for lane in range(LANES):
        total = squares = np.float32(0)
        for u in range(SIDE):
            total += row[u * LANES + lane]
            squares += row[u * LANES + lane] * row[u * LANES + lane]
        sums[lane], sums[LANES + lane] = total, squares


@inlined
def _add_products(row: Array, weights: Array, products: Array) -> None:
    for lane in range(LANES):
        total = products[lane]
        for u in range(SIDE):
            total += row[u * LANES + lane] * weights[u * LANES + lane]
        products[lane] = total


@inlined
def _normalise(row_sums: Array, products: Array, contrast: Array) -> None:
    for lane in range(LANES):
        total = squares = np.float32(0)
        for v in range(SIDE):
            total += row_sums[2 * v * LANES + lane]
            squares += row_sums[(2 * v + 1) * LANES + lane]
        variance = max(squares - total * total / np.float32(SIDE * SIDE), np.float32(0)) / np.float32(
            SIDE * SIDE
        )
        contrast[lane] = np.sqrt(variance + np.float32(_NOISE))
        products[lane] /= np.float32(255 * SIDE) * contrast[lane]


@kernel
def _read_peaks(surface: Array, contrast: Array, fit: Array) -> None:
    best, where = np.full(LANES, -2, np.float32), np.zeros(LANES, np.int32)
    for k in range(_SHIFTS * _SHIFTS):
        cost = np.float32(_SHIFT_COST * ((k % _SHIFTS - REACH) ** 2 + (k // _SHIFTS - REACH) ** 2))
        for lane in range(LANES):
            value = surface[k, lane] - cost
            where[lane] = k if value > best[lane] else where[lane]
            best[lane] = max(value, best[lane])
    for lane in range(LANES):
        if fit[SEEN_CONTRAST, lane] < 0:
            continue
        k, values = where[lane], surface[:, lane]
        du, dv, peak = float(k % _SHIFTS - REACH), float(k // _SHIFTS - REACH), np.float64(values[k])
        if abs(du) < REACH:
            offset = min(max(peak_offset(values[k - 1], values[k], values[k + 1]), -0.5), 0.5)
            du, peak = du + offset, peak + offset * (values[k + 1] - values[k - 1]) / 4
        if abs(dv) < REACH:
            offset = min(max(peak_offset(values[k - _SHIFTS], values[k], values[k + _SHIFTS]), -0.5), 0.5)
            dv, peak = dv + offset, peak + offset * (values[k + _SHIFTS] - values[k - _SHIFTS]) / 4
        fit[CORRELATION, lane], fit[SHIFT_U, lane], fit[SHIFT_V, lane] = min(peak, 1.0), du, dv
        fit[SEEN_CONTRAST, lane] = contrast[k, lane]
