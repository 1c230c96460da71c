"""How unlike each pixel of the left picture is to each of its possible matches."""

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Rgb
from jostle.runtime.kernels import inlined, kernel

_NEIGHBOURS = np.array(
    [(step * v, step * u) for step in (1, 2) for v in (-1, 0, 1) for u in (-1, 0, 1) if u or v]
)
"""Of the census. A wider one would carry an object's edge further into its background."""

_DISTINCT = 0.5
"""In [grey levels]: a neighbour that differs less is brighter or darker by chance."""

_ALIKE = 60
"""In [levels], summed over red, green and blue: a neighbour that differs more may be on another surface."""

_COLOUR_CAP = 60
"""Summed likewise: a highlight should cost no more than a wrong match."""

_OUTSIDE = 30
"""The cost of a match beyond the right picture: that of a poor one, so that its neighbours decide."""


def fill_costs(costs: Array, left: Rgb, right: Rgb, lowest: int, colour_eighths: int) -> None:
    """Fill `costs[x, k, y]` for the disparity `lowest + k`, with at most 48 + 7.5 `colour_eighths`.

    A cost is 3 for each neighbour that is brighter than the pixel in one picture only (the census, which
    ignores the light), plus that many eighths of the difference in colour (which holds at plain edges).
    """
    costs.fill(_OUTSIDE)
    _fill(costs, *_described(left), *_described(right)[:2], lowest, colour_eighths)


def _described(rgb: Rgb) -> tuple[Array, Array, Array]:
    """Planes of colour, the census, and which of its bits count; all transposed."""
    rgb = cv2.transpose(rgb)
    grey = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32), (3, 3), 0.5)
    planes = np.array(cv2.split(rgb))
    return planes, *_census(np.pad(grey, 2, "edge"), np.pad(planes, ((0, 0), (2, 2), (2, 2)), "edge"))


@kernel
def _census(grey: Array, planes: Array) -> tuple[Array, Array]:
    rows, length = grey.shape[0] - 4, grey.shape[1] - 4
    brighter, alike = np.zeros((rows, length), np.uint16), np.zeros((rows, length), np.uint16)
    for row in range(rows):
        _census_row(grey, planes, row, brighter[row], alike[row])
    return brighter, alike


@inlined
def _census_row(grey: Array, planes: Array, row: int, bits: Array, counted: Array) -> None:
    own, r, g, b = grey[row + 2, 2:], planes[0, row + 2, 2:], planes[1, row + 2, 2:], planes[2, row + 2, 2:]
    for k in range(len(_NEIGHBOURS)):
        v, u, bit = row + 2 + _NEIGHBOURS[k, 0], 2 + _NEIGHBOURS[k, 1], np.uint16(1 << k)
        other, r2, g2, b2 = grey[v, u:], planes[0, v, u:], planes[1, v, u:], planes[2, v, u:]
        for i in range(len(bits)):
            bits[i] |= bit if other[i] > own[i] else np.uint16(0)
        for i in range(len(bits)):
            gap = np.uint16(_gap(r[i], r2[i]) + _gap(g[i], g2[i]) + _gap(b[i], b2[i]))
            counted[i] |= bit if (gap < _ALIKE) & (abs(other[i] - own[i]) > _DISTINCT) else np.uint16(0)


@kernel
def _fill(
    costs: Array,
    left: Array,
    left_census: Array,
    alike: Array,
    right: Array,
    right_census: Array,
    lowest: int,
    colour_eighths: int,
) -> None:
    width, count, height = costs.shape
    eighths = np.uint16(colour_eighths)
    for x in range(width):
        r, g, b, bits, counted = left[0, x], left[1, x], left[2, x], left_census[x], alike[x]
        for k in range(max(0, x - lowest - width + 1), min(count, x - lowest + 1)):
            out, u = costs[x, k], x - lowest - k
            r2, g2, b2, bits2 = right[0, u], right[1, u], right[2, u], right_census[u]
            for y in range(height):
                gap = np.uint16(_gap(r[y], r2[y]) + _gap(g[y], g2[y]) + _gap(b[y], b2[y]))
                out[y] = np.uint16(min(gap, np.uint16(_COLOUR_CAP)) * eighths) >> 3
            for y in range(height):
                out[y] += 3 * _ones(np.uint16((bits[y] ^ bits2[y]) & counted[y]))


@inlined
def _gap(a: np.uint8, b: np.uint8) -> np.uint8:
    return np.uint8(max(a, b) - min(a, b))


@inlined
def _ones(bits: np.uint16) -> np.uint16:
    """How many are set. Each cast keeps the vectors' lanes narrow."""
    bits = np.uint16(bits - ((bits >> 1) & 0x5555))
    bits = np.uint16((bits & 0x3333) + ((bits >> 2) & 0x3333))
    bits = np.uint16((bits + (bits >> 4)) & 0x0F0F)
    return np.uint16(np.uint16(bits * 0x0101) >> 8)
