"""What was seen of one rigid body: pixels, pixels with depth, 3-D points, or poses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Array, Pixels, Points
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera
from jostle.sensing.tracks import Tracks

POINT_NOISE = 0.002
"""The error in [m] of a 3-D point that counts as much as one pixel, unless another is given."""

_SCATTER = 2.0
"""Multiple of their noise by which 3-D points stray at rest. Pixels stray by far less than one."""

_PACE_POINTS = 200
"""Enough to tell how fast a body moves."""


@dataclass(frozen=True, eq=False)
class Body:
    """Points of one rigid body in each frame. Make one with a `from_` method."""

    seen: Array
    """(frames, points, 3) NaN where unknown: x and y in [px] and depth if `perspective`, or else x, y, z."""
    camera: Camera | None
    perspective: bool
    metric: bool
    noise: float = POINT_NOISE
    """Of 3-D points in [m]. Errors are in multiples of it, which are called [px] too."""
    sharpness: Array | None = None
    """(frames, points, 3) xx, xy and yy of a matrix that weighs a pixel's error. An edge fixes one way."""

    def __post_init__(self) -> None:
        for name in ("seen", "sharpness"):  # Or else each look at a few points would copy them all.
            if (table := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.ascontiguousarray(table))

    @classmethod
    def from_tracks(cls, tracks: Tracks) -> Body:
        depth = np.full(tracks.seen.shape, np.nan, np.float32) if tracks.depth is None else tracks.depth
        seen = np.dstack([tracks.pixels, depth])
        return cls(seen, tracks.camera, True, tracks.depth is not None, sharpness=tracks.sharpness)

    @classmethod
    def from_points(cls, points: Array, camera: Camera | None = None, noise: float = POINT_NOISE) -> Body:
        """(frames, n, 3) in each frame's camera frame in [m], NaN where unseen. One point will do."""
        points = np.asarray(points, np.float64)
        if points.ndim != 3 or points.shape[2] != 3:
            raise InputError(f"Expected points of shape (frames, n, 3), but got {points.shape}.")
        known = np.isfinite(points).all(axis=2, keepdims=True)
        return cls(np.where(known, points, np.nan), camera, False, True, noise)

    @classmethod
    def from_poses(
        cls, points: Points, poses: Array, camera: Camera | None = None, noise: float = POINT_NOISE
    ) -> Body:
        """`points` of a body, and the (frames, 4, 4) motions that carry them to each frame, NaN if unknown.

        `noise` is how far in [m] those motions may misplace a point.
        """
        return cls.from_points(apply(np.asarray(poses), points), camera, noise)

    @classmethod
    def from_picture_poses(cls, pixels: Pixels, poses: Array, camera: Camera, noise: float = 1.0) -> Body:
        """`pixels` of a body, and (frames, 3, 3) rigid motions in the picture, good to `noise` [px]."""
        moved = pixels @ np.swapaxes(poses[:, :2, :2], 1, 2) + poses[:, None, :2, 2]
        points = camera.backproject(moved.reshape(-1, 2)).reshape(len(poses), -1, 3)
        return replace(cls.from_points(points, camera, noise / camera.fx), metric=False)

    @classmethod
    def joined(cls, bodies: Sequence[Body]) -> Body:
        """Bodies of one kind, as one."""
        if len(bodies) == 1:
            return bodies[0]
        sharp = [body.sharpness for body in bodies if body.sharpness is not None]
        return replace(
            bodies[0],
            seen=np.concatenate([body.seen for body in bodies], axis=1),
            sharpness=np.concatenate(sharp, axis=1) if sharp else None,
        )

    def ground(self) -> Body:
        """A body that stays still before the same camera and is never seen, for a joint to hang on."""
        sharpness = None if self.sharpness is None else self.sharpness[:, :0]
        return replace(self, seen=self.seen[:, :0], sharpness=sharpness)

    def __len__(self) -> int:
        return int(self.seen.shape[1])

    def places(self, frame: int) -> Points:
        """The points that one frame shows, in its camera's frame. With no depth at all, they are 1 away."""
        seen = self.seen[frame, self.visible[frame]]
        if self.perspective and self.camera:
            seen = self.camera.backproject(seen[:, :2], seen[:, 2] if self.metric else 1.0)
        return np.asarray(seen[np.isfinite(seen[:, 2])])

    @cached_property
    def visible(self) -> Array:
        """(frames, points) bool."""
        return np.asarray(np.isfinite(self.seen[..., 0]))

    @cached_property
    def pace(self) -> Array:
        """(frames - 1,) how far its points move from each frame to the next in [px], on average."""
        steps = self._lengths(np.diff(self._few, axis=0))
        return np.asarray(np.nansum(steps, axis=1) / np.maximum(np.isfinite(steps).sum(axis=1), 1))

    @cached_property
    def turnover(self) -> Array:
        """(frames - 1,) the share of its points that are lost from each frame to the next."""
        lost = (self.visible[:-1] & ~self.visible[1:]).sum(axis=1)
        return np.asarray(lost / np.maximum(self.visible[:-1].sum(axis=1), 1))

    @cached_property
    def unrest(self) -> float:
        """How far in [px] most of its points get from where each is on average, in all but a few frames."""
        if not self.visible.any():
            return 0.0
        few, visible = self._few, np.isfinite(self._few[..., 0])
        mean = np.nansum(few, axis=0) / np.maximum(visible.sum(axis=0), 1)[:, None]
        away = np.sort(self._lengths(few - mean), axis=1)  # NaN comes last.
        medians = away[np.arange(len(away)), visible.sum(axis=1) // 2][visible.any(axis=1)]
        return float(np.quantile(medians, 0.97)) / (1 if self.perspective else _SCATTER)

    @cached_property
    def jitter(self) -> float:
        """The noise of its points in [px], from how roughly they move. 1 if too few frames can tell."""
        bends = self._lengths(np.diff(self._few, 2, axis=0))
        bends = bends[np.isfinite(bends)]
        return float(np.median(bends) / 6**0.5) if len(bends) > 8 else 1.0

    @cached_property
    def worth(self) -> Array:
        """(points,) from 0 for a point that can slide along an edge to 1 for a corner."""
        if self.sharpness is None:
            return np.ones(len(self))
        first = self.sharpness[self.visible.argmax(axis=0), np.arange(len(self))]
        return np.asarray(np.nan_to_num(first[:, 0] + first[:, 2] - 1).clip(0, 1))

    @cached_property
    def _some(self) -> Array:
        shown = np.flatnonzero(self.visible.any(axis=0))
        return shown[:: 1 + len(shown) // _PACE_POINTS]

    @cached_property
    def _few(self) -> Array:
        """(frames, some points, 2 or 3) in [px]."""
        return self.seen[:, self._some, :2] if self.perspective else self.seen[:, self._some] / self.noise

    def _lengths(self, shifts: Array) -> Array:
        """Of shifts of `_few` in the last frames, without what runs along an edge."""
        if self.sharpness is None:
            return np.asarray(np.linalg.norm(shifts, axis=2))
        xx, xy, yy = self.sharpness[len(self.seen) - len(shifts) :, self._some].transpose(2, 0, 1)
        x, y = shifts.transpose(2, 0, 1)
        return np.asarray(np.hypot(xx * x + xy * y, xy * x + yy * y))
