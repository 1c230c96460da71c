"""Grey pictures of several sizes in one buffer, so that a kernel takes them all in one call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Grey, Rgb

SMALLEST_SIDE = 16
"""In [px]: no patch fits a smaller level."""


class Layers(NamedTuple):
    """The levels of a pyramid, or the warps of a view."""

    pixels: Array
    """uint8, every layer's rows end to end."""
    layout: Array
    """(layers, 3) int64: first pixel, width and height."""

    @classmethod
    def blank(cls, sizes: Sequence[tuple[int, int]]) -> Layers:
        """Room for layers of these widths and heights, to be filled through `layer`."""
        areas = np.prod(sizes, axis=1)
        layout = np.column_stack([np.cumsum(areas) - areas, sizes]).astype(np.int64)
        # Interpolation reads, with no weight, one row past the end of a layer.
        return cls(np.empty(areas.sum() + sizes[-1][0] + 1, np.uint8), layout)

    def layer(self, number: int) -> Grey:
        first, width, height = self.layout[number].tolist()
        return self.pixels[first : first + width * height].reshape(height, width)


def octaves(rgb: Rgb) -> Layers:
    """The grey picture and its halvings. Pixel x of level n lies at x·2ⁿ in the picture."""
    sizes = [(rgb.shape[1], rgb.shape[0])]
    while min(sizes[-1]) >= 2 * SMALLEST_SIDE:
        sizes.append(((sizes[-1][0] + 1) // 2, (sizes[-1][1] + 1) // 2))
    levels = Layers.blank(sizes)
    cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY, dst=levels.layer(0))
    for level in range(1, len(sizes)):
        cv2.pyrDown(levels.layer(level - 1), dst=levels.layer(level))
    return levels
