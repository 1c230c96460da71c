"""What the mixture sees of one view. Lengths are in [unit], about the distance between small Gaussians."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Array
from jostle.sensing.surface import Surface

ALONG, ACROSS = 0.7, 0.3
"""In [unit]: the standard deviations of a small Gaussian along its edge or surface, and across it."""

FITTING = 0.25
"""The fit, from 0 to 1, at which a spot counts as explained."""

TILT = 0.3
"""In [rad]: the standard deviation between the normals of one spot in two views."""

_NORMAL_LENGTH = 1.5
"""In [unit], in the search for the nearest sample: enough to keep the two sides of a thin part apart."""

_BEHIND = 1.0
"""In [unit]: a point that is further behind the measured depth is hidden."""


class Samples(NamedTuple):
    """Spots on edges and surfaces, in d = 2 or 3 dimensions."""

    points: Array
    normals: Array
    """Across the edge or out of the surface. Zero for a spot that has none."""
    looks: Array
    """Colour and kind, scaled so that one spot differs by about 1 between views."""

    def take(self, chosen: Array) -> Samples:
        return Samples(self.points[chosen], self.normals[chosen], self.looks[chosen])

    def moved(self, T: Array) -> Samples:
        """A stack of motions gives stacks of points and normals."""
        normals = self.normals @ np.linalg.inv(T[..., :-1, :-1])
        lengths = np.sqrt(squares(normals))[..., None]
        return Samples(apply(T, self.points), normals / np.maximum(lengths, 1e-9), self.looks)

    def unlikeness(self, other: Samples) -> Array:
        """The squared difference of normals and looks, in standard deviations."""
        return np.asarray(squares(self.normals - other.normals) / TILT**2 + squares(self.looks - other.looks))

    @property
    def keys(self) -> Array:
        """The coordinates in which neighbours are sought."""
        return np.concatenate([self.points, _NORMAL_LENGTH * self.normals], axis=-1)


class Keypoints(NamedTuple):
    points: Array
    axes: Array
    """(n, d, d): how each is turned."""
    descriptors: Array
    """Of unit length."""


@dataclass(frozen=True, eq=False)
class Cloud:
    samples: Samples
    keypoints: Keypoints
    unit: float
    """In [px] for a photo, and in [m] for a view with depth."""
    surface: Surface | None = None
    """The whole view, if it has depth."""

    def nearest(self, spots: Samples, across: float) -> tuple[Array, Array]:
        """The sample that is nearest to each of `spots`, and from 0 to 1 how well it fits.

        `across` is the standard deviation in [unit] of the distance along the normal.
        """
        along = max(ALONG, 1.5 * across)
        distances, index = self._tree.query(spots.keys, distance_upper_bound=3 * along)
        index = np.minimum(index, self._tree.n - 1)
        found = self.samples.take(index)
        offsets = found.points - spots.points
        gaps = np.einsum("...i,...i", offsets, spots.normals)
        misfit = (gaps / across) ** 2 + (squares(offsets) - gaps**2) / along**2 + spots.unlikeness(found)
        return index, np.where(np.isfinite(distances), np.exp(-misfit / 2), 0.0)

    def hides(self, points: Array) -> Array:
        """Whether the view can say nothing of each point. A photo does not tell what is in front."""
        if self.surface is None:
            return np.zeros(len(points), bool)
        depth = self.surface.depth
        ahead = np.column_stack([points[:, :2], np.maximum(points[:, 2], 1e-6)])
        cells = np.rint(self.surface.camera.project(ahead)[:, ::-1])
        inside = cells.clip(0, np.array(depth.shape) - 1)
        measured = depth[*inside.astype(int).T] / self.unit
        return np.asarray((inside != cells).any(axis=1) | ~(measured > points[:, 2] - _BEHIND))

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.samples.keys)


def squares(vectors: Array) -> Array:
    """The squared length of each."""
    return np.asarray(np.einsum("...i,...i", vectors, vectors))


def thinned(samples: Samples, spacing: float) -> Array:
    """The numbers of some samples that lie about `spacing` [unit] apart, or face different ways."""
    cells = np.column_stack([np.floor(samples.points / spacing), np.rint(0.75 * samples.normals)])
    codes = cells.astype(np.int64) @ 1021 ** np.arange(cells.shape[1])
    return np.sort(np.unique(codes, return_index=True)[1])
