"""The paper's start: a few large Gaussians, each a link, which their feature matches carry to each view."""

from dataclasses import dataclass, replace

import numpy as np

from jostle.articulation.mixture.cloud import Samples
from jostle.articulation.mixture.gaussians import Mixture, UpdateSettings, maximise, principal_axes
from jostle.articulation.mixture.steps import MATCH_NOISE
from jostle.articulation.mixture.views import Matches, Views
from jostle.geometry.kmeans import k_means
from jostle.geometry.rigid import fit_rigid_robust
from jostle.runtime.arrays import Array

PAPER_UPDATES = UpdateSettings(motions=principal_axes, outliers=0.0, inertia=1e-3, rounds=60)


@dataclass(frozen=True)
class KeypointStart:
    gaussians: int = 3
    """The paper found that more than three change places between views."""

    def __call__(self, views: Views, rng: np.random.Generator) -> Mixture:
        alone = self._base_mixture(views, rng)
        owners = [alone.links_at(matches.source) for matches in views.matches]
        motions = [
            [_carried(matches.take(own == link), matches, views, view, rng) for link in alone.links]
            for view, (matches, own) in enumerate(zip(views.matches, owners, strict=True))
        ]
        return replace(alone, motions=np.array(motions), shares=alone.shares.repeat(len(motions), axis=0))

    def _base_mixture(self, views: Views, rng: np.random.Generator) -> Mixture:
        """Ordinary expectation-maximisation, which is what the tied one comes to in a single view."""
        base, count = views.clouds[views.base], self.gaussians
        points = base.samples.points
        d = points.shape[1]
        looks = np.tile(base.samples.looks.mean(axis=0), (count, 1))
        means = Samples(k_means(points, count, rng)[0], np.zeros((count, d)), looks)
        covariances = np.tile(np.cov(points.T) / count, (count, 1, 1))
        still, shares = np.tile(np.eye(d + 1), (1, count, 1, 1)), np.full((1, count), 1 / count)
        start = Mixture(means, covariances, np.arange(count), still, shares)
        return maximise(start, Views.connect([base]), PAPER_UPDATES)


def _carried(own: Matches, every: Matches, views: Views, view: int, rng: np.random.Generator) -> Array:
    """A Gaussian's motion by its matches, or else by all matches, or else by the centroids."""
    for matches in (own, every):
        if found := fit_rigid_robust(matches.source, matches.target, 3 * MATCH_NOISE, rng):
            return found.model
    before, after = (views.clouds[n].samples.points.mean(axis=0) for n in (views.base, view))
    T = np.eye(len(before) + 1)
    T[:-1, -1] = after - before
    return T
