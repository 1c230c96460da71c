"""Pixels joined in the order of their likeness, and the patches that stay the same for long (Forssén).

OpenCV's version of this often misses a whole plain object in one of two pictures of it.
"""

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Rgb
from jostle.runtime.kernels import inlined, kernel

_STEPS_A_LEVEL = 8
"""Distances are whole numbers, so that they sort in linear time."""

_GROWTH = 1.2
"""Of its area, within which a patch counts as the same."""


def stable_patches(
    rgb: Rgb, sums: Array, maxima: Array, areas: tuple[float, float], min_margin: float
) -> tuple[Array, Array, Array]:
    """For each patch, the sum of its pixels' rows of `sums`, their maximum in `maxima`, and its margin.

    Both are overwritten, and the first column of `sums` is all ones. A patch must last while the tolerated
    difference between neighbours grows by `min_margin` [levels at mid-grey], and by half.
    """
    # The χ² distance between colours, which is near that between their square roots.
    roots = np.sqrt(cv2.GaussianBlur(rgb.astype(np.float32), (3, 3), 0.6) + 10) * np.float32(2 * 128**0.5)
    steps = np.full((*rgb.shape[:2], 2), np.iinfo(np.uint16).max, np.uint16)
    steps[:, :-1, 0], steps[:-1, :, 1] = (
        _STEPS_A_LEVEL * np.sqrt(np.diff(roots, axis=axis) ** 2 @ np.ones(3, np.float32)) for axis in (1, 0)
    )
    order = np.argsort(steps.ravel(), kind="stable")[: -sum(rgb.shape[:2])]
    found = _evolve(order, steps.ravel(), rgb.shape[1], sums, maxima, areas, _STEPS_A_LEVEL * min_margin)
    return found[:, : sums.shape[1]], found[:, sums.shape[1] : -1], found[:, -1]


@kernel
def _evolve(
    order: Array,
    steps: Array,
    width: int,
    sums: Array,
    maxima: Array,
    areas: tuple[float, float],
    margin: float,
) -> Array:
    parents, since, area_then = np.arange(len(sums)), np.zeros(len(sums)), np.ones(len(sums))
    found, count = np.empty((len(sums) // 16, sums.shape[1] + maxima.shape[1] + 1)), 0
    for edge in order:
        a, b = _root(parents, edge // 2), _root(parents, edge // 2 + (width if edge % 2 else 1))
        if a == b:
            continue
        if sums[a, 0] < sums[b, 0]:
            a, b = b, a
        area, step = sums[a, 0] + sums[b, 0], steps[edge]
        for patch in (b, a):
            if area > _GROWTH * area_then[patch]:
                lasted = step - since[patch] >= max(margin, since[patch] / 2)
                if lasted and areas[0] <= sums[patch, 0] <= areas[1] and count < len(found):
                    for k in range(found.shape[1] - 1):
                        found[count, k] = (
                            sums[patch, k] if k < sums.shape[1] else maxima[patch, k - sums.shape[1]]
                        )
                    found[count, -1] = step - since[patch]
                    count += 1
                since[patch], area_then[patch] = step, area
        parents[b] = a
        for k in range(sums.shape[1]):
            sums[a, k] += sums[b, k]
        for k in range(maxima.shape[1]):
            maxima[a, k] = max(maxima[a, k], maxima[b, k])
    return found[:count]


@inlined
def _root(parents: Array, pixel: int) -> int:
    while parents[pixel] != pixel:
        parents[pixel] = parents[parents[pixel]]
        pixel = parents[pixel]
    return pixel
