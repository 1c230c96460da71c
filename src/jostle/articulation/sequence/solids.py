"""Tracks with depth, sorted into rigid bodies.

A body grows from a few neighbours that keep their distances: their motion is fitted, every track that it
explains joins, and so on. Of the bodies grown, those that explain most are kept.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from jostle.articulation.adjustment.bundle import Bundle, Chain
from jostle.articulation.adjustment.sampling import Sampling
from jostle.articulation.adjustment.starts import chained_poses
from jostle.articulation.bodies import Body
from jostle.articulation.sequence.scene import Scene
from jostle.runtime.arrays import Array, Points

_FEWEST = 4
"""Tracks that it takes to know a body's pose in a frame."""

_PARTLY, _MOSTLY = 0.5, 0.85
"""Shares of a track's frames in which a motion must be known: to grow over it, and to be judged by it."""

_CLEARLY = 0.15
"""Share of a miss by which a motion must fit a track better than all others, for that to be no chance."""


@dataclass(frozen=True)
class SolidSettings:
    frames: Sampling = field(default=Sampling(frames=20, points=30))
    """The frames that are looked at, and the tracks that give a body's motion in each."""
    least_tolerance: float = 0.6
    """In [px]: the error up to which a motion explains a track, however good the tracks are."""
    tolerance: float = 3.0
    """The same, as a multiple of the background's median error."""
    seeds: int = 40
    """Bodies that are grown."""
    companions: int = 10
    """Tracks that a body starts from."""
    least_corners: float = 10.0
    """That a body must explain. A shadow's outline has fewer..."""
    least_share: float = 0.1
    """...or less than this share of what the best moving body has."""
    least_merit: float = 0.5
    """A body whose tracks have less on average is a limb."""


class _Motion(NamedTuple):
    """How one rigid motion suits every track."""

    errors: Array
    """Root mean square in [px]. Infinite for a track that is seen where the motion is not known."""
    points: Points
    """Where each track would be on the body."""


def solid_groups(scene: Scene, settings: SolidSettings) -> list[Array]:
    """The numbers of each body's tracks, the background first. Tracks that fit none are left out."""
    solids = _Solids(scene, settings)
    return solids.shared_out(solids.best(solids.refitted(solids.best(list(solids.grown_seeds())))))


