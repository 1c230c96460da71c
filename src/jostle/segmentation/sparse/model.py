"""An object as the features that have moved with it, gathered over many moves."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np

from jostle.geometry.kmeans import k_means
from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Array, Points, Transform
from jostle.sensing.features.extraction import Features

UNSEEN = -1

_MAX_FAILURES = 2
"""One may be a wrong match."""


@dataclass(frozen=True, eq=False)
class FeatureModel:
    """One row a feature. A hypothesis is a model whose features are all candidates."""

    points: Points
    """In the camera's frame at the latest moment."""
    descriptors: Array
    """An object array, with an (n, length) array for each feature: its looks from several sides."""
    seen_as: Array
    """Its number among the latest frame's features, or `UNSEEN`."""
    confirmed: Array
    """False for a candidate, which the next move confirms or discards."""
    failures: Array
    """How often it was found elsewhere than the object's motion would have taken it."""
    set_aside: Array
    """It failed in the last move, so it has no say in the next."""

    @classmethod
    def of_candidates(cls, features: Features, chosen: Array) -> FeatureModel:
        descriptors = np.fromiter(features.descriptors[chosen, None], object, len(chosen))
        no = np.zeros(len(chosen), bool)
        return cls(features.points[chosen], descriptors, chosen, no, no.astype(int), no)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: Array) -> FeatureModel:
        return FeatureModel(*(column[chosen] for column in self._columns))

    def __add__(self, other: FeatureModel) -> FeatureModel:
        return FeatureModel(*map(np.concatenate, zip(self._columns, other._columns, strict=True)))

    @property
    def visible(self) -> Array:
        """The numbers of the latest frame's features that are its own."""
        return np.unique(self.seen_as[self.seen_as != UNSEEN])

    def carried(self, T_after_before: Transform, features: Features, followed: Array) -> FeatureModel:
        """The model in the next frame, in which each feature is number `followed` of `features`, or `UNSEEN`.

        A candidate that is not seen again is discarded.
        """
        points = apply(T_after_before, self.points)
        points[followed != UNSEEN] = features.points[followed[followed != UNSEEN]]
        return replace(self, points=points, seen_as=followed)[self.confirmed | (followed != UNSEEN)]

    def tested(self, followed: Array, found: Array) -> FeatureModel:
        """After a move, with two bools a feature: it went along; it was found anywhere at all.

        One that was not found has turned out of sight, which is no failure.
        """
        failed = found & ~followed
        return replace(
            self, confirmed=self.confirmed | followed, failures=self.failures + failed, set_aside=failed
        )

    def without_failures(self) -> FeatureModel:
        return self[self.failures < _MAX_FAILURES]

    def with_looks(self, features: Features, most: int, rng: np.random.Generator) -> FeatureModel:
        """Each visible feature gains its descriptor in `features`. Over `most` are reduced by k-means."""
        descriptors = self.descriptors.copy()
        for row in np.flatnonzero(self.seen_as != UNSEEN):
            looks = np.vstack([descriptors[row], features.descriptors[self.seen_as[row]]])
            descriptors[row] = looks if len(looks) <= most else k_means(looks, most, rng)[0]
        return replace(self, descriptors=descriptors)

    @property
    def _columns(self) -> list[Array]:
        return [getattr(self, column.name) for column in fields(self)]
