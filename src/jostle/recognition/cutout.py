"""Cutting an object out of a plain background."""

import cv2
import numpy as np

from jostle.runtime.arrays import Mask, Rgb

_SIDE = 256
"""The cut is made at this longer side in [px]."""

_PLAIN_BORDER = 0.6
"""Share of the border that must have one colour. An object may touch the rest."""

_NOISE = 12
"""In [grey levels]: a spread of the border's colour above this is a pattern, and no plain background."""

_SMALLEST = 0.02
"""Share of the picture below which the cut is taken for a speck."""


def cut_out(rgb: Rgb) -> Mask:
    """The object on a plain background, or the whole picture if the background is not plain.

    The mask is convex, since parts of an object often have the background's colour.
    """
    height, width = rgb.shape[:2]
    stride = max(1, round(max(height, width) / _SIDE))
    small = cv2.blur(rgb[::stride, ::stride], (3, 3))
    border = np.vstack([small[0], small[-1], small[:, 0], small[:, -1]]).astype(np.float32)
    colour = np.median(border, axis=0)
    spread = float(np.quantile(np.abs(border - colour).max(axis=1), _PLAIN_BORDER))
    whole = np.ones((height, width), bool)
    if spread > _NOISE:
        return whole
    tolerance = 10 + 3 * spread
    unlike = cv2.bitwise_not(
        cv2.inRange(small, colour.astype(float) - tolerance, colour.astype(float) + tolerance)
    )
    points = cv2.findNonZero(cv2.morphologyEx(unlike, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))
    if points is None:
        return whole
    hull = cv2.convexHull(points)
    if cv2.contourArea(hull) < _SMALLEST * unlike.size:
        return whole
    mask = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(mask, hull * stride, 1)
    return mask.view(bool)
