"""Colour pictures and their masks."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from jostle.formats.decoding import decode
from jostle.formats.orientation import UPRIGHT, Orientation
from jostle.runtime.arrays import Array, Grey, Mask, Rgb
from jostle.runtime.errors import InputError

_SMALLEST_LABEL = 0.01
"""Share of the painted pixels below which a colour is the soft edge of a brush."""

_MOST_LABELS = 20


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright picture."""

    rgb: Rgb
    """White where it is transparent."""
    opaque: Mask | None = None
    """None if it is opaque all over."""
    orientation: Orientation = UPRIGHT
    """How it was turned to be upright."""

    def fit(
        self,
        values: Array,
        path: Path,
        when_both_fit: Orientation,
        fits: Callable[[Sequence[int], Sequence[int]], bool] = operator.eq,
    ) -> Array:
        """The mask or depth from `path`, turned like this picture if it was stored like it.

        After a half turn, or in a square picture, the size does not tell: `when_both_fit` is used then.
        """
        for orientation in (when_both_fit, self.orientation, UPRIGHT):
            if fits(values.shape[:: -1 if orientation.swaps else 1], self.rgb.shape[:2]):
                return orientation.upright_pixels(values)
        raise InputError(
            f"{path} is {values.shape[1]}×{values.shape[0]}, but its picture is "
            f"{self.rgb.shape[1]}×{self.rgb.shape[0]}. Save it registered to the picture, at its size."
        )


def read_picture(path: Path, content: bytes | None = None) -> Picture:
    """Any ordinary picture file, as 8-bit RGB."""
    decoded = decode(path, content)
    image, upright = decoded.image, decoded.remaining.upright_pixels
    opaque = None
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(eight_bit(np.asarray(image, np.float32)))
    elif image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = upright(np.asarray(image.getchannel("A")))
        solid = alpha > alpha.max() // 2
        opaque = None if solid.all() else solid
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    rgb = np.array(image if image.mode == "RGB" else image.convert("RGB"))
    return Picture(upright(rgb), opaque, decoded.orientation)


def read_mask(path: Path, picture: Picture) -> Mask:
    """The opaque part of a mask file, or else its bright part. People draw masks on the upright picture."""
    drawn = read_picture(path)
    levels = drawn.rgb.max(axis=2) if drawn.opaque is None else drawn.opaque.view(np.uint8)
    return picture.fit(levels, path, when_both_fit=UPRIGHT) > int(levels.max()) // 2


def read_labels(path: Path) -> Array:
    """A number from 1 for each colour of a label picture, and 0 where it is black or transparent."""
    decoded = decode(path)
    image = decoded.image
    if image.mode.startswith(("I", "F")) or image.mode == "L":
        codes = np.asarray(image)
    else:
        rgba = np.asarray(image.convert("RGBA"))
        codes = rgba[..., :3] @ np.array([1 << 16, 1 << 8, 1]) * (rgba[..., 3] > 127)
    levels, counts = np.unique(codes[codes > 0], return_counts=True)
    levels = levels[counts >= _SMALLEST_LABEL * counts.sum()]
    if not 0 < len(levels) <= _MOST_LABELS or np.isin(codes, levels).sum() < 0.8 * counts.sum():
        raise InputError(
            f"{path} is no label picture. Paint each link in one flat colour on black, and save it as PNG."
        )
    return decoded.remaining.upright_pixels((np.searchsorted(levels, codes) + 1) * np.isin(codes, levels))


def encode_picture(pixels: Rgb | Grey, suffix: str) -> bytes:
    """The content of a `.png` or `.jpg` file."""
    stored = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(suffix, stored)[1].tobytes()


def eight_bit(values: Array) -> Grey:
    """Scaled by the bits in use, since cameras put 10 or 12 bits into 16, and floats mostly end at 1."""
    values = np.nan_to_num(values, posinf=0).clip(min=0)
    peak = float(values.max())
    white = 1 if peak <= 1 else 2 ** math.ceil(math.log2(peak + 1)) - 1
    return np.asarray(np.rint(values * (255 / white)), np.uint8)
