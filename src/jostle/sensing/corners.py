"""Shi-Tomasi corners: peaks of the smaller eigenvalue of the gradients' covariance."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jostle.runtime.arrays import Array, Pixels
from jostle.runtime.kernels import inlined, kernel
from jostle.sensing.pyramid import Layers

BORDER = 4
"""In [px]: the reach of the gradient, the window and the peak test together."""

_TILE = 24
"""In [px]: corners compete within tiles of this side."""


class Corners(NamedTuple):
    """Corners in the order of their layers."""

    layer: Array
    pixels: Pixels
    """In the corner's own layer."""
    strength: Array
    """Gradient along the weaker direction, in [grey levels / px]."""

    def take(self, chosen: Array) -> Corners:
        return Corners(self.layer[chosen], self.pixels[chosen], self.strength[chosen])


def find_corners(layers: Layers, min_strength: float) -> Corners:
    """Every corner of at least `min_strength`, to a fraction of a pixel."""
    rows = _peaks_of_layers(layers.pixels, layers.layout, np.float32(min_strength**2))
    return Corners(rows[:, 0].astype(np.int64), rows[:, 1:3], np.sqrt(rows[:, 3]))


def strongest(corners: Corners, budgets: Array, evenness: float) -> Corners:
    """At most `budgets[n]` corners of layer n.

    With `evenness` 0 strength alone counts. Towards 1 it counts relative to the neighbours' strength,
    so that an object in shadow keeps corners beside one in the sun.
    """
    return corners.take(_strongest(corners.layer, corners.pixels, corners.strength, budgets, evenness))


@kernel
def _strongest(layer: Array, pixels: Array, strength: Array, budgets: Array, evenness: float) -> Array:
    chosen = np.ones(len(layer), np.bool_)
    starts = np.searchsorted(layer, np.arange(len(budgets) + 1))
    for number in range(len(budgets)):
        start, stop = starts[number], starts[number + 1]
        spare = stop - start - budgets[number]
        if spare > 0:
            merit = _merit(pixels[start:stop], strength[start:stop], evenness)
            bar = np.partition(merit, spare - 1)[spare - 1]
            for i in range(start, stop):
                chosen[i] = merit[i - start] > bar
    return np.flatnonzero(chosen)


