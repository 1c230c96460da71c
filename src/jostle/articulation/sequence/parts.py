"""The rigid bodies of a sequence, while they are being found."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from jostle.articulation.adjustment.bundle import Chain
from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Array
from jostle.sensing.tracks import Tracks


@dataclass(frozen=True, eq=False)
class Part:
    members: Array
    """Its tracks' places in the scene."""
    poses: Array
    """(keyframes, 4, 4) `T_camera_part`."""

    @property
    def tilt(self) -> float:
        """How far it turns away from the camera in [rad], or towards it."""
        sights = self.poses[:, 2, :3]
        return float(np.arccos(np.clip((sights @ sights.T).min(), -1, 1)))


@dataclass(frozen=True, eq=False)
class Link(Part):
    """A part on a joint."""

    parent: Part
    chain: Chain
    """In the keyframes, with the parent's poses as its roots."""
    own: Array
    """One bool a mover."""
    errors: Array
    """Of each mover as a point of this link, in [px]. NaN where it was not tried."""
    travel: Array
    """The same without this link: as a point of its parent, the background or an earlier link."""
    shown: Array
    """(keyframes,) bool: whether it is seen."""

    @property
    def turns(self) -> bool:
        return self.chain.axes[0].type == "revolute"

    @property
    def contrast(self) -> float:
        """Its tracks' travel as a multiple of their error."""
        return float(np.mean(self.travel[self.own]) / np.mean(self.errors[self.own]))

    def hinge_px(self, tracks: Tracks, frame: int) -> Array:
        """(2, 2) the ends of the stretch of its axis that runs along its points, in one keyframe."""
        axis, points = self.chain.axes[0], self.chain.points
        assert points is not None
        along = np.quantile((points - axis.origin) @ axis.direction, [0.02, 0.98])
        along += np.array([-0.3, 0.3]) * np.median(axis.distance(points))  # A link may stand off its hinge.
        ends = apply(self.parent.poses[frame], axis.origin + np.outer(along, axis.direction))
        return tracks.camera.project(np.column_stack([ends[:, :2], np.maximum(ends[:, 2], 1e-3)]))

    def from_hinge(self, tracks: Tracks, frame: int, pixels: Array) -> Array:
        """How far each of `pixels` is from that stretch, in [px]."""
        start, end = self.hinge_px(tracks, frame)
        share = np.clip((pixels - start) @ (end - start) / (np.sum((end - start) ** 2) + 1e-9), 0, 1)
        return np.asarray(np.linalg.norm(pixels - start - np.outer(share, end - start), axis=1))

    def moments(self) -> Array:
        """A few keyframes that show it."""
        frames = np.flatnonzero(self.shown)
        return np.asarray(frames[np.linspace(0, len(frames) - 1, 7).astype(int)])
