"""Linear maps from descriptors to a few dimensions in which distance means unlikeness."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jostle.runtime.arrays import Array


class Projection(NamedTuple):
    mean: Array
    matrix: Array
    """(descriptor dimensions, projected dimensions)."""

    def apply(self, descriptors: Array) -> Array:
        return np.asarray(descriptors @ self.matrix - self.mean @ self.matrix, np.float32)


def principal_components(descriptors: Array, dimensions: int, noise: Array | None = None) -> Projection:
    """PCA. Euclidean distance after it is Mahalanobis distance under `noise`, if that is given.

    Each row of `noise` is the difference between two descriptors of one and the same point.
    """
    whiten = np.eye(descriptors.shape[1])
    if noise is not None:
        variances, directions = np.linalg.eigh(noise.T @ noise / len(noise))
        whiten = directions / np.sqrt(
            variances + 0.2 * variances.mean()
        )  # Real noise is not just this noise.
    mean = descriptors.mean(axis=0)
    centred = descriptors - mean
    directions = np.linalg.eigh(whiten.T @ (centred.T @ centred) @ whiten)[1]
    return Projection(mean, (whiten @ directions[:, ::-1][:, :dimensions]).astype(np.float32))
