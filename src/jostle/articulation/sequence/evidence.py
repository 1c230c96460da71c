"""What speaks for a link: how much it explains, and whether it is a hand after all."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jostle.articulation.sequence.movers import Movers
from jostle.articulation.sequence.parts import Link, Part
from jostle.articulation.sequence.settings import LinkSettings
from jostle.runtime.arrays import Array
from jostle.sensing.tracks import Tracks


@dataclass(frozen=True, eq=False)
class Evidence:
    tracks: Tracks
    movers: Movers
    settings: LinkSettings

    @cached_property
    def weights(self) -> Array:
        """How much each mover counts: by its life, its sharpness and its distance from the limbs."""
        members = self.movers.members
        lives = self.tracks.seen[:, members].sum(axis=0)
        return np.asarray(lives * self.tracks.worth[members] * self.movers.merit**2)

    def gain(self, own: Array, before: Array, after: Array) -> float:
        """How much likelier some movers are with errors `after` than `before`, as a logarithm."""
        floor = self.settings.noise**2
        gains = np.log((before[own] ** 2 + floor) / (after[own] ** 2 + floor))
        return float(np.fmax(gains, 0) @ self.weights[own])

    def sound(self, link: Link, body: Array) -> bool:
        """Whether its joint moves far enough, fits the movers in `body` well enough, and is not a limb's."""
        settings = self.settings
        return bool(
            (not link.turns or np.ptp(link.chain.values) > settings.least_turn)
            and np.quantile(link.travel[link.own], 0.8) > settings.least_travel
            and np.sum(1 - self.tracks.edginess[self.movers.members[link.own]]) >= settings.least_corners
            and link.contrast > settings.least_contrast
            and self.looseness(link, body) < settings.looseness
            and (self._vouched(link) or self._no_limb(link))
        )

    def looseness(self, link: Link, body: Array) -> float:
        """The joint's usual error in [px] on all the movers of its `body`, chosen or not.

        Any motion is nearly an arc for a short while, so a joint can always find some tracks that suit it.
        """
        tested = body & (link.travel > self.settings.limbs.travel)
        weights = np.append(self.weights[tested], 1e-9)
        return float(
            np.quantile(np.append(link.errors[tested], 0), 0.5, weights=weights, method="inverted_cdf")
        )

    def distinct(self, link: Link, body: Array) -> bool:
        """Whether it is clear enough to be a further link, and not the scraps or the holder of another."""
        apart = self._vouched(link) or np.median(self.movers.merit[link.own]) > self.settings.later_merit
        tight = self.looseness(link, body) < self.settings.later_looseness
        return bool(apart and tight and self.sure(link) and link.contrast > self.settings.later_contrast)

    def sure(self, link: Link) -> bool:
        """False for one stroke of a slide that is always held, near the border: a reach looks the same."""
        if link.turns or self._vouched(link):
            return True
        values = link.chain.values[:, 0]
        returns = abs(values[-1]) < 0.7 * np.ptp(values)
        return bool(returns or np.median(self.movers.way[link.own]) > self.settings.hand)

    def label(self, part: Part) -> int:
        """The link that the user painted it as, or 0."""
        own = np.isin(self.movers.members, part.members)
        votes = np.bincount(self.movers.label[own], self.weights[own], minlength=1)
        votes[0] *= 0.1  # Much of a link that turns was out of sight when it was painted.
        return int(votes.argmax())

    def coaxial(self, a: Link, b: Link) -> bool:
        """Whether two hinges lie on one line in the picture, and lean out of it alike or mirrored."""
        if not (a.turns and b.turns):
            return False
        gaps, leans = [], []
        for frame in b.moments():
            start, end = b.hinge_px(self.tracks, frame)
            stretch = np.linspace(start, end, 20)
            gaps.append(a.from_hinge(self.tracks, frame, stretch).min())
            one, other = (x.parent.poses[frame, :3, :3] @ x.chain.axes[0].direction for x in (a, b))
            leans.append(max(abs(one @ other), abs(one @ (other * (1, 1, -1)))))
        return bool(np.median(gaps) < self.settings.touch and np.median(leans) > np.cos(self.settings.askew))

    def _vouched(self, link: Link) -> bool:
        """The outline of a shadow may lie still and then move, but it has no corners."""
        witnesses = self.movers.members[link.own & self.movers.vouched]
        return bool(self.label(link) or self.tracks.worth[witnesses].sum() >= self.settings.least_tracks)

    def _no_limb(self, link: Link) -> bool:
        """For a link that is never seen let go of. Hands come and go, and a reach is nearly straight."""
        if link.shown.mean() < self.settings.lasting:
            return False
        if not link.turns:
            return link.contrast > self.settings.slide_contrast
        # A limb turns about a joint on its way to the border. A thing turns about its far end.
        merits, following = [], link.own | (link.errors < 0.3 * link.travel)
        for frame in link.moments():
            seen = self.tracks.seen[frame, self.movers.members] & following
            distances = link.from_hinge(
                self.tracks, frame, self.tracks.pixels[frame, self.movers.members[seen]]
            )
            merits += list(self.movers.merit[seen][np.argsort(distances)[:10]])
        return bool(link.contrast > self.settings.hinge_contrast and np.mean(merits) > self.settings.core)
