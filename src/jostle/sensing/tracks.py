"""Points followed through a sequence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from jostle.runtime.arrays import Array
from jostle.sensing.camera import Camera

GUESSED_FOCAL_LENGTH = 0.85
"""Of a picture's long side: a view 61° wide, between those of phones and of depth cameras."""


@dataclass(frozen=True, eq=False)
class Tracks:
    """Where each of some points is in each of some frames."""

    pixels: Array
    """(frames, tracks, 2) in [px] of `camera`, NaN where the point is not seen."""
    camera: Camera
    """A pinhole with no distortion."""
    depth: Array | None = None
    """(frames, tracks) along the optical axis in [m], NaN where it is not known. None with no sensor."""
    edges: Array | None = None
    """(frames, tracks, 2) along the edge that a point may slide on: 1 long if straight, 0 on a corner."""

    def __len__(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def frame_count(self) -> int:
        return len(self.pixels)

    @cached_property
    def seen(self) -> Array:
        """(frames, tracks) bool."""
        return np.asarray(np.isfinite(self.pixels[..., 0]))

    @property
    def points(self) -> Array:
        """(frames, tracks, 3) in each frame's camera frame in [m], NaN where the depth is not known."""
        depth = np.nan if self.depth is None else self.depth.ravel()
        return self.camera.backproject(self.pixels.reshape(-1, 2), depth).reshape(*self.pixels.shape[:2], 3)

    @property
    def sharpness(self) -> Array | None:
        """(frames, tracks, 3) xx, xy and yy of the matrix that keeps what counts of an error."""
        if self.edges is None:
            return None
        x, y = np.moveaxis(self.edges.astype(np.float32), -1, 0)
        return np.stack([1 - x * x, -x * y, 1 - y * y], axis=-1)

    @cached_property
    def edginess(self) -> Array:
        """(tracks,) from 0 for a corner to 1 for a point of a straight edge."""
        if self.edges is None:
            return np.zeros(len(self))
        first = self.edges[self.seen.argmax(axis=0), np.arange(len(self))].astype(np.float32)
        return np.asarray(np.sum(first**2, axis=1))

    @property
    def worth(self) -> Array:
        """(tracks,) how much each tells of a motion: a corner six times as much as a point of an edge."""
        return 1.2 - self.edginess

    def best(self, members: Array, count: int) -> Array:
        """Enough of `members` to leave `count` in each frame that has as many: mostly corners that last."""
        seen = self.seen[:, members]
        chance = np.random.default_rng(0).uniform(0.3, 1, len(members))
        order = np.argsort(-seen.sum(axis=0) * (1.3 - self.edginess[members]) * chance)
        seen = seen[:, order]
        return np.sort(members[order[(seen & (seen.cumsum(axis=1) <= count)).any(axis=0)]])

    def gaps(self, groups: Sequence[Array]) -> Array:
        """(groups, groups) how near in [px] two groups of tracks usually are; infinite if never both seen."""
        rows = np.unique(np.linspace(0, self.frame_count - 1, 24).astype(int))
        table = np.full((len(rows), len(groups), len(groups)), np.inf)
        for least, frame in zip(table, rows, strict=True):
            shown = [members[self.seen[frame, members]] for members in groups]
            present = [number for number, members in enumerate(shown) if len(members) > 2]
            if present:
                few = [shown[number][:: 1 + len(shown[number]) // 60] for number in present]
                pixels, starts = self.pixels[frame, np.concatenate(few)], np.cumsum([0, *map(len, few[:-1])])
                nearest = np.minimum.reduceat(cdist(pixels, pixels), starts)
                least[np.ix_(present, present)] = np.minimum.reduceat(nearest, starts, axis=1)
        middle = np.isfinite(table).sum(axis=0, keepdims=True) // 2
        return np.asarray(np.take_along_axis(np.sort(table, axis=0), middle, axis=0)[0])

    def take(self, tracks: Array | slice = slice(None), frames: Array | slice = slice(None)) -> Tracks:
        """Some of the tracks in some of the frames, each chosen by numbers, bools or a slice."""
        depth, edges = (None if x is None else x[frames][:, tracks] for x in (self.depth, self.edges))
        return Tracks(self.pixels[frames][:, tracks], self.camera, depth, edges)


def guessed_camera(width: int, height: int) -> Camera:
    """An ordinary camera, for pictures that come with no calibration."""
    focal = GUESSED_FOCAL_LENGTH * max(width, height)
    return Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def across(shifts: Array, edges: Array) -> Array:
    """`shifts` (..., 2) without the part that runs along their `edges`."""
    return np.asarray(shifts - edges * np.einsum("...i,...i", shifts, edges)[..., None])
