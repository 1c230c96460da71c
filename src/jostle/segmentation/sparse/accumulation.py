"""Every hypothesis is tested against the next frame, and those that moved gather more features."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jostle.geometry.rigid import fit_rigid
from jostle.geometry.transforms import apply, displacement, inverse
from jostle.runtime.arrays import Array, Points, Transform
from jostle.segmentation.method import Motion, Shape
from jostle.segmentation.sparse.hulls import within_hull
from jostle.segmentation.sparse.model import UNSEEN, FeatureModel
from jostle.segmentation.sparse.verification import Matches, fixes_rotation
from jostle.sensing.camera import Camera
from jostle.sensing.features.extraction import Features


@dataclass(frozen=True)
class AccumulationSettings:
    most_descriptors: int = 5
    """Of one feature. Each holds for about 30° of turn."""
    hull_margin: float = 0.015
    """In [m]: how far an object may bulge before or behind its confirmed points."""
    min_intact_share: float = 0.9
    """Of a hypothesis's features. If a moving neighbour takes more, it was a part of that, or two objects."""
    min_still_share: float = 0.3
    """Of a hypothesis's visible features, found where they were. Noise alone hides half of the corners."""


class Fate(NamedTuple):
    """One object in two frames."""

    before: FeatureModel
    after: FeatureModel | None
    """None if it was not found again."""
    motion: Motion | None
    shape: Shape


@dataclass(frozen=True, eq=False)
class Trial:
    """The step from one frame to the next."""

    before: Features
    scene: Matches
    """Of all of the first frame's features."""
    T_after_before: Transform
    """Of all that stood still."""
    camera: Camera
    settings: AccumulationSettings
    rng: np.random.Generator

    def fates(self, objects: Sequence[tuple[FeatureModel, Shape]]) -> Iterator[Fate]:
        """The largest object goes first, and takes in the parts of others that moved with it."""
        taken, stayed = np.zeros(len(self.before), bool), self.scene.agree_with(self.T_after_before)
        waiting = []
        for model, shape in sorted(objects, key=lambda item: -len(item[0].visible)):
            matches = _without(Matches.of(model, self.scene.features, self.scene.settings), taken)
            while (motion := self._move_of(matches, ~(taken | stayed))) is not None:
                fate, left = self._moved(matches, motion, ~(taken | stayed), shape)
                taken[fate.before.visible] = True
                matches = _without(matches[left], taken)
                yield fate
            waiting.append((matches, shape, len(model.visible)))
        for matches, shape, size in waiting:
            rest = _without(matches, taken)
            if len(rest.model.visible) < self.settings.min_intact_share * size:
                # A part of it moved, and so did some of the rest unseen. Only what is seen to stay counts.
                rest = rest[rest.agree_with(self.T_after_before)]
                if len(rest.model) < rest.settings.min_inliers:
                    continue
            yield self._unmoved(rest, shape)

    def _move_of(self, matches: Matches, free: Array) -> Motion | None:
        """Features that stayed have no say, so that a hypothesis over two objects splits."""
        settings = matches.settings
        fit = matches.motion(~matches.agree_with(self.T_after_before), settings.min_own_inliers, self.rng)
        if fit is None:
            return None
        points, along = matches.model.points[fit.inliers], self.scene.agree_with(fit.model) & free
        if displacement(inverse(self.T_after_before) @ fit.model, points) < settings.min_displacement:
            return None
        T = fit.model
        if along.sum() > len(points):
            points = self.before.points[along]
            T = fit_rigid(points, self.scene.features.points[self.scene.partners[along]])
        enough = len(points) >= settings.min_inliers and matches.agree_with(T).any()
        return Motion(T, True, fixes_rotation(points, settings)) if enough else None

    def _moved(self, matches: Matches, motion: Motion, free: Array, shape: Shape) -> tuple[Fate, Array]:
        """Also which of the model's features are left for another object."""
        T, features = motion.T_after_before, matches.features
        followed = matches.followed(T)
        tested = matches.model.tested(followed != UNSEEN, matches.found)
        model = tested.carried(T, features, followed).without_failures()
        model = model.with_looks(features, self.settings.most_descriptors, self.rng)
        along = self.scene.agree_with(T) & free
        seen = np.union1d(model.visible, self.scene.partners[along])
        after = self._with_candidates(model, seen, features.points[seen])
        # The same rule gives the object's extent in the first frame, in hindsight.
        before = matches.model[tested.confirmed]
        outline = self.before.points[np.union1d(before.visible, np.flatnonzero(along))]
        inside = within_hull(self.before, outline, self.camera, self.settings.hull_margin)
        joined = np.setdiff1d(np.flatnonzero(along | (inside & free)), before.visible)
        return Fate(before + self.scene.model[joined], after, motion, shape), ~tested.confirmed

    def _unmoved(self, matches: Matches, shape: Shape) -> Fate:
        """Standing still tests nothing, so candidates stay candidates."""
        fit = matches.motion(matches.found, matches.settings.min_inliers, self.rng)  # It may be nudged.
        T = self.T_after_before if fit is None else fit.model
        model, followed = matches.model, matches.followed(T)
        if (followed != UNSEEN).sum() < self.settings.min_still_share * len(model.visible):
            return Fate(model, None, None, shape)
        outline = apply(T, model.points[model.seen_as != UNSEEN])
        after = self._with_candidates(model.carried(T, matches.features, followed), followed[:0], outline)
        known = fixes_rotation(model.points[followed != UNSEEN], matches.settings)
        return Fate(model, after, Motion(T, False, known), shape)

    def _with_candidates(self, model: FeatureModel, along: Array, outline: Points) -> FeatureModel:
        """New candidates are the features numbered in `along`, and those in the convex hull of `outline`."""
        features = self.scene.features
        inside = np.flatnonzero(within_hull(features, outline, self.camera, self.settings.hull_margin))
        return model + FeatureModel.of_candidates(
            features, np.setdiff1d(np.union1d(along, inside), model.visible)
        )


def _without(matches: Matches, taken: Array) -> Matches:
    seen_as = matches.model.seen_as
    return matches[(seen_as == UNSEEN) | ~taken[seen_as]]
