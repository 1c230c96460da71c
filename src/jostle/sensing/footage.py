"""All the tracks of a sequence, and small pictures. They take some 100 kB a frame, whatever its size."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Depth, Grey, Pixels
from jostle.runtime.parallel import read_ahead
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame
from jostle.sensing.lens import straightened
from jostle.sensing.tracking import Sighting, Tracker, TrackingSettings
from jostle.sensing.tracks import Tracks, across, guessed_camera

WORKING_SIDE = 640
"""In [px]. Pictures are tracked with their long side at this length, so that thresholds mean one thing."""

_LEAST_SIDE = 32
"""In [px]: room for a patch."""

_GREY = np.array([[5, 6, 5]], np.float32) / 16
"""Red and blue weigh the same, and nothing is rounded on the way, so their order cannot matter."""

_FASTEST = 30
"""So many tracks must move for a frame to count as moving: a few stray at any time."""

_SPREAD = 30
"""Keyframes that are spread evenly in time, so that a rest shows as one."""

_STEP = 0.03
"""Share of its depth by which a pixel must lie behind another, for the two to be on different things."""


class Pictures(Sequence[Grey]):
    """Grey pictures that are kept as JPEG."""

    def __init__(self, packed: list[Array]) -> None:
        self._packed = packed

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, place: Any) -> Any:
        return cv2.imdecode(self._packed[place], cv2.IMREAD_GRAYSCALE)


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
    pictures: Sequence[Grey]
    """As `working` sees them."""

    def original(self, pixels: Pixels) -> Pixels:
        """Where pixels of `working` are in the user's pictures."""
        return self.camera.project(self.working.backproject(pixels))

    def keyframes(self, stride: float, most: int) -> Array:
        """The first frame, the last, and one whenever the fastest things have gone `stride` [px] farther.

        They do not depend on the frame rate, and a pause has few. Past `most`, the stride grows.
        """
        travel = np.cumsum([0, *(min(stride, _pace(*pair)) for pair in pairwise(self.sightings))])
        travel += np.linspace(0, _SPREAD * stride, len(travel))
        # Tracks on moving parts are short, and are lost between keyframes that are too far apart.
        count = np.clip(travel[-1] / (4 * stride), most, 2 * most)
        firsts = np.unique(travel // max(stride, travel[-1] / count), return_index=True)[1]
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


def track(frames: Iterable[Frame], settings: TrackingSettings | None = None) -> Footage:
    """Follow points through `frames`, which are all of one size. They are read one by one."""
    rest = iter(frames)
    first = next(rest)
    camera = first.camera or guessed_camera(*first.rgb.shape[1::-1])
    scale = WORKING_SIDE / max(camera.width, camera.height)
    small = camera.resized(*(max(_LEAST_SIDE, round(side * scale)) for side in (camera.width, camera.height)))
    tracker, sightings, depths, numbers, pictures = Tracker(settings), [], [], [], []
    for number, grey, depth, packed in read_ahead(_shrunk(frame, small) for frame in chain([first], rest)):
        sighting = tracker.step(grey)
        depths.append(_depth_at(depth, sighting.pixels))
        sightings.append(sighting._replace(pixels=small.straighten(sighting.pixels).astype(np.float32)))
        numbers.append(number)
        pictures.append(packed)
    if (np.diff(numbers) <= 0).any():  # Bare arrays, or several inputs end to end.
        numbers = list(range(len(numbers)))
    ranged = any(np.isfinite(depth).any() for depth in depths)
    return Footage(sightings, depths if ranged else None, numbers, camera, small.pinhole, Pictures(pictures))


def _shrunk(frame: Frame, small: Camera) -> tuple[int, Grey, Depth | None, Array]:
    """Its number, its grey and depth at the working size, and the grey as JPEG."""
    size, method = (
        (small.width, small.height),
        cv2.INTER_AREA if len(frame.rgb) > small.height else cv2.INTER_CUBIC,
    )
    grey = cv2.resize(cv2.transform(frame.rgb, _GREY), size, interpolation=method)
    depth = (
        None if frame.depth is None else cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    )
    return (
        frame.number,
        grey,
        depth,
        cv2.imencode(".jpg", straightened(grey, small), (cv2.IMWRITE_JPEG_QUALITY, 90))[1],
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
