"""From matched disparities to a surface whose normals can be trusted."""

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Rgb
from jostle.runtime.kernels import kernel
from jostle.sensing.stereo.disparity import from_right

_REACH = 6
"""In [px]: of the smoothing. Matching leaves a table in terraces about twice this wide."""

_MAX_BEND = 1.0
"""In [px] of disparity: between a pixel and two on opposite sides of it, if they are on one surface."""

_MAX_RISE = 0.35
"""In [px] of disparity per pixel. A real surface so steep is a third narrower to the right eye."""

_WINDOW = (7, 7)

_NOISE = 3.0
"""In [grey levels]: a greater difference between the eyes has ever less say."""


def refined(disparities: Array, left: Rgb, right: Rgb) -> Array:
    """One step of Lucas-Kanade on the smoothed surface, so that each window follows its slant."""
    disparities, own = smoothed(disparities), _grey(left)
    slope = cv2.Sobel(own, -1, 1, 0, ksize=1, scale=0.5)
    difference = from_right(_grey(right), disparities, cv2.INTER_LINEAR) - own
    weight = cv2.patchNaNs(1 / (_NOISE**2 + difference * difference + slope * slope / 4), 0)
    difference, weighted = cv2.patchNaNs(difference, 0), weight * slope
    total = cv2.blur(weight, _WINDOW) + np.float32(1e-6)
    mean_slope, mean_difference, product, square = (
        cv2.blur(values, _WINDOW) / total
        for values in (weighted, weight * difference, weighted * difference, weighted * slope)
    )
    step = (product - mean_slope * mean_difference) / (square - mean_slope * mean_slope + 1)
    return smoothed(disparities + np.clip(step, -0.5, 0.5))


def without_ramps(disparities: Array) -> Array:
    """NaN on the ramps that join a near surface to the background on its left, which the right eye misses."""
    return np.where(cv2.Sobel(disparities, -1, 1, 0, scale=1 / 8) > _MAX_RISE, np.nan, disparities)


def smoothed(disparities: Array) -> Array:
    """Without the terraces at whole pixels. Planes of any slant stay as they are, and so do jumps."""
    return cv2.transpose(_smoothed_down(cv2.transpose(_smoothed_down(disparities))))


def _grey(rgb: Rgb) -> Array:
    return cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32), (3, 3), 0.6)


@kernel
def _smoothed_down(disparities: Array) -> Array:
    height, width = disparities.shape
    out, sums, weights = np.empty_like(disparities), np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(height):
        own = disparities[y]
        sums[:], weights[:] = 0, 1
        for step in range(1, min(_REACH, y, height - 1 - y) + 1):
            above, below, weight = (
                disparities[y - step],
                disparities[y + step],
                np.float32(1 - step / (_REACH + 2)),
            )
            for x in range(width):
                bend = above[x] + below[x] - own[x] - own[x]
                if abs(bend) < _MAX_BEND:
                    sums[x] += weight * bend
                    weights[x] += weight + weight
        for x in range(width):
            out[y, x] = own[x] + sums[x] / weights[x]
    return out