@kernel
def _merit(pixels: Array, strength: Array, evenness: float) -> Array:
    columns = int(pixels[:, 0].max()) // _TILE + 1
    rivals = np.zeros(columns * (int(pixels[:, 1].max()) // _TILE + 1), np.float32)
    tile = np.empty(len(strength), np.int64)
    for i in range(len(strength)):
        tile[i] = int(pixels[i, 1]) // _TILE * columns + int(pixels[i, 0]) // _TILE
        rivals[tile[i]] += strength[i]
    for t in range(len(rivals)):
        rivals[t] = (rivals[t] + np.float32(1)) ** np.float32(-evenness)
    merit = np.empty(len(strength), np.float32)
    for i in range(len(strength)):
        merit[i] = strength[i] * rivals[tile[i]]
    return merit


@kernel
def _peaks_of_layers(pixels: Array, layout: Array, floor: np.float32) -> Array:
    """Rows of layer, x, y and eigenvalue. Only a few picture rows are held at a time, in rings."""
    peaks = np.empty((len(pixels) // 4 + 1, 4), np.float32)
    count = 0
    for layer in range(len(layout)):
        first, width, height = layout[layer, 0], layout[layer, 1], layout[layer, 2]
        if min(width, height) <= 2 * BORDER:
            continue
        grey = pixels[first : first + width * height].reshape(height, width)
        products = np.zeros((5, 3 * width), np.float32)
        sums = np.empty(3 * width, np.float32)
        eigen = np.zeros((3, width - 6), np.float32)
        is_peak = np.zeros((width + 7) // 8 * 8, np.uint8)
        for y in range(1, height - 1):
            _gradient_products(grey[y - 1], grey[y], grey[y + 1], products[y % 5])
            if y < 5:
                continue
            _sum_down(products, y, sums)
            _smaller_eigenvalue(sums, eigen[y % 3])
            if y < 7:
                continue
            above, middle, below = eigen[(y - 2) % 3], eigen[(y - 1) % 3], eigen[y % 3]
            _mark_peaks(above, middle, below, floor, is_peak)
            marks = is_peak.view(np.uint64)
            for word in range(len(marks)):
                if marks[word] == 0:
                    continue
                for x in range(8 * word, 8 * word + 8):
                    if is_peak[x]:
                        peaks[count, 0] = layer
                        peaks[count, 1] = x + BORDER + peak_offset(middle[x], middle[x + 1], middle[x + 2])
                        peaks[count, 2] = y - 3 + peak_offset(above[x + 1], middle[x + 1], below[x + 1])
                        peaks[count, 3] = middle[x + 1]
                        count += 1
    return peaks[:count]


@inlined
def peak_offset(before: float, peak: float, after: float) -> float:
    """Where a parabola through three evenly spaced values peaks, from the middle one."""
    return 0.5 * (after - before) / max(2 * peak - before - after, 1e-9)


@inlined
def _gradient_products(above: Array, middle: Array, below: Array, out: Array) -> None:
    width = len(middle)
    xx, xy, yy = out[:width], out[width : 2 * width], out[2 * width :]
    for x in range(width - 2):
        falling = np.int32(below[x + 2]) - np.int32(above[x])
        rising = np.int32(above[x + 2]) - np.int32(below[x])
        gx = np.float32(np.int32(falling + rising + 2 * (np.int32(middle[x + 2]) - np.int32(middle[x]))))
        gy = np.float32(np.int32(falling - rising + 2 * (np.int32(below[x + 1]) - np.int32(above[x + 1]))))
        xx[x], xy[x], yy[x] = gx * gx, gx * gy, gy * gy


@inlined
def _binomial(a: np.float32, b: np.float32, c: np.float32, d: np.float32, e: np.float32) -> np.float32:
    return a + e + np.float32(4) * (b + d) + np.float32(6) * c


@inlined
def _sum_down(ring: Array, y: int, out: Array) -> None:
    a, b, c, d, e = ring[(y + 1) % 5], ring[(y + 2) % 5], ring[(y + 3) % 5], ring[(y + 4) % 5], ring[y % 5]
    for x in range(len(out)):
        out[x] = _binomial(a[x], b[x], c[x], d[x], e[x])


@inlined
def _smaller_eigenvalue(sums: Array, out: Array) -> None:
    width = len(sums) // 3
    xx, xy, yy = sums[:width], sums[width : 2 * width], sums[2 * width :]
    gain = np.float32(0.5 / (8 * 16) ** 2)  # Undoes the gains of Sobel's kernel and of the window.
    for x in range(len(out)):
        a = _binomial(xx[x], xx[x + 1], xx[x + 2], xx[x + 3], xx[x + 4])
        b = _binomial(xy[x], xy[x + 1], xy[x + 2], xy[x + 3], xy[x + 4])
        c = _binomial(yy[x], yy[x + 1], yy[x + 2], yy[x + 3], yy[x + 4])
        out[x] = gain * (a + c - np.sqrt((a - c) * (a - c) + np.float32(4) * b * b))


@inlined
def _mark_peaks(above: Array, middle: Array, below: Array, floor: np.float32, out: Array) -> None:
    for x in range(len(middle) - 2):
        value = middle[x + 1]
        earlier = (value > above[x]) & (value > above[x + 1]) & (value > above[x + 2]) & (value > middle[x])
        later = (value >= below[x]) & (value >= below[x + 1]) & (value >= below[x + 2])
        out[x] = earlier & later & (value >= middle[x + 2]) & (value > floor)
