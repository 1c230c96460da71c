"""The projection and the classes that the quantised search sorts every library by."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from jostle.geometry.kmeans import k_means
from jostle.recognition import nibbles
from jostle.recognition.projection import Projection, principal_components
from jostle.runtime.arrays import Array

_LEVELS_A_DEVIATION = 2.8
"""Sixteen levels then span ±2.7 deviations, which loses least on a bell curve."""


class Vocabulary(NamedTuple):
    mean: Array
    matrix: Array
    tree: Array

    @classmethod
    def train(cls, descriptors: Array, noise: Array | None, rng: np.random.Generator) -> Vocabulary:
        """From descriptors of any pictures. `noise` is as in `principal_components`."""
        mean, matrix = principal_components(descriptors, nibbles.DIMENSIONS, noise)
        # A random rotation evens the dimensions out, so that one step of quantisation suits all.
        matrix = matrix @ np.linalg.qr(rng.normal(size=(nibbles.DIMENSIONS,) * 2))[0].astype(np.float32)
        matrix *= _LEVELS_A_DEVIATION / Projection(mean, matrix).apply(descriptors).std()
        points = _levels(mean, matrix, descriptors)
        branches, branch = k_means(points, nibbles.BRANCHES, rng)
        leaves = [k_means(points[branch == b], nibbles.BRANCHES, rng)[0] for b in range(nibbles.BRANCHES)]
        return cls(mean, matrix, nibbles.as_tree(nibbles.pack(branches), nibbles.pack(np.vstack(leaves))))

    @classmethod
    def load(cls, path: Path) -> Vocabulary:
        with np.load(path) as arrays:
            return cls(*(arrays[field] for field in cls._fields))

    def save(self, path: Path) -> None:
        np.savez(path, mean=self.mean, matrix=self.matrix, tree=self.tree)

    def pack(self, descriptors: Array) -> Array:
        return nibbles.pack(_levels(self.mean, self.matrix, descriptors))


def _levels(mean: Array, matrix: Array, descriptors: Array) -> Array:
    return Projection(mean, matrix).apply(descriptors) + np.float32(7.5)
