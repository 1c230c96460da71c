"""Links, one after another: each time the one whose joint explains most of what is still unexplained."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from jostle.articulation.sequence.evidence import Evidence
from jostle.articulation.sequence.growth import Grower
from jostle.articulation.sequence.parts import Link, Part
from jostle.runtime.arrays import Array

_BENDS = 3
"""Times that a hinge is tried with a nearer axis and with a farther one, while that helps."""

_FINALISTS = 3
"""Of the first fits, so many are grown. So many of the best patches may also carry each other."""


class Selection:
    def __init__(self, grower: Grower, evidence: Evidence, ground: Part, patches: list[Array]) -> None:
        self._grower, self._movers, self._settings = grower, grower.movers, grower.settings
        self._evidence, self._ground = evidence, ground
        self._patches = [np.isin(self._movers.members, patch) for patch in patches]
        self._touching = grower.scene.tracks.gaps(patches) < self._settings.reach
        self._free = np.ones(len(self._movers.members), bool)
        self._credits: dict[Part, float] = {}
        self._links: list[Link] = []

    def links(self) -> list[Link]:
        """Every link that hangs on a joint."""
        most = 0.0
        for _ in range(self._settings.most_links):
            link = self._best(self._settings.minor * most)
            if link is None:
                break
            most = max(most, self._gain(link))
            self._take(link)
        return self._links

    def _best(self, least_gain: float) -> Link | None:
        """The next link, if one gains so much."""
        contrast = self._settings.later_contrast if self._links else self._settings.least_contrast
        hopeful = [link for link in self._sprouts(least_gain) if link.contrast > 0.7 * contrast]
        hopeful.sort(key=self._gain, reverse=True)
        # Each half of a carried tool fits the background loosely, in many ways.
        sprouts = hopeful[:_FINALISTS] + [x for x in hopeful[_FINALISTS:] if x.parent in self._credits][:1]
        grown: list[Link] = []
        for sprout in sprouts:
            alike = (x for x in grown if x.parent is sprout.parent and x.turns == sprout.turns)
            if not any(x.own[sprout.own].mean() > 0.8 for x in alike) and (link := self._grown(sprout)):
                grown.append(link)
        if not grown or self._gain(best := max(grown, key=self._gain)) < least_gain:
            return None
        seed = np.any([link.own for link in grown if best.own[link.own].mean() > 0.3], axis=0)
        parts = dict.fromkeys([best.parent, self._ground, *self._links])
        # A patch alone may mistake the joint's type, what it hangs on, and how far it turns.
        best = self._challenged(best, [self._grower.sprout(seed, part) for part in parts])
        for _ in range(_BENDS):
            bent = [self._grower.bent(best, seed | best.own, factor) for factor in (0.6, 1.6) if best.turns]
            before, best = best, self._challenged(best, bent)
            if best is before:
                break
        return best

    def _challenged(self, best: Link, rivals: list[Link | None]) -> Link:
        """The best of a link and of those rivals that come near it and are not the same again."""
        for rival in filter(None, rivals):
            sweeps = np.ptp(rival.chain.values) / np.ptp(best.chain.values)
            same = rival.parent is best.parent and rival.turns == best.turns and 0.9 < sweeps < 1.1
            hopeful = self._gain(rival) > (1.05 if same else 0.7) * self._gain(best)
            if hopeful and (grown := self._grown(rival)):
                # On the same tracks, or else a loose fit would win by its wide tolerance.
                best = max(best, grown, key=partial(self._gain, among=best.own | grown.own))
        return best

    def _sprouts(self, least_gain: float) -> list[Link]:
        """The most promising patches, and all of them as one, on each known part and on each other."""
        left, settings, free = self._grower.left, self._settings, self._free
        far = free & (left > settings.limbs.travel)
        patches = {n: patch & free for n, patch in enumerate(self._patches) if free[patch].mean() > 0.4}
        worth = {n: self._evidence.gain(patch & far, left, 0 * left) for n, patch in patches.items()}
        least = max(0.3 * least_gain, 0.03 * max(worth.values(), default=0))
        top = [n for n in sorted(worth, key=lambda n: -worth[n])[: settings.tries] if worth[n] > least]
        seeds = [patches[n] for n in top] + [far & (self._movers.merit > settings.core)] * (len(top) > 1)
        known = dict.fromkeys([self._ground, *(link.parent for link in self._links), *self._links])
        sprouts = [link for seed in seeds for part in known if (link := self._grower.sprout(seed, part))]
        return [*sprouts, *self._carried(patches, top[:_FINALISTS], sprouts)]

    def _carried(self, patches: dict[int, Array], children: list[int], sprouts: list[Link]) -> Iterator[Link]:
        """Patches on large neighbours. These need not move much: a box is nudged as its lid is shut."""
        sizes = {n: self._evidence.weights[patch].sum() for n, patch in patches.items()}
        largest = sorted(sizes, key=lambda n: -sizes[n])[:_FINALISTS]
        for pair in combinations(dict.fromkeys(children + largest), 2):
            carrier, child = sorted(pair, key=lambda n: np.median(self._grower.left[patches[n]]))
            if not (self._touching[pair] and child in children and sizes[carrier] > 0.1 * sizes[child]):
                continue
            if link := self._grower.pair(patches[carrier], patches[child]):
                self._credits[link.parent] = self._credit(link.parent, patches[carrier], sprouts)
                yield link

    def _credit(self, carrier: Part, own: Array, sprouts: list[Link]) -> float:
        """What a carrier's free motion explains of its tracks, beyond what a joint to a known part would."""
        errors = np.full(len(own), np.nan)
        errors[own] = self._grower.scene.errors(carrier.members, carrier.poses)[0, 0]
        hung = max((self._evidence.gain(x.own & own, x.travel, x.errors) for x in sprouts), default=0)
        return max(0, self._evidence.gain(own, self._grower.left, errors) - self._settings.grounded * hung)

    def _gain(self, link: Link, among: Array | None = None) -> float:
        """What it explains, with a preference among parents that would serve about equally."""
        gain = self._evidence.gain(link.own if among is None else among, link.travel, link.errors)
        # What lies beside a link at rest seems hinged to the table as well.
        if link.turns and link.parent in self._links:
            return float(gain * self._settings.grounded**1.5)
        if link.parent is self._ground:
            return gain * self._settings.grounded
        return gain + min(gain, self._credits.get(link.parent, 0))

    def _grown(self, sprout: Link | None) -> Link | None:
        """None if it is not sound, or if the user painted links and it is none of them."""
        if sprout is None:
            return None
        link = self._grower.grown(sprout, self._free & ~np.isin(self._movers.members, sprout.parent.members))
        if link is None or not self._evidence.sound(link, self._whole(link)):
            return None
        if self._links and not self._evidence.distinct(link, self._whole(link)):
            return None
        return link if self._evidence.label(link) or not self._movers.label.any() else None

    def _take(self, link: Link) -> None:
        """Claim its tracks, and add it unless its hinge is known already."""
        left = np.fmin(self._grower.left, np.fmin(link.errors, link.travel))
        self._free &= ~link.own & ~np.isin(self._movers.members, link.parent.members)
        # What nearly follows a link is the hand on it, or its shadow.
        self._free &= left > self._settings.drift + 3 * self._settings.play * self._movers.travel
        for part in (link, link.parent):
            if part is not self._ground and (label := self._evidence.label(part)):
                self._free &= self._movers.label != label
        self._credits.clear()
        self._grower = replace(self._grower, left=left)
        kin = (known for known in self._links if link.parent in (known, known.parent))
        twin = next((known for known in kin if self._evidence.coaxial(known, link)), None)
        if twin is None:
            self._links.append(link)
        elif better := self._reconciled(twin, link):
            self._links = [
                better if x is twin else replace(x, parent=better) if x.parent is twin else x
                for x in self._links
            ]

    def _whole(self, link: Link) -> Array:
        """Its tracks with the rest of their patches, which its joint may not have explained."""
        shared = [patch for patch in self._patches if (patch & link.own).sum() > 0.2 * link.own.sum()]
        return np.asarray(np.any([link.own, *shared], axis=0))

    def _reconciled(self, known: Link, link: Link) -> Link | None:
        """The known link, given that another has turned up on the same hinge."""
        grower = replace(self._grower, left=self._movers.travel)
        if (known.shown & link.shown).sum() < 0.5 * link.shown.sum():
            # It is the same link from its other side.
            both = known.own | link.own
            joined = grower.sprout(both, known.parent)
            return joined if joined and min(joined.own[x.own].mean() for x in (known, link)) > 0.6 else None
        if known.parent is self._ground:
            # Both lie on a table, and it is each other that they are hinged to.
            carried = grower.pair(self._whole(link), known.own)
            return carried if carried and carried.turns else None
        return None
