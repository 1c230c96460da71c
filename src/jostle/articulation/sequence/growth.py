"""A link that grows from a patch: a joint is fitted, takes the tracks that it explains, and so on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from jostle.articulation.adjustment.bundle import Bundle, Chain
from jostle.articulation.adjustment.sampling import Sampling
from jostle.articulation.adjustment.search import best_joints, free_motion
from jostle.articulation.mechanisms import _between
from jostle.articulation.relations import _judged
from jostle.articulation.sequence.movers import Movers
from jostle.articulation.sequence.scene import Scene
from jostle.articulation.sequence.settings import LinkSettings
from jostle.runtime.arrays import Array

_START = Sampling(frames=14, points=20)


@dataclass(frozen=True, eq=False)
class Growth:
    """A link on a joint. The arrays have one entry a mover."""

    chain: Chain
    """In the keyframes, with the parent's poses as its roots."""
    own: Array
    """Bools."""
    errors: Array
    """As a point of the link, in [px]."""
    travel: Array
    """The error without this link: as a point of its parent, the background or an earlier link."""
    shown: Array
    """(keyframes,) bool: whether the link is seen."""

    @property
    def poses(self) -> Array:
        return np.asarray(self.chain.poses[:, 1])

    @property
    def contrast(self) -> float:
        return float(np.mean(self.travel[self.own]) / np.mean(self.errors[self.own]))


@dataclass(frozen=True, eq=False)
class Grower:
    scene: Scene
    movers: Movers
    settings: LinkSettings
    left: Array
    """Each mover's error in [px] with the links that are known so far."""

    def sprout(self, seed: Array, parent: Array) -> Growth | None:
        """The best joint for the movers in `seed`, on a body with the poses `parent`."""
        members = self.scene.tracks.best(self.movers.members[seed], _START.points)
        child = self.scene.body(members)
        bundle = _START([child.ground(), child])
        if len(bundle.owner) < 4:
            return None
        free, noise = free_motion(bundle, 1, self.settings.joints.unrest)
        hinge, slide = best_joints(bundle, Chain.rigid(parent[bundle.frames], still=True), free, 1.0)
        chain = _judged(bundle, hinge, slide, noise, np.inf, self.settings.joints).chain
        assert chain
        return self.step(replace(_between(chain, bundle.frames), roots=parent), seed, seed)

    def grown(self, growth: Growth, allowed: Array) -> Growth | None:
        """With all of the `allowed` movers that it comes to explain."""
        for turn in range(12):
            larger = self.step(growth.chain, growth.own, allowed)
            if larger is None or (
                turn
                and larger.own.sum() < 1.04 * growth.own.sum()
                and larger.shown.sum() <= growth.shown.sum()
            ):
                return larger
            growth = larger
        return growth

    def step(self, chain: Chain, own: Array, allowed: Array) -> Growth | None:
        """Fit the joint to `own`, and choose anew among `allowed`. None if too few are left."""
        scene, movers, settings = self.scene, self.movers, self.settings
        members = scene.tracks.best(movers.members[own], 30)
        bundle = Bundle((scene.whole,) * 2, np.arange(len(chain.roots)), (members[:0], members))
        chain = bundle.fit(replace(chain, points=None), settings.drift, steps=8).chain
        shown = scene.tracks.seen[:, members].sum(axis=1) >= 3
        errors, travel = np.full((2, len(own)), np.nan)
        errors[allowed] = scene.errors(movers.members[allowed], chain.poses[:, 1], np.flatnonzero(shown))[1]
        travel[allowed] = scene.errors(movers.members[allowed], chain.roots, np.flatnonzero(shown))[0]
        travel = np.minimum(travel, self.left)
        tested = travel > 2 * settings.drift
        if not (own & tested).any():
            return None
        usual = np.median(errors[own & tested & (travel >= np.median(travel[own & tested]))])
        core = movers.merit > settings.core
        tolerance = settings.noise + np.where(core, 1, 0.5) * settings.play * travel
        fits = tested & (errors < np.maximum(tolerance, core * 1.3 * usual))
        weights = np.where(tested, np.minimum(travel, 10), 0) * (1.2 - scene.tracks.edginess[movers.members])
        own = fits & (
            movers.kinship.around(weights * fits) > np.where(core, 0.3, 0.7) * movers.kinship.around(weights)
        )
        return Growth(chain, own, errors, travel, shown) if own.sum() >= 5 else None
