"""A photo in small tiles that end at its edges, and the region of them that evidence speaks for."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from jostle.motion.warps import Window
from jostle.runtime.arrays import Array, Mask
from jostle.segmentation.cut import minimum_cut
from jostle.segmentation.plain.looks import Look

_SIDE = 6
"""Of a tile, in [px]."""

_EDGE = 0.15
"""Difference in the logarithms of two tiles' colours at which a cut between them costs a half."""

_STIFFNESS, _SLACK = 6.0, 0.12
"""Pixels of full evidence that a pixel of outline costs on a plain surface; the share left on any edge."""


@dataclass(frozen=True, eq=False)
class Tiles:
    labels: Array
    """From 0, at each pixel of a window."""
    borders: Array
    """(2, n) tiles that meet."""
    costs: Array

    @classmethod
    def of(cls, look: Look, window: Window) -> Tiles:
        """`window` is in cells."""
        rgb = cv2.copyMakeBorder(look.photo.rgb[in_pixels(window)], 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        seeds = np.zeros(rgb.shape[:2], np.int32)
        grid = seeds[_SIDE // 2 : -1 : _SIDE, _SIDE // 2 : -1 : _SIDE]
        grid[:] = np.arange(1, grid.size + 1).reshape(grid.shape)
        basins = cv2.watershed(rgb, seeds)[1:-1, 1:-1].astype(np.float32)
        filled = np.where(basins > 0, basins, cv2.dilate(basins, np.ones((3, 3), np.uint8)))
        labels = (filled.astype(np.int32) - 1).clip(0)
        pairs = np.concatenate(
            [
                (a * grid.size + b)[a != b]
                for a, b in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1]))
            ]
        )
        pairs, lengths = np.unique(pairs, return_counts=True)
        borders, cells = np.stack(np.divmod(pairs, grid.size)), labels[::2, ::2].ravel()
        sums = [np.bincount(cells, part.ravel(), grid.size) for part in cv2.split(look.colours[window])]
        colours = np.column_stack(sums) / np.bincount(cells, minlength=grid.size).clip(1)[:, None]
        steps = (np.diff(colours[borders], axis=0)[0] * (2, 2, 1)) ** 2
        return cls(labels, borders, _STIFFNESS * lengths * (_SLACK + 1 / (1 + steps.sum(axis=1) / _EDGE**2)))

    def cut_out(self, evidence: Array) -> Mask:
        """The pixels whose `evidence`, which is for cells, less the cost of their outline, is greatest."""
        gains = 4 * np.bincount(self.labels[::2, ::2].ravel(), evidence.ravel(), self.labels.max() + 1)
        return np.asarray(minimum_cut(gains, self.borders, self.costs)[self.labels])


def in_pixels(window: Window) -> Window:
    down, across = window
    return np.s_[2 * down.start : 2 * down.stop, 2 * across.start : 2 * across.stop]