class _Solids:
    def __init__(self, scene: Scene, settings: SolidSettings) -> None:
        self._settings = settings
        tracks = scene.tracks.take(frames=settings.frames.keyframes([scene.whole]))
        self._body, self._points = Body.from_tracks(tracks), tracks.points
        ranged = np.isfinite(self._points[..., 0]).sum(axis=0)
        self._all = np.flatnonzero(ranged >= min(3, tracks.frame_count))
        self._worth = self._body.worth * np.minimum(ranged / min(6, tracks.frame_count), 1)
        members = scene.spread(self._all)
        for _ in range(3):
            self._background = self._motion(members, self._all, _PARTLY)
            middle = float(np.median(self._background.errors[members])) if len(members) else 0.0
            self._tolerance = max(settings.least_tolerance, settings.tolerance * middle)
            members = scene.spread(np.flatnonzero(self._background.errors < self._tolerance))
        self._moving = self._all[self._background.errors[self._all] >= self._tolerance]

    def grown_seeds(self) -> Iterator[_Motion]:
        """The background's motion, and then one from each seed among the tracks that none explains yet."""
        yield self._background
        promise, free = self._worth * self._body.visible.sum(axis=0), self._moving
        for _ in range(self._settings.seeds):
            if promise[free].max(initial=0) == 0:
                return
            seed = int(free[promise[free].argmax()])
            members = self._companions(seed, free)
            promise[seed] = promise[members[:_FEWEST]] = 0
            members = self._grown(members, free)
            if self._worth[members].sum() >= self._settings.least_corners:
                free = np.setdiff1d(free, members)
                yield self._motion(self._grown(members, self._moving), self._all, _MOSTLY)

    def best(self, motions: list[_Motion]) -> list[_Motion]:
        """The first of `motions`, and those of the rest that explain enough, and enough that no other does.

        Few tracks are a middle link's alone, as one that ends early sees only one of its joints move.
        """
        kept = list(motions)
        while len(kept) > 1:
            errors = np.array([motion.errors for motion in kept]) / self._tolerance
            misses = np.minimum(errors, 2) ** 2 / 4
            lead = np.sort(misses, axis=0)[1] - misses
            own = (lead * (lead > _CLEARLY) * (errors < 1))[1:] @ self._worth
            explained = (errors[1:, self._moving] < 1) @ self._worth[self._moving]
            support = np.sqrt((own + 1e-3) * explained)
            if support.min() >= max(self._settings.least_corners, self._settings.least_share * support.max()):
                break
            del kept[1 + int(support.argmin())]
        return kept

    def refitted(self, motions: list[_Motion]) -> list[_Motion]:
        """To the tracks that are their own. While it grew, a body took in some of its neighbours'."""
        others = self.shared_out(motions)[1:]
        return [motions[0], *(self._motion(members, self._all, _MOSTLY) for members in others)]

    def shared_out(self, motions: list[_Motion]) -> list[Array]:
        """A track that several motions explain, as it lasts only while a joint rests, goes to the nearest."""
        errors = np.array([motion.errors for motion in motions])
        fits = errors < np.minimum(self._tolerance, 2 * errors.min(axis=0) + self._tolerance / 4)
        distances = np.full(fits.shape, np.inf)
        for row, (motion, fit) in enumerate(zip(motions, fits, strict=True)):
            distances[row, fit] = KDTree(motion.points[fit & (fits.sum(axis=0) == 1)]).query(
                motion.points[fit]
            )[0]
        groups = [np.flatnonzero(np.isfinite(row) & (row == distances.min(axis=0))) for row in distances]
        return [groups[0], *(members for members in groups[1:] if len(members))]

    def _grown(self, members: Array, candidates: Array) -> Array:
        """Those of `candidates` that move with `members`, and with those that do, and so on."""
        for turn in range(8):
            before = len(members)
            members = np.flatnonzero(self._motion(members, candidates, _PARTLY).errors < self._tolerance)
            if len(members) < _FEWEST or (turn and len(members) < 1.05 * before):
                break
        return members

    def _motion(self, members: Array, candidates: Array, overlap: float) -> _Motion:
        """The motion of `members`, tried on the `candidates` for which it is known in a share of frames."""
        motion = _Motion(np.full(len(self._body), np.inf), np.zeros((len(self._body), 3)))
        visible = self._body.visible
        frames = np.flatnonzero(visible[:, members].sum(axis=1) >= _FEWEST)
        if len(frames) < 2:
            return motion
        few = Bundle((self._body,), frames, (self._settings.frames.best(self._body, frames, members),))
        poses = few.fit(Chain.rigid(chained_poses(few), still=False), 0.5, steps=8).chain.roots
        counts = visible[frames][:, candidates].sum(axis=0)
        judged = (counts > 1) & (counts >= overlap * visible[:, candidates].sum(axis=0))
        if judged.any():
            tried = Bundle((self._body,), frames, (candidates[judged],))
            fit = tried.fit(Chain.rigid(poses, still=True), 2.0, steps=0)
            motion.errors[candidates[judged]], motion.points[candidates[judged]] = (
                tried.misfits(fit),
                fit.points,
            )
        return motion

    def _companions(self, seed: int, candidates: Array) -> Array:
        """The few of `candidates` that stay near the seed, at a steady distance, for most of its life."""
        life = self._points[np.isfinite(self._points[:, seed, 0])]
        distances = np.linalg.norm(life[:, candidates] - life[:, seed, None], axis=2)
        most, least = np.fmax.reduce(distances), np.fmin.reduce(distances)
        shared = np.isfinite(distances).mean(axis=0) ** 2 * (0.3 + self._worth[candidates])
        order = np.argsort((0.01 + most + 10 * (most - least)) / (shared + 1e-9))
        return np.asarray(candidates[order[: self._settings.companions]])
