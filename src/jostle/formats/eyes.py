"""One camera as other tools describe it. They differ mostly in what they call each field."""

import re
from typing import Annotated, Any

import numpy as np
from pydantic import AliasChoices, BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from jostle.formats.calibration import Calibration, Lens, Sizeless, units_per_metre
from jostle.formats.documents import Document, rigid_rows
from jostle.geometry.transforms import from_rotation_translation, inverse
from jostle.runtime.arrays import Array, Transform
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera

_MAX_SKEW = 1e-3
"""As a share of the focal length. Less moves no pixel by more than about a half."""

_LEEWAY = 0.25
"""See `Sizeless`. A calibration for twice or half the size is at least this far off."""


def _flat(value: Any) -> Any:
    """A matrix, given as rows or under `data`, row by row."""
    value = value.get("data", value) if isinstance(value, dict) else value
    if isinstance(value, list):
        return [number for row in value for number in (row if isinstance(row, list) else [row])]
    return value


def _single(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _named(*names: str) -> Any:
    return Field(None, validation_alias=AliasChoices(*names))


Numbers = Annotated[tuple[float, ...], BeforeValidator(_flat)]
Two = Annotated[tuple[PositiveInt, ...], Field(min_length=2, max_length=2), BeforeValidator(_flat)]
Three = Annotated[tuple[float, ...], Field(min_length=3, max_length=3), BeforeValidator(_flat)]
Nine = Annotated[tuple[float, ...], Field(min_length=9, max_length=9), BeforeValidator(_flat)]
Twelve = Annotated[tuple[float, ...], Field(min_length=12, max_length=12), BeforeValidator(_flat)]
Sixteen = Annotated[tuple[float, ...], Field(min_length=16, max_length=16), BeforeValidator(_flat)]
Side = Annotated[PositiveInt, BeforeValidator(_single)]
Positive = Annotated[PositiveFloat, BeforeValidator(_single)]

MATRIX_NAMES = ("camera_matrix", "cameramatrix", "k", "m", "mtx", "cam_k", "intrinsic_matrix")
_DISTORTION_NAMES = (
    *("distortion_coefficients", "distortion_coeffs", "distortion", "dist_coeffs", "dist_coeff"),
    *("distcoeffs", "dist", "d", "coeffs"),
)


class Eye(Document):
    """Its fields are looked up in lower case, with underscores for spaces."""

    matrix: Nine = Field(validation_alias=AliasChoices(*MATRIX_NAMES))
    width: Side | None = _named("image_width", "width")
    height: Side | None = _named("image_height", "height")
    resolution: Two | None = _named("resolution", "image_size", "imagesize")
    distortion: Numbers | None = _named(*_DISTORTION_NAMES)
    model: str | None = _named("distortion_model", "model")
    fisheye_model: bool | None = None
    rectification: Nine | None = _named("rectification_matrix", "rectification", "r")
    projection: Twelve | None = _named("projection_matrix", "projection", "p")
    depth_scale: PositiveFloat | None = None

    def as_calibration(self, source: str) -> Calibration:
        units_per_m = units_per_metre(self.depth_scale) if self.depth_scale else None
        return Calibration(source, self.intrinsics(), units_per_m)

    def intrinsics(self) -> Camera | Sizeless:
        width, height = self.resolution or (self.width, self.height)
        (fx, fy, cx, cy), lens = pinhole_numbers(self.matrix), self._lens()
        camera = Camera(width or 1, height or 1, fx, fy, cx, cy, *lens)
        if width is None and height is None:
            return Sizeless((fx, fy, cx, cy), lens, _LEEWAY)
        if width is None or height is None:
            raise InputError(f"The picture's {'height' if width else 'width'} is missing.")
        return camera

    def rectified(self) -> "Eye":
        """The camera of the pictures that ROS rectifies. RealSense's are so already, and have zeros for P."""
        if self.projection is None or not any(self.projection):
            return self
        matrix = tuple(np.reshape(self.projection, (3, 4))[:, :3].ravel().tolist())
        return self.model_copy(
            update={"matrix": matrix, "distortion": None, "model": None, "rectification": None}
        )

    def place(self) -> Transform:
        """`T_rectified_eye`. ROS puts the first eye of a pair at the origin of the rectified frame."""
        P, R = np.reshape(self.projection or np.zeros(12), (3, 4)), self.rectification or ()
        shift = -P[:2, 3] / np.diag(P)[:2] if np.diag(P)[:2].all() else np.zeros(2)
        return rigid(R if any(R) else np.eye(3), (*shift, 0))

    def _lens(self) -> Lens:
        values = self.distortion or ()
        model = self.model or {None: None, True: "fisheye", False: "plumb_bob"}[self.fisheye_model]
        if model is None and len(values) == 4 and any(values):
            raise InputError(
                "Four distortion values could be a fisheye's or a plain lens's. "
                "Add distortion_model, as equidistant or plumb_bob."
            )
        if model is not None and self.distortion is None and model.casefold() != "none":
            raise InputError(f"The distortion_coefficients of the {model} lens are missing.")
        return Lens.named(model or "", values)

    @model_validator(mode="before")
    @classmethod
    def _has_no_stray_distortion(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """A lens that is left out would spoil every pose, and nothing would show it."""
        if (stray := stray_distortion(fields)) and not any(name in fields for name in _DISTORTION_NAMES):
            raise ValueError(f"give {stray} as distortion_coefficients, in the order k1, k2, p1, p2, k3")
        return fields


def stray_distortion(fields: dict[str, Any]) -> str | None:
    """The name of a field that seems to hold a lens."""
    names = (name for name, value in fields.items() if value)
    return next((name for name in names if re.match(r"dist(?!ance|ortion_model)|k_?1$", name)), None)


def pinhole_numbers(matrix: tuple[float, ...]) -> tuple[float, float, float, float]:
    """fx, fy, cx and cy. Open3D writes the matrix column by column, which its zeros show."""
    K = np.reshape(matrix, (3, 3))
    (fx, skew, cx), (below, fy, cy), last = (K if K[:2, 2].any() else K.T).tolist()
    if min(fx, fy) <= 0 or below or last != [0, 0, 1] or abs(skew) > _MAX_SKEW * fx:
        raise InputError(f"Expected a camera matrix like fx 0 cx, 0 fy cy, 0 0 1, but got {list(matrix)}.")
    return fx, fy, cx, cy


def rigid(rotation: Array | tuple[float, ...], translation: Array | tuple[float, ...]) -> Transform:
    """Of nine numbers and three that a file claims to be a transform."""
    T = from_rotation_translation(np.reshape(rotation, (3, 3)), np.asarray(translation))
    try:
        rigid_rows(T.tolist())
    except ValueError:
        raise InputError(f"{np.ravel(rotation).tolist()} is not a rotation.") from None
    return T


def ros_pair(left: Eye, right: Eye, source: str) -> Calibration:
    """With no transform if the two were calibrated each on its own."""
    T_left_right = inverse(left.place()) @ right.place()
    known = T_left_right if T_left_right[:3, 3].any() else None
    return Calibration(source, left.intrinsics(), right=right.intrinsics(), T_left_right=known)
