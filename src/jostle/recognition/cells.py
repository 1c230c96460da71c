"""A view as small square templates, on several levels of detail, for comparing it with a place."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from jostle.recognition.canvas import FINEST, Canvas
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import kernel
from jostle.sensing.patches import LANES, sample_patches
from jostle.sensing.pyramid import Layers

SIDE = 8
"""Of a cell, in samples."""

SCALES = (32.0, 64.0, 128.0)
"""Samples a unit, on each level."""

BLOCK_STARTS = (0, 1, 3, 9)
"""Each level's first block of `LANES` cells, and then the number of blocks."""

COLOUR_POINTS = 192

# Rows of `Cells.facts`. UU, UV and VV are the mean products of the template's gradients.
U, V, UU, UV, VV, CONTRAST, INSIDE = range(7)

_MIN_CONTRAST = 2.5
"""Deviation in [grey levels] below which a cell shows only noise."""

_MIN_INSIDE = 0.3
"""Share of a cell that must lie on the object. The rim is all that a plain object shows."""


class Cells(NamedTuple):
    """The cells of one view or, with one more axis in front, of many."""

    templates: Array
    """(blocks, SIDE², LANES) int8: no mean, and a length of 255. Unused lanes are 0."""
    facts: Array
    """(blocks, 7, LANES) float32."""
    colours: Array
    """(COLOUR_POINTS, 5) float32: u, v, red, green and blue, spread over the object."""


def cut_cells(canvas: Canvas) -> Cells:
    templates = np.zeros((BLOCK_STARTS[-1], SIDE * SIDE, LANES), np.int8)
    facts = np.zeros((BLOCK_STARTS[-1], INSIDE + 1, LANES), np.float32)
    for scale, first, stop in zip(SCALES, BLOCK_STARTS, BLOCK_STARTS[1:], strict=False):
        if scale <= max(1.5 * canvas.size, SCALES[1]):  # A small reference has no finer detail to give.
            _cut_level(canvas, scale, templates[first:stop], facts[first:stop])
    return Cells(templates, facts, _colour_points(canvas))


def _cut_level(canvas: Canvas, scale: float, templates: Array, facts: Array) -> None:
    room = len(templates) * LANES
    side = SIDE / scale
    units = _grid(canvas.extent - 0.3 * side, min(side, 1 / math.sqrt(1.1 * room)))
    window = max(1, round(side * min(canvas.size, FINEST)))
    inside = (
        canvas.values_at(cv2.blur(canvas.mask, (window, window), borderType=cv2.BORDER_CONSTANT), units) / 255
    )
    units, inside = units[inside >= _MIN_INSIDE], inside[inside >= _MIN_INSIDE]
    grey = canvas.rung(scale)
    layers = Layers.blank([(grey.shape[1], grey.shape[0])])
    layers.layer(0)[:] = grey
    step, offset = canvas.placement(grey)
    axes = np.tile(np.diag(step / scale), (len(units), 1, 1))
    patches = sample_patches(layers, np.zeros(len(units), np.int64), units * step + offset, axes, SIDE)
    _keep_best(patches, units, inside, templates, facts)


def _grid(extent: Array, stride: float) -> Array:
    """Points about `stride` apart that span −`extent` to `extent`."""
    counts = np.maximum(np.rint(2 * extent / stride) + 1, 1).astype(int)
    u, v = (
        (np.arange(n) - (n - 1) / 2) * (2 * e / max(n - 1, 1)) for n, e in zip(counts, extent, strict=True)
    )
    return np.column_stack([np.tile(u, len(v)), np.repeat(v, len(u))])


def _colour_points(canvas: Canvas) -> Array:
    """Repeats its points where there are too few."""
    stride = 1 / math.sqrt(1.3 * COLOUR_POINTS)
    units = _grid(np.maximum(canvas.extent - stride / 2, 0), stride)
    window = (max(1, round(0.8 * stride * min(canvas.size, FINEST))),) * 2
    inside = canvas.values_at(cv2.blur(canvas.mask, window), units)
    units = units[inside >= 0.9 * inside.max()]
    units = units[np.linspace(0, len(units) - 1, COLOUR_POINTS).astype(int)]
    return np.column_stack([units, canvas.values_at(cv2.blur(canvas.rgb, window), units)]).astype(np.float32)


@kernel
def _keep_best(patches: Array, units: Array, inside: Array, templates: Array, facts: Array) -> None:
    contrast = np.empty(len(units))
    for i in range(len(units)):
        contrast[i] = patches[i // LANES, :, i % LANES].std()
    ranked = np.argsort(-contrast * inside * inside)
    for slot, i in enumerate(ranked[contrast[ranked] >= _MIN_CONTRAST][: len(templates) * LANES]):
        patch, fact = patches[i // LANES, :, i % LANES], facts[slot // LANES, :, slot % LANES]
        mean, gain = patch.mean(), 1 / (SIDE * contrast[i])
        for k in range(SIDE * SIDE):
            templates[slot // LANES, k, slot % LANES] = min(
                max(round(255 * gain * (patch[k] - mean)), -127), 127
            )
            if k % SIDE and k >= SIDE:
                falling, rising = patch[k] - patch[k - SIDE - 1], patch[k - SIDE] - patch[k - 1]
                gu, gv = gain * (falling + rising) / 2, gain * (falling - rising) / 2
                fact[UU] += gu * gu
                fact[UV] += gu * gv
                fact[VV] += gv * gv
        fact[U], fact[V], fact[CONTRAST], fact[INSIDE] = units[i, 0], units[i, 1], contrast[i], inside[i]
