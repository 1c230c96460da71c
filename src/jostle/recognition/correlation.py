"""How well each cell of a view fits the picture, near where a homography puts it."""

from __future__ import annotations

import math

import numpy as np

from jostle.recognition.cells import INSIDE, SIDE, U, V
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import kernel
from jostle.sensing.corners import peak_offset
from jostle.sensing.patches import LANES, sample_patch

REACH = 2
"""How far a cell is shifted each way, in samples."""

# Rows of a fit: the best correlation, the shift in samples that gives it, and the picture's contrast there.
CORRELATION, SHIFT_U, SHIFT_V, SEEN_CONTRAST = range(4)

_SHIFTS = 2 * REACH + 1
_WINDOW = SIDE + 2 * REACH

_NOISE = 1.0
"""Variance in [grey levels²] added to the picture's, so that noise on a flat patch correlates with nothing."""

_SHIFT_COST = 0.01
"""Correlation given up for a sample² of shift: along a straight edge, the least shift wins."""


@kernel
def map_point(h: Array, u: float, v: float) -> tuple[float, float]:
    w = max(h[2, 0] * u + h[2, 1] * v + h[2, 2], 1e-3)
    return (h[0, 0] * u + h[0, 1] * v + h[0, 2]) / w, (h[1, 0] * u + h[1, 1] * v + h[1, 2]) / w


@kernel
def jacobian(h: Array, u: float, v: float, step: float) -> tuple[float, float, float, float]:
    """What a `step` along u and along v becomes: xu, xv, yu, yv."""
    x, y = map_point(h, u, v)
    k = step / max(h[2, 0] * u + h[2, 1] * v + h[2, 2], 1e-3)
    return k * (h[0, 0] - x * h[2, 0]), k * (h[0, 1] - x * h[2, 1]), k * (h[1, 0] - y * h[2, 0]), k * (h[1, 1] - y * h[2, 1])


@kernel
def fit_cells(pixels: Array, layout: Array, h: Array, scale: float, templates: Array, facts: Array, fits: Array) -> None:
    """Fill `fits` (blocks, 4, LANES) for one level of cells. `SEEN_CONTRAST` is −1 outside the picture."""
    windows = np.zeros((_WINDOW * _WINDOW, LANES), np.float32)
    surface = np.empty((_SHIFTS * _SHIFTS, LANES), np.float32)
    contrast = np.empty((_SHIFTS * _SHIFTS, LANES), np.float32)
    for block in range(len(templates)):
        fits[block] = 0
        if facts[block, INSIDE, 0] > 0:
            _sample_windows(pixels, layout, h, scale, facts[block], windows, fits[block, SEEN_CONTRAST])
            _correlate(windows.reshape(-1), templates[block].reshape(-1), surface, contrast)
            _read_peaks(surface, contrast, fits[block])


@kernel
def _sample_windows(pixels: Array, layout: Array, h: Array, scale: float, facts: Array, windows: Array, seen: Array) -> None:
    for lane in range(LANES):
        u, v = np.float64(facts[U, lane]), np.float64(facts[V, lane])
        x, y = map_point(h, u, v)
        if facts[INSIDE, lane] == 0 or not (0 <= x < layout[0, 1] and 0 <= y < layout[0, 2]):
            seen[lane] = -1
            continue
        xu, xv, yu, yv = jacobian(h, u, v, 1 / scale)
        level = min(max(int(0.5 * math.log2(abs(xu * yv - xv * yu) + 1e-9) + 0.35), 0), len(layout) - 1)
        k = 1 / (1 << level)
        sample_patch(pixels, layout[level], (k * x, k * y), (k * xu, k * xv, k * yu, k * yv), _WINDOW, windows, lane)


@kernel
def _correlate(windows: Array, template: Array, surface: Array, contrast: Array) -> None:
    """Normalised correlation of every lane at every shift."""
    weights = np.empty(SIDE * SIDE * LANES, np.float32)
    for k in range(len(weights)):
        weights[k] = template[k]
    centre = windows[(_WINDOW + 1) * _WINDOW // 2 * LANES :][:LANES].copy()
    for k in range(_WINDOW * _WINDOW):  # Small values keep float32 sums of squares exact enough.
        row = windows[k * LANES :]
        for lane in range(LANES):
            row[lane] -= centre[lane]
    row_sums = np.empty((_WINDOW, 2 * LANES), np.float32)
    for du in range(_SHIFTS):
        for v in range(_WINDOW):
            _sum_row(windows[(v * _WINDOW + du) * LANES :], row_sums[v])
        for dv in range(_SHIFTS):
            products = surface[dv * _SHIFTS + du]
            products[:] = 0
            for v in range(SIDE):
                _add_products(windows[((v + dv) * _WINDOW + du) * LANES :], weights[v * SIDE * LANES :], products)
            _normalise(row_sums[dv:].reshape(-1), products, contrast[dv * _SHIFTS + du])


@kernel
def _sum_row(row: Array, sums: Array) -> None:
    for lane in range(LANES):
        total = squares = np.float32(0)
        for u in range(SIDE):
            total += row[u * LANES + lane]
            squares += row[u * LANES + lane] * row[u * LANES + lane]
        sums[lane], sums[LANES + lane] = total, squares


@kernel
def _add_products(row: Array, weights: Array, products: Array) -> None:
    for lane in range(LANES):
        total = products[lane]
        for u in range(SIDE):
            total += row[u * LANES + lane] * weights[u * LANES + lane]
        products[lane] = total


@kernel
def _normalise(row_sums: Array, products: Array, contrast: Array) -> None:
    for lane in range(LANES):
        total = squares = np.float32(0)
        for v in range(SIDE):
            total += row_sums[2 * v * LANES + lane]
            squares += row_sums[(2 * v + 1) * LANES + lane]
        variance = max(squares - total * total / np.float32(SIDE * SIDE), np.float32(0)) / np.float32(SIDE * SIDE)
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
