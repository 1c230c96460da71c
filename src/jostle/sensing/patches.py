"""Square patches cut from a picture under affine maps.

Patches lie side by side in blocks of shape (samples, LANES), so that one instruction serves many.
"""

import numpy as np

from jostle.runtime.arrays import Array, Pixels
from jostle.runtime.kernels import kernel
from jostle.sensing.pyramid import Layers

LANES = 32

_ONE = 1 << 16
"""Positions are stepped in fixed point."""


def sample_patches(layers: Layers, layer: Array, centres: Pixels, axes: Array, side: int) -> Array:
    """Blocks of patches, `side` samples wide. The columns of `axes[i]` are patch i's steps in [px]."""
    centres, axes = np.ascontiguousarray(centres, np.float32), np.ascontiguousarray(axes, np.float32)
    return _sample_blocks(layers.pixels, layers.layout, layer, centres, axes, side)


def as_rows(blocks: Array, count: int) -> Array:
    """The first `count` lanes of `blocks`, one to a row."""
    return blocks.transpose(0, 2, 1).reshape(-1, blocks.shape[1])[:count]


def centroid_axes(layers: Layers, layer: Array, centres: Pixels, radius: int) -> Array:
    """Rotations that turn each patch's x axis to the centroid of the brightness within `radius`."""
    return _centroid_axes(layers.pixels, layers.layout, layer, np.ascontiguousarray(centres), radius)


@kernel
def sample_patch(
    pixels: Array,
    place: Array,
    centre: tuple[float, float],
    axes: tuple[float, float, float, float],
    side: int,
    block: Array,
    lane: int,
) -> None:
    """Fill one lane of `block` by bilinear interpolation in the layer at `place`, repeating its border."""
    first, width = np.uint64(place[0]), np.uint64(place[1])
    last_x, last_y = (place[1] - 1) * _ONE, (place[2] - 1) * _ONE
    xu, xv, yu, yv = int(axes[0] * _ONE), int(axes[1] * _ONE), int(axes[2] * _ONE), int(axes[3] * _ONE)
    x0 = int(centre[0] * _ONE) - (xu + xv) * (side - 1) // 2
    y0 = int(centre[1] * _ONE) - (yu + yv) * (side - 1) // 2
    out, at = block.reshape(-1), np.uint64(lane)
    for v in range(side):
        for u in range(side):
            x, y = min(max(x0 + u * xu + v * xv, 0), last_x), min(max(y0 + u * yu + v * yv, 0), last_y)
            i = first + np.uint64(y >> 16) * width + np.uint64(x >> 16)
            left = (np.int64(pixels[i]) << 32) + np.int64(pixels[i + width])
            right = (np.int64(pixels[i + np.uint64(1)]) << 32) + np.int64(pixels[i + width + np.uint64(1)])
            rows = (left << 16) + (right - left) * (x & 0xFFFF)  # Both rows in one multiplication.
            top, bottom = rows >> 32, rows & 0xFFFFFFFF
            out[at] = np.float32((top << 16) + (bottom - top) * (y & 0xFFFF)) * np.float32(1 / _ONE**2)
            at += np.uint64(LANES)


@kernel
def _sample_blocks(pixels: Array, layout: Array, layer: Array, centres: Array, axes: Array, side: int) -> Array:
    blocks = np.empty(((len(layer) + LANES - 1) // LANES, side * side, LANES), np.float32)
    if len(blocks):
        blocks[-1] = 0
    for i in range(len(layer)):
        centre = np.float64(centres[i, 0]), np.float64(centres[i, 1])
        steps = np.float64(axes[i, 0, 0]), np.float64(axes[i, 0, 1]), np.float64(axes[i, 1, 0]), np.float64(axes[i, 1, 1])
        sample_patch(pixels, layout[layer[i]], centre, steps, side, blocks[i // LANES], i % LANES)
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
