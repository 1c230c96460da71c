"""Links, one after another: each time the one whose joint explains most of what is still unexplained."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from jostle.articulation.sequence.growth import Grower, Growth
from jostle.runtime.arrays import Array

_FINALISTS = 3
"""Of the first fits, so many are grown. So many of the best patches may also carry each other."""


@dataclass(frozen=True, eq=False)
class Part:
    """A rigid body: the background, a body that moves freely, or a link on a joint."""

    members: Array
    poses: Array
    parent: Part | None = None
    growth: Growth | None = None


class Selection:
    def __init__(self, grower: Grower, ground: Part, patches: list[Array]) -> None:
        self._grower, self._movers, self._settings = grower, grower.movers, grower.settings
        tracks, members = grower.scene.tracks, grower.movers.members
        self._ground, self._patches = ground, [np.isin(members, patch) for patch in patches]
        self._touching = tracks.gaps(patches) < self._settings.touch
        self._weights = tracks.seen[:, members].sum(axis=0) * (1.2 - tracks.edginess[members])
        self._weights *= self._movers.merit**2
        self._free = np.ones(len(members), bool)
        self._carrier = cache(lambda n: Part(patches[n], grower.scene.poses(patches[n])))
        self._links: list[Part] = []

    def links(self) -> list[Part]:
        """Every link that hangs on a joint."""
        most = 0.0
        while len(self._links) < self._settings.most_links:
            link = self._best(self._settings.minor * most)
            if link is None:
                break
            most = max(most, self._gain(link))
            self._take(link)
        return self._links

    def _best(self, least_gain: float) -> Part | None:
        sprouts = sorted(self._sprouts(least_gain), key=self._gain, reverse=True)[:_FINALISTS]
        grown = [link for link in map(self._grown, sprouts) if link and self._sound(link)]
        if not grown or self._gain(best := max(grown, key=self._gain)) < least_gain:
            return None
        # A patch alone may mistake the joint's type, or which way it leans.
        assert best.growth and best.parent
        again = self._grown(self._hung(best.parent, self._grower.sprout(best.growth.own, best.parent.poses)))
        return max(best, again, key=self._gain) if again and self._sound(again) else best

    def _sprouts(self, least_gain: float) -> Iterator[Part]:
        """The most promising patches, and all of them as one, each on every body that it might hang on."""
        left, settings = self._grower.left, self._settings
        far = self._free & (left > settings.limbs.travel)
        promise = self._weights * np.log1p((left / settings.noise) ** 2) * far
        worth = np.array([promise[patch].sum() * (self._free[patch].mean() > 0.4) for patch in self._patches])
        least = max(0.3 * least_gain, 0.03 * worth.max(initial=0))
        top = [n for n in np.argsort(-worth)[: settings.tries] if worth[n] > least]
        known = list(
            dict.fromkeys([self._ground, *(x.parent for x in self._links if x.parent), *self._links])
        )
        tries = [(self._patches[n] & self._free, parent) for n in top for parent in known]
        tries += [(far & (self._movers.merit > settings.core), parent) for parent in known if len(top) > 1]
        tries += [
            (self._patches[child] & self._free, self._carrier(parent))
            for child in top[:_FINALISTS]
            for parent in self._carriers(child)
        ]
        for seed, parent in tries:
            if link := self._hung(parent, self._grower.sprout(seed, parent.poses)):
                yield link

    def _carriers(self, child: int) -> list[int]:
        """The largest patches beside one. They need not move much: a box is nudged as its lid is shut."""
        sizes = np.array([self._weights[patch & self._free].sum() for patch in self._patches])
        largest = np.argsort(-sizes)[:_FINALISTS]
        return [
            n for n in largest if n != child and self._touching[child, n] and sizes[n] > 0.1 * sizes[child]
        ]

    def _hung(self, parent: Part, growth: Growth | None) -> Part | None:
        return Part(self._movers.members[growth.own], growth.poses, parent, growth) if growth else None

    def _grown(self, link: Part | None) -> Part | None:
        if not (link and link.parent and link.growth):
            return None
        return self._hung(link.parent, self._grower.grown(link.growth, self._free))

    def _take(self, link: Part) -> None:
        assert link.growth and link.parent
        growth, members = link.growth, self._movers.members
        left = np.fmin(self._grower.left, np.fmin(growth.errors, growth.travel))
        self._free &= ~growth.own & ~np.isin(members, link.parent.members)
        # What nearly follows a link is the hand on it, or its shadow.
        self._free &= left > self._settings.drift + 3 * self._settings.play * self._movers.travel
        self._grower = replace(self._grower, left=left)
        self._links.append(link)

    def _gain(self, link: Part) -> float:
        """How much likelier its tracks are with it than without, as a logarithm."""
        assert link.growth
        own, floor = link.growth.own, self._settings.noise**2
        gains = np.log((link.growth.travel[own] ** 2 + floor) / (link.growth.errors[own] ** 2 + floor))
        return float(gains.clip(0) @ self._weights[own]) * self._settings.grounded ** (
            link.parent is self._ground
        )

    def _sound(self, link: Part) -> bool:
        assert link.growth
        growth, settings = link.growth, self._settings
        turns = growth.chain.axes[0].type == "prismatic" or np.ptp(growth.chain.values) > settings.least_turn
        vouched = self._movers.vouched[growth.own].sum() >= settings.least_tracks / 2
        return bool(
            turns
            and np.quantile(growth.travel[growth.own], 0.8) > settings.least_travel
            and growth.own.sum() >= settings.least_tracks
            and growth.contrast > settings.least_contrast
            and (vouched or growth.shown.mean() > settings.lasting)
        )
