"""jostle's own `camera.json`."""

from pathlib import Path

from pydantic import PositiveFloat, PositiveInt, model_validator

from jostle.formats.documents import Document, parse, read_text
from jostle.runtime.limits import MAX_CALIBRATION_BYTES
from jostle.sensing.camera import Camera

_EXAMPLE = '{"width": 640, "height": 480, "fx": 525.0, "fy": 525.0, "cx": 319.5, "cy": 239.5}'


class CameraFile(Document):
    width: PositiveInt
    height: PositiveInt
    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    distortion: tuple[float, ...] | None = None
    depth_units_per_m: PositiveFloat | None = None

    def as_camera(self) -> Camera:
        return Camera(self.width, self.height, self.fx, self.fy, self.cx, self.cy, self.distortion or ())

    @model_validator(mode="after")
    def _is_a_camera(self) -> "CameraFile":
        self.as_camera()
        return self


def read_camera_file(path: Path) -> CameraFile:
    return parse(CameraFile, read_text(path, MAX_CALIBRATION_BYTES), str(path), _EXAMPLE)
