"""A view in unit coordinates, ready to be drawn under any affine map.

Unit coordinates have their origin at the centre of the mask's box, and the mask has an area of about 1.
They make every later stage blind to the size of the reference picture.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.recognition.view import View
from jostle.runtime.arrays import Array, Grey, Pixels, Rgb

FINEST = 256.0
"""The most detail that is learned, in [px / unit]."""

LONGEST = 4.0
"""A thin object's longer side, in [unit]."""

_RUNGS_AN_OCTAVE = 3
_RUNGS = 11


@dataclass(frozen=True, eq=False)
class Canvas:
    centre: Pixels
    """The origin, in the view's pixels."""
    size: float
    """The view's own [px / unit]."""
    extent: Array
    """Half the width and height of the mask's box, in [unit]."""
    rgb: Rgb
    mask: Grey
    """255 on the object. Like `rgb`, it has at most `FINEST` [px / unit]."""
    ladder: tuple[Grey, ...]
    """Ever smaller grey copies, each about as sharp as a level of a pyramid."""
    view_size: tuple[int, int]

    @classmethod
    def of(cls, view: View) -> Canvas:
        centre, size, extent = unit_frame(view)
        view_size = view.mask.shape[1], view.mask.shape[0]
        rgb = _reduced(view.rgb, FINEST / size)
        mask = cv2.resize(view.mask.view(np.uint8) * np.uint8(255), rgb.shape[1::-1])
        ladder = [cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)]
        for _ in range(_RUNGS):
            ladder.append(_reduced(ladder[-1], 2 ** (-1 / _RUNGS_AN_OCTAVE)))
        return cls(centre, size, extent, rgb, mask, tuple(ladder), view_size)

    def placement(self, picture: Array) -> tuple[Array, Array]:
        """Scale and offset, x and y each, from unit coordinates to the pixels of a resized copy."""
        ratio = np.array(picture.shape[1::-1]) / self.view_size
        return self.size * ratio, (self.centre + 0.5) * ratio - 0.5

    def values_at(self, picture: Array, units: Array) -> Array:
        """The pixels of a resized copy that are nearest to `units`, repeating its border."""
        scale, offset = self.placement(picture)
        pixels = (units * scale + (offset + 0.5)).astype(np.int64)
        return np.asarray(
            picture[pixels[:, 1].clip(0, len(picture) - 1), pixels[:, 0].clip(0, picture.shape[1] - 1)]
        )

    def rung(self, scale: float) -> Grey:
        """The grey copy to sample for `scale` [px / unit]."""
        steps = _RUNGS_AN_OCTAVE * math.log2(min(self.size, FINEST) / scale)
        return self.ladder[min(max(math.floor(steps + 0.1), 0), _RUNGS)]

    def draw(self, linear: Array, origin: Pixels, out: Grey) -> None:
        """Fill `out` with the view, so that the point u lies at the pixel `linear @ u + origin`."""
        source = self.rung(math.sqrt(abs(linear[0, 0] * linear[1, 1] - linear[0, 1] * linear[1, 0])))
        scale, offset = self.placement(source)
        stretch = linear / scale
        affine = np.column_stack([stretch, origin - stretch @ offset])
        cv2.warpAffine(source, affine, out.shape[::-1], out, borderMode=cv2.BORDER_REPLICATE)

    def outline(self) -> Array:
        """The rim of the mask in [unit]: that of its convex hull, where it lies in several pieces."""
        rims = cv2.findContours((self.mask > 127).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[
            0
        ]
        rim = rims[0] if len(rims) == 1 else cv2.convexHull(np.vstack(rims))
        scale, offset = self.placement(self.mask)
        pixels = cv2.approxPolyDP(rim, 0.006 * scale[0], closed=True).reshape(-1, 2)
        outwards = 0.5 * np.sign(pixels - offset)  # From the centres of the outermost pixels to their edges.
        return np.asarray((pixels + outwards - offset) / scale, np.float32)


def unit_frame(view: View) -> tuple[Pixels, float, Array]:
    """A canvas's `centre`, `size` and `extent`."""
    x, y, width, height = cv2.boundingRect(view.mask.view(np.uint8))
    size = max(math.sqrt(np.count_nonzero(view.mask)), max(width, height) / LONGEST)
    return np.array([x + (width - 1) / 2, y + (height - 1) / 2]), size, np.array([width, height]) / (2 * size)


def _reduced(picture: Array, factor: float) -> Array:
    """Bilinear steps of at most an octave: they alias little, and cost a fifth of averaging by area."""
    height, width = picture.shape[:2]
    steps = math.ceil(-math.log2(factor)) if factor < 1 else 0
    for step in range(1, steps + 1):
        part = factor ** (step / steps)
        picture = cv2.resize(picture, (max(round(width * part), 1), max(round(height * part), 1)))
    return picture
