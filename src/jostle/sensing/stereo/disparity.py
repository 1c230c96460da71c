"""Dense disparity on which both eyes agree."""

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Mask, Rgb
from jostle.runtime.kernels import kernel
from jostle.sensing.stereo.aggregation import best_disparities
from jostle.sensing.stereo.costs import fill_costs

_AGREEMENT = 1.0
"""In [px]: between the two eyes, and between neighbours on one surface."""

_REACH = 6
"""In [px]: how far a pixel at an edge or in a hole looks for others of its colour."""

_KINSHIP = np.exp(-np.arange(3 * 255 + 1) / 20).astype(np.float32)
"""The weight of a neighbour by its difference in red, green and blue."""

_MIN_SUPPORT = 0.25
"""The share of that weight that must have a disparity."""


def match_both_ways(left: Rgb, right: Rgb, disparities: range, colour_eighths: int) -> Array:
    """The disparity of each left pixel, or NaN where the right eye, matched on its own, finds another.

    The usual shortcut, which reads both from one volume of costs, lets an object spread over the strip of
    background that it hides from the right eye.
    """
    costs, scratch = np.empty((2, left.shape[1], len(disparities), left.shape[0]), np.uint8)
    found = []
    for own, other in (left, right), (cv2.flip(right, 1), cv2.flip(left, 1)):
        fill_costs(costs, own, other, disparities.start, colour_eighths)
        found.append(best_disparities(costs, scratch, own) + np.float32(disparities.start))
    return np.where(
        abs(from_right(cv2.flip(found[1], 1), found[0]) - found[0]) <= _AGREEMENT, found[0], np.nan
    )


def from_right(values: Array, disparities: Array, interpolation: int = cv2.INTER_NEAREST) -> Array:
    """The `values` of the right picture at the match of each left pixel; 0 or NaN where there is none."""
    height, width = disparities.shape
    x = np.arange(width, dtype=np.float32) - cv2.patchNaNs(disparities.copy(), 2 * width)
    y = np.repeat(np.arange(height, dtype=np.float32)[:, None], width, axis=1)
    return cv2.remap(values, x, y, interpolation, borderValue=(np.nan if values.dtype.kind == "f" else 0,))


def without_specks(disparities: Array, min_area: int) -> Array:
    """NaN for each patch of up to `min_area` pixels that jumps away from all around it."""
    hole = np.iinfo(np.int16).min
    eighths = cv2.patchNaNs(8 * disparities, hole).astype(np.int16)
    cv2.filterSpeckles(eighths, hole, min_area, 8 * _AGREEMENT)
    return np.where(eighths == hole, np.nan, disparities)


def snapped_to_colour(disparities: Array, rgb: Rgb, searched: range) -> Array:
    """Each pixel near a jump or in a hole takes the median disparity of its neighbours of like colour."""
    known, square = cv2.patchNaNs(disparities.copy(), searched.start - 99), np.ones((5, 5), np.uint8)
    doubtful = (cv2.morphologyEx(known, cv2.MORPH_GRADIENT, square) > 2 * _AGREEMENT) | np.isnan(disparities)
    doubtful &= cv2.dilate(known, np.ones((_REACH + 1, _REACH + 1), np.uint8)) >= searched.start
    return _weighted_medians(disparities, rgb, doubtful, searched.start, len(searched))


@kernel
def _weighted_medians(disparities: Array, rgb: Rgb, doubtful: Mask, lowest: int, count: int) -> Array:
    height, width = disparities.shape
    out = disparities.copy()
    weights, sums = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for y in range(height):
        for x in range(width):
            if not doubtful[y, x]:
                continue
            red, green, blue = np.int32(rgb[y, x, 0]), np.int32(rgb[y, x, 1]), np.int32(rgb[y, x, 2])
            known, total, first, last = 0.0, 0.0, count, 0
            for v in range(max(y - _REACH, y % 2), min(y + _REACH + 1, height), 2):
                for u in range(max(x - _REACH, x % 2), min(x + _REACH + 1, width), 2):
                    gap = abs(rgb[v, u, 0] - red) + abs(rgb[v, u, 1] - green) + abs(rgb[v, u, 2] - blue)
                    weight, disparity = _KINSHIP[gap], disparities[v, u]
                    total += weight
                    if not np.isnan(disparity):
                        k = int(disparity - lowest)
                        weights[k] += weight
                        sums[k] += weight * disparity
                        known, first, last = known + weight, min(first, k), max(last, k)
            median, passed = np.nan, 0.0
            for k in range(first, last + 1):
                if passed < known / 2 <= passed + weights[k] and known > _MIN_SUPPORT * total:
                    median = sums[k] / weights[k]
                passed += weights[k]
                weights[k] = sums[k] = 0
            if not abs(median - disparities[y, x]) < _AGREEMENT:
                out[y, x] = median
    return out
