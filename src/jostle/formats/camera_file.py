"""jostle's own `camera.json`."""

import math

import numpy as np
from pydantic import PositiveFloat, PositiveInt, model_validator

from jostle.formats.calibration import Calibration, DepthSensor, units_per_metre
from jostle.formats.documents import Document, RigidRows
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera
from jostle.sensing.rig import BASELINES_M, check_baseline

EXAMPLE = '{"width": 640, "height": 480, "fx": 525.0, "fy": 525.0, "cx": 319.5, "cy": 239.5}'


class Intrinsics(Document):
    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    distortion: tuple[float, ...] | None = None
    fisheye: bool = False

    def sized(self, width: int, height: int) -> Camera:
        return Camera(width, height, self.fx, self.fy, self.cx, self.cy, self.distortion or (), self.fisheye)


class SecondSensor(Intrinsics):
    """Its size is the colour camera's unless it is given."""

    width: PositiveInt | None = None
    height: PositiveInt | None = None

    def beside(self, camera: Camera) -> Camera:
        return self.sized(self.width or camera.width, self.height or camera.height)


class RightEye(SecondSensor):
    T_left_right: RigidRows | None = None


class DepthEye(SecondSensor):
    T_camera_depth: RigidRows


class CameraFile(Intrinsics):
    width: PositiveInt
    height: PositiveInt
    depth_units_per_m: PositiveFloat | None = None
    depth_scale: PositiveFloat | None = None
    baseline_m: float | None = None
    right: RightEye | None = None
    T_left_right: RigidRows | None = None
    depth_camera: DepthEye | None = None

    def as_camera(self) -> Camera:
        return self.sized(self.width, self.height)

    def as_calibration(self, source: str) -> Calibration:
        camera, sensor = self.as_camera(), self.depth_camera
        rows = (self.right.T_left_right if self.right else None) or self.T_left_right
        if self.baseline_m is not None:
            check_baseline(self.baseline_m)
        elif rows is not None:
            check_baseline(math.hypot(*(row[3] for row in rows[:3])))
        if (
            sensor is not None
            and (apart := math.hypot(*(r[3] for r in sensor.T_camera_depth[:3]))) > BASELINES_M[1]
        ):
            raise InputError(f"By T_camera_depth, the sensors are {apart:g} m apart. Give it in metres.")
        return Calibration(
            source,
            camera,
            self.depth_units_per_m or (units_per_metre(self.depth_scale) if self.depth_scale else None),
            self.right.beside(camera) if self.right else None,
            None if rows is None else np.array(rows),
            self.baseline_m,
            depth=DepthSensor(sensor.beside(camera), np.array(sensor.T_camera_depth)) if sensor else None,
        )

    @model_validator(mode="after")
    def _is_a_camera(self) -> "CameraFile":
        self.as_calibration("")
        return self
