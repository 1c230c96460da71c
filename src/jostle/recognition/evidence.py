"""How much of a view's print and colour was seen at a place."""

from __future__ import annotations

import math

import numpy as np

from jostle.recognition.alignment import misfit_of
from jostle.recognition.cells import INSIDE, UU, UV, VV, U, V
from jostle.recognition.correlation import CORRELATION, SEEN_CONTRAST, SHIFT_U, SHIFT_V
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import inlined, kernel
from jostle.sensing.patches import LANES

_BLACK = 0.25
"""Added to colours, as a share of the usual brightness, so that noise in the dark has no hue."""

_HUE_NOISE = 0.004
"""Variance of log colour ratios that is not worth comparing."""


@kernel
def exact_cells(facts: Array, fits: Array) -> float:
    """How many cells fit well, just where the homography puts them."""
    total = 0.0
    for block in range(len(facts)):
        for lane in range(LANES):
            fact, fit = facts[block, :, lane], fits[block, :, lane]
            total += _worth(fact) * _agreement(fact, fit, 0.5, 0.9, 0.5)
    return total


@kernel
def total_worth(facts: Array) -> float:
    """What `exact_cells` gives for a perfect fit."""
    total = 1e-9
    for block in range(len(facts)):
        for lane in range(LANES):
            total += _worth(facts[block, :, lane])
    return total


@kernel
def cell_rows(facts: Array, fits: Array) -> Array:
    """(4, n) for the cells inside the picture: u, v, worth, and worth times a lenient agreement.

    Lenient, since a round or creased object does not follow a homography.
    """
    rows, count = np.empty((4, len(facts) * LANES), np.float32), 0
    for block in range(len(facts)):
        for lane in range(LANES):
            fact, fit = facts[block, :, lane], fits[block, :, lane]
            if fit[SEEN_CONTRAST] > 0:
                rows[0, count], rows[1, count], rows[2, count] = fact[U], fact[V], _worth(fact)
                rows[3, count] = rows[2, count] * _agreement(fact, fit, 0.6, 0.95, 4.0)
                count += 1
    return rows[:, :count].copy()


@kernel
def clustered_cells(cells: Array, reach: float) -> float:
    """How many `cells` agree, each weighted by its neighbours within `reach` [unit].

    Chance agreement is scattered, while the visible part of a half-hidden object is in one piece.
    """
    total = 0.0
    for i in range(cells.shape[1]):
        if cells[3, i] > 0:
            worth, agreed = _around(cells, cells[0, i], cells[1, i], reach)
            total += cells[3, i] * (agreed - cells[3, i]) / (worth - cells[2, i] + 0.5)
    return total


@kernel
def compare_colours(points: Array, seen: Array, cells: Array) -> tuple[float, float, float]:
    """Agreement of hues and of brightness, each −1 to 1, and the cast between green and magenta.

    Points count where the `cells` around them agree, so that what hides the object does not. Light
    shifts all hues alike and mostly from blue to orange, so only the other part of that shift tells.
    The hues' values are NaN where either picture is grey.
    """
    weight = np.zeros(len(points))
    for i in range(len(points)):
        if not math.isnan(seen[i, 0]):
            worth, agreed = _around(cells, points[i, 0], points[i, 1], 0.25)
            weight[i] = ((agreed + 0.05) / (worth + 0.2)) ** 2
    weight /= weight.sum() + 1e-12
    a, learned_tint = _opponents(points[:, 2:].copy(), weight)
    b, seen_tint = _opponents(seen, weight)
    aa, bb, ab = np.zeros(3), np.zeros(3), np.zeros(3)
    for i in range(len(points)):
        for k in range(3):
            aa[k] += weight[i] * a[i, k] * a[i, k]
            bb[k] += weight[i] * b[i, k] * b[i, k]
            ab[k] += weight[i] * a[i, k] * b[i, k]
    brightness = ab[2] / math.sqrt(aa[2] * bb[2] + 1e-6)
    learned, shown, shared = aa[0] + aa[1], bb[0] + bb[1], ab[0] + ab[1]
    if min(learned, shown) < 1e-9:
        return math.nan, brightness, math.nan
    saturation = min(max((shared + 0.01) / (learned + 0.01), 0.6), 1.5)
    hues = (2 * shared + _HUE_NOISE) / (learned + shown + _HUE_NOISE)
    return hues, brightness, abs(seen_tint - saturation * learned_tint)


@kernel
def _opponents(rgb: Array, weight: Array) -> tuple[Array, float]:
    """Log colours as magenta, orange and brightness, each less its mean; and the mean magenta."""
    usual = 0.0
    for i in range(len(rgb)):
        if weight[i] > 0:
            usual += weight[i] * max(rgb[i, 0], rgb[i, 1], rgb[i, 2]) ** 2
    black = np.float32(_BLACK * (math.sqrt(usual) + 1))
    out, mean = np.zeros((len(rgb), 3)), np.zeros(3)
    for i in range(len(rgb)):
        if weight[i] > 0:
            r, g, b = math.log(rgb[i, 0] + black), math.log(rgb[i, 1] + black), math.log(rgb[i, 2] + black)
            out[i, 0], out[i, 1], out[i, 2] = (r + b - 2 * g) / 6**0.5, (r - b) / 2**0.5, (r + g + b) / 3
            for k in range(3):
                mean[k] += weight[i] * out[i, k]
    for i in range(len(rgb)):
        for k in range(3):
            out[i, k] -= mean[k]
    return out, mean[0]


@inlined
def _worth(fact: Array) -> float:
    """From 0 to 1. A lone edge fits almost anywhere, and a cell on the rim shows some background."""
    detail = math.sqrt(max(fact[UU] * fact[VV] - fact[UV] * fact[UV], 0.0))
    return float(min(0.3 + 5 * detail, 1.0) * fact[INSIDE])


@inlined
def _agreement(fact: Array, fit: Array, poor: float, perfect: float, tolerance: float) -> float:
    """From 0 to 1, as the correlation goes from `poor` to `perfect`; less past a shift of √`tolerance`."""
    correlation = min(max((fit[CORRELATION] - poor) / (perfect - poor), 0.0), 1.0)
    return float((correlation / (1 + misfit_of(fact, fit[SHIFT_U], fit[SHIFT_V]) / tolerance)) ** 2)


@inlined
def _around(cells: Array, u: np.float32, v: np.float32, reach: float) -> tuple[np.float32, np.float32]:
    """The sums of worth and of agreement under a bump of radius `reach`."""
    worth = agreed = np.float32(0)
    steepness = np.float32(1 / reach**2)
    for j in range(cells.shape[1]):
        du, dv = cells[0, j] - u, cells[1, j] - v
        near = max(np.float32(1) - steepness * (du * du + dv * dv), np.float32(0))
        worth += near * near * near * cells[2, j]
        agreed += near * near * near * cells[3, j]
    return worth, agreed
