"""A calibration, from files or from four numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from jostle.formats.orientation import UPRIGHT, Orientation
from jostle.formats.pictures import Picture
from jostle.runtime.arrays import Transform
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera, same_proportions
from jostle.sensing.rig import Rig

_MIN_FOCAL = 0.05
"""As a share of the longer side: a view of 169°."""


_FISHEYES = ("equidistant", "equi", "fisheye", "opencvfisheye", "kannalabrandt", "kannalabrandt4", "kb4")

_PLAIN_LENSES = ("", "none", "plumbbob", "rationalpolynomial", "radtan", "radialtangential", "opencv")
"""And RealSense's three kinds of Brown-Conrady, which its SDK projects as OpenCV does, to 0.001 px."""

CameraSource: TypeAlias = Camera | str | Path | Sequence[str | Path]
"""A camera, the text `fx,fy,cx,cy`, a calibration file, or the two files of one calibration."""


class Lens(NamedTuple):
    """As `Camera` takes it."""

    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def named(cls, model: str, values: Sequence[float]) -> Lens:
        """By the name that ROS, Kalibr or RealSense gives its `model`."""
        name = re.sub(r"[\W_]", "", model.casefold()).removeprefix("distortion")
        if name in _FISHEYES:
            return cls(tuple(values if any(values[4:]) else values[:4]), fisheye=True)
        if name in _PLAIN_LENSES or name.endswith("brownconrady"):
            return cls(tuple(values) if any(values) else ())
        raise unknown_lens(model)


def unknown_lens(model: str) -> InputError:
    return InputError(
        f"The lens model {model!r} is not one that jostle has. Calibrate the camera again, as a pinhole "
        "with plumb_bob (radtan) or equidistant distortion."
    )


@dataclass(frozen=True)
class Sizeless:
    """Intrinsics that are taken to be those of whichever picture they meet."""

    numbers: tuple[float, ...]
    """fx, fy, cx and cy."""
    lens: Lens
    leeway: float = 0.5
    """How far from the middle the principal point may be, as a share of the side. Only it can show that the
    numbers are for another size."""


class DepthSensor(NamedTuple):
    """Where depth does not come in the pixels of the colour picture."""

    camera: Camera
    T_camera_depth: Transform


@dataclass(frozen=True, eq=False)
class Calibration:
    source: str
    """Where it came from, for messages."""
    intrinsics: Camera | Sizeless
    depth_units_per_m: float | None = None
    right: Camera | Sizeless | None = None
    """The right eye, if it differs from the left."""
    T_left_right: Transform | None = None
    baseline_m: float | None = None
    """Alone, that of rectified pictures. With `T_left_right`, the length that its translation is given."""
    in_metres: bool = True
    """False if the translation is in the unit that the chessboard was measured in, whatever that was."""
    depth: DepthSensor | None = None

    @property
    def is_stereo(self) -> bool:
        return self.T_left_right is not None or self.baseline_m is not None

    def overridden_by(self, given: Calibration | None) -> Calibration:
        """The user's calibration, with what only the recording's own tells of its depth and its right eye."""
        if given is None:
            return self
        units_per_m, depth = given.depth_units_per_m or self.depth_units_per_m, given.depth or self.depth
        eyes = given if given.is_stereo else replace(self, source=given.source, intrinsics=given.intrinsics)
        return replace(eyes, depth_units_per_m=units_per_m, depth=depth)

    def camera_of(self, picture: Picture) -> tuple[Camera, Orientation]:
        """The camera of the upright `picture`, and how the calibrated one was turned to give it."""
        height, width = picture.rgb.shape[:2]
        if not isinstance(self.intrinsics, Camera):
            return self._sized(self.intrinsics, width, height), UPRIGHT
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
        if not self.in_metres and self.baseline_m is None:
            raise InputError(
                f"{self.source} gives T in the unit of its chessboard, which is not the metre. "
                "Add --baseline METRES, the distance between the eyes."
            )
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

    def _sized(self, bare: Sizeless, width: int, height: int) -> Camera:
        fx, fy, cx, cy = bare.numbers
        if (aside := max(abs(cx / width - 0.5), abs(cy / height - 0.5))) > bare.leeway:
            raise InputError(
                f"The camera {self.source} has its principal point "
                f"{'outside' if aside > 0.5 else 'far from the middle of'} this picture of {width}×{height}, "
                "so it seems to be for another size. Give a file with the width and height that it is for."
            )
        return self._checked(Camera(width, height, fx, fy, cx, cy, *bare.lens))


def read_calibration(camera: CameraSource) -> Calibration:
    if isinstance(camera, Camera):
        return Calibration("The camera", camera)
    names = [camera] if isinstance(camera, str | Path) else camera
    if len(names) == 1 and isinstance(text := names[0], str) and "," in text and not Path(text).exists():
        return Calibration(text, Sizeless(_four_numbers(text), Lens()))
    from jostle.formats.dialects import read_calibration_files  # pydantic is slow to load.

    return read_calibration_files([Path(name) for name in names])


def units_per_metre(depth_scale: float) -> float:
    """`depth_scale` has three meanings, but for units from 0.01 to 10 mm their values do not overlap."""
    if depth_scale < 0.01:  # RealSense: metres a unit, as a float32 that is never quite 0.001.
        return float(f"{1 / depth_scale:.6g}")
    return (
        1000 / depth_scale if depth_scale < 100 else depth_scale
    )  # BOP: [mm] a unit. Open3D: units a metre.


def _four_numbers(text: str) -> tuple[float, float, float, float]:
    try:
        fx, fy, cx, cy = map(float, text.split(","))
        if all(map(math.isfinite, (fx, fy, cx, cy))) and min(fx, fy) > 0:
            return fx, fy, cx, cy
    except ValueError:
        pass
    raise InputError(f"The camera {text!r} is neither a file nor fx,fy,cx,cy like 525,525,319.5,239.5.")
