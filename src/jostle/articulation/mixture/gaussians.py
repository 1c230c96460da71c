"""The mixture, and the alternating updates that raise its likelihood."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from jostle.articulation.mixture.cloud import Samples, squares
from jostle.articulation.mixture.steps import (
    LINK_GIVE,
    MATCH_NOISE,
    Pulls,
    match_fits,
    scale_of,
    step,
    with_matches,
)
from jostle.articulation.mixture.views import Matches, Views
from jostle.geometry.transforms import from_rotation_translation
from jostle.runtime.arrays import Array

_CANDIDATES = 5
"""The nearest Gaussians, among which a sample is shared out."""


@dataclass(frozen=True, eq=False)
class Mixture:
    """In a view, a Gaussian has the mean R μ + t and the covariance R Σ Rᵀ, by its link's motion."""

    means: Samples
    """In the base view."""
    covariances: Array
    links: Array
    """Each Gaussian's link."""
    motions: Array
    """(views, links, d + 1, d + 1), from the base to each view."""
    shares: Array
    """(views, Gaussians): the part of each view's samples that each Gaussian explains."""

    def placed(self, view: int) -> Samples:
        points, normals, looks = self.means
        moved = Samples(points[:, None], normals[:, None], looks).moved(self.motions[view, self.links])
        return Samples(moved.points[:, 0], moved.normals[:, 0], looks)

    def take(self, chosen: Array) -> Mixture:
        """Some of the Gaussians."""
        kept = self.means.take(chosen), self.covariances[chosen], self.links[chosen]
        return Mixture(*kept, self.motions, self.shares[:, chosen])

    def links_at(self, points: Array) -> Array:
        """The link of the Gaussian that is nearest to each point of the base view."""
        return np.asarray(self.links[KDTree(self.means.points).query(points)[1]])


class Moments(NamedTuple):
    """Of the samples that each Gaussian explains in one view."""

    counts: Array
    offsets: Array
    """Their mean, less the Gaussian's."""
    scatters: Array
    """Their covariance."""
    likelihood: float
    """The mean logarithm, over all samples."""


def least_squares(mixture: Mixture, view: int, moments: Moments, matches: Matches) -> Array:
    """A step of each link's motion towards the samples of all its Gaussians, and towards its matches."""
    T, (points, normals, _) = mixture.motions[view], mixture.placed(view)
    links = np.arange(len(T))[:, None]
    across = np.einsum("ni,nij,nj->n", mixture.means.normals, mixture.covariances, mixture.means.normals)
    weights = (mixture.links == links) * np.minimum(moments.counts, 2) / (2 * across)
    gaps, each = (moments.offsets * normals).sum(axis=1), (len(T), 1, 1)
    pulls = Pulls(np.tile(points, each), np.tile(normals, each), np.tile(gaps, each[:2]), weights)
    matched = (mixture.links_at(matches.source) == links) * match_fits(T, matches) / MATCH_NOISE**2
    scale = np.average(scale_of(T), weights=weights.sum(axis=1) + 1e-9)
    return step(T, with_matches(pulls, T, matches, matched), scale, LINK_GIVE)


def principal_axes(mixture: Mixture, view: int, moments: Moments, matches: Matches) -> Array:
    """The paper's update, for one Gaussian a link: onto the mean and the principal axes of its samples.

    Axes have no sign, so the turn nearest to the last is taken. A round Gaussian keeps the last.
    """
    last = mixture.motions[view, :, :-1, :-1]
    sizes, ours = np.linalg.eigh(mixture.covariances)
    theirs = np.linalg.eigh(moments.scatters)[1]
    theirs = theirs * np.where((theirs * (last @ ours)).sum(axis=1, keepdims=True) < 0, -1, 1)
    turns = theirs @ ours.transpose(0, 2, 1)
    clear = (
        (sizes[:, 1:] > 1.3 * sizes[:, :-1]).all(axis=1) & (np.linalg.det(turns) > 0) & (moments.counts > 3)
    )
    turns = np.where(clear[:, None, None], turns, last)
    centres = mixture.placed(view).points + moments.offsets
    return from_rotation_translation(turns, centres - np.einsum("nij,nj->ni", turns, mixture.means.points))


