"""The motions that links may have made from the base to one view, and the Gaussians that each suits."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from jostle.articulation.mixture.cloud import ACROSS, FITTING, Cloud, Samples, squares
from jostle.articulation.mixture.guesses import GuessSettings, match_pairs, vote
from jostle.articulation.mixture.steps import LINK_GIVE, align, match_fits, scale_of
from jostle.articulation.mixture.views import Views
from jostle.geometry.transforms import apply, rotation_angle
from jostle.runtime.arrays import Array


@dataclass(frozen=True)
class CandidateSettings:
    guesses: GuessSettings = field(default_factory=GuessSettings)
    reaches: tuple[float, ...] = (1.2, 1.2, 0.8, 0.8, 0.5, 0.5, 0.35, 0.3)
    """In [unit], for each step that refines a guess."""
    give: tuple[float, float] = (0.005, 0.0005)
    """Of a guess's size and foreshortening. Any more, and a shear would pass for a hinge that opens."""
    distinct: tuple[float, float] = (3.0, 1.0)
    """In [unit], in photos and with depth. A smaller shift is perspective or noise, and needs no new link."""
    spots: int = 150
    """Gaussians that refine a guess."""
    turn_cost: float = 0.25
    """With depth, the share of its fit that a half turn loses. A plain box fits as well turned over."""


class Candidates:
    def __init__(self, views: Views, view: int, means: Samples, settings: CandidateSettings) -> None:
        self._base, self._cloud = views.clouds[views.base], views.clouds[view]
        self._means, self._matches, self._settings = means, views.matches[view], settings
        self._owners = KDTree(means.points).query(self._matches.source)[1]
        d = means.points.shape[1]
        self.motions = np.zeros((0, d + 1, d + 1))
        self.fits = np.zeros((0, len(means.points)))
        """(motions, Gaussians): about 1 where a motion puts a Gaussian on its like, more with a match."""

    def extend(self, chosen: Array, labels: Array, rng: np.random.Generator) -> None:
        """Add motions for what the links, with their `chosen` motions and `labels`, leave unexplained."""
        settings = self._settings
        free = self.fits[chosen].max(axis=0, initial=0) < FITTING
        spots, matches = self._means.take(free), self._matches.take(free[self._owners])
        rest = self._cloud.samples.take(self._coverage(chosen, labels) < FITTING)
        guesses = [self.motions[chosen]]
        for scale in self._scales(chosen):
            zoom = np.diag([*[scale] * spots.points.shape[1], 1.0])
            pairs = match_pairs(spots.moved(zoom), rest, settings.guesses, rng)
            for voters in (pairs, matches._replace(source=scale * matches.source)):
                guesses.append(vote(voters, settings.guesses) @ zoom)
        if not len(chosen):
            guesses.append(self._unmoved()[None])
        self._add(self._aligned(np.concatenate(guesses), free, settings.give, rng))

    def polish(self, chosen: Array, labels: Array, rng: np.random.Generator) -> None:
        """Add each link's motion as its own Gaussians would have it."""
        for link, number in enumerate(chosen):
            self._add(self._aligned(self.motions[[number]], labels == link, LINK_GIVE, rng))

    def gain(self, before: Array, old: Array, after: Array, new: Array) -> float:
        """The share that one choice of motions and labels explains more than another.

        It is the lesser of the gains in Gaussians and in samples, so that no part gains by lying on another.
        Nor does a surface that became hidden gain by lying on one that came into view.
        """
        each = np.arange(len(old))
        ours = self.fits[before[old], each].clip(0, 1), self.fits[after[new], each].clip(0, 1)
        theirs = self._coverage(before, old), self._coverage(after, new)
        last = apply(self.motions[before], self._means.points)
        now = apply(self.motions[after], self._means.points)[new, each]
        came_from = apply(np.linalg.inv(self.motions[before]), now)[old, each]
        unseen = self._cloud.hides(last[old, each]) & self._base.hides(came_from)
        telling = (squares(now - last).min(axis=0) > self._settings.distinct[now.shape[1] - 2] ** 2) & ~unseen
        return min(
            float((ours[1] - ours[0])[telling].sum() / (ours[1].sum() + 1)),
            float((theirs[1] - theirs[0]).sum() / (theirs[1].sum() + 1)),
        )

    def _coverage(self, chosen: Array, labels: Array) -> Array:
        """How well each sample of the view is explained."""
        best = np.zeros(len(self._cloud.samples.points))
        for link, number in enumerate(chosen):
            if (labels == link).any():
                own = Cloud(self._means.take(labels == link), self._base.keypoints, self._base.unit)
                back = self._cloud.samples.moved(np.linalg.inv(self.motions[number]))
                best = np.maximum(best, own.nearest(back, ACROSS)[1])
        return best

    def _unmoved(self) -> Array:
        d = self._means.points.shape[1]
        return np.diag([*[self._base.unit / self._cloud.unit] * d, 1.0])

    def _scales(self, chosen: Array) -> list[float]:
        """Until a link tells, either the object kept its area or the camera its distance."""
        if len(chosen):
            return [float(scale_of(self.motions[chosen[0]]))]
        kept = self._base.unit / self._cloud.unit
        return [kept] if abs(kept - 1) < 0.05 else [kept, 1.0]

    def _aligned(self, T: Array, own: Array, give: tuple[float, float], rng: np.random.Generator) -> Array:
        most = self._settings.spots
        spots = self._means.take(rng.permutation(np.flatnonzero(own))[:most])
        matches = self._matches.take(rng.permutation(np.flatnonzero(own[self._owners]))[:most])
        return align(T, spots, matches, self._cloud, self._settings.reaches, give)

    def _add(self, T: Array) -> None:
        fits = self._cloud.nearest(self._means.moved(T), ACROSS)[1]
        if self._cloud.surface is not None:
            fits *= (
                1 - self._settings.turn_cost * np.array([rotation_angle(one) for one in T])[:, None] / np.pi
            )
        np.add.at(fits.T, self._owners, match_fits(T, self._matches).T)
        self.motions, self.fits = np.concatenate([self.motions, T]), np.concatenate([self.fits, fits])
