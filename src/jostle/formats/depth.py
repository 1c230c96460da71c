"""Depth files."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from jostle.formats.decoding import decode, unreadable
from jostle.formats.orientation import UPRIGHT
from jostle.formats.pictures import Picture
from jostle.runtime.arrays import Array, Depth
from jostle.runtime.errors import InputError

_CURE = "Save 16-bit millimetres or float metres."


def read_depth(path: Path, picture: Picture, units_per_m: float | None = None) -> Depth:
    """The depth of `picture` in [m]. By default, integers are millimetres and floats are metres.

    Depth comes from a sensor, so it turns with the picture unless it has an orientation of its own.
    """
    if path.suffix.lower() == ".npy":
        values, own, remaining = _read_array(path), UPRIGHT, UPRIGHT
    else:
        decoded = decode(path)
        values, own, remaining = np.asarray(decoded.image), decoded.orientation, decoded.remaining
    if values.dtype.itemsize == 1:
        raise InputError(f"{path} is 8-bit, so it is a picture of depth, not depth. {_CURE}")
    if values.ndim != 2 or values.dtype.kind not in "uif":
        raise InputError(f"{path} holds {values.dtype} {values.shape}, not one number a pixel. {_CURE}")
    units_per_m = units_per_m or (1 if values.dtype.kind == "f" else 1000)
    depth = remaining.upright_pixels(values.astype(np.float32) / units_per_m)
    return picture.fit(depth, path, when_both_fit=picture.orientation if own == UPRIGHT else UPRIGHT)


def _read_array(path: Path) -> Array:
    try:
        # Mapped, so that a header which promises more than the file holds allocates nothing.
        values = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except OSError as error:
        raise unreadable(path, error) from error
    except (ValueError, SyntaxError, TokenError) as error:
        raise InputError(f"{path} is not a plain NumPy array: {error}. {_CURE}") from error
    return values[..., 0] if values.shape[2:] == (1,) else values
