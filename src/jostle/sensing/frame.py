"""One moment as a camera saw it."""

from __future__ import annotations

import operator
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from jostle.runtime.arrays import Depth, Mask, Pixels, Points, Rgb, Transform
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera, same_proportions
from jostle.sensing.rig import Rig

if TYPE_CHECKING:
    from jostle.sensing.stereo.pair import StereoPair

PLAUSIBLE_DEPTH_M = (0.02, 50.0)
"""Of the median. Beyond, the numbers are in another unit than they are taken for."""


class _GivenOrMatched:
    """The field `depth`: what the frame was given, or else what its two eyes give on first use."""

    def __get__(self, frame: Frame | None, owner: type) -> Depth | None:
        if frame is None:
            return None
        given: Depth | None = vars(frame)["depth"]
        return frame.pair.depth() if given is None and frame.pair is not None else given

    def __set__(self, frame: Frame, depth: Depth | None) -> None:
        vars(frame)["depth"] = depth


_DEPTH: Any = _GivenOrMatched()


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """A colour picture, with its depth or second eye and its camera where they are known."""

    rgb: Rgb
    """RGB uint8. A grey (height, width) picture is taken too."""
    depth: Depth | None = _DEPTH
    """Float [m], registered to `rgb`. Zeros and infinities become NaN. Stereo gives it when it is read."""
    camera: Camera | None = None
    _: KW_ONLY
    right: Rgb | None = None
    """The second eye's picture, as it took it. It needs `camera` and `rig`."""
    rig: Rig | None = None
    source: str = ""
    """The file that it came from, for messages and results."""
    number: int = 0
    """Its place in its input, from 0."""
    time: float | None = None
    """In [s]."""
    filmed: bool = False
    """Whether the camera ran on between the frames, so that they may show the hand that moves things."""
    T_world_camera: Transform | None = None
    mask: Mask | None = None
    """True on the object, for `infer_joints`."""
    flaw: str | None = None
    """Why `infer_joints` must refuse it, though it serves all else: a bad mask file, or a resized picture."""
    _pair: StereoPair | None = None
    """A field, so that a copy made by `dataclasses.replace` can tell matched depth from given depth."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "rgb", _checked_rgb(self.rgb))
        _check_size(self.rgb, self.camera, "")
        given = vars(self)["depth"]
        matched = given is None or (self._pair is not None and self._pair.gave(given))
        object.__setattr__(self, "depth", None if matched else _checked_depth(given, self.rgb.shape[:2]))
        if self.right is not None:
            object.__setattr__(self, "right", _checked_rgb(self.right))
        object.__setattr__(self, "_pair", self._paired())

    def __repr__(self) -> str:
        kind = "RGB-D" if self.has_own_depth else "colour" if self.pair is None else "stereo"
        return f"<Frame {self.number}: {self.rgb.shape[1]}×{self.rgb.shape[0]} {kind} {self.source!r}>"

    @property
    def has_own_depth(self) -> bool:
        """Whether it was given depth, which then takes the place of what two eyes would give."""
        return vars(self)["depth"] is not None

    @property
    def pair(self) -> StereoPair | None:
        """Both eyes, if there are two."""
        return self._pair

    def changed(self, **fields: Any) -> Frame:
        """As `dataclasses.replace`, which would match the eyes just to read the depth."""
        return replace(self, **{"depth": vars(self)["depth"], **fields})

    def points_at(self, pixels: Pixels) -> Points:
        """What is seen at `pixels`, in the camera's frame: NaN in holes and outside the picture."""
        if self.camera is None or (depth := self.depth) is None:
            raise InputError(f"{self.source or 'The frame'} needs depth and a camera to give points.")
        x, y = np.rint(np.asarray(pixels, np.float64)).T
        inside = (x >= 0) & (x < depth.shape[1]) & (y >= 0) & (y < depth.shape[0])
        flat = np.where(inside, y * depth.shape[1] + x, 0).astype(np.intp)
        return self.camera.backproject(pixels, np.where(inside, depth.take(flat), np.nan))

    def _paired(self) -> StereoPair | None:
        if self.right is None:
            return None
        if self.camera is None or self.rig is None:
            raise InputError(
                "A right picture needs a camera and a rig, such as Rig.from_baseline(camera, 0.063)."
            )
        _check_size(self.right, self.rig.right, "right ")
        from jostle.sensing.stereo.pair import StereoPair  # numba is slow to load.

        old, same = self._pair, (self.rgb, self.right, self.camera, self.rig)
        if old is not None and all(map(operator.is_, (old.left, old.right, old.camera, old.rig), same)):
            return old
        return StereoPair(*same, self.source or f"Frame {self.number}")


def as_frame(picture: Rgb | Frame) -> Frame:
    """A bare picture as a frame with no depth or camera."""
    return picture if isinstance(picture, Frame) else Frame(picture)


def implausible_median(depth: Depth) -> float | None:
    """The median of `depth` outside its holes, if that is too near or too far to be in [m]."""
    step = max(1, round(depth.size**0.5 / 50))
    few = depth[::step, ::step]
    known = few[np.isfinite(few) & (few > 0)]
    if len(known) == 0 or PLAUSIBLE_DEPTH_M[0] <= (median := float(np.median(known))) <= PLAUSIBLE_DEPTH_M[1]:
        return None
    return median


def _check_size(rgb: Rgb, camera: Camera | None, which: str) -> None:
    height, width = rgb.shape[:2]
    if camera is not None and (camera.width, camera.height) != (width, height):
        raise InputError(
            f"The {which}camera is for {camera.width}×{camera.height} pictures, "
            f"but the {which}picture is {width}×{height}."
        )


def _checked_rgb(picture: Rgb) -> Rgb:
    rgb = np.asarray(picture)
    if rgb.ndim == 2:
        rgb = np.repeat(rgb[..., None], 3, axis=2)
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
        raise InputError(
            f"Expected an RGB uint8 array of shape (height, width, 3), but got {rgb.dtype} {rgb.shape}."
        )
    return np.ascontiguousarray(rgb)


def _checked_depth(values: Depth, shape: tuple[int, ...]) -> Depth:
    depth = np.asarray(values)
    if depth.dtype.kind != "f":
        raise InputError(
            f"Expected depth as float metres, but got {depth.dtype}. Divide millimetres by 1000."
        )
    depth = depth[..., 0] if depth.shape[2:] == (1,) else depth
    if depth.ndim != 2 or not same_proportions(depth.shape, shape):
        raise InputError(
            f"Expected depth of the picture's shape {shape}, or in its proportions, but got {depth.shape}."
        )
    if (median := implausible_median(depth)) is not None:
        raise InputError(
            f"Expected depth in metres, but its median is {median:.4g}. Divide millimetres by 1000."
        )
    depth = np.where(np.isfinite(depth) & (depth > 0), depth, np.nan).astype(np.float32, order="C")
    # Never interpolated, which would hang points between an edge and what is behind it.
    return (
        depth
        if depth.shape == shape
        else cv2.resize(depth, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    )
