"""The pinhole camera, with OpenCV's lens distortion."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Pixels, Points
from jostle.runtime.errors import InputError

_DISTORTION_LENGTHS = (0, 4, 5, 8, 12, 14)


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

    def __post_init__(self) -> None:
        object.__setattr__(self, "distortion", tuple(float(k) for k in self.distortion))
        if not all(map(math.isfinite, (self.fx, self.fy, self.cx, self.cy, *self.distortion))):
            raise InputError(f"A camera's values must be finite, but got {self}.")
        if min(self.width, self.height, self.fx, self.fy) <= 0:
            raise InputError(f"A camera's size and focal lengths must be positive, but got {self}.")
        if len(self.distortion) not in _DISTORTION_LENGTHS:
            raise InputError(f"Expected 4, 5, 8, 12 or 14 distortion values, but got {len(self.distortion)}.")

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], np.float64)

    def project(self, points: Points) -> Pixels:
        """Where points in the camera's frame appear."""
        points = np.asarray(points, np.float64)
        if any(self.distortion) and len(points):
            still = np.zeros(3)
            pixels = cv2.projectPoints(points, still, still, self.matrix, np.array(self.distortion))[0]
            return pixels.reshape(-1, 2)
        return points[:, :2] / points[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def backproject(self, pixels: Pixels, depth: Array | float = 1.0) -> Points:
        """The points seen at `pixels`, each at its depth in [m]."""
        pixels = np.asarray(pixels, np.float64)
        rays = np.ones((len(pixels), 3))
        if any(self.distortion) and len(pixels):
            straight = cv2.undistortPoints(pixels[:, None], self.matrix, np.array(self.distortion))
            rays[:, :2] = straight.reshape(-1, 2)
        else:
            rays[:, :2] = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        return np.asarray(rays * np.reshape(depth, (-1, 1)))

    def resized(self, width: int, height: int) -> Camera:
        """The camera of the same picture, resampled to another size."""
        sx, sy = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5
        return Camera(width, height, self.fx * sx, self.fy * sy, cx, cy, self.distortion)

    def cropped(self, x0: int, y0: int, x1: int, y1: int) -> Camera:
        """The camera of `picture[y0:y1, x0:x1]`."""
        return replace(self, width=x1 - x0, height=y1 - y0, cx=self.cx - x0, cy=self.cy - y0)


def same_proportions(size: Sequence[int], other: Sequence[int]) -> bool:
    """Whether one picture's two sides could be the other's, resized and rounded to whole pixels."""
    (a, b), (c, d) = sorted([tuple(size), tuple(other)])
    return min(a, b, c, d) > 0 and min(abs(a - b * c / d), abs(b - a * d / c)) < min(1, min(a, b) / 50)
