"""The sparse stages, as a method that `jostle.segment` takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from jostle.geometry.transforms import inverse
from jostle.runtime.arrays import Array
from jostle.segmentation.method import Comparison, Shape
from jostle.segmentation.sparse.accumulation import AccumulationSettings, Trial
from jostle.segmentation.sparse.hulls import hull_labels, point_labels
from jostle.segmentation.sparse.hypotheses import HypothesisSettings, find_hypotheses
from jostle.segmentation.sparse.model import FeatureModel
from jostle.segmentation.sparse.verification import Matches, VerificationSettings, camera_motion
from jostle.sensing.features.extraction import Features, FeatureSettings, find_features
from jostle.sensing.frame import Frame


@dataclass(frozen=True, eq=False)
class SparseHypotheses:
    """A frame's features, and the objects that they are taken for."""

    frame: Frame
    features: Features
    objects: Mapping[int, tuple[FeatureModel, Shape]]

    @cached_property
    def labels(self) -> Array:
        return hull_labels(self.features, self._groups, self.frame.rgb.shape[:2])

    @property
    def support(self) -> Array:
        return point_labels(self.features, self._groups, self.frame.rgb.shape[:2])

    @cached_property
    def shapes(self) -> Mapping[int, Shape]:
        shown = np.unique(self.labels)
        return {number: shape for number, (_, shape) in self.objects.items() if number in shown}

    @property
    def _groups(self) -> dict[int, Array]:
        return {number: model.visible for number, (model, _) in self.objects.items() if len(model.visible)}


@dataclass(frozen=True)
class SparseMethod:
    """Shapes among corners and colour regions, tested by their matches. Masks are convex hulls."""

    features: FeatureSettings = field(default_factory=FeatureSettings)
    hypotheses: HypothesisSettings = field(default_factory=HypothesisSettings)
    verification: VerificationSettings = field(default_factory=VerificationSettings)
    accumulation: AccumulationSettings = field(default_factory=AccumulationSettings)

    def observe(self, frame: Frame, rng: np.random.Generator) -> SparseHypotheses:
        features = find_features(frame, self.features)
        found = find_hypotheses(features.points, features.areas, self.hypotheses, rng)
        objects = [(FeatureModel.of_candidates(features, members), shape) for members, shape in found]
        return SparseHypotheses(frame, features, dict(enumerate(objects, start=1)))

    def compare(
        self, before: SparseHypotheses, after: SparseHypotheses, rng: np.random.Generator
    ) -> Comparison[SparseHypotheses]:
        everything = FeatureModel.of_candidates(before.features, np.arange(len(before.features)))
        scene = Matches.of(everything, after.features, self.verification)
        T_world_before, T_world_after = before.frame.T_world_camera, after.frame.T_world_camera
        if T_world_before is None or T_world_after is None:
            T_after_before = camera_motion(scene, rng)
        else:
            T_after_before = inverse(T_world_after) @ T_world_before
        assert after.frame.camera is not None  # It has features.
        trial = Trial(before.features, scene, T_after_before, after.frame.camera, self.accumulation, rng)
        fates = dict(enumerate(trial.fates(list(before.objects.values())), start=1))
        kept = {number: (fate.after, fate.shape) for number, fate in fates.items() if fate.after is not None}
        arrived = enumerate(_unclaimed(after, [model for model, _ in kept.values()]), start=len(fates) + 1)
        return Comparison(
            replace(before, objects={number: (fate.before, fate.shape) for number, fate in fates.items()}),
            replace(after, objects=kept | dict(arrived)),
            T_after_before,
            {number: fate.motion for number, fate in fates.items() if fate.motion is not None},
        )


def _unclaimed(seen: SparseHypotheses, models: list[FeatureModel]) -> list[tuple[FeatureModel, Shape]]:
    """The hypotheses that are mostly not part of `models`, without the features that are."""
    free = np.ones(len(seen.features), bool)
    for model in models:
        free[model.visible] = False
    return [
        (model[free[model.seen_as]], shape)
        for model, shape in seen.objects.values()
        if free[model.seen_as].mean() > 0.5
    ]
