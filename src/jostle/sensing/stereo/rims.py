"""The table around an object, which matching lifts a little wherever it is plain or in shadow."""

import cv2
import numpy as np

from jostle.runtime.arrays import Array
from jostle.sensing.stereo.blanks import plane_through

_ON_PLANE = 0.4
"""In [px] of disparity."""

_MAX_LIFT = 3.0
"""In [px] of disparity."""

_MIN_SHARE = 0.25
"""On the plane: of the picture for it to be the table, and of a patch for it to be a part of that."""

_SAMPLES = 600

_MAX_WIDTH = 15
"""In [px]. Something raised and wider may be an object of the table's colour."""


def without_rims(disparities: Array, patches: Array) -> Array:
    """Patches of one colour that lie partly on the main plane are laid on it, since their colour goes on."""
    rows, columns = np.random.default_rng(0).integers(disparities.shape, size=(_SAMPLES, 2)).T
    plane = plane_through(disparities, rows, columns, _ON_PLANE, _MIN_SHARE)
    if plane is None:
        return disparities
    height, width = patches.shape
    lift = abs(disparities - plane)
    coarse, count = lift[: 2 * height : 2, : 2 * width : 2], patches.max() + 1
    on, known = (
        np.bincount(patches[chosen], minlength=count) for chosen in (coarse < _ON_PLANE, coarse >= 0)
    )
    part = (on > _MIN_SHARE * known) & (np.arange(count) > 0)
    table = cv2.resize(
        cv2.dilate(part[patches].view(np.uint8), np.ones((3, 3), np.uint8)),
        plane.shape[::-1],
        None,
        0,
        0,
        cv2.INTER_NEAREST,
    )
    wide = cv2.morphologyEx(
        np.where(lift > _ON_PLANE, table, 0), cv2.MORPH_OPEN, np.ones((_MAX_WIDTH,) * 2, np.uint8)
    )
    return np.where((table > wide) & (lift < _MAX_LIFT), plane, disparities)
