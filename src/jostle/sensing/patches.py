"""Square patches cut from a picture under affine maps.

Patches lie side by side in blocks of shape (samples, LANES), so that one instruction serves many.
"""

import numpy as np

from jostle.runtime.arrays import Array, Pixels
from jostle.runtime.kernels import inlined, kernel
from jostle.sensing.pyramid import Layers

LANES = 32


def sample_patches(layers: Layers, layer: Array, centres: Pixels, axes: Array, side: int) -> Array:
    """Blocks of patches, `side` samples wide. The columns of `axes[i]` are patch i's steps in [px]."""
    count = len(layer)
    maps = np.zeros((-(-count // LANES) * LANES, 7), np.float32)
    maps[:count, 0], maps[:count, 1:3], maps[:count, 3:] = layer, centres, axes.reshape(-1, 4)
    return _sample_blocks(*layers, maps.reshape(-1, LANES, 7).transpose(0, 2, 1).copy(), side)


def as_rows(blocks: Array, count: int) -> Array:
    """The first `count` lanes of `blocks`, one to a row."""
    return blocks.transpose(0, 2, 1).reshape(-1, blocks.shape[1])[:count]


def centroid_axes(layers: Layers, layer: Array, centres: Pixels, radius: int) -> Array:
    """Rotations that turn each patch's x axis to the centroid of the brightness within `radius`."""
    return _centroid_axes(layers.pixels, layers.layout, layer, np.ascontiguousarray(centres), radius)


@kernel
def sample_block(pixels: Array, layout: Array, maps: Array, side: int, block: Array) -> None:
    """Fill `block` by bilinear interpolation, repeating the layers' borders.

    `maps` is (7, LANES): layer, x, y, and the steps xu, xv, yu, yv. Each row of samples takes three
    passes, so that only the loads are left to scalar code.
    """
    count, middle = side * LANES, np.float32((side - 1) / 2)
    bounds, limits = np.empty((2, LANES), np.int32), np.empty((2, LANES), np.float32)
    for lane in range(LANES):
        first, width, height = layout[int(maps[0, lane])]
        bounds[0, lane], bounds[1, lane], limits[0, lane], limits[1, lane] = (
            first,
            width,
            width - 1,
            height - 1,
        )
    index, quads, fractions = (
        np.empty(count, np.uint32),
        np.empty(count, np.uint32),
        np.empty((2, count), np.float32),
    )
    for v in range(side):
        for u in range(side):
            _locate(
                maps,
                bounds,
                limits,
                np.float32(u) - middle,
                np.float32(v) - middle,
                u * LANES,
                index,
                fractions,
            )
        _load_quads(pixels, bounds, index, quads)
        _interpolate(quads, fractions, block.reshape(side, count)[v])


@inlined
def _locate(
    maps: Array,
    bounds: Array,
    limits: Array,
    u: np.float32,
    v: np.float32,
    start: int,
    index: Array,
    fractions: Array,
) -> None:
    for lane in range(LANES):
        x = min(max(maps[1, lane] + u * maps[3, lane] + v * maps[4, lane], np.float32(0)), limits[0, lane])
        y = min(max(maps[2, lane] + u * maps[5, lane] + v * maps[6, lane], np.float32(0)), limits[1, lane])
        column, row, at = np.int32(x), np.int32(y), np.uint64(start + lane)
        fractions[0, at], fractions[1, at] = x - np.float32(column), y - np.float32(row)
        index[at] = bounds[0, lane] + row * bounds[1, lane] + column


@inlined
def _load_quads(pixels: Array, bounds: Array, index: Array, quads: Array) -> None:
    """Pack the 2×2 pixels at each index into one word. Unsigned indices need no test for wrapping."""
    one = np.uint64(1)
    for lane in range(LANES):
        width = np.uint64(bounds[1, lane])
        for u in range(len(index) // LANES):
            at = np.uint64(u * LANES + lane)
            i = np.uint64(index[at])
            quads[at] = (
                pixels[i] | pixels[i + one] << 8 | pixels[i + width] << 16 | pixels[i + width + one] << 24
            )


@inlined
def _interpolate(quads: Array, fractions: Array, out: Array) -> None:
    for i in range(len(quads)):
        a, b = np.float32(np.int32(quads[i] & 255)), np.float32(np.int32(quads[i] >> 8 & 255))
        c, d = np.float32(np.int32(quads[i] >> 16 & 255)), np.float32(np.int32(quads[i] >> 24))
        top, bottom = a + fractions[0, i] * (b - a), c + fractions[0, i] * (d - c)
        out[i] = top + fractions[1, i] * (bottom - top)


@kernel
def _sample_blocks(pixels: Array, layout: Array, maps: Array, side: int) -> Array:
    blocks = np.empty((len(maps), side * side, LANES), np.float32)
    for b in range(len(maps)):
        sample_block(pixels, layout, maps[b], side, blocks[b])
    return blocks


@kernel
def _centroid_axes(pixels: Array, layout: Array, layer: Array, centres: Array, radius: int) -> Array:
    """The window is a product of two bumps that follow the centre to a fraction of a pixel."""
    axes = np.empty((len(layer), 2, 2), np.float32)
    side = 2 * radius
    bump, slope = np.empty((2, side), np.float32), np.empty((2, side), np.float32)
    column = np.empty(side, np.uint64)
    for i in range(len(layer)):
        first, width, height = layout[layer[i], 0], layout[layer[i], 1], layout[layer[i], 2]
        for axis in range(2):
            start = np.float32(int(centres[i, axis]) - radius + 1) - centres[i, axis]
            for k in range(side):
                t = (start + np.float32(k)) / np.float32(radius)
                fall = np.float32(1) - t * t
                bump[axis, k], slope[axis, k] = fall * fall * fall, t * fall * fall
        x0, y0 = int(centres[i, 0]) - radius + 1, int(centres[i, 1]) - radius + 1
        for k in range(side):
            column[k] = min(max(x0 + k, 0), width - 1)
        level = np.float32(pixels[first + int(centres[i, 1]) * width + int(centres[i, 0])])
        mx, my = np.float32(1e-6), np.float32(0)
        for v in range(side):
            row = np.uint64(first + min(max(y0 + v, 0), height - 1) * width)
            moment = mass = np.float32(0)
            for u in range(side):
                value = np.float32(pixels[row + column[u]]) - level
                moment += value * slope[0, u]
                mass += value * bump[0, u]
            mx += moment * bump[1, v]
            my += mass * slope[1, v]
        norm = max(np.sqrt(mx * mx + my * my), np.float32(1e-12))
        axes[i, 0, 0] = axes[i, 1, 1] = mx / norm
        axes[i, 1, 0], axes[i, 0, 1] = my / norm, -my / norm
    return axes
