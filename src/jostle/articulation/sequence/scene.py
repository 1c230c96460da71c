"""A sequence's tracks at its keyframes, and how well a rigid motion explains each."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jostle.articulation.adjustment.bundle import Bundle, Chain
from jostle.articulation.adjustment.sampling import Sampling
from jostle.articulation.adjustment.search import free_motion
from jostle.articulation.bodies import Body
from jostle.articulation.mechanisms import followed
from jostle.articulation.relations import JointSettings
from jostle.runtime.arrays import Array
from jostle.sensing.tracks import Tracks

_TILE = 32
"""In [px]. The background is fitted to one track a tile, so that area counts and not texture."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Tracks are given by their places in `tracks`, and poses as (keyframes, 4, 4) `T_camera_body`."""

    tracks: Tracks
    settings: JointSettings

    @cached_property
    def whole(self) -> Body:
        return Body.from_tracks(self.tracks)

    def body(self, members: Array) -> Body:
        return Body.from_tracks(self.tracks.take(members))

    def motion(self, members: Array, start: Chain | None = None) -> Chain:
        """Of a body that moves freely, of which up to a third of `members` may be no part."""
        bundle = Sampling(frames=20, points=200)([self.body(members)])
        if start is None:
            chain = free_motion(bundle, 0, self.settings.unrest)[0]
        else:
            chain = replace(
                start, roots=start.roots[bundle.frames], values=start.values[bundle.frames], points=None
            )
        return followed(bundle, bundle.fit(chain, 0.7).chain, 0.7)

    def errors(self, members: Array, *poses: Array, frames: Array | None = None) -> Array:
        """(poses, 2, members) root mean square errors in [px] as points of a body; NaN if hardly seen.

        The second also counts how far a point with no depth must lie from the body's own distance.
        """
        frames = np.arange(self.tracks.frame_count) if frames is None else frames
        counts = self.tracks.seen[frames][:, members].sum(axis=0)
        tested, errors = (
            counts >= min(3, self.tracks.frame_count),
            np.full((len(poses), 2, len(members)), np.nan),
        )
        bundle = Bundle((self.whole,), frames, (members[tested],))
        for table, motion in zip(errors, poses, strict=True) if tested.any() else ():
            rough = bundle.fit(Chain.rigid(motion[frames], still=True), 20.0, steps=0)
            flat, deep = bundle.fit(rough.chain, 2.0, steps=0).solution.errors.T
            sums = [np.bincount(bundle.point, flat + deep * counted) for counted in (bundle.ranged, 1)]
            table[:, tested] = np.sqrt(sums / (counts[tested] - 1))
        return errors

    def spread(self, members: Array) -> Array:
        """The best of `members` that begins in each tile of the picture."""
        seen = self.tracks.seen[:, members]
        order = np.argsort(-seen.sum(axis=0) * (1.3 - self.tracks.edginess[members]))
        tiles = self.tracks.pixels[seen.argmax(axis=0), members][order] // _TILE @ (1, 1 << 16)
        return np.sort(members[order[np.unique(tiles, return_index=True)[1]]])
