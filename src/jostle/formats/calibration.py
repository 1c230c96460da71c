"""A calibration, from a file or from four numbers."""

import math
from dataclasses import dataclass
from pathlib import Path

from jostle.formats.orientation import UPRIGHT, Orientation
from jostle.formats.pictures import Picture
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera


@dataclass(frozen=True)
class Calibration:
    source: str
    """Where it came from, for messages."""
    intrinsics: Camera | tuple[float, float, float, float]
    """Bare fx, fy, cx, cy are taken to be those of whichever upright picture they meet."""
    depth_units_per_m: float | None = None

    def camera_of(self, picture: Picture) -> tuple[Camera, Orientation]:
        """The camera of the upright `picture`, and how the calibrated one was turned to give it."""
        height, width = picture.rgb.shape[:2]
        if not isinstance(self.intrinsics, Camera):
            return Camera(width, height, *self.intrinsics), UPRIGHT
        size = self.intrinsics.width, self.intrinsics.height
        for orientation in (picture.orientation, UPRIGHT):
            if size == ((height, width) if orientation.swaps else (width, height)):
                return orientation.upright_camera(self.intrinsics), orientation
        raise InputError(
            f"{self.source} is for {size[0]}×{size[1]} pictures, but this one is {width}×{height}. "
            "Give a calibration for this size."
        )


def read_calibration(camera: Camera | str | Path) -> Calibration:
    """Of a `Camera`, a `camera.json`, or the text `fx,fy,cx,cy`."""
    if isinstance(camera, Camera):
        return Calibration("The camera", camera)
    if isinstance(camera, str) and "," in camera and not Path(camera).exists():
        return Calibration(camera, _four_numbers(camera))
    from jostle.formats.camera_file import read_camera_file  # pydantic is slow to load.

    document = read_camera_file(Path(camera))
    return Calibration(str(camera), document.as_camera(), document.depth_units_per_m)


def _four_numbers(text: str) -> tuple[float, float, float, float]:
    try:
        fx, fy, cx, cy = map(float, text.split(","))
        if all(map(math.isfinite, (fx, fy, cx, cy))) and min(fx, fy) > 0:
            return fx, fy, cx, cy
    except ValueError:
        pass
    raise InputError(f"The camera {text!r} is neither a file nor fx,fy,cx,cy like 525,525,319.5,239.5.")
