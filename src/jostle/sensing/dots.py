"""The centre of a small round thing, such as a rivet, near where it is expected."""

from collections.abc import Sequence

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Grey, Pixels

_RADII = (3.0, 4.2, 6.0, 8.5)
"""In [px], of the rims that are tried."""

_SEARCH = 12
"""How far in [px] the dot may be from where it is expected."""

_RING = 14
"""Half the side in [px] of a filter that holds the widest rim."""

_NOISE = 1.0
"""In [grey levels / px]. Fainter slopes are not round, whichever way they point."""

_ROUND = 0.65
"""Share of a rim's slopes that must face its centre from all sides, unlike those of an edge or a bar."""

_TRIALS, _SHOWN = 12, 0.6
"""Pictures in which every rim is tried, and the share of them that must show the best."""


def follow_dot(pictures: Sequence[Grey], expected: Pixels) -> Pixels | None:
    """One dot's centre in each picture, NaN where it is hidden. None if there is no dot."""
    near, side = np.rint(expected), 2 * (_SEARCH + _RING) + 1

    def crop(frame: int) -> Array:
        return cv2.getRectSubPix(pictures[frame], (side, side), near[frame].tolist(), patchType=cv2.CV_32F)

    if not ((near >= 0) & (near < pictures[0].shape[::-1])).all():
        return None
    trials = [crop(frame) for frame in np.unique(np.linspace(0, len(near) - 1, _TRIALS).astype(int))]
    scores = [np.quantile([_roundest(each, radius)[2] for each in trials], 1 - _SHOWN) for radius in _RADII]
    if max(scores) < _ROUND:
        return None
    found = np.array([_roundest(crop(frame), _RADII[np.argmax(scores)]) for frame in range(len(near))])
    return np.where(found[:, 2:] > _ROUND, near + found[:, :2], np.nan)


def _roundest(crop: Array, radius: float) -> tuple[float, float, float]:
    """The offset from the crop's middle of its best rim of that radius, and how round that is."""
    y, x = np.indices((2 * _RING + 1,) * 2, np.float32) - _RING
    distance = np.hypot(x, y) + 1e-6
    ring = np.exp(-(((distance - radius) / (0.35 * radius)) ** 2))
    ring /= ring.sum()

    def around(slopes: Array, weights: Array) -> Array:
        return cv2.filter2D(slopes, -1, weights)[_RING:-_RING, _RING:-_RING]

    dx, dy = (cv2.Sobel(crop, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    facing = np.abs(around(dx, ring * x / distance) + around(dy, ring * y / distance))
    lopsided = np.hypot(around(dx, ring), around(dy, ring))
    slope = np.hypot(dx, dy) + 1e-6
    parallel = np.hypot(around((dx * dx - dy * dy) / slope, ring), around(2 * dx * dy / slope, ring))
    roundness = (facing - lopsided - parallel / 2) / (around(slope, ring) + _NOISE)
    row, column = np.add(np.unravel_index(roundness[2:-2, 2:-2].argmax(), (2 * _SEARCH - 3,) * 2), 2)
    peak = facing[row - 2 : row + 3, column - 2 : column + 3]
    weights = np.maximum(peak - np.median(peak), 0) + 1e-9
    down, across = (float(np.average(steps, weights=weights)) - 2 for steps in np.indices(peak.shape))
    return column + across - _SEARCH, row + down - _SEARCH, float(roundness[row, column])
