"""A calibration, from a file or from four numbers."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from jostle.formats.orientation import UPRIGHT, Orientation
from jostle.formats.pictures import Picture
from jostle.runtime.arrays import Transform
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera, same_proportions
from jostle.sensing.rig import Rig

_MIN_FOCAL = 0.05
"""As a share of the longer side: a view of 169°."""


@dataclass(frozen=True, eq=False)
class Calibration:
    source: str
    """Where it came from, for messages."""
    intrinsics: Camera | tuple[float, float, float, float]
    """Bare fx, fy, cx, cy are taken to be those of whichever upright picture they meet."""
    depth_units_per_m: float | None = None
    right: Camera | None = None
    """The right eye, if it differs from the left."""
    T_left_right: Transform | None = None
    baseline_m: float | None = None
    """Alone, that of rectified pictures. With `T_left_right`, the length that its translation is given."""

    @property
    def is_stereo(self) -> bool:
        return self.T_left_right is not None or self.baseline_m is not None

    def camera_of(self, picture: Picture) -> tuple[Camera, Orientation]:
        """The camera of the upright `picture`, and how the calibrated one was turned to give it."""
        height, width = picture.rgb.shape[:2]
        if not isinstance(self.intrinsics, Camera):
            return self._centred(self._checked(Camera(width, height, *self.intrinsics))), UPRIGHT
        size = self.intrinsics.width, self.intrinsics.height
        for orientation in (picture.orientation, UPRIGHT):
            stored = (height, width) if orientation.swaps else (width, height)
            if same_proportions(size, stored):
                camera = self.intrinsics if size == stored else self.intrinsics.resized(*stored)
                return self._checked(orientation.upright_camera(camera)), orientation
        raise InputError(
            f"{self.source} is for {size[0]}×{size[1]} pictures, but this one is {width}×{height}, "
            "whose proportions differ, so it cannot be scaled. Give a calibration for this size."
        )

    def rig_of(self, left: Picture, right: Picture) -> Rig:
        """Between the two upright pictures."""
        camera, turn = replace(self, intrinsics=self.right or self.intrinsics).camera_of(right)
        if not isinstance(self.intrinsics, Camera) and left.rgb.shape != right.rgb.shape:
            raise InputError(
                f"The right picture is {camera.width}×{camera.height}, unlike the left one. "
                'Save both at one size, or describe it as "right" in a camera.json.'
            )
        T = np.eye(4) + np.eye(4, k=3) if self.T_left_right is None else self.T_left_right.copy()
        if self.baseline_m is not None and T[:3, 3].any():
            T[:3, 3] *= self.baseline_m / np.linalg.norm(T[:3, 3])
        return Rig(camera, self.camera_of(left)[1].T_upright_stored @ T @ turn.T_upright_stored.T)

    def _checked(self, camera: Camera) -> Camera:
        if min(camera.fx, camera.fy) < _MIN_FOCAL * max(camera.width, camera.height):
            raise InputError(
                f"{self.source} has a focal length of {camera.fx:g}, which is impossible for a picture of "
                f"{camera.width}×{camera.height}. Give it in pixels, not in millimetres."
            )
        return camera

    def _centred(self, camera: Camera) -> Camera:
        """Four numbers carry no size, so only their principal point can show that they are for another."""
        if not (0 <= camera.cx <= camera.width and 0 <= camera.cy <= camera.height):
            raise InputError(
                f"The camera {self.source} has its principal point outside this picture of "
                f"{camera.width}×{camera.height}, so it seems to be for another size. "
                "Give a camera.json with the width and height that it is for."
            )
        return camera


def read_calibration(camera: Camera | str | Path) -> Calibration:
    """Of a `Camera`, a `camera.json`, or the text `fx,fy,cx,cy`."""
    if isinstance(camera, Camera):
        return Calibration("The camera", camera)
    if isinstance(camera, str) and "," in camera and not Path(camera).exists():
        return Calibration(camera, _four_numbers(camera))
    from jostle.formats.camera_file import read_camera_file  # pydantic is slow to load.

    document = read_camera_file(Path(camera))
    left, right, rows = document.as_camera(), document.right_camera(), document.rows_left_right
    T_left_right = None if rows is None else np.array(rows)
    return Calibration(str(camera), left, document.units_per_m, right, T_left_right, document.baseline_m)


def _four_numbers(text: str) -> tuple[float, float, float, float]:
    try:
        fx, fy, cx, cy = map(float, text.split(","))
        if all(map(math.isfinite, (fx, fy, cx, cy))) and min(fx, fy) > 0:
            return fx, fy, cx, cy
    except ValueError:
        pass
    raise InputError(f"The camera {text!r} is neither a file nor fx,fy,cx,cy like 525,525,319.5,239.5.")