@dataclass(frozen=True)
class UpdateSettings:
    motions: Callable[[Mixture, int, Moments, Matches], Array] = least_squares
    outliers: float = 0.02
    """The density of the outlier class, as a share of that of a small Gaussian at its mean."""
    thinnest: float = 0.08
    """In [unit]: the least standard deviation of a Gaussian."""
    inertia: float = 4.0
    """Samples that the starting covariance counts for, as a small Gaussian has only a few of its own."""
    rounds: int = 12
    settled: float = 1e-4
    """A rise of the mean log-likelihood below which the rounds end."""


def maximise(mixture: Mixture, views: Views, settings: UpdateSettings) -> Mixture:
    """Update the Gaussians and then the motions, until the likelihood settles."""
    start, last = mixture.covariances, -np.inf
    for _ in range(settings.rounds):
        moments = [expect(mixture, n, cloud.samples, settings) for n, cloud in enumerate(views.clouds)]
        mixture, moments = _reshaped(mixture, moments, start, settings)
        motions = np.array(
            [
                settings.motions(mixture, n, *own)
                for n, own in enumerate(zip(moments, views.matches, strict=True))
            ]
        )
        mixture = replace(mixture, motions=motions)
        likelihood = float(np.mean([own.likelihood for own in moments]))
        if abs(likelihood - last) < settings.settled:
            break
        last = likelihood
    return mixture


def expect(mixture: Mixture, view: int, samples: Samples, settings: UpdateSettings) -> Moments:
    """Share out the samples of one view among the Gaussians and the outlier class."""
    placed, linear = mixture.placed(view), mixture.motions[view, mixture.links, :-1, :-1]
    count, d = placed.points.shape
    covariances = linear @ mixture.covariances @ linear.transpose(0, 2, 1)
    peaks = mixture.shares[view] / np.sqrt((2 * np.pi) ** d * np.linalg.det(covariances))
    near = KDTree(placed.keys).query(samples.keys, k=np.arange(min(count, _CANDIDATES)) + 1)[1]
    each = samples.take(np.arange(len(near))[:, None])
    offsets = each.points - placed.points[near]
    whitened = np.einsum("nki,nkij->nkj", offsets, np.linalg.cholesky(np.linalg.inv(covariances))[near])
    densities = peaks[near] * np.exp(-(squares(whitened) + each.unlikeness(placed.take(near))) / 2)
    totals = densities.sum(axis=1) + settings.outliers * peaks.mean() + 1e-300
    owned, near, offsets = (densities / totals[:, None]).ravel(), near.ravel(), offsets.reshape(-1, d)
    products = np.column_stack([offsets, (offsets[:, None] * offsets[..., None]).reshape(-1, d * d)])
    counts = np.bincount(near, owned, count) + 1e-9
    means = np.column_stack([np.bincount(near, owned * row, count) for row in products.T]) / counts[:, None]
    scatters = means[:, d:].reshape(-1, d, d) - means[:, None, :d] * means[:, :d, None]
    return Moments(counts, means[:, :d], scatters, float(np.log(totals).mean()))


def _reshaped(
    mixture: Mixture, moments: list[Moments], start: Array, settings: UpdateSettings
) -> tuple[Mixture, list[Moments]]:
    """With the likeliest means, covariances and shares; and the moments about the new means."""
    counts, offsets, scatters = (np.array([own[n] for own in moments]) for n in range(3))
    linear = mixture.motions[:, mixture.links, :-1, :-1]
    back, total = np.linalg.inv(linear), counts.sum(axis=0)
    returned = np.einsum("vnij,vnj->vni", back, offsets)
    shifts = np.einsum("vn,vni->ni", counts, returned) / total[:, None]
    returned -= shifts
    spreads = back @ scatters @ back.swapaxes(2, 3) + returned[..., None] * returned[..., None, :]
    covariances = np.einsum("vn,vnij->nij", counts, spreads) + settings.inertia * start
    covariances = covariances / (total + settings.inertia)[:, None, None]
    covariances += settings.thinnest**2 * np.eye(start.shape[-1])
    means = mixture.means._replace(points=mixture.means.points + shifts)
    shares = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
    left = np.einsum("vnij,vnj->vni", linear, returned)
    updated = replace(mixture, means=means, covariances=covariances, shares=shares)
    return updated, [own._replace(offsets=rest) for own, rest in zip(moments, left, strict=True)]
