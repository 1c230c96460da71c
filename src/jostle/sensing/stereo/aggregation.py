"""Semi-global matching: each pixel's costs take in those of its row, and then of its column.

The second pass works on the result of the first, so every pixel hears from the whole picture. All is in
bytes, and the innermost loops run across the direction of a pass, so that they fill the widest vectors.
"""

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Rgb
from jostle.runtime.kernels import inlined, kernel

_STEP = (24, 10)
"""The penalty for a change of one disparity: within a colour, and across an edge."""

_JUMP = (100, 20)
"""For a greater change. With the greatest cost and a step it must fit a byte."""

_CONTRAST = np.exp(-np.maximum(np.arange(256) - 3, 0) / 8)
"""How far a difference of that many levels is from being an edge. Noise gives 3."""

_NEVER = 255 - _STEP[0]


def best_disparities(costs: Array, scratch: Array, rgb: Rgb) -> Array:
    """For each pixel of `rgb`, the best k of `costs[x, k, y]` to a fraction; NaN at the range's ends.

    `costs` and `scratch`, which has their size, are overwritten.
    """
    width, count, height = costs.shape
    smooth = cv2.GaussianBlur(rgb, (3, 3), 1.0)
    _aggregate(costs, scratch, *_penalties(cv2.transpose(smooth)))
    turned = scratch.reshape(height, count, width)
    for k in range(count):
        cv2.transpose(costs[:, k], turned[:, k])
    _aggregate(turned, costs.reshape(turned.shape), *_penalties(smooth))
    return _least(turned)


def _penalties(rgb: Rgb) -> list[Array]:
    """For a step and a jump on the way into each row, and out of the last."""
    padded = cv2.copyMakeBorder(rgb, 1, 1, 0, 0, cv2.BORDER_REPLICATE)
    red, green, blue = cv2.split(cv2.absdiff(padded[1:], padded[:-1]))
    contrast = cv2.max(cv2.max(red, green), blue)
    return [
        cv2.LUT(contrast, (edge + (flat - edge) * _CONTRAST).astype(np.uint8))
        for flat, edge in (_STEP, _JUMP)
    ]


@kernel
def _aggregate(costs: Array, forwards: Array, steps: Array, jumps: Array) -> None:
    """Blend into each cost the least penalty of reaching it along the first axis, from either end."""
    rows, count, length = costs.shape
    backwards = np.empty((count, length), np.uint8)
    for back in range(2):
        paths = np.full((2, count + 3, length), _NEVER, np.uint8)
        for i in range(rows):
            row = rows - 1 - i if back else i
            penalties = backwards if back else forwards[row]
            _advance(
                paths[i % 2], paths[1 - i % 2], costs[row], penalties, steps[row + back], jumps[row + back]
            )
            if back:
                blend, one, other = costs[row].ravel(), forwards[row].ravel(), backwards.ravel()
                for x in range(len(blend)):
                    blend[x] = np.uint16(4 * blend[x] + 3 * (one[x] + other[x])) >> 3


@inlined
def _advance(earlier: Array, paths: Array, costs: Array, penalties: Array, step: Array, jump: Array) -> None:
    """Extend the paths by a row. They are padded by a disparity at each end, and followed by their least."""
    count, length = costs.shape
    floor, least = earlier[count + 2], paths[count + 2]
    for x in range(length):
        least[x] = 255
    for k in range(count):
        below, same, above, path = earlier[k], earlier[k + 1], earlier[k + 2], paths[k + 1]
        cost, penalty = costs[k], penalties[k]
        for x in range(length):
            best = min(same[x], np.uint8(min(below[x], above[x]) + step[x]))
            penalty[x] = min(np.uint8(best - floor[x]), jump[x])
        for x in range(length):
            total = np.uint8(cost[x] + penalty[x])
            path[x], least[x] = total, min(least[x], total)


@kernel
def _least(costs: Array) -> Array:
    height, count, width = costs.shape
    out = np.full((height, width), np.nan, np.float32)
    least, best = np.empty(width, np.uint8), np.empty(width, np.int16)
    for y in range(height):
        least[:], best[:] = 255, 0
        for k in range(count):
            row, label = costs[y, k], np.int16(k)
            for x in range(width):
                best[x] = label if row[x] < least[x] else best[x]
                least[x] = min(least[x], row[x])
        for x in range(width):
            k = best[x]
            if 0 < k < count - 1:  # The tip of a V, which suits these costs better than a parabola.
                before, after = np.float32(costs[y, k - 1, x]), np.float32(costs[y, k + 1, x])
                out[y, x] = k + (before - after) / (2 * (max(before, after) - least[x]))
    return out
