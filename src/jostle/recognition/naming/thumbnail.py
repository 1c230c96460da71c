"""A view at one size and in logarithms, so that neither distance nor the colour of the light shows in it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.recognition.view import View
from jostle.runtime.arrays import Array, Mask

SIDE = 72
"""Root of the object's area, in [px]."""

BLURS = (0.7, 1.4, 2.5, 4.8)
"""Of the levels, in [px]."""

_LONGEST = 3 * SIDE
"""A thin object's longer side, in [px]."""

_RIM = 2
"""In [px]: so far in, colours may be the background's."""

_FEWEST_INSIDE = 50
"""In [px]. An object that is nearly all rim keeps its rim."""

_FLOOR = 0.15
"""Added before the logarithm, as a share of the channel's mean: the darkest parts are mostly noise."""

_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]], np.float32)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@dataclass(frozen=True, eq=False)
class Thumbnail:
    mask: Mask
    inside: Mask
    """The mask less its rim. Nothing outside it has a part in `levels`."""
    levels: Array
    """(blurs, height, width, 4): lightness, redness and yellowness less their means, times the fourth."""
    mean_rgb: Array

    @classmethod
    def of(cls, view: View) -> Thumbnail:
        rgb, cover = _resampled(view)
        mask = cover >= cover.max() / 2
        inside = cv2.erode((cover > 230).view(np.uint8), _CROSS, iterations=_RIM)
        if cv2.countNonZero(inside) < _FEWEST_INSIDE:
            inside = mask.view(np.uint8)
        mean_rgb = np.array(cv2.mean(rgb, inside)[:3])
        logs = np.log(np.arange(256)[:, None] + _FLOOR * mean_rgb + 1).astype(np.float32)
        colours = cv2.transform(cv2.LUT(rgb, logs[:, None]), _OPPONENTS)
        centring = np.eye(4, dtype=np.float32)
        centring[:3, 3] = np.negative(cv2.mean(colours, inside)[:3])
        weighted = cv2.copyTo(cv2.transform(colours, centring), inside)
        return cls(mask, inside.view(bool), _blurred(weighted), mean_rgb)

    def samples(self) -> tuple[Array, Array]:
        """Rows and columns of every third pixel inside. More would only repeat their neighbours."""
        rows, columns = np.divmod(np.flatnonzero(self.inside)[::3], self.inside.shape[1])
        return rows, columns


def _resampled(view: View) -> tuple[Array, Array]:
    """The picture and the mask (0 to 255), cut to the mask's box, with a border of one pixel."""
    x, y, width, height = cv2.boundingRect(view.mask.view(np.uint8))
    mask = view.mask[y : y + height, x : x + width]
    scale = min(SIDE / math.sqrt(np.count_nonzero(mask)), _LONGEST / max(width, height))
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    rgb, cover = (
        cv2.copyMakeBorder(_resized(picture, size), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
        for picture in (view.rgb[y : y + height, x : x + width], mask.view(np.uint8) * np.uint8(255))
    )
    if not cover.any():  # Specks, too small for the thumbnail.
        cover[1:-1, 1:-1] = 1
    return rgb, cover


def _resized(picture: Array, size: tuple[int, int]) -> Array:
    while picture.shape[1] > 2 * size[0] and picture.shape[0] > 2 * size[1]:
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5)
    return cv2.resize(picture, size)


def _blurred(picture: Array) -> Array:
    levels = np.empty((len(BLURS), *picture.shape), np.float32)
    for level, before, after in zip(levels, (0, *BLURS), BLURS, strict=False):
        step = math.sqrt(after**2 - before**2)
        width = 2 * math.ceil(2 * step) + 1
        picture = cv2.GaussianBlur(picture, (width, width), step, level, borderType=cv2.BORDER_CONSTANT)
    return levels
