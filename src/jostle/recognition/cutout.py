"""Cutting an object out of a plain background."""

import cv2
import numpy as np

from jostle.runtime.arrays import Mask, Rgb
from jostle.sensing.backdrop import unlike_backdrop

_SIDE = 256
"""The cut is made at this longer side in [px]."""

_SMALLEST = 0.02
"""Share of the picture below which the cut is taken for a speck."""


def cut_out(rgb: Rgb) -> Mask:
    """The object on a plain background, or the whole picture if the background is not plain.

    The mask is convex, since parts of an object often have the background's colour.
    """
    height, width = rgb.shape[:2]
    stride = max(1, round(max(height, width) / _SIDE))
    whole, unlike = np.ones((height, width), bool), unlike_backdrop(rgb[::stride, ::stride])
    if unlike is None or not unlike.any():
        return whole
    hull = cv2.convexHull(cv2.findNonZero(unlike.view(np.uint8)))
    if cv2.contourArea(hull) < _SMALLEST * unlike.size:
        return whole
    mask = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(mask, hull * stride, 1)
    return mask.view(bool)
