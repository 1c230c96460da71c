"""The paper's search: PCA, k-means classes, and a kd-tree over their centres.

All three are trained on the library's own patches, so each new object retrains them.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.geometry.kmeans import k_means
from jostle.recognition.matching import Matches
from jostle.recognition.projection import Projection, principal_components
from jostle.runtime.arrays import Array

_TRAINING_PATCHES = 40_000
"""As many as steady a covariance of 1,024 dimensions."""

_KD_TREE: dict[str, bool | int | float | str] = {"algorithm": 1, "trees": 1}
"""FLANN's tree has one point a leaf, and is searched best bin first until `checks` leaves are seen."""


@dataclass(frozen=True)
class ClassSearch:
    dimensions: int = 20
    class_size: int = 20
    """On average."""
    leaves: int = 200
    """The most that are visited for one patch."""
    alike: float = 0.5
    """The distance from which patches are unrelated. The paper does not use it, but a dense check does."""
    seed: int = 0

    @property
    def fingerprint(self) -> str:
        return "whole descriptors"

    def encode(self, descriptors: Array) -> Array:
        """A byte for each value, which spans four times its root mean square each way."""
        return np.clip(np.rint(descriptors * _gain(descriptors)), -127, 127).astype(np.int8).view(np.uint8)

    def index(self, codes: Sequence[Array]) -> ClassIndex:
        rng, stride = np.random.default_rng(self.seed), sum(map(len, codes)) // _TRAINING_PATCHES + 1
        projection = principal_components(np.vstack([_decode(c[::stride]) for c in codes]), self.dimensions)
        points = np.vstack([projection.apply(_decode(c)) for c in codes])
        centres, members = _classes(points, self.class_size, rng)
        cv2.setRNGSeed(self.seed)  # FLANN draws the axis of each split from the widest five.
        return ClassIndex(self, projection, points, members, cv2.flann.Index(centres, _KD_TREE))


@dataclass(frozen=True, eq=False)
class ClassIndex:
    search: ClassSearch
    projection: Projection
    points: Array
    members: list[Array]
    """The patches of each class."""
    tree: cv2.flann.Index

    def project(self, descriptors: Array) -> Array:
        return self.projection.apply(descriptors)

    def match(self, projected: Array) -> Matches:
        """Every member of each patch's nearest class, with a weight of one over the size of the class."""
        if len(projected) == 0:
            return Matches(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32))
        nearest = self.tree.knnSearch(projected, 1, params={"checks": self.search.leaves})[0]
        classes = [self.members[number] for number in np.asarray(nearest, np.int64).ravel()]
        sizes = np.array([len(members) for members in classes])
        seen = np.repeat(np.arange(len(projected)), sizes)
        return Matches(seen, np.concatenate(classes), (1 / sizes[seen]).astype(np.float32))

    def likeness(self, projected: Array, seen: Array, learned: Array) -> Array:
        distance = np.linalg.norm(projected[seen] - self.points[learned], axis=1)
        return np.asarray(np.maximum(1 - distance / self.search.alike, 0))


def _gain(descriptors: Array) -> np.float32:
    return np.float32(32 * math.sqrt(descriptors.shape[1]))


def _decode(codes: Array) -> Array:
    return codes.view(np.int8) / _gain(codes)


def _classes(points: Array, size: int, rng: np.random.Generator) -> tuple[Array, list[Array]]:
    """Centres and members of classes of about `size`. Two steps of √n classes each cost far less than one."""
    coarse = _groups(k_means(points, math.ceil(math.sqrt(len(points) / size)), rng)[1])
    members = [
        group[fine]
        for group in coarse
        for fine in _groups(k_means(points[group], -(-len(group) // size), rng)[1])
    ]
    return np.array([points[group].mean(axis=0) for group in members]), members


def _groups(labels: Array) -> list[Array]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
