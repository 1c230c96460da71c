"""How far a vector lies from the blends of an object's vectors.

A side that was never learned looks much like a blend of those around it, so this is far less for the
right object than the distance to its nearest view.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jostle.runtime.arrays import Array

_MOST_DIRECTIONS = 24
"""So that an object with very many views costs no more, and does not come to explain everything."""

_FAINTEST = 0.05
"""A direction that takes up less than this share of a step along it is not worth its cost."""


@dataclass(frozen=True, eq=False)
class Span:
    """Least |x − mean − Σ wᵢ (vᵢ − mean)|² + stiffness · |w|², solved once for every x."""

    mean: Array
    directions: Array
    """Orthogonal rows. The square of a row's length is the share of a step along it that is forgiven."""

    @classmethod
    def of(cls, vectors: Array, stiffness: float) -> Span:
        if len(vectors) == 1:
            return cls(vectors[0], vectors[:0])
        centred = vectors - (mean := vectors.mean(axis=0))
        energies, blends = np.linalg.eigh(centred @ centred.T)
        kept = np.flatnonzero(energies > _FAINTEST * stiffness)[-_MOST_DIRECTIONS:]
        return cls(mean, (blends[:, kept] / np.sqrt(energies[kept] + stiffness)).T @ centred)


class Spans:
    """Those of all objects, measured in one product."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._means = np.stack([span.mean for span in spans])
        self._directions = np.concatenate([span.directions for span in spans])
        self._owners = np.repeat(np.arange(len(spans)), [len(span.directions) for span in spans])
        self._offsets = np.concatenate([span.directions @ span.mean for span in spans])
        self.squared_lengths = np.einsum("ij,ij->i", self._means, self._means)
        self.freedoms = self._totals(np.einsum("ij,ij->i", self._directions, self._directions))
        """In how many ways each object's vectors truly differ. Near copies of a view add next to nothing."""

    def distances(self, vector: Array) -> Array:
        """Squared, for each object."""
        from_means = vector @ vector + self.squared_lengths - 2 * (self._means @ vector)
        forgiven = self._totals((self._directions @ vector - self._offsets) ** 2)
        return np.asarray(np.maximum(from_means - forgiven, 0))

    def _totals(self, values: Array) -> Array:
        return np.bincount(self._owners, values, len(self._means))
