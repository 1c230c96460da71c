"""One photo of a pair, and what in it changed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from jostle.motion.backdrop import Backdrop
from jostle.motion.warps import Window, backdrop_warp
from jostle.runtime.arrays import Array, Mask
from jostle.segmentation.plain.looks import Agreement, Look, in_shade
from jostle.segmentation.plain.tiles import in_pixels

_RARE = 1e-4
"""A colour with less than this share of a palette is not in it."""

_MIN_EDGE = 0.15
"""Median step in the logarithm of colour across a thing's outline."""

_OTHERS = 0.03
"""What the colours of other changes count against a thing. They may be its own."""

_NOTCH = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))
"""A narrower gap in an outline is more often two tiles that were missed than the thing's shape."""

_SURE = 3.0
"""Logarithm of the odds at which a colour counts as full evidence."""


class Body(NamedTuple):
    """Its pixels in each photo; none in one, if it left or came."""

    before: Mask
    after: Mask
    matches: int = 0

    @property
    def masks(self) -> tuple[Mask, Mask]:
        return self.before, self.after


@dataclass(frozen=True, eq=False)
class Side:
    here: Look
    there: Look
    backdrop: Backdrop
    """From here to there."""

    @cached_property
    def places(self) -> Array:
        """Where each pixel is there, if it stood still."""
        return backdrop_warp(self.here.grey, self.there.grey, self.backdrop)

    @cached_property
    def still(self) -> Agreement:
        height, width = self.here.bins.shape
        return self.here.agreement(self.there, self.places, np.s_[0:height, 0:width])

    @cached_property
    def change(self) -> Array:
        return self.still.change

    @cached_property
    def calm(self) -> Mask:
        """The cells that are surely backdrop. Where a plain thing overlaps its old place, nothing changed."""
        changed = cv2.morphologyEx(
            (self.change > 0.5).view(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8)
        )
        return ~_filled(changed)

    def fetched(self, theirs: Mask) -> Mask:
        """A mask of the other photo's pixels, as it would lie here if all stood still."""
        return cv2.remap(theirs.view(np.uint8), self.places, None, cv2.INTER_NEAREST).view(bool)

    def is_outlined(self, cells: Mask) -> bool:
        """Whether they end at an edge. A soft shadow, a vacated place or a piece of table does not."""
        outline = rim(cells)
        return bool(outline.any() and np.median(self.here.edges[outline]) > _MIN_EDGE)

    def window(self, cells: Mask, share: float) -> Window:
        """Around `cells`, with a margin of that `share` of their size."""
        x, y, width, height = cv2.boundingRect(cells.view(np.uint8))
        margin = 16 + int(share * max(width, height))
        rows, columns = cells.shape
        return np.s_[
            max(y - margin, 0) : min(y + height + margin, rows),
            max(x - margin, 0) : min(x + width + margin, columns),
        ]

    def likeness(self, inside: Mask, window: Window) -> Array:
        """For each cell of `window`: 1 for a colour of those `inside`, down to −1 for the still rest."""
        outside, calm = distances(inside) > 3, self.calm[window]
        ours = in_shade(self.here.palette(inside, window), grey=0, coloured=1)
        theirs = with_shadows(self.here.palette(outside & calm, window))
        theirs += _OTHERS * self.here.palette(outside & ~calm, window)
        return np.asarray(
            np.clip(np.log((ours + _RARE) / (theirs + _RARE)) / _SURE, -1, 1)[self.here.bins[window]]
        )


def with_shadows(backdrop: Array) -> Array:
    """The palette of a backdrop, on which a thing's shadow moves just as the thing does."""
    return in_shade(backdrop, grey=1, coloured=20)


def distances(cells: Mask) -> Array:
    """Of every cell from the nearest of `cells`."""
    return cv2.distanceTransform((~cells).view(np.uint8), cv2.DIST_L2, 3)


def rim(mask: Mask) -> Mask:
    """Its outer places, but for those on the picture's edge."""
    mask = np.ascontiguousarray(mask)
    return np.asarray(mask > cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8)))


def contact(mask: Mask, other: Mask) -> float:
    """The share of the outline of `mask` that runs along `other`."""
    near = cv2.dilate(np.ascontiguousarray(other[::2, ::2]).view(np.uint8), np.ones((7, 7), np.uint8))
    outline = rim(mask[::2, ::2])
    return float(near[outline].mean()) if outline.any() else 0.0


def whole(cut: Mask, seeds: Mask, window: Window, taken: Mask) -> Mask:
    """The parts of a window's `cut` that hold a fair share of its `seeds`, filled but for what is `taken`."""
    count, parts = cv2.connectedComponents(cut.view(np.uint8), connectivity=4)
    held = np.bincount(parts[::2, ::2][seeds & cut[::2, ::2]], minlength=count)
    mask = np.zeros_like(taken)
    kept = (held > 0.15 * held.max())[parts].view(np.uint8)
    mask[in_pixels(window)] = _filled(cv2.morphologyEx(kept, cv2.MORPH_CLOSE, _NOTCH))
    return np.asarray(mask & ~taken)


def _filled(mask: Array) -> Mask:
    rims = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(mask, rims, -1, 1, cv2.FILLED).view(bool)
