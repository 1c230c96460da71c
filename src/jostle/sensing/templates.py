"""Aligning a point's first look to a later picture, so that its track neither drifts nor changes hands.

Lucas-Kanade from frame to frame slides along a turning part, and is carried off by whatever passes over
it. Here the patch that was seen first is fitted by an affine map, with gain and offset left free.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from jostle.runtime.arrays import Array, Grey, Pixels
from jostle.runtime.kernels import inlined, kernel

REACH = 6
"""In [px] from a patch's centre to its edge."""

_SIDE = 2 * REACH + 1
_AREA = _SIDE * _SIDE
_SETTLED = 0.05
"""In [px]: a smaller step ends the rounds."""
_EDGE_TO_CORNER = (0.04, 0.2)
"""Of the weaker direction's squared gradients to the stronger's."""
_STIFFNESS = np.array([0.06, 0.06, 0.005, 0.06, 0.06, 0.005], np.float32)
"""Holds the shape where the patch says nothing of it: a corner looks the same at any scale."""

_Y, _X = (np.indices((_SIDE, _SIDE), np.float32) - REACH).reshape(2, -1)
_WEIGHT = np.exp(-(_X**2 + _Y**2) / (2 * (0.6 * REACH) ** 2))
_WEIGHT /= _WEIGHT.sum()


class Templates(NamedTuple):
    """How some points looked when they were first seen."""

    patches: Array
    """(n, area) with no mean and unit contrast."""
    filters: Array
    """(n, 6, area) which turn a mismatch into a step of the affine map."""
    edges: Array
    """(n, 2) as in `Tracks`."""


def cut_templates(grey: Grey, pixels: Pixels) -> Templates:
    """The patches around whole `pixels`, all more than `REACH` from the border."""
    x, y = pixels.T - REACH - 1
    wide = sliding_window_view(grey, (_SIDE + 2, _SIDE + 2))[y, x].astype(np.float32)
    patch = wide[:, 1:-1, 1:-1].reshape(-1, _AREA)
    patch = patch - (patch @ _WEIGHT)[:, None]
    contrast = np.sqrt(patch**2 @ _WEIGHT + np.float32(1e-6))[:, None]
    patch /= contrast
    dx = (wide[:, 1:-1, 2:] - wide[:, 1:-1, :-2]).reshape(-1, _AREA) / (2 * contrast)
    dy = (wide[:, 2:, 1:-1] - wide[:, :-2, 1:-1]).reshape(-1, _AREA) / (2 * contrast)
    slopes = np.stack([dx * _X / REACH, dx * _Y / REACH, dx, dy * _X / REACH, dy * _Y / REACH, dy], axis=1)
    slopes -= (slopes @ _WEIGHT)[..., None] + (slopes @ (patch * _WEIGHT)[..., None]) * patch[:, None]
    weighted = slopes * _WEIGHT
    normal = weighted @ slopes.transpose(0, 2, 1)
    strengths, directions = np.linalg.eigh(normal[:, 2::3, 2::3] + np.float32(1e-9) * np.eye(2, dtype="f"))
    hold = np.interp(strengths[:, 0] / strengths[:, 1], _EDGE_TO_CORNER, (0, 1))
    normal += strengths[:, 1, None, None] * np.diag(_STIFFNESS)
    return Templates(patch, np.linalg.inv(normal) @ weighted, directions[..., 0] * np.sqrt(1 - hold)[:, None])


@kernel
def align_templates(
    grey: Grey, patches: Array, filters: Array, slots: Array, maps: Array, rounds: int
) -> Array:
    """Improve the (n, 2, 3) `maps` from the patches in `slots` to `grey`, and give each one's correlation."""
    scores, flat = np.zeros(len(slots), np.float32), grey.ravel()
    seen, step = np.empty(_AREA, np.float32), np.empty(6, np.float32)
    starts, parts = np.empty(_AREA, np.uint32), np.empty((6, _AREA), np.float32)
    for i in range(len(slots)):
        patch, warp = patches[slots[i]], maps[i]
        for _ in range(rounds):
            if not _sample(grey, flat, warp, starts, parts, seen):
                scores[i] = 0
                break
            scores[i] = _mismatch(seen, patch)
            for k in range(6):
                total = np.float32(0)
                for j in range(_AREA):
                    total += filters[slots[i], k, j] * seen[j]
                step[k] = total
            for row in range(2):
                a, b = warp[row, 0], warp[row, 1]
                warp[row, 0] -= (a * step[0] + b * step[3]) / REACH
                warp[row, 1] -= (a * step[1] + b * step[4]) / REACH
                warp[row, 2] -= a * step[2] + b * step[5]
            if max(abs(step[2]), abs(step[5])) < _SETTLED:
                break
    return scores


@inlined
def _sample(grey: Grey, flat: Array, warp: Array, starts: Array, parts: Array, out: Array) -> bool:
    """Fill `out` with the warped patch, unless it leaves the picture. Two of the three loops vectorise."""
    reach_x = REACH * (abs(warp[0, 0]) + abs(warp[0, 1])) + 0.01
    reach_y = REACH * (abs(warp[1, 0]) + abs(warp[1, 1])) + 0.01
    height, width = grey.shape
    if not (reach_x < warp[0, 2] < width - 1 - reach_x and reach_y < warp[1, 2] < height - 1 - reach_y):
        return False
    (xx, xy, x0), (yx, yy, y0) = (warp[0, 0], warp[0, 1], warp[0, 2]), (warp[1, 0], warp[1, 1], warp[1, 2])
    one, below = np.uint64(1), np.uint64(width)
    for j in range(_AREA):
        x, y = xx * _X[j] + xy * _Y[j] + x0, yx * _X[j] + yy * _Y[j] + y0
        column, row = np.floor(x), np.floor(y)
        starts[j], parts[0, j], parts[1, j] = np.int32(row * np.float32(width) + column), x - column, y - row
    for j in range(_AREA):
        at = np.uint64(starts[j])
        parts[2, j], parts[3, j] = flat[at], flat[at + one]
        parts[4, j], parts[5, j] = flat[at + below], flat[at + below + one]
    for j in range(_AREA):
        top = parts[2, j] + parts[0, j] * (parts[3, j] - parts[2, j])
        out[j] = top + parts[1, j] * (parts[4, j] + parts[0, j] * (parts[5, j] - parts[4, j]) - top)
    return True


@inlined
def _mismatch(seen: Array, patch: Array) -> float:
    """Turn `seen` into its difference from `patch` at equal mean and contrast, and give their correlation."""
    mean, power, score = np.float32(0), np.float32(1e-6), np.float32(0)
    for j in range(_AREA):
        mean += _WEIGHT[j] * seen[j]
    for j in range(_AREA):
        seen[j] -= mean
        power += _WEIGHT[j] * seen[j] * seen[j]
        score += _WEIGHT[j] * seen[j] * patch[j]
    gain = np.float32(1) / np.sqrt(power)
    for j in range(_AREA):
        seen[j] = seen[j] * gain - patch[j]
    return float(score * gain)
