"""Things with no matches to follow: what changed in each photo, paired by colour and size."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Mask
from jostle.segmentation.plain.looks import binned
from jostle.segmentation.plain.sides import Body, Side, contact, distances, rim, whole, with_shadows
from jostle.segmentation.plain.tiles import Tiles


@dataclass(frozen=True)
class BlobSettings:
    min_cells: int = 50
    """Of a change: 14 px square at 640×480."""
    gap: int = 1
    """In cells: changes that are nearer to each other start one blob."""
    max_blobs: int = 12
    """In one photo. With more, the largest are taken."""
    rare: float = 3e-4
    """A colour with less than this share of the still scene is not the backdrop's."""
    max_contact: float = 0.25
    """Share of its outline along a body, above which a lone blob is a face of that, or lay behind it."""
    min_likeness: float = 0.85
    """Bhattacharyya coefficient of the hues of one thing in two photos."""
    max_growth: float = 2.5
    """Factor between its areas."""
    min_shifted: float = 0.4
    """Share of its outline that must have changed. Less does when a still thing is uncovered."""


class _Blob(NamedTuple):
    mask: Mask
    changed: Mask
    """Its cells that did."""
    hues: Array


def plain_bodies(first: Side, second: Side, taken: Array, settings: BlobSettings) -> list[Body]:
    """What moved, left or came, but for the pixels of each photo that are `taken`."""
    sides, taken, bodies = (first, second), taken.copy(), []
    blobs = [_blobs(sides[k], taken[k], taken[1 - k], settings) for k in range(2)]

    def is_free(k: int, blob: _Blob) -> bool:
        return not (taken[k] & blob.mask).any() and not _is_uncovered(sides[k], blob, taken[1 - k])

    pairs = [(_likeness(old, new, settings), (old, new)) for old, new in product(*blobs)]
    for likeness, pair in sorted(
        pairs, key=lambda item: -item[0] * min(b.changed.sum() for b in item[1]) ** 0.1
    ):
        if likeness > settings.min_likeness and all(map(is_free, range(2), pair)):
            bodies.append(Body(pair[0].mask, pair[1].mask))
            taken |= bodies[-1].masks
    for k, blob in [*product([0], blobs[0]), *product([1], blobs[1])]:
        if is_free(k, blob) and contact(blob.mask, taken[k]) < settings.max_contact:
            bodies.append(Body(blob.mask & (k == 0), blob.mask & (k == 1)))
    return bodies


def _blobs(side: Side, taken: Mask, taken_there: Mask, settings: BlobSettings) -> list[_Blob]:
    beside = distances(taken[::2, ::2]) < 3
    seeds = _foreign(side, settings) & ~beside & ~side.fetched(taken_there)[::2, ::2]
    opened = cv2.morphologyEx(seeds.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    parts = cv2.connectedComponents(cv2.dilate(opened, np.ones((settings.gap,) * 2, np.uint8)))[1] * opened
    areas, blobs, taken = np.bincount(parts.ravel())[1:], [], taken.copy()
    for part in np.argsort(-areas)[: min(settings.max_blobs, (areas >= settings.min_cells).sum())] + 1:
        seed = (parts == part) & ~taken[::2, ::2]
        if seed.sum() < settings.min_cells:
            continue
        mask = _grown(side, seed, taken)
        cells = mask[::2, ::2]
        outline = rim(cells)
        if (
            cells.sum() >= settings.min_cells
            and side.is_outlined(cells)
            and side.change[outline].mean() >= settings.min_shifted
        ):
            blobs.append(_Blob(mask, cells & (side.change > 0.5), side.here.hues(cells)))
            taken |= mask
    return blobs


def _foreign(side: Side, settings: BlobSettings) -> Mask:
    """The changed cells that have a thing in this photo, and not the place that it has left."""
    usual = side.here.palette(side.calm)
    ours, theirs = with_shadows(usual)[side.here.bins], usual[binned(side.still.colours)]
    return np.asarray((side.change > 0.5) & (ours < np.maximum(theirs / 3, settings.rare)))


def _grown(side: Side, seed: Mask, taken: Mask) -> Mask:
    """A plain thing that moved by less than its width has changed only at its ends."""
    window = side.window(seed, 0.8)
    tiles, inside = Tiles.of(side.here, window), seed[window]
    evidence = 0.6 * inside - 1.5 * side.still.print[window].clip(0) - 9.0 * taken[::2, ::2][window] - 0.15
    for _ in range(3):
        cut = tiles.cut_out(evidence + side.likeness(inside, window))
        inside = cut[::2, ::2]
    return whole(cut, seed[window], window, taken)


def _likeness(before: _Blob, after: _Blob, settings: BlobSettings) -> float:
    small, large = sorted(np.count_nonzero(blob.mask) for blob in (before, after))
    return float(before.hues @ after.hues) * (large < settings.max_growth * small)


def _is_uncovered(side: Side, blob: _Blob, taken_there: Mask) -> bool:
    """Whether all that changed of it is what a body hides in the other photo."""
    return bool(side.fetched(taken_there)[::2, ::2][blob.changed].sum() > 0.7 * blob.changed.sum())
