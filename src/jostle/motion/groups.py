"""Tracks sorted into the background and into patches that move as one.

A patch is nearly flat, so a solid body may come as several, and one that turns away and back as one for each
time. That is the price of never joining two links: in a picture, two planes on a hinge look like one solid.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from jostle.motion.steps import Steps
from jostle.runtime.arrays import Array
from jostle.sensing.tracks import Tracks


@dataclass(frozen=True)
class GroupSettings:
    noise: float = 0.5
    """In [px]: how far a track that stands still may stray."""
    slack: float = 0.04
    """Share of a step by which it may miss its patch's flow, as no patch is quite flat."""
    rim: float = 0.2
    """Share of the picture on each side in which the background is first looked for."""
    least_votes: float = 2.0
    """Steps of a track that a patch must explain and the background not."""
    dissent: float = 0.25
    """Steps that it may get wrong, for each of those."""
    least_tracks: int = 6
    least_gain: float = 40.0
    """Steps that a patch must explain, beyond what the others do."""
    seeds: int = 120
    """Patches that are tried."""


class Flows:
    """The motion of some tracks, against that of their background."""

    def __init__(self, tracks: Tracks, settings: GroupSettings | None = None) -> None:
        self.tracks, self.settings = tracks, settings or GroupSettings()
        self._steps = Steps.from_tracks(tracks, self.settings.noise, self.settings.slack)
        self.background = self._on_rim()
        for _ in range(2):
            self._unexplained = self._steps.costs(self._steps.fit(self._few(self.background, 200), guess=0.0))
            self.motion = self._steps.totals(self._unexplained)
            """For each track, the number of its steps that the background does not explain."""
            self.background = np.flatnonzero(self.motion < 0.1 * np.diff(self._steps.first))
        self.moving = np.flatnonzero(self.motion > self.settings.least_votes)

    def groups(self, among: Array) -> list[Array]:
        """The numbers of each patch's tracks, the patch that explains most first."""
        return self._settled(self._merged(self._settled(list(self._grown_seeds(among)), among)), among)

    def _grown(self, members: Array, candidates: Array) -> Array:
        """Those of `candidates` that move with `members`, and with those that do, and so on."""
        for turn in range(30):
            before, members = len(members), candidates[self._gains(members, candidates) > 0]
            if len(members) < 4 or (turn and len(members) <= before):
                break
        return members

    def _gains(self, members: Array, candidates: Array) -> Array:
        """For each candidate, the steps that the members' flow gets right less the wrong; 0 if not theirs."""
        flows = self._steps.fit(self._few(members, 25))
        right, wrong = self._steps.votes(flows, candidates, self._unexplained)
        belongs = (right > self.settings.least_votes) & (wrong < self.settings.dissent * right)
        return np.where(belongs, right - wrong, 0)

    def _settled(self, groups: Sequence[Array], among: Array) -> list[Array]:
        """Each track in the group that explains it best, without the groups that add little."""
        table = np.array([self._gains(members, among) for members in groups])
        kept, best = [], np.zeros(len(among))
        for _ in groups:
            gains = np.maximum(table - best, 0).sum(axis=1)
            gains[gains < 0.3 * table.sum(axis=1)] = 0
            if gains.max() < self.settings.least_gain:
                break
            kept.append(table[gains.argmax()])
            best = np.maximum(best, kept[-1])
        found = [among[(row == best) & (best > 0)] for row in kept]
        return [members for members in found if len(members) >= self.settings.least_tracks]

    def _grown_seeds(self, among: Array) -> Iterator[Array]:
        free = np.ones(len(among), bool)
        promise = self.motion[among] * self.tracks.worth[among]
        for _ in range(self.settings.seeds):
            if promise.max(initial=0) < 2 * self.settings.least_votes:
                return
            seed, candidates = promise.argmax(), np.flatnonzero(free)
            near = candidates[self._companions(among[seed], among[candidates])]
            promise[near[:4]] = promise[seed] = 0
            members = self._grown(among[near], among[free])
            if len(members) >= self.settings.least_tracks:
                free[np.searchsorted(among, members)] = False
                promise[~free] = 0
                yield members

    def _companions(self, seed: int, candidates: Array) -> Array:
        """Which few of `candidates` stay near the seed, at a steady distance, for most of its life."""
        life = np.flatnonzero(self.tracks.seen[:, seed])
        paths = self.tracks.pixels[life[np.linspace(0, len(life) - 1, 8).astype(int)]]
        distances = np.hypot(*(paths[:, candidates] - paths[:, seed, None]).T)
        most, least = np.fmax.reduce(distances, axis=1), np.fmin.reduce(distances, axis=1)
        together = np.isfinite(distances).mean(axis=1)
        return np.argsort((10 + most + 5 * (most - least)) / (together**2 + 1e-9))[:8]

    def _merged(self, groups: list[Array]) -> list[Array]:
        """With neighbours joined where one flow serves both. Growth stops short at a gap in the texture."""
        near, found = self.tracks.gaps(groups) < 0.1 * self.tracks.camera.fx, []
        left = np.ones(len(groups), bool)
        for number, members in enumerate(groups):
            if not left[number]:
                continue
            left[number] = False
            while (others := np.flatnonzero(near[number] & left)).size:
                other = others[0]
                both = np.r_[members, groups[other]]
                fits = self._gains(np.r_[self._few(members, 12), self._few(groups[other], 12)], both) > 0
                if min(fits[: len(members)].mean(), fits[len(members) :].mean()) > 0.75:
                    members, left[other] = both, False
                    near[number] |= near[other]
                near[number, other] = False
            found.append(members)
        return found

    def _few(self, members: Array, count: int) -> Array:
        """Enough of `members` to leave `count` in each frame that has as many."""
        if len(members) < 3 * count:
            return members
        members = np.random.default_rng(0).permutation(members)
        seen = self.tracks.seen[:, members]
        return np.asarray(members[(seen & (seen.cumsum(axis=1) <= count)).any(axis=0)])

    def _on_rim(self) -> Array:
        camera = self.tracks.camera
        start = self.tracks.pixels[self.tracks.seen.argmax(axis=0), np.arange(len(self.tracks))]
        off_centre = np.abs(start / (camera.width, camera.height) - 0.5).max(axis=1, initial=0)
        return np.flatnonzero(off_centre > 0.5 - self.settings.rim)
