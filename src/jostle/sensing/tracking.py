"""Following corners through frames as they arrive. No picture is kept but the last."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Grey, Mask, Pixels
from jostle.sensing.corners import find_corners
from jostle.sensing.pyramid import Layers
from jostle.sensing.templates import REACH, align_templates, cut_templates


@dataclass(frozen=True)
class TrackingSettings:
    """Lengths are in [px] of the pictures that are tracked."""

    most: int = 4000
    """Tracks alive at once."""
    spacing: int = 4
    """A new track keeps this far from the others, which leaves a few on a thin part."""
    tile: int = 32
    crowd: int = 14
    """No track begins in a tile that has this many, so a carpet leaves room for a plain door."""
    edge_spacing: int = 6
    min_edge: float = 5.0
    """In [grey levels / px]. A plain part shows nothing but edges; those of most shadows are softer."""
    min_strength: float = 1.3
    """Of a corner, in [grey levels / px]: just above the noise of compressed video."""
    min_score: float = 0.85
    """Correlation with its first look, below which a point is hidden, blurred or no point at all."""
    max_correction: float = 2.0
    """How far that look may pull a point from where the flow put it."""
    max_stretch: float = 2.0
    """A patch that has grown or shrunk by more than this along some direction has lost its detail."""
    interval: int = 2
    """Frames between searches for new points."""
    patience: int = 3
    """Frames for which a point is still looked for, as blur passes."""


class Sighting(NamedTuple):
    """The tracks that one frame shows."""

    numbers: Array
    """Ascending. Tracks are numbered as they begin."""
    pixels: Pixels
    edges: Array
    """As in `Tracks`."""


class Tracker:
    """Pyramidal Lucas-Kanade to predict each point, and its first look to place it."""

    def __init__(self, settings: TrackingSettings | None = None) -> None:
        self._settings = settings or TrackingSettings()
        most, area = self._settings.most, (2 * REACH + 1) ** 2
        self._numbers, self._misses = np.full(most, -1, np.int32), np.zeros(most, np.int32)
        self._maps = np.zeros((most, 2, 3), np.float32)
        self._patches, self._filters = (
            np.zeros((most, area), np.float32),
            np.zeros((most, 6, area), np.float32),
        )
        self._edges = np.zeros((most, 2), np.float32)
        self._begun = self._steps = 0
        self._last: Grey | None = None

    def step(self, grey: Grey) -> Sighting:
        """Follow the tracks into the next picture, and begin new ones where there is room."""
        if self._last is not None and (self._numbers >= 0).any():
            self._follow(self._last, grey)
        if self._steps % self._settings.interval == 0:
            self._begin(grey)
        self._steps += 1
        self._last = grey
        slots = np.flatnonzero((self._numbers >= 0) & (self._misses == 0))
        slots = slots[np.argsort(self._numbers[slots])]
        return Sighting(self._numbers[slots], self._maps[slots, :, 2], self._edges_now(slots))

    def _edges_now(self, slots: Array) -> Array:
        first = self._edges[slots]
        turned = np.einsum("nij,nj->ni", self._maps[slots, :, :2], first)
        return np.asarray(turned * (np.hypot(*first.T) / (np.hypot(*turned.T) + 1e-9))[:, None], np.float16)

    def _follow(self, last: Grey, grey: Grey) -> None:
        settings, slots = self._settings, np.flatnonzero(self._numbers >= 0)
        before = self._maps[slots]
        maps = before.copy()
        scores = align_templates(grey, self._patches, self._filters, slots, maps, 2)
        # Most points have hardly moved, and need no flow.
        moved = (scores < 0.95) | (np.abs(maps - before)[..., 2].max(axis=1) > 0.7)
        if moved.any():
            before[moved, :, 2] = _flowed(last, grey, before[moved, :, 2])
            again = before[moved]
            scores[moved] = align_templates(grey, self._patches, self._filters, slots[moved], again, 6)
            maps[moved] = again
        found = (scores >= settings.min_score) & (_stretch(maps) < settings.max_stretch)
        found &= np.linalg.norm((maps - before)[..., 2], axis=1) < settings.max_correction
        self._maps[slots] = np.where(found[:, None, None], maps, before)
        self._misses[slots] = np.where(found, 0, self._misses[slots] + 1)
        self._numbers[self._misses > settings.patience] = -1

    def _begin(self, grey: Grey) -> None:
        free = np.flatnonzero(self._numbers < 0)
        pixels = _seeds(grey, self._maps[self._numbers >= 0, :, 2], self._settings)[: len(free)]
        slots = free[: len(pixels)]
        self._patches[slots], self._filters[slots], self._edges[slots] = cut_templates(grey, pixels)
        self._maps[slots, :, :2], self._maps[slots, :, 2] = np.eye(2), pixels
        self._numbers[slots], self._misses[slots] = self._begun + np.arange(len(slots)), 0
        self._begun += len(slots)


def _seeds(grey: Grey, tracked: Pixels, settings: TrackingSettings) -> Pixels:
    """Whole pixels away from those `tracked`: corners, then points of edges, in the emptiest tiles first."""
    tracked = np.rint(tracked).astype(int).clip(0, np.array(grey.shape[::-1]) - 1)
    layers = Layers.blank([grey.shape[::-1]])
    layers.layer(0)[:] = grey
    corners = find_corners(layers, settings.min_strength)
    found = np.rint(corners.pixels[np.argsort(-corners.strength)]).astype(int)
    found = found[_room(grey, tracked, settings.spacing)[found[:, 1], found[:, 0]]]
    edges = cv2.Canny(
        grey, 8 * settings.min_edge, 8 * settings.min_edge, L2gradient=True
    )  # Sobel's gain is 8.
    free = (edges > 0) & _room(grey, np.r_[tracked, found], settings.edge_spacing)
    spots = np.column_stack(np.divmod(np.flatnonzero(free), grey.shape[1])[::-1])
    found = np.r_[found, spots[np.unique(_cells(spots, 2 * settings.edge_spacing), return_index=True)[1]]]
    tiles = _cells(np.r_[tracked, found], settings.tile)
    order = np.argsort(tiles, kind="stable")
    place = np.empty(len(tiles), int)
    place[order] = np.arange(len(tiles)) - np.searchsorted(tiles[order], tiles[order])
    place = place[len(tracked) :]
    return np.asarray(found[np.argsort(place, kind="stable")[: (place < settings.crowd).sum()]])


def _room(grey: Grey, pixels: Pixels, spacing: int) -> Mask:
    """Where a patch fits the picture and is not within `spacing` of `pixels`."""
    taken, margin = np.zeros(grey.shape, np.uint8), REACH + 2
    taken[pixels[:, 1], pixels[:, 0]] = 1
    room = cv2.dilate(taken, np.ones((2 * spacing - 1,) * 2, np.uint8)) == 0
    room[:margin] = room[-margin:] = room[:, :margin] = room[:, -margin:] = False
    return np.asarray(room)


def _cells(pixels: Pixels, side: int) -> Array:
    return np.asarray(pixels // side @ (1, 1 << 16))


def _flowed(last: Grey, grey: Grey, pixels: Pixels) -> Pixels:
    # Lucas-Kanade takes a change of exposure for motion.
    gain = np.median((grey[::8, ::8] + 1.0) / (last[::8, ::8] + 1.0))
    last = cv2.convertScaleAbs(last, alpha=float(gain))
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.1)
    start = np.ascontiguousarray(pixels)
    return cv2.calcOpticalFlowPyrLK(
        last, grey, start, start.copy(), winSize=(11, 11), maxLevel=3, criteria=stop
    )[0]


def _stretch(maps: Array) -> Array:
    """The greater of each map's largest singular value and the inverse of its smallest."""
    (a, b), (c, d) = maps[:, 0, :2].T, maps[:, 1, :2].T
    turn, shear = np.hypot(a + d, b - c) / 2, np.hypot(a - d, b + c) / 2
    return np.asarray(np.maximum(turn + shear, 1 / np.maximum(turn - shear, 1e-6)))
