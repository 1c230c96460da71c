"""Depth files."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from jostle.formats.calibration import Calibration
from jostle.formats.decoding import decode, unreadable
from jostle.formats.orientation import UPRIGHT, Orientation
from jostle.formats.pictures import Picture
from jostle.runtime.arrays import Array, Depth
from jostle.runtime.errors import InputError
from jostle.sensing.camera import same_proportions
from jostle.sensing.frame import implausible_median

_CURE = "Save 16-bit millimetres or float metres."

_SATURATED = 65535
"""Some sensors write it for a hole."""


def read_depth(path: Path, picture: Picture, calibration: Calibration | None = None) -> Depth:
    """The depth of `picture` in [m], at its own size. By default, integers are millimetres and floats metres.

    Depth comes from a sensor, so it turns with the picture unless it has an orientation of its own.
    """
    if path.suffix.lower() == ".npy":
        values, own, remaining = _read_array(path), UPRIGHT, UPRIGHT
    else:
        decoded = decode(path)
        values, own, remaining = np.asarray(decoded.image), decoded.orientation, decoded.remaining
    depth = remaining.upright_pixels(in_metres(values, path, calibration))
    return on_picture(depth, path, picture, calibration, picture.orientation if own == UPRIGHT else UPRIGHT)


def on_picture(
    depth: Depth, path: Path, picture: Picture, calibration: Calibration | None, turn: Orientation = UPRIGHT
) -> Depth:
    """Registered if it is a second sensor's, and else turned like the picture."""
    if calibration is None or calibration.depth is None:
        return picture.fit(depth, path, when_both_fit=turn, fits=same_proportions)
    from jostle.sensing.registration import registered  # numba is slow to load.

    (sensor, T_camera_depth), size = calibration.depth, depth.shape[::-1]
    if not same_proportions((sensor.width, sensor.height), size):
        raise InputError(
            f"{path} is {size[0]}×{size[1]}, but by {calibration.source} the depth camera is "
            f"{sensor.width}×{sensor.height}. Give a calibration for this size."
        )
    camera, upright = calibration.camera_of(picture)
    return registered(depth, sensor.resized(*size), camera, upright.T_upright_stored @ T_camera_depth)


def in_metres(values: Array, path: Path, calibration: Calibration | None) -> Depth:
    """Of the numbers that a sensor gave."""
    _check_is_depth(values, path)
    units_per_m = (calibration and calibration.depth_units_per_m) or (1 if values.dtype.kind == "f" else 1000)
    depth = values.astype(np.float32) / np.float32(units_per_m)
    if values.dtype.kind != "f":
        depth[values == _SATURATED] = np.nan
    if (median := implausible_median(depth)) is not None:
        raise InputError(
            f"{path} has an impossible scale: at {units_per_m:g} units a metre, its median is "
            f'{median:.4g} m. {_CURE} Or give the unit as "depth_units_per_m" in camera.json.'
        )
    return depth


def _check_is_depth(values: Array, path: Path) -> None:
    if values.dtype.itemsize == 1:
        kind = "8-bit colour" if values.ndim == 3 else "8-bit"
        raise InputError(f"{path} is {kind}, so it is a picture of depth, not depth. {_CURE}")
    if values.ndim != 2 or values.dtype.kind not in "uif" or values.size == 0:
        raise InputError(f"{path} holds {values.dtype} {values.shape}, not one number a pixel. {_CURE}")
    peak = float(values.max())
    stretched = peak == _SATURATED and not (values % 257).any() and ((values > 0) & (values < peak)).any()
    if peak == 255 or stretched:
        raise InputError(f"{path} holds 8-bit grey levels, so it is a picture of depth, not depth. {_CURE}")


def _read_array(path: Path) -> Array:
    try:
        # Mapped, so that a header which promises more than the file holds allocates nothing.
        values = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except OSError as error:
        raise unreadable(path, error) from error
    except (ValueError, SyntaxError, TokenError) as error:
        raise InputError(f"{path} is not a plain NumPy array: {error}. {_CURE}") from error
    return values[..., 0] if values.shape[2:] == (1,) else values
