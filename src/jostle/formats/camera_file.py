"""jostle's own `camera.json`."""

import math
from pathlib import Path

from pydantic import PositiveFloat, PositiveInt, model_validator

from jostle.formats.documents import Document, RigidRows, parse, read_text
from jostle.runtime.limits import MAX_CALIBRATION_BYTES
from jostle.sensing.camera import Camera
from jostle.sensing.rig import check_baseline

_EXAMPLE = '{"width": 640, "height": 480, "fx": 525.0, "fy": 525.0, "cx": 319.5, "cy": 239.5}'


class RightEye(Document):
    """Its size is the left eye's unless it is given."""

    width: PositiveInt | None = None
    height: PositiveInt | None = None
    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    distortion: tuple[float, ...] | None = None
    T_left_right: RigidRows | None = None


class CameraFile(Document):
    width: PositiveInt
    height: PositiveInt
    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    distortion: tuple[float, ...] | None = None
    depth_units_per_m: PositiveFloat | None = None
    depth_scale: PositiveFloat | None = None
    baseline_m: float | None = None
    right: RightEye | None = None
    T_left_right: RigidRows | None = None

    def as_camera(self) -> Camera:
        return Camera(self.width, self.height, self.fx, self.fy, self.cx, self.cy, self.distortion or ())

    def right_camera(self) -> Camera | None:
        if (eye := self.right) is None:
            return None
        size = eye.width or self.width, eye.height or self.height
        return Camera(*size, eye.fx, eye.fy, eye.cx, eye.cy, eye.distortion or ())

    @property
    def rows_left_right(self) -> list[list[float]] | None:
        return (self.right.T_left_right if self.right else None) or self.T_left_right

    @property
    def units_per_m(self) -> float | None:
        """`depth_scale` has three meanings, but for units from 0.01 to 10 mm their values do not overlap."""
        if self.depth_units_per_m or (scale := self.depth_scale) is None:
            return self.depth_units_per_m
        if scale < 0.01:  # RealSense: metres a unit.
            return 1 / scale
        return 1000 / scale if scale < 100 else scale  # BOP: millimetres a unit. Open3D: units a metre.

    @model_validator(mode="after")
    def _is_a_camera(self) -> "CameraFile":
        self.as_camera()
        self.right_camera()
        if self.baseline_m is not None:
            check_baseline(self.baseline_m)
        elif (rows := self.rows_left_right) is not None:
            check_baseline(math.hypot(*(row[3] for row in rows[:3])))
        return self


def read_camera_file(path: Path) -> CameraFile:
    return parse(CameraFile, read_text(path, MAX_CALIBRATION_BYTES), str(path), _EXAMPLE)
