"""EXIF orientation: from pixels as the sensor stored them to the upright picture."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Transform
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera


@dataclass(frozen=True)
class Orientation:
    """Swap x and y, then flip."""

    swaps: bool = False
    flips_x: bool = False
    flips_y: bool = False

    @classmethod
    def from_exif(cls, tag: object) -> Orientation:
        """Of EXIF's values 1 to 8. Any other is taken for upright, as viewers do."""
        return cls(swaps=tag in (5, 6, 7, 8), flips_x=tag in (2, 3, 6, 7), flips_y=tag in (3, 4, 7, 8))

    def upright_pixels(self, stored: Array) -> Array:
        pixels = cv2.transpose(stored) if self.swaps else stored
        if self.flips_x:
            pixels = cv2.flip(pixels, 1)
        return cv2.flip(pixels, 0) if self.flips_y else pixels

    def upright_camera(self, stored: Camera) -> Camera:
        if self == UPRIGHT:
            return stored
        if any(stored.distortion[8:]):
            raise InputError("A camera with prism or tilt distortion cannot follow the EXIF rotation.")
        axes, size = self._axes(), np.array([stored.width, stored.height])
        width, height = (abs(axes) @ size).tolist()
        fx, fy = (abs(axes) @ (stored.fx, stored.fy)).tolist()
        cx, cy = (axes @ ((stored.cx, stored.cy) - (size - 1) / 2) + (abs(axes) @ size - 1) / 2).tolist()
        distortion = list(stored.distortion)
        if distortion and not stored.fisheye:
            distortion[3], distortion[2] = axes @ (
                distortion[3],
                distortion[2],
            )  # (p2, p1) turns like (x, y).
        return Camera(width, height, fx, fy, cx, cy, tuple(distortion), stored.fisheye)

    @property
    def T_upright_stored(self) -> Transform:
        """Between the two cameras' frames. It may be a reflection."""
        T = np.eye(4)
        T[:2, :2] = self._axes()
        return T

    def upright_pose(self, T_world_stored: Transform) -> Transform | None:
        """The pose of the upright camera. A mirrored camera has none."""
        T = self.T_upright_stored
        return T_world_stored @ T.T if np.linalg.det(T) > 0 else None

    def _axes(self) -> Array:
        flips = np.diag([-1 if self.flips_x else 1, -1 if self.flips_y else 1])
        return flips[:, ::-1] if self.swaps else flips


UPRIGHT = Orientation()
