"""A picture with no depth, at a working size, and its matches with another."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Pixels, Rgb
from jostle.sensing.corners import find_corners, strongest
from jostle.sensing.descriptors import GradientHistograms
from jostle.sensing.landmarks import half_octaves

WORKING_AREA = 640 * 480

_MIN_SIDE = 64

_BUDGETS = np.array([900, 600, 400, 250, 150])
"""Most corners on each layer, from the largest."""

_MIN_STRENGTH = 0.7
"""In [grey levels / px]: about the noise of a camera, since faint marks may be all that a background has."""

_MIN_SIMILARITY = 0.85
"""Cosine between descriptors, below which a match is nearly always chance."""

_SPACING = 4.0
"""In [px]. A corner shows on several layers, and its matches must not count as each other's support."""


@dataclass(frozen=True, eq=False)
class Photo:
    rgb: Rgb
    """Of about `WORKING_AREA` pixels. All pixels here are this picture's."""

    @classmethod
    def of(cls, rgb: Rgb) -> Photo:
        return cls(to_area(rgb, WORKING_AREA))

    @property
    def size(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]

    @cached_property
    def corners(self) -> tuple[Pixels, Array]:
        """With their descriptors, the finest first."""
        layers, descriptor = half_octaves(self.rgb, len(_BUDGETS)), GradientHistograms()
        corners = strongest(find_corners(layers, _MIN_STRENGTH), _BUDGETS, evenness=0.5)
        zoom = (layers.layout[:, 1:] / self.size)[corners.layer]
        descriptors = descriptor.describe(layers, corners, descriptor.axes(layers, corners))
        return (corners.pixels + 0.5) / zoom - 0.5, descriptors


def to_area(rgb: Rgb, area: int) -> Rgb:
    """`rgb` in its own proportions, with about `area` pixels and even sides."""
    zoom = math.sqrt(3 * area / rgb.size)
    width, height = (2 * round(max(side * zoom, _MIN_SIDE) / 2) for side in rgb.shape[1::-1])
    while rgb.shape[1] >= 2 * width and rgb.shape[0] >= 2 * height:
        rgb = cv2.resize(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2))  # Several times faster than by area.
    return cv2.resize(rgb, (width, height))


def match_photos(before: Photo, after: Photo) -> Array:
    """(n, 4) x0, y0, x1, y1 of the corners that are most like each other. Many are wrong."""
    from scipy.spatial import KDTree  # Late, because it is slow to import.

    (first, ours), (second, theirs) = before.corners, after.corners
    if not (len(first) and len(second)):
        return np.empty((0, 4))
    similarity = ours @ theirs.T
    nearest = similarity.argmax(axis=1)
    best = similarity[np.arange(len(first)), nearest]
    kept = (best > _MIN_SIMILARITY) & (best >= similarity.max(axis=0)[nearest])
    matches = np.hstack([first[kept], second[nearest[kept]]])
    return np.delete(matches, KDTree(matches).query_pairs(_SPACING, output_type="ndarray")[:, 1], axis=0)
