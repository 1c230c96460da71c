"""One moment as a camera saw it."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

import numpy as np

from jostle.runtime.arrays import Depth, Rgb, Transform
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera


@dataclass(frozen=True, eq=False)
class Frame:
    """A colour picture, with its depth and camera where they are known."""

    rgb: Rgb
    """RGB uint8. A grey (height, width) picture is taken too."""
    depth: Depth | None = None
    """Float [m], registered to `rgb`. Zeros and infinities become NaN."""
    camera: Camera | None = None
    _: KW_ONLY
    source: str = ""
    """The file that it came from, for messages and results."""
    number: int = 0
    """Its place in its input, from 0."""
    time: float | None = None
    """In [s]."""
    T_world_camera: Transform | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "rgb", _checked_rgb(self.rgb))
        height, width = self.rgb.shape[:2]
        if self.depth is not None:
            object.__setattr__(self, "depth", _checked_depth(self.depth, (height, width)))
        if self.camera is not None and (self.camera.width, self.camera.height) != (width, height):
            raise InputError(
                f"The camera is for {self.camera.width}×{self.camera.height} pictures, "
                f"but the picture is {width}×{height}."
            )


def as_frame(picture: Rgb | Frame) -> Frame:
    """A bare picture as a frame with no depth or camera."""
    return picture if isinstance(picture, Frame) else Frame(picture)


def _checked_rgb(picture: Rgb) -> Rgb:
    rgb = np.asarray(picture)
    if rgb.ndim == 2:
        rgb = np.repeat(rgb[..., None], 3, axis=2)
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
        raise InputError(
            f"Expected an RGB uint8 array of shape (height, width, 3), but got {rgb.dtype} {rgb.shape}."
        )
    return np.ascontiguousarray(rgb)


def _checked_depth(values: Depth, shape: tuple[int, int]) -> Depth:
    depth = np.asarray(values)
    if depth.dtype.kind != "f":
        raise InputError(
            f"Expected depth as float metres, but got {depth.dtype}. Divide millimetres by 1000."
        )
    if depth.shape != shape:
        raise InputError(f"Expected depth of the picture's shape {shape}, but got {depth.shape}.")
    return np.where(np.isfinite(depth) & (depth > 0), depth, np.nan).astype(np.float32, order="C")
