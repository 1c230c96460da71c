"""Feature matches between views, and the best-connected view as the base."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from jostle.articulation.mixture.cloud import Cloud
from jostle.runtime.arrays import Array
from jostle.sensing.features.matching import clear_matches, distances_between

_FURTHEST = 0.65
"""Between descriptors of unit length. Beyond it a match is nearly always chance."""

_RATIO = 0.85
"""Of the distances to the nearest descriptor and the next."""


class Matches(NamedTuple):
    """Spots of the base view, and where another view may show them."""

    source: Array
    target: Array
    rotations: Array
    """(n, d, d): how each has turned."""

    def take(self, chosen: Array) -> Matches:
        return Matches(self.source[chosen], self.target[chosen], self.rotations[chosen])


@dataclass(frozen=True, eq=False)
class Views:
    clouds: Sequence[Cloud]
    base: int
    """The view with the most matches to the others."""
    matches: Sequence[Matches]
    """From the base to each view. The base has none to itself."""

    @classmethod
    def connect(cls, clouds: Sequence[Cloud]) -> Views:
        pairs = {(n, n): (np.empty(0, int), np.empty(0, int)) for n in range(len(clouds))}
        for a, b in combinations(range(len(clouds)), 2):
            distances = distances_between(clouds[a].keypoints.descriptors, clouds[b].keypoints.descriptors)
            ours, theirs = clear_matches(distances, _FURTHEST, _RATIO)
            pairs[a, b], pairs[b, a] = (ours, theirs), (theirs, ours)
        numbers = range(len(clouds))
        base = max(numbers, key=lambda a: sum(len(pairs[a, b][0]) for b in numbers))
        return cls(clouds, base, [_matches(clouds[base], clouds[b], *pairs[base, b]) for b in numbers])

    @property
    def others(self) -> list[int]:
        return [number for number in range(len(self.clouds)) if number != self.base]


def _matches(base: Cloud, view: Cloud, ours: Array, theirs: Array) -> Matches:
    rotations = view.keypoints.axes[theirs] @ base.keypoints.axes[ours].transpose(0, 2, 1)
    return Matches(base.keypoints.points[ours], view.keypoints.points[theirs], rotations)
