"""Both pictures as two parallel cameras would take them, so that a point is in the same row of each."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Depth, Mask, Pixels, Points, Rgb
from jostle.sensing.camera import Camera
from jostle.sensing.lens import bent, sources
from jostle.sensing.rig import Rig


@dataclass(frozen=True, eq=False)
class Eye:
    """One rectified picture."""

    rgb: Rgb
    seen: Mask
    """False where the real eye has no pixel."""
    camera: Camera
    rotation: Array
    """From the real eye's frame to the rectified one."""


@dataclass(frozen=True, eq=False)
class Rectified:
    """A disparity is a point's column on the left less its column on the right."""

    left: Eye
    right: Eye
    baseline_m: float

    @classmethod
    def of(cls, left: Rgb, right: Rgb, camera: Camera, rig: Rig, most_pixels: int) -> Rectified:
        """Pictures larger than `most_pixels` are reduced."""
        rotation = _along_baseline(rig)
        rotations = rotation, rotation @ rig.T_left_right[:3, :3]
        focal = camera.fx * min(1.0, math.sqrt(most_pixels / (camera.width * camera.height)))
        (x0, y0), (x1, y1) = focal * camera.field_of_view(rotations[0])
        height, width = round(y1 - y0), round(x1 - x0)
        middle = focal * rig.right.field_of_view(rotations[1])[:, 0].mean()
        size = max(width, 1), max(height, 1)
        cameras = [Camera(*size, focal, focal, cx - 0.5, -y0 - 0.5) for cx in (-x0, width / 2 - middle)]
        eyes = list(map(_eye, (left, right), (camera, rig.right), cameras, rotations))
        return cls(eyes[0], eyes[1], rig.baseline_m)

    @property
    def infinity(self) -> float:
        """The disparity of what is very far, in [px]."""
        return self.left.camera.cx - self.right.camera.cx

    def triangulate(self, pixels: Pixels, disparities: Array) -> Points:
        """The points at `pixels` of the left picture, in the real left eye's frame."""
        return np.asarray(self.left.camera.backproject(pixels, self._depth(disparities)) @ self.left.rotation)

    def depth_for(self, camera: Camera, disparities: Array) -> Depth:
        """The depth at each pixel of the real left eye, whose `camera` that is."""
        own, rotation = self.left.camera, self.left.rotation
        depth = self._depth(disparities)
        if _is_same(camera, own, rotation):
            return depth
        across = (rotation[0, 2] / own.fx * (np.arange(own.width) - own.cx)).astype(np.float32)
        down = (rotation[1, 2] / own.fy * (np.arange(own.height) - own.cy) + rotation[2, 2]).astype(
            np.float32
        )
        depth = depth * (across + down[:, None])
        if not camera.distorts:  # Ten times as fast as the general map.
            warp, flags = (
                own.matrix @ rotation @ np.linalg.inv(camera.matrix),
                cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
            )
            size = camera.width, camera.height
            return np.asarray(cv2.warpPerspective(depth, warp, size, flags=flags, borderValue=(np.nan,)))
        return bent(depth, camera, own, rotation)

    def _depth(self, disparities: Array) -> Array:
        """NaN within half a pixel of infinity, where it could be anything."""
        parallax = disparities - np.float32(self.infinity)
        return np.float32(self.left.camera.fx * self.baseline_m) / np.where(parallax > 0.5, parallax, np.nan)


def _along_baseline(rig: Rig) -> Array:
    """The least turn of the left eye that points its x axis at the right eye."""
    x = rig.T_left_right[:3, 3] / rig.baseline_m
    y = np.cross((0, 0, 1), x)
    y /= np.linalg.norm(y)
    return np.array([x, y, np.cross(x, y)])


def _eye(rgb: Rgb, real: Camera, camera: Camera, rotation: Array) -> Eye:
    if (scale := camera.fx / real.fx) < 0.8:  # Interpolation alone would alias.
        real = real.resized(max(1, round(scale * real.width)), max(1, round(scale * real.height)))
        rgb = cv2.resize(rgb, (real.width, real.height), interpolation=cv2.INTER_AREA)
    if _is_same(real, camera, rotation):
        return Eye(rgb, np.ones(rgb.shape[:2], bool), camera, rotation)
    x, y = sources(real, camera, rotation)
    seen = (x > -1) & (x < real.width) & (y > -1) & (y < real.height)
    return Eye(
        cv2.remap(rgb, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), seen, camera, rotation
    )


def _is_same(real: Camera, camera: Camera, rotation: Array) -> bool:
    alike = (real.width, real.height) == (camera.width, camera.height) and not real.distorts
    return alike and np.allclose(real.matrix @ rotation, camera.matrix, rtol=0, atol=1e-3)
