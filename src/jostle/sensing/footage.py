"""All the tracks of a sequence. They take some 30 kB a frame, whatever the size of its pictures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Depth, Grey, Pixels, Rgb
from jostle.runtime.errors import InputError
from jostle.runtime.parallel import read_ahead
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame, as_frame
from jostle.sensing.tracking import Sighting, Tracker, TrackingSettings
from jostle.sensing.tracks import Tracks, across, guessed_camera

WORKING_SIDE = 640
"""In [px]. Pictures are tracked with their long side at this length, so that thresholds mean one thing."""

_GREY = np.array([[0.3, 0.4, 0.3]], np.float32)
"""Red and blue weigh the same, so that their order cannot matter."""

_FASTEST = 30
"""So many tracks must move for a frame to count as moving: a few stray at any time."""

_SPREAD = 30
"""Keyframes that are spread evenly in time, so that a rest shows as one."""

_STEP = 0.03
"""Share of its depth by which a pixel must lie behind another, for the two to be on different things."""


@dataclass(frozen=True, eq=False)
class Footage:
    sightings: list[Sighting]
    """One a frame, in pixels of `working`."""
    depths: list[Array] | None
    """Of each sighting's points in [m], NaN in holes. None if no frame has depth."""
    numbers: list[int]
    """Of the frames, in their input."""
    camera: Camera
    """Of the user's pictures, guessed if they have none."""
    working: Camera
    """A pinhole with no distortion, at the size at which the pictures were tracked."""

    def keyframes(self, stride: float, most: int) -> Array:
        """The first frame, the last, and one whenever the fastest things have gone `stride` [px] farther.

        They do not depend on the frame rate, and a pause has few. The stride grows to keep to `most`.
        """
        travel = np.cumsum([0, *(min(stride, _pace(*pair)) for pair in pairwise(self.sightings))])
        travel += np.linspace(0, _SPREAD * stride, len(travel))
        firsts = np.unique(travel // max(stride, travel[-1] / most), return_index=True)[1]
        return np.union1d(firsts, len(travel) - 1)

    def lasting(self, frames: Array, least: int) -> Array:
        """The numbers of the tracks that at least so many of `frames` show."""
        counts = np.bincount(np.concatenate([self.sightings[frame].numbers for frame in frames]))
        return np.flatnonzero(counts >= least)

    def tracks(self, numbers: Array, frames: Array | None = None) -> Tracks:
        """The tracks that have these ascending `numbers`, in some frames or in all."""
        frames = np.arange(len(self.sightings)) if frames is None else frames
        shape = len(frames), len(numbers)
        pixels, edges = np.full((*shape, 2), np.nan, np.float32), np.zeros((*shape, 2), np.float16)
        depth = None if self.depths is None else np.full(shape, np.nan, np.float32)
        for row, frame in enumerate(frames):
            sighting = self.sightings[frame]
            _, to, of = np.intersect1d(numbers, sighting.numbers, assume_unique=True, return_indices=True)
            pixels[row, to], edges[row, to] = sighting.pixels[of], sighting.edges[of]
            if depth is not None and self.depths is not None:
                depth[row, to] = self.depths[frame][of]
        return Tracks(pixels, self.working, depth, edges)


def track(frames: Iterable[Frame | Rgb], settings: TrackingSettings | None = None) -> Footage:
    """Follow points through `frames`, which are read one by one and not kept."""
    rest = map(as_frame, frames)
    if (first := next(rest, None)) is None:
        raise _too_few(0)
    camera = first.camera or guessed_camera(*first.rgb.shape[1::-1])
    scale = WORKING_SIDE / max(camera.width, camera.height)
    small = camera.resized(*(max(1, round(side * scale)) for side in (camera.width, camera.height)))
    tracker, sightings, depths, numbers = Tracker(settings), [], [], []
    for frame, grey, depth in read_ahead(_shrunk(chain([first], rest), camera, small)):
        sighting = tracker.step(grey)
        depths.append(_depth_at(depth, sighting.pixels))
        sightings.append(sighting._replace(pixels=small.straighten(sighting.pixels).astype(np.float32)))
        numbers.append(frame.number)
    if len(numbers) < 2:
        raise _too_few(1)
    if (np.diff(numbers) <= 0).any():  # Bare arrays, or several inputs end to end.
        numbers = list(range(len(numbers)))
    ranged = any(np.isfinite(depth).any() for depth in depths)
    return Footage(sightings, depths if ranged else None, numbers, camera, small.pinhole)


def _shrunk(
    frames: Iterable[Frame], camera: Camera, small: Camera
) -> Iterator[tuple[Frame, Grey, Depth | None]]:
    size = small.width, small.height
    for place, frame in enumerate(frames):
        height, width = frame.rgb.shape[:2]
        if (width, height) != (camera.width, camera.height):
            raise InputError(
                f"{frame.source or f'Frame {place}'} is {width}×{height}, but the frames before it are "
                f"{camera.width}×{camera.height}. Give frames of one size."
            )
        method = cv2.INTER_AREA if width > small.width else cv2.INTER_CUBIC
        grey, depth = cv2.resize(cv2.transform(frame.rgb, _GREY), size, interpolation=method), frame.depth
        yield (
            frame,
            grey,
            None if depth is None else cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT),
        )


def _depth_at(depth: Depth | None, pixels: Pixels) -> Array:
    """The mean around each pixel. On an outline it is that of the nearer side, which owns it."""
    if depth is None:
        return np.broadcast_to(np.float32(np.nan), len(pixels))
    (x, y), (down, across) = np.rint(pixels).astype(int).T, np.indices((5, 5)).reshape(2, -1, 1) - 2
    around = depth[y + down, x + across]
    near = around < (1 + _STEP) * np.fmin.reduce(around, axis=0)
    return np.asarray(
        np.where(near, around, 0).sum(axis=0) / np.where(near.any(axis=0), near.sum(axis=0), np.nan),
        np.float32,
    )


def _pace(before: Sighting, after: Sighting) -> float:
    _, i, j = np.intersect1d(before.numbers, after.numbers, assume_unique=True, return_indices=True)
    lengths = np.sort(np.hypot(*across(after.pixels[j] - before.pixels[i], after.edges[j]).T))
    return float(lengths[-min(_FASTEST, 1 + len(lengths) // 10)]) if len(lengths) else np.inf


def _too_few(count: int) -> InputError:
    return InputError(
        f"Joints show only between frames, but {count} could be read. Give a video, or two or more pictures."
    )
