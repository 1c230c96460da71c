"""A part of a surface, packed for the kernels that fit it onto another."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Mask, Points
from jostle.runtime.kernels import kernel
from jostle.sensing.surface import LOG_LEVELS, Surface, intrinsics, window_around

POINT, NORMAL, DETAIL, HUE, NOISE, INNER, TOWARDS = 0, 3, 6, 7, 9, 10, 11
"""Where each value of a cell starts. `INNER` is 1 where the surroundings do not blur into its colour.
`TOWARDS` is the step in x and y to the nearest cell of the region."""

_DARK = 30.0
"""In [grey levels]: added to the sum of a colour that is divided by it, or black would be all noise."""

_MARGIN = 8
"""In cells: surroundings that are kept, to tell what is hidden from what is missing."""


@dataclass(frozen=True, eq=False)
class Region:
    field: Array
    """(rows, columns, 13) values of the cells in and around it."""
    lens: tuple[float, float, float, float]
    """Of `field`."""
    cells: Array
    """(n, 13) values of its own cells, in a fixed order in which any first few are spread evenly."""

    @classmethod
    def cut(cls, surface: Surface, cells: Mask, most: int = 1200) -> Region:
        """`cells` must have depth, and there must be one. At most `most` of them are kept."""
        window = window_around(cells, _MARGIN)
        inside = cells[window]
        _, nearest = cv2.distanceTransformWithLabels(
            (~inside).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        inner = cv2.erode(inside.view(np.uint8), np.ones((5, 5), np.uint8))
        own, top, left = np.flatnonzero(inside), window[0].start, window[1].start
        values = (
            surface.points,
            surface.normals,
            _own_detail(surface.grey[window], inside),
            np.exp(surface.colour[window]) - np.exp(LOG_LEVELS[0]),
            surface.noise,
        )
        field = _packed(*values, top, left, inner, nearest, own)
        golden = (np.arange(min(len(own), most)) * 0.6180339887 % 1 * len(own)).astype(int)
        fx, fy, cx, cy = intrinsics(surface.camera)
        return cls(field, (fx, fy, cx - left, cy - top), field.reshape(-1, 13)[own[golden]])

    @property
    def points(self) -> Points:
        return self.cells[:, POINT : POINT + 3].astype(float)

    @property
    def normals(self) -> Array:
        return self.cells[:, NORMAL : NORMAL + 3].astype(float)


def _own_detail(grey: Array, inside: Mask) -> Array:
    """Like `Surface.detail`, but blind to the outline, which would look like print that never turns."""
    weight = cv2.erode(inside.view(np.uint8), np.ones((3, 3), np.uint8)).astype(np.float32) + np.float32(1e-4)
    total, count = (cv2.GaussianBlur(values, (13, 13), 3.0) for values in (grey * weight, weight))
    return np.asarray(grey - total / count)


@kernel
def _packed(
    points: Array,
    normals: Array,
    detail: Array,
    rgb: Array,
    noise: Array,
    top: int,
    left: int,
    inner: Array,
    nearest: Array,
    own: Array,
) -> Array:
    height, width = inner.shape
    field = np.empty((height, width, 13), np.float32)
    for i in range(height):
        for j in range(width):
            y, x = top + i, left + j
            for k in range(3):
                field[i, j, POINT + k], field[i, j, NORMAL + k] = points[y, x, k], normals[y, x, k]
            red, green, blue = rgb[i, j, 0], rgb[i, j, 1], rgb[i, j, 2]
            scale = 3 / (red + green + blue + _DARK)
            field[i, j, HUE], field[i, j, HUE + 1] = scale * (red - green), scale * (blue - green)
            field[i, j, DETAIL], field[i, j, NOISE], field[i, j, INNER] = (
                detail[i, j],
                noise[y, x],
                inner[i, j],
            )
            row, column = divmod(np.int32(own[nearest[i, j] - 1]), np.int32(width))
            field[i, j, TOWARDS], field[i, j, TOWARDS + 1] = column - j, row - i
    return field
