"""An RGB-D frame as a grid of points with normals, at one working size whatever the sensor."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Depth, Mask, Rgb
from jostle.runtime.kernels import kernel
from jostle.sensing.camera import Camera

GRID_AREA = 320 * 240
"""In [px]: depth sensors resolve little more. Sizes "in cells" refer to this grid."""

JUMP = 0.02
"""A step between neighbouring cells, as a share of their depth, that no surface short of 78° explains."""

_NORMAL_NOISE = 0.04
"""In [rad]: the window for normals grows until they are this steady."""

_DARK = 20.0
"""In [grey levels]: added before a logarithm, which would blow up the noise in black."""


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
    colour: Array
    """Smoothed logarithms of red, green and blue, so that a change of light is an offset."""
    detail: Array
    """The logarithm of the brightness, less its local mean: print without the light."""

    @classmethod
    def from_depth(cls, rgb: Rgb, depth: Depth, camera: Camera) -> Surface:
        scale = min(1.0, (GRID_AREA / depth.size) ** 0.5)
        size = max(1, round(camera.width * scale)), max(1, round(camera.height * scale))
        grid = replace(camera.resized(*size), distortion=())
        picture, fine_depth = _resampled(rgb, depth, camera.resized(2 * size[0], 2 * size[1]))
        depth = _halved(fine_depth)
        noise, window = _noise_and_window(depth, grid)
        points, normals = _local_planes(depth, noise, intrinsics(grid), window)
        return cls(
            grid, picture, fine_depth, depth, points, normals, noise, window, *_colour_and_detail(picture)
        )

    @property
    def valid(self) -> Mask:
        return np.asarray(np.isfinite(self.points[..., 2]))


def intrinsics(camera: Camera) -> tuple[float, float, float, float]:
    """fx, fy, cx and cy, as kernels take them."""
    return float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy)


def _resampled(rgb: Rgb, depth: Depth, camera: Camera) -> tuple[Rgb, Depth]:
    """Colour and depth at the size of `camera`, with its distortion undone."""
    size = camera.width, camera.height
    rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if size[0] < rgb.shape[1] else cv2.INTER_CUBIC)
    depth = cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    if not any(camera.distortion):
        return rgb, depth
    lens = np.array(camera.distortion)
    x, y = cv2.initUndistortRectifyMap(camera.matrix, lens, np.eye(3), camera.matrix, size, cv2.CV_32FC1)
    rgb = cv2.remap(rgb, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return rgb, cv2.remap(depth, x, y, cv2.INTER_NEAREST, borderValue=(np.nan,))


def _colour_and_detail(picture: Rgb) -> tuple[Array, Array]:
    rgb = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    colour = np.log(rgb.astype(np.float32) + np.float32(_DARK))
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    detail = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 3.0)
    return cv2.GaussianBlur(colour, (0, 0), 1.5), detail


def _noise_and_window(depth: Depth, camera: Camera) -> tuple[Array, int]:
    """Triangulating sensors grow noisier with the square of the distance."""
    # Cells two apart, because sensors smooth their neighbours.
    middle = depth[::4, 2:-2]
    bend = np.abs(depth[::4, :-4] + depth[::4, 4:] - 2 * middle)
    known = np.isfinite(bend)
    if not known.any():
        return np.zeros_like(depth), 2
    typical = float(np.median(middle[known]))
    growth = np.maximum(depth / typical, 1) ** 2
    noise = 1.4826 * float(np.median(bend[known] / growth[::4, 2:-2][known])) / 6**0.5
    side = (12**0.5 * noise * camera.fx / typical / _NORMAL_NOISE) ** 0.5
    return noise * growth, int(np.clip(round((side - 1) / 2), 2, 5))


@kernel
def _halved(depth: Depth) -> Depth:
    """The mean of each 2×2 block's nearest surface, so that no point floats between two."""
    out = np.full((depth.shape[0] // 2, depth.shape[1] // 2), np.nan, np.float32)
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            nearest, total, count = np.inf, 0.0, 0
            for k in range(4):
                if depth[2 * y + k // 2, 2 * x + k % 2] < nearest:
                    nearest = depth[2 * y + k // 2, 2 * x + k % 2]
            for k in range(4):
                z = depth[2 * y + k // 2, 2 * x + k % 2]
                if z < nearest * (1 + JUMP):
                    total, count = total + z, count + 1
            if count:
                out[y, x] = total / count
    return out


@kernel
def _local_planes(
    depth: Depth, noise: Array, lens: tuple[float, float, float, float], radius: int
) -> tuple[Array, Array]:
    """Points and normals from a plane around each cell. On a plane, 1 / depth is linear in the pixel."""
    fx, fy, cx, cy = lens
    height, width = depth.shape
    points = np.full((height, width, 3), np.nan, np.float32)
    normals = np.full((height, width, 3), np.nan, np.float32)
    nearness = 1 / depth
    for y in range(height):
        for x in range(width):
            centre = nearness[y, x]
            if np.isnan(centre):
                continue
            gate = centre * (JUMP + 2 * noise[y, x] * centre)
            n = su = sv = suu = suv = svv = sw = suw = svw = 0.0
            for v in range(max(-radius, -y), min(radius + 1, height - y)):
                for u in range(max(-radius, -x), min(radius + 1, width - x)):
                    w = nearness[y + v, x + u] - centre
                    if abs(w) < gate:
                        n, su, sv, sw = n + 1, su + u, sv + v, sw + w
                        suu, suv, svv = suu + u * u, suv + u * v, svv + v * v
                        suw, svw = suw + u * w, svw + v * w
            # The small ridge keeps a lone row of cells solvable.
            suu, suv, svv = suu - su * su / n + 0.01, suv - su * sv / n, svv - sv * sv / n + 0.01
            suw, svw = suw - su * sw / n, svw - sv * sw / n
            across = (suw * svv - svw * suv) / (suu * svv - suv * suv)
            down = (svw * suu - suw * suv) / (suu * svv - suv * suv)
            level = centre + (sw - across * su - down * sv) / n
            a, b, c = across * fx, down * fy, level - across * (x - cx) - down * (y - cy)
            length = -np.sqrt(a * a + b * b + c * c)
            points[y, x] = (x - cx) / (fx * level), (y - cy) / (fy * level), 1 / level
            normals[y, x] = a / length, b / length, c / length
    return points, normals
