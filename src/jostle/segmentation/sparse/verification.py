"""Where a model's features are in the next frame, and the rigid motion that took them there."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from jostle.geometry.ransac import Consensus
from jostle.geometry.rigid import fit_rigid_robust
from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Array, Points, Transform
from jostle.segmentation.sparse.hypotheses import tolerances
from jostle.segmentation.sparse.model import UNSEEN, FeatureModel
from jostle.sensing.features.extraction import Features
from jostle.sensing.features.matching import clear_matches, distances_between


@dataclass(frozen=True)
class VerificationSettings:
    max_distance: float = 0.65
    """Between the descriptors of one feature in two frames."""
    ratio: float = 0.9
    """Of the best distance to the next. RANSAC bears the wrong matches that this lets through."""
    tolerance: float = 0.008
    """In [m] within a distance of 1 m, between where a point should be and where it is."""
    min_inliers: int = 6
    """Twice what fixes a motion."""
    min_own_inliers: int = 4
    """Of those, in the hypothesis itself. The rest may be on other faces of the object."""
    min_displacement: float = 0.03
    """In [m], of the object's points. The translation alone is large for any spin far from the camera."""
    min_width: float = 0.005
    """In [m]: the spread across their longest direction that points need to fix a rotation."""
    min_scene_length: float = 0.4
    """In [m]. If only points closer together than this move as one, they are an object, not the scene."""
    trials: int = 1000


@dataclass(frozen=True, eq=False)
class Matches:
    """Of a model's features among the next frame's."""

    model: FeatureModel
    features: Features
    distances: Array
    """From the nearest of each feature's descriptors."""
    partners: Array
    """The clear match of each by its looks alone, or `UNSEEN`."""
    settings: VerificationSettings

    @classmethod
    def of(cls, model: FeatureModel, features: Features, settings: VerificationSettings) -> Matches:
        partners, distances = np.full(len(model), UNSEEN), np.empty((0, len(features)))
        if len(model):
            distances = distances_between(np.vstack(list(model.descriptors)), features.descriptors)
            if len(distances) > len(model):
                starts = np.cumsum([0, *map(len, model.descriptors[:-1])])
                distances = np.minimum.reduceat(distances, starts)
        rows, columns = clear_matches(distances, settings.max_distance, settings.ratio)
        partners[rows] = columns
        return cls(model, features, distances, partners, settings)

    @property
    def found(self) -> Array:
        return np.asarray(self.partners != UNSEEN)

    def __getitem__(self, chosen: Array) -> Matches:
        return Matches(
            self.model[chosen], self.features, self.distances[chosen], self.partners[chosen], self.settings
        )

    def agree_with(self, T_after_before: Transform) -> Array:
        """Whose clear match is where that motion takes it."""
        agree = self.found
        target = self.features.points[self.partners[agree]]
        misses = np.linalg.norm(apply(T_after_before, self.model.points[agree]) - target, axis=1)
        agree[agree.copy()] = misses < tolerances(target, self.settings.tolerance)
        return agree

    def followed(self, T_after_before: Transform) -> Array:
        """For each, the most alike feature at the place where that motion takes it, or `UNSEEN`.

        With the place known, repeated print can be matched too.
        """
        if self.distances.size == 0:
            return np.full(len(self.model), UNSEEN)
        misses = distances_between(apply(T_after_before, self.model.points), self.features.points)
        near = misses < tolerances(self.features.points, self.settings.tolerance)
        distances = np.where(near, self.distances, np.inf)
        return np.where(distances.min(axis=1) < self.settings.max_distance, distances.argmin(axis=1), UNSEEN)

    def motion(self, among: Array, least: int, rng: np.random.Generator) -> Consensus | None:
        """The `T_after_before` of most of the features flagged in `among`, if `least` share one."""
        rows = np.flatnonzero(among & self.found & ~self.model.set_aside)
        target, settings = self.features.points[self.partners[rows]], self.settings
        if len(rows) < least:
            return None
        fit = fit_rigid_robust(
            self.model.points[rows], target, tolerances(target, settings.tolerance), rng, settings.trials
        )
        if fit is None or fit.inliers.sum() < least:
            return None
        return Consensus(fit.model, np.isin(np.arange(len(self.model)), rows[fit.inliers]))


def camera_motion(matches: Matches, rng: np.random.Generator) -> Transform:
    """`T_after_before` of the scene, from all of a frame's features. No motion, if enough of them stayed."""
    stayed, settings = matches.agree_with(np.eye(4)), matches.settings
    fit = matches.motion(matches.found, settings.min_inliers, rng)
    # A large printed object may well have more features than all the rest.
    if fit is None or (stayed & ~fit.inliers).sum() >= max(2 * settings.min_inliers, fit.inliers.sum() / 10):
        return np.eye(4)
    length = np.linalg.norm(np.ptp(matches.model.points[fit.inliers], axis=0))
    return fit.model if length > settings.min_scene_length else np.eye(4)


def fixes_rotation(points: Points, settings: VerificationSettings) -> bool:
    """Points along one line leave the turn about it open."""
    return (
        len(points) >= settings.min_inliers
        and np.linalg.eigvalsh(np.cov(points.T))[1] > settings.min_width**2
    )
