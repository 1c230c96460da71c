"""An RGB-D frame as a grid of points with normals, at one working size whatever the sensor."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Depth, Mask, Rgb
from jostle.runtime.kernels import kernel
from jostle.sensing.camera import Camera
from jostle.sensing.lens import straightened
from jostle.sensing.tangents import local_planes

GRID_AREA = 320 * 240
"""In [px]: depth sensors resolve little more. Sizes "in cells" refer to this grid."""

JUMP = 0.02
"""A step between neighbouring cells, as a share of their depth, that no surface short of 78° explains."""

_NORMAL_NOISE = 0.04
"""In [rad]: the window for normals grows until they are this steady."""

LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 20)
"""Of each grey level, raised because the logarithm would blow up the noise in black."""


@dataclass(frozen=True, eq=False)
class Surface:
    """What a camera with no lens distortion sees. Arrays have a row for each row of cells."""

    camera: Camera
    """Of the grid."""
    picture: Rgb
    """Two pixels to a cell each way."""
    picture_depth: Depth
    depth: Depth
    points: Array
    """Smoothed, in [m]; NaN in holes."""
    normals: Array
    """Towards the camera; NaN in holes."""
    noise: Array
    """Standard deviation of `depth`, in [m]."""
    window: int
    """Radius in cells over which points and normals are smoothed."""

    @classmethod
    def from_depth(cls, rgb: Rgb, depth: Depth, camera: Camera, area: float = GRID_AREA) -> Surface:
        """On a grid of about `area` cells, but no finer than the picture."""
        scale = min(1.0, (area / depth.size) ** 0.5)
        size = max(1, round(camera.width * scale)), max(1, round(camera.height * scale))
        grid = camera.resized(*size).pinhole
        picture, fine_depth = _resampled(rgb, depth, camera.resized(2 * size[0], 2 * size[1]), grid)
        depth = _halved(fine_depth)
        noise, window = _noise_and_window(depth, grid)
        points, normals = local_planes(depth, noise, intrinsics(grid), window, JUMP)
        return cls(grid, picture, fine_depth, depth, points, normals, noise, window)

    @cached_property
    def valid(self) -> Mask:
        return np.asarray(np.isfinite(self.depth))

    @cached_property
    def colour(self) -> Array:
        """Smoothed logarithms of red, green and blue, so that a change of light is an offset."""
        return cv2.GaussianBlur(self.logarithms, (9, 9), 1.5)

    @cached_property
    def detail(self) -> Array:
        """The logarithm of the brightness, less its local mean: print without the light."""
        return np.asarray(self.grey - cv2.GaussianBlur(self.grey, (17, 17), 2.9))

    @cached_property
    def grey(self) -> Array:
        """The logarithm of the brightness, slightly smoothed."""
        return cv2.GaussianBlur(cv2.cvtColor(self.logarithms, cv2.COLOR_RGB2GRAY), (5, 5), 0.8)

    @cached_property
    def logarithms(self) -> Array:
        """Of each cell's red, green and blue."""
        return cv2.LUT(
            cv2.resize(self.picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), LOG_LEVELS
        )


def intrinsics(camera: Camera) -> tuple[float, float, float, float]:
    """fx, fy, cx and cy, as kernels take them."""
    return float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy)


def window_around(cells: Mask, margin: int) -> tuple[slice, slice]:
    """The rows and columns that hold `cells`, with `margin` more on each side."""
    x, y, width, height = cv2.boundingRect(cells.view(np.uint8))
    return np.s_[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]


def _resampled(rgb: Rgb, depth: Depth, camera: Camera, grid: Camera) -> tuple[Rgb, Depth]:
    """Colour and depth at the size of `camera`, or, with its lens undone, at twice that of `grid`."""
    size = camera.width, camera.height
    rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if size[0] < rgb.shape[1] else cv2.INTER_CUBIC)
    depth = cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    if not camera.distorts:
        return rgb, depth
    fine = grid.resized(2 * grid.width, 2 * grid.height)
    return straightened(rgb, camera, fine), straightened(depth, camera, fine)


def _noise_and_window(depth: Depth, camera: Camera) -> tuple[Array, int]:
    """Triangulating sensors grow noisier with the square of the distance."""
    rows = depth[::4]
    known = rows[::2, ::8][np.isfinite(rows[::2, ::8])]
    typical = float(np.median(known)) if len(known) else 1.0
    growth = np.maximum(depth / np.float32(typical), 1) ** 2
    noise = scatter(rows, growth[::4], apart=2)  # Sensors smooth their neighbours.
    side = (12**0.5 * noise * camera.fx / typical / _NORMAL_NOISE) ** 0.5
    return noise * growth, int(np.clip(round((side - 1) / 2), 2, 5))


def scatter(rows: Depth, growth: Array, apart: int) -> float:
    """The standard deviation in [m] that the bends between cells so far `apart` imply, over `growth`."""
    middle = np.s_[:, apart:-apart:3]
    bends = np.abs(rows[:, : -2 * apart : 3] + rows[:, 2 * apart :: 3] - 2 * rows[middle]) / growth[middle]
    bends = bends[np.isfinite(bends)]
    return 1.4826 * float(np.median(bends)) / 6**0.5 if len(bends) else 0.0


@kernel
def _halved(depth: Depth) -> Depth:
    """The mean of each 2×2 block's nearest surface, so that no point floats between two."""
    out = np.empty((depth.shape[0] // 2, depth.shape[1] // 2), np.float32)
    zero, one = np.float32(0), np.float32(1)
    for y in range(out.shape[0]):
        upper, lower = depth[2 * y], depth[2 * y + 1]
        for x in range(out.shape[1]):
            block = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
            nearest, total, count = np.float32(np.inf), zero, zero
            for z in block:
                nearest = z if z < nearest else nearest
            for z in block:
                near = z < nearest * np.float32(1 + JUMP)
                total, count = total + (z if near else zero), count + (one if near else zero)
            out[y, x] = total / count
    return out
