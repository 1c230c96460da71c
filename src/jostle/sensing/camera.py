"""The pinhole camera, with OpenCV's two models of a lens."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Pixels, Points
from jostle.runtime.errors import InputError

_DISTORTION_LENGTHS = (0, 4, 5, 8, 12, 14)

_LARGEST = 1e9
"""Far above any camera's numbers, and far below those that overflow."""

_UNTIL_EXACT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-3)
"""To a thousandth of a pixel. OpenCV's own five steps leave pixels of error in the corners of a wide lens."""

_FISHEYE_ANGLES = np.radians(np.linspace(0, 89, 1024))
"""From the axis. A fisheye may see further, but nothing there has a depth along the axis."""

_MAX_GROWTH = 2.0
"""Of a picture's sides. Wide lenses and turned eyes would stretch their corners without bound."""


@dataclass(frozen=True)
class Camera:
    """Intrinsics in [px]. Its frame is optical: x right, y down, z forward."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    """k1, k2, p1, p2, k3, ... in OpenCV's order; empty for none."""
    fisheye: bool = False
    """Whether `distortion` is k1 to k4 of the equidistant model (Kannala and Brandt's) instead."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "distortion", tuple(float(k) for k in self.distortion))
        numbers = self.width, self.height, self.fx, self.fy, self.cx, self.cy, *self.distortion
        if not all(abs(number) < _LARGEST for number in numbers):
            raise InputError(f"A camera's values must be finite, and under {_LARGEST:g}, but got {self}.")
        if min(numbers[:4]) < 1 / _LARGEST:
            raise InputError(f"A camera's size and focal lengths must be positive, but got {self}.")
        if self.fisheye and len(self.distortion) != 4:
            raise InputError(f"Expected 4 distortion values for a fisheye, but got {len(self.distortion)}.")
        if len(self.distortion) not in _DISTORTION_LENGTHS:
            raise InputError(f"Expected 4, 5, 8, 12 or 14 distortion values, but got {len(self.distortion)}.")

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], np.float64)

    @property
    def distorts(self) -> bool:
        return self.fisheye or any(self.distortion)

    @cached_property
    def pinhole(self) -> Camera:
        """With no lens and the same focal lengths, and large enough to hold what this camera sees."""
        if not self.distorts:
            return self
        (x0, y0), (x1, y1) = (self.field_of_view(np.eye(3)) * (self.fx, self.fy)).tolist()
        return Camera(max(1, round(x1 - x0)), max(1, round(y1 - y0)), self.fx, self.fy, -x0 - 0.5, -y0 - 0.5)

    def as_json(self) -> dict[str, Any]:
        """Its fields as plain values. `fisheye` is there only if true, for releases that do not know it."""
        fields = {name: np.asarray(value).tolist() for name, value in asdict(self).items()}
        return {name: value for name, value in fields.items() if value is not False}

    def project(self, points: Points) -> Pixels:
        """Where points in the camera's frame appear."""
        points = np.asarray(points, np.float64)
        if self.fisheye:
            aside = np.hypot(points[:, :1], points[:, 1:2])
            flat = points[:, :2] * self._fisheye_radii(np.arctan2(aside, points[:, 2:])) / aside.clip(1e-12)
        elif self.distorts and len(points):
            still = np.zeros(3)
            flat = cv2.projectPoints(points, still, still, np.eye(3), np.array(self.distortion))[0][:, 0]
        else:
            flat = points[:, :2] / points[:, 2:]
        return np.asarray(flat * (self.fx, self.fy) + (self.cx, self.cy))

    def backproject(self, pixels: Pixels, depth: Array | float = 1.0) -> Points:
        """The points seen at `pixels`, each at its depth in [m]."""
        pixels = np.asarray(pixels, np.float64)
        rays = np.ones((len(pixels), 3))
        rays[:, :2] = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        if self.fisheye:
            radii = np.hypot(rays[:, :1], rays[:, 1:2]).clip(1e-12)
            rising = np.maximum.accumulate(self._fisheye_radii(_FISHEYE_ANGLES))
            rays[:, :2] *= np.tan(np.interp(radii, rising, _FISHEYE_ANGLES)) / radii
        elif self.distorts and len(pixels):
            lens = np.array(self.distortion)
            rays[:, :2] = cv2.undistortPoints(
                pixels[:, None], self.matrix, lens, criteria=_UNTIL_EXACT
            ).reshape(-1, 2)
        return np.asarray(rays * np.reshape(depth, (-1, 1)))

    def straighten(self, pixels: Pixels) -> Pixels:
        """The pixels of `pinhole` that see the same as these."""
        return self.pinhole.project(self.backproject(pixels)) if self.distorts else pixels

    def bend(self, pixels: Pixels) -> Pixels:
        """The inverse of `straighten`."""
        return self.project(self.pinhole.backproject(pixels)) if self.distorts else pixels

    def field_of_view(self, rotation: Array) -> Array:
        """The least and the greatest x / z and y / z of the picture's outer edge, in a turned frame."""
        steps = np.linspace(0, 1, 9)
        grid = np.stack(np.meshgrid(steps * self.width, steps * self.height), axis=-1).reshape(-1, 2) - 0.5
        rays = self.backproject(grid) @ rotation.T
        slopes = np.nan_to_num(rays[:, :2] / np.maximum(rays[:, 2:], 1e-3))
        middle = slopes[len(slopes) // 2]
        reach = _MAX_GROWTH / 2 * max(self.width, self.height) / np.array([self.fx, self.fy])
        return np.asarray(np.clip([slopes.min(axis=0), slopes.max(axis=0)], middle - reach, middle + reach))

    def resized(self, width: int, height: int) -> Camera:
        """The camera of the same picture, resampled to another size."""
        sx, sy = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5
        return Camera(width, height, self.fx * sx, self.fy * sy, cx, cy, self.distortion, self.fisheye)

    def cropped(self, x0: int, y0: int, x1: int, y1: int) -> Camera:
        """The camera of `picture[y0:y1, x0:x1]`."""
        return replace(self, width=x1 - x0, height=y1 - y0, cx=self.cx - x0, cy=self.cy - y0)

    def _fisheye_radii(self, angles: Array) -> Array:
        """How far from the principal point rays at these angles to the axis land, in focal lengths."""
        return np.asarray(angles * np.polyval((*self.distortion[::-1], 1), angles**2))


def same_proportions(size: Sequence[int], other: Sequence[int]) -> bool:
    """Whether one picture's two sides could be the other's, resized and rounded to whole pixels."""
    (a, b), (c, d) = sorted([tuple(size), tuple(other)])
    return min(a, b, c, d) > 0 and min(abs(a - b * c / d), abs(b - a * d / c)) < min(1, min(a, b) / 50)
