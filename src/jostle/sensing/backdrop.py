"""Telling an object from a plain background."""

import cv2
import numpy as np

from jostle.runtime.arrays import Mask, Rgb

_PLAIN_BORDER = 0.6
"""Share of the border that must have one colour. An object may touch the rest."""

_NOISE = 12
"""In [grey levels]: a spread of the border's colour above this is a pattern, and no plain background."""


def unlike_backdrop(rgb: Rgb) -> Mask | None:
    """The pixels that do not have the background's colour, or None if the background is not plain."""
    smooth = cv2.blur(rgb, (3, 3))
    border = np.vstack([smooth[0], smooth[-1], smooth[:, 0], smooth[:, -1]]).astype(np.float32)
    colour = np.median(border, axis=0).astype(float)
    spread = float(np.quantile(np.abs(border - colour).max(axis=1), _PLAIN_BORDER))
    if spread > _NOISE:
        return None
    tolerance = 10 + 3 * spread
    unlike = cv2.bitwise_not(cv2.inRange(smooth, colour - tolerance, colour + tolerance))
    return np.asarray(cv2.morphologyEx(unlike, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0)
