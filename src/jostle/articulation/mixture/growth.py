"""The default start: many small Gaussians, and links added one by one while they explain more."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from jostle.articulation.mixture.candidates import Candidates, CandidateSettings
from jostle.articulation.mixture.cloud import ACROSS, ALONG, Samples, thinned
from jostle.articulation.mixture.gaussians import Mixture
from jostle.articulation.mixture.views import Views
from jostle.runtime.arrays import Array

_MARGIN = 0.3
"""By how much a Gaussian's fit to one view must beat that on any other link, to tell its link."""

_FACING = 4.0
"""In [unit]: the length of the normals, in the search for a neighbour that faces the same way."""


@dataclass(frozen=True)
class GrowingStart:
    candidates: CandidateSettings = field(default_factory=CandidateSettings)
    max_links: int = 8
    min_gain: float = 0.04
    """What a new link must add, as a share of all that the links explain in the views where it moved."""
    neighbours: int = 10
    """Gaussians that choose their link together, so that scattered chance fits make no link."""
    seeds: int = 6
    """For each view, the candidates from which a new link is tried."""

    def __call__(self, views: Views, rng: np.random.Generator) -> Mixture:
        samples = views.clouds[views.base].samples
        means = samples.take(thinned(samples, 1.0))
        pools = [Candidates(views, view, means, self.candidates) for view in views.others]
        blur = _averaging(means.points, self.neighbours)
        chosen = self._grown(pools, blur, rng)
        labels = _spread(_scores(pools, chosen, blur), means, _MARGIN * len(pools) ** 0.5)
        used, labels = np.unique(labels, return_inverse=True)
        d = means.points.shape[1]
        motions = [pool.motions[own[used]] for pool, own in zip(pools, chosen, strict=True)]
        motions.insert(views.base, np.tile(np.eye(d + 1), (len(used), 1, 1)))
        flat = means.normals[:, None] * means.normals[..., None]
        covariances = ACROSS**2 * flat + ALONG**2 * (np.eye(d) - flat)
        shares = np.full((len(motions), len(labels)), 1 / len(labels))
        return Mixture(means, covariances, labels, np.array(motions), shares)

    def _grown(self, pools: list[Candidates], blur: csr_array, rng: np.random.Generator) -> Array:
        """(views, links): the candidate that is each link's motion."""
        chosen, labels = np.zeros((len(pools), 0), int), np.zeros(blur.shape[0], int)
        while chosen.shape[1] < self.max_links:
            for pool, own in zip(pools, chosen, strict=True):
                pool.extend(own, labels, rng)
            grown = self._with_another(pools, chosen, blur)
            rough = _labelled(pools, grown, blur)
            for pool, own in zip(pools, grown, strict=True):
                pool.polish(own, rough, rng)
            grown = _settled(pools, grown, blur)
            more = _labelled(pools, grown, blur)
            if chosen.size and _gain(pools, chosen, labels, grown, more) < self.min_gain:
                break
            chosen, labels = grown, more
        return chosen

    def _with_another(self, pools: list[Candidates], chosen: Array, blur: csr_array) -> Array:
        """The best choice with one more link, of those that grow from what one view alone would add."""
        if not chosen.size:
            return np.array([[pool.fits.sum(axis=1).argmax()] for pool in pools])
        seeds = []
        for pool, own in zip(pools, chosen, strict=True):
            best = (blur @ pool.fits[own].T).max(axis=1)
            gains = (blur @ pool.fits.T).T - best
            seeds += [(gain.clip(0).sum(), gain) for gain in gains]
        tries, old = [], _labelled(pools, chosen, blur)
        for _, gain in sorted(seeds, key=lambda seed: -seed[0])[: self.seeds * len(pools)]:
            new = [(pool.fits @ gain.clip(0)).argmax() for pool in pools]
            labels = np.where(gain > 0.1, chosen.shape[1], old)
            kept = _chosen(pools, labels, chosen.shape[1])
            tries.append(_settled(pools, np.column_stack([kept, new]), blur))
        return max(tries, key=lambda grown: _scores(pools, grown, blur).max(axis=1).sum())


def _averaging(points: Array, count: int) -> csr_array:
    """The matrix that averages values over each point's `count` neighbours."""
    count = min(count, len(points))
    near = KDTree(points).query(points, k=np.arange(count) + 1)[1]
    return csr_array((np.full(near.size, 1 / count), near.ravel(), np.arange(len(points) + 1) * count))


def _scores(pools: list[Candidates], chosen: Array, blur: csr_array) -> Array:
    """(Gaussians, links): how well each would fit all the views, were it on that link."""
    return np.asarray(
        blur @ np.sum([pool.fits[own] for pool, own in zip(pools, chosen, strict=True)], axis=0).T
    )


def _labelled(pools: list[Candidates], chosen: Array, blur: csr_array) -> Array:
    return np.asarray(_scores(pools, chosen, blur).argmax(axis=1))


def _chosen(pools: list[Candidates], labels: Array, count: int) -> Array:
    """(views, links): the candidate that suits each link's Gaussians best."""
    members = (labels[:, None] == np.arange(count)).astype(float)
    return np.array([(pool.fits @ members).argmax(axis=0) for pool in pools])


def _settled(pools: list[Candidates], chosen: Array, blur: csr_array) -> Array:
    for _ in range(4):
        chosen, last = _chosen(pools, _labelled(pools, chosen, blur), chosen.shape[1]), chosen
        if np.array_equal(chosen, last):
            break
    return chosen


def _gain(pools: list[Candidates], before: Array, old: Array, after: Array, new: Array) -> float:
    """Over the half of the views that gain most, as a joint need not move in all."""
    gains = sorted(pool.gain(a, old, b, new) for pool, a, b in zip(pools, before, after, strict=True))
    return float(np.mean(gains[len(gains) // 2 :]))


def _spread(scores: Array, means: Samples, margin: float) -> Array:
    """Each Gaussian's link. One that cannot tell takes that of the nearest that can, and faces its way.

    It may be hidden in the other views, or lie on a plain face that slides along itself as a drawer does.
    """
    rivals = scores > scores.max(axis=1, keepdims=True) - margin
    labels, known = scores.argmax(axis=1), np.flatnonzero(rivals.sum(axis=1) == 1)
    if not len(known):
        return np.asarray(labels)
    keys = np.column_stack([means.points, _FACING * means.normals])
    nearby = labels[known[KDTree(keys[known]).query(keys)[1]]]
    return np.asarray(np.where(rivals[np.arange(len(labels)), nearby], nearby, labels))
