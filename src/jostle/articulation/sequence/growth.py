"""A link that grows from a patch: a joint is fitted, takes the tracks that it explains, and so on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from jostle.articulation.adjustment.bundle import Bundle, Chain
from jostle.articulation.adjustment.sampling import Sampling
from jostle.articulation.adjustment.search import best_joints, free_motion
from jostle.articulation.mechanisms import between, fit_mechanism
from jostle.articulation.relations import judged, relate
from jostle.articulation.sequence.movers import Movers
from jostle.articulation.sequence.parts import Link, Part
from jostle.articulation.sequence.scene import Scene
from jostle.articulation.sequence.settings import LinkSettings
from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Array

_START = Sampling(frames=14, points=20)

_FEWEST = 5
"""Tracks that it takes to fit a joint."""

_PLENTY = 14
"""Tracks in a frame that need no help."""

_HOPS = 3
"""From neighbour to neighbour: how far towards a limb a link may grow in one turn."""

_TURNS = 15
"""Each reaches as far in time as a track lasts."""


@dataclass(frozen=True, eq=False)
class Grower:
    """Sets of tracks are given as one bool a mover."""

    scene: Scene
    movers: Movers
    settings: LinkSettings
    left: Array
    """Each mover's error in [px] with the links that are known so far."""

    def sprout(self, seed: Array, parent: Part) -> Link | None:
        """The best joint for the tracks in `seed`, on a body whose poses are known."""
        child = self.scene.body(self.scene.tracks.best(self.movers.members[seed], _START.points))
        if len(child) < _FEWEST or len((bundle := _START([child.ground(), child])).owner) < _FEWEST:
            return None
        free, noise = free_motion(bundle, 1, self.settings.joints.unrest)
        hinge, slide = best_joints(bundle, Chain.rigid(parent.poses[bundle.frames], still=True), free, 1.0)
        chain = judged(bundle, hinge, slide, noise, np.inf, self.settings.joints).chain
        assert chain
        return self.step(parent, between(chain, bundle.frames), seed, seed)

    def pair(self, carrier: Array, seed: Array) -> Link | None:
        """The best joint for `seed` on `carrier`, which moves freely. Each steadies the other's poses."""
        bodies = [
            self.scene.body(self.scene.tracks.best(self.movers.members[x], 40)) for x in (carrier, seed)
        ]
        relation = relate(bodies[0], bodies[1], self.settings.joints)
        if relation.chain is None:
            return None
        chain = fit_mechanism(bodies, [(0, relation)], self.settings.joints).chain
        return self.step(Part(self.movers.members[carrier], chain.roots), chain, seed, seed)

    def bent(self, link: Link, seed: Array, factor: float) -> Link | None:
        """A hinge that turns `factor` times as far about a nearer axis: arcs hardly show their radius."""
        axis, points = link.chain.axes[0], link.chain.points
        assert points is not None
        middle = apply(axis.motion(np.median(link.chain.values[link.shown])), points).mean(axis=0)
        nearer = replace(axis, origin=middle + (axis.nearest(middle) - middle) / factor)
        chain = replace(link.chain, axes=(nearer,), values=factor * link.chain.values)
        return self.step(link.parent, chain, seed, seed)

    def grown(self, link: Link, allowed: Array) -> Link | None:
        """With all of the `allowed` tracks that it comes to explain."""
        for turn in range(_TURNS):
            larger = self.step(link.parent, link.chain, link.own, allowed)
            if larger is None:
                return None
            if turn and larger.own.sum() < 1.05 * link.own.sum() and larger.shown.sum() <= link.shown.sum():
                return larger
            link = larger
        return link

    def step(self, parent: Part, chain: Chain, own: Array, allowed: Array) -> Link | None:
        """Fit the joint to `own`, and choose anew among `allowed`. None if too few are left."""
        scene, members = self.scene, self.scene.tracks.best(self._purest(own), 30)
        bundle = Bundle((scene.whole,) * 2, np.arange(len(parent.poses)), (members[:0], members))
        start = replace(chain, roots=parent.poses, still=True, points=None)
        chain = bundle.fit(start, self.settings.drift, steps=8).chain
        shown = scene.tracks.seen[:, members].sum(axis=1) >= 3
        near = own.astype(float)
        for _ in range(_HOPS):
            near = self.movers.kinship.around(near)
        tried, poses = allowed & ((near > 0) | (self.movers.merit > self.settings.core)), chain.poses[:, 1]
        found = scene.errors(self.movers.members[tried], poses, parent.poses, frames=np.flatnonzero(shown))
        errors, travel = np.full((2, len(own)), np.nan)
        errors[tried], travel[tried] = found[0, 1], np.minimum(found[1, 0], self.left[tried])
        own = self._followers(own, errors, travel)
        if own.sum() < _FEWEST:
            return None
        return Link(self._purest(own), poses, parent, chain, own, errors, travel, shown)

    def _purest(self, own: Array) -> Array:
        """The tracks of `own`, but those near a limb only where others are few: a hand follows nearly."""
        members, merit = self.movers.members[own], self.movers.merit[own]
        seen, kept = self.scene.tracks.seen[:, members], merit > self.settings.pure
        for least in (self.settings.core, -1):
            lacking = seen[:, kept].sum(axis=1) < _PLENTY
            kept |= (merit > least) & (seen[lacking].sum(axis=0) > 0.5 * seen.sum(axis=0))
        return np.asarray(members[kept])

    def _followers(self, own: Array, errors: Array, travel: Array) -> Array:
        """The tracks that the joint explains and that need it, among neighbours of which the same is true.

        One track alone fits almost any motion, as its depth is free. More is asked of those near a limb.
        """
        movers, settings = self.movers, self.settings
        tested, core = travel > 2 * settings.drift, movers.merit > settings.core
        if not (own := own & tested).any():
            return own
        # A loose joint widens the tolerance, but a hand that has crept in must not.
        judges = [
            each for each in (own, own & movers.vouched) if each is own or each.sum() >= settings.least_tracks
        ]
        usual = min(np.quantile(errors[x], 0.5, weights=travel[x], method="inverted_cdf") for x in judges)
        tolerance = settings.noise + np.where(core, 1, 0.8) * settings.play * travel
        fits = tested & (errors < np.maximum(tolerance, core * 1.5 * usual))
        weights = np.where(tested, np.minimum(travel, 10), 0) * self.scene.tracks.worth[movers.members]
        support, company = movers.kinship.around(weights * fits), movers.kinship.around(weights)
        return np.asarray(fits & (support > np.where(core, 0.3, 0.55) * company))
