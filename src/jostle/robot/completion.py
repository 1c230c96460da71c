"""Masks, mended where depth failed: stereo leaves holes and notches on plain faces, and fattens edges."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from jostle.robot.glimpses import Glimpse, world_points
from jostle.runtime.arrays import Array, Mask, Rgb

_LEVELS = 16
"""Of each channel, in the histograms of colour."""


@dataclass(frozen=True)
class Completion:
    table: float = 0.005
    """In [m]: a point that is no higher is the table's."""
    margin: float = 0.5
    """The surroundings that are looked at, as a share of the mask's size."""
    own: float = 0.8
    """The thing's share of a colour, against its surroundings', from which a pixel of that colour joins."""
    foreign: float = 0.4
    """Below this, a pixel of the rim leaves."""
    rim: int = 6
    """In [px]."""

    def completed(self, glimpse: Glimpse, taken: Mask, floor: float) -> Glimpse:
        """With the pixels that are its own by their place or their colour, which are then `taken` too.

        `floor` is the table's z in [m].
        """
        whole = glimpse.mask
        x, y, width, height = cv2.boundingRect(whole.view(np.uint8))
        margin = round(self.margin * len(glimpse.pixels) ** 0.5) + self.rim
        window = np.s_[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]
        rows, columns = np.ogrid[: whole.shape[0], : whole.shape[1]]
        flat = rows[window[0]] * whole.shape[1] + columns[:, window[1]]
        mask, free = whole[window], whole[window] | ~taken[window]
        gaps = _hull(mask) & free & ~mask
        points = world_points(glimpse.frame, flat[gaps])
        away = np.linalg.norm(points[:, :2] - glimpse.centre[:2], axis=1) > glimpse.length
        mask[gaps] = ~(away | (points[:, 2] < floor + self.table))
        pixels = flat[self._by_colour(glimpse.frame.rgb[window], mask, free)]
        taken.ravel()[pixels] = True
        return replace(glimpse, pixels=pixels) if len(pixels) > len(glimpse.pixels) / 2 else glimpse

    def _by_colour(self, rgb: Rgb, mask: Mask, free: Mask) -> Mask:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * self.rim + 1,) * 2)
        core, near = (change(mask.astype(np.uint8), disc) > 0 for change in (cv2.erode, cv2.dilate))
        bins = (rgb // (256 // _LEVELS)).astype(np.intp) @ _LEVELS ** np.arange(3)
        ours, theirs = _shares(bins[core]), _shares(bins[~near])
        own = cv2.blur((ours / (ours + theirs)).take(bins), (3, 3))
        wanted = core | (mask & (own > self.foreign)) | (free & (own > self.own))
        count, parts = cv2.connectedComponents(wanted.view(np.uint8), connectivity=4)
        return np.asarray(wanted & (np.bincount(parts[core], minlength=count) > 0).take(parts))


def _hull(mask: Mask) -> Mask:
    hull = mask.astype(np.uint8)
    outlines = cv2.findContours(hull, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.fillConvexPoly(hull, cv2.convexHull(np.vstack(outlines)), (1,)) > 0


def _shares(bins: Array) -> Array:
    """A colour that neither side has is as much the one's as the other's."""
    return np.asarray(np.bincount(bins, minlength=_LEVELS**3) / max(len(bins), 1) + 1e-4, np.float32)
