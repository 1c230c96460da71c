"""Measures of each numbered piece of a surface."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jostle.runtime.arrays import Array, Rgb
from jostle.runtime.kernels import kernel
from jostle.sensing.surface import LOG_LEVELS, Surface

_HUES, _HUE_STEP = 11, 0.2
"""Bins along the logarithms of red over green and of blue over green, and their width."""

_SHADES, _SHADE_STEP = 4, 0.8
"""The same for the brightness, whose bins are wide because light and shade change it."""

_FAR = 1e6
"""In [m]: the top and bottom of a piece with no cells."""


@dataclass(frozen=True, eq=False)
class Pieces:
    """A row for each number, 0 included. Rows are sums, so that pieces are quickly joined."""

    sums: Array
    """Of the cells: 1, the point, the normal, their dot product, the area, and the point's outer square."""
    colours: Array
    """Histograms."""
    top: Array
    bottom: Array
    """Heights in [m]."""

    @classmethod
    def measure(cls, surface: Surface, labels: Array, ground: Array) -> Pieces:
        """`ground` is the plane that heights are taken from."""
        count, focal = int(labels.max()) + 1, surface.camera.fx * surface.camera.fy
        sums, top, bottom = _moments(labels, count, surface.points, surface.normals, ground, focal)
        return cls(sums, _histograms(labels, count, surface.picture, LOG_LEVELS), top, bottom)

    def joined(self, groups: Array) -> Pieces:
        """`groups` has the new number of each piece."""
        return self.gathered(groups == np.arange(groups.max() + 1)[:, None])

    def gathered(self, member: Array) -> Pieces:
        """`member` has a row for each new piece, which says whether it has each of these."""
        top, bottom = np.where(member, self.top, -_FAR), np.where(member, self.bottom, _FAR)
        return Pieces(member @ self.sums, member @ self.colours, top.max(axis=1), bottom.min(axis=1))

    @property
    def cells(self) -> Array:
        return self.sums[:, 0]

    @property
    def area(self) -> Array:
        """In [m²], as seen from the camera."""
        return self.sums[:, 8]

    @property
    def centre(self) -> Array:
        return self._means[:, 1:4]

    @property
    def normal(self) -> Array:
        """The mean, which is shorter than 1 unless the piece is flat."""
        return self._means[:, 4:7]

    @property
    def sides(self) -> Array:
        """Of the solid box with the same spread, in [m], from the shortest."""
        spread = self._means[:, 9:].reshape(-1, 3, 3) - self.centre[:, None] * self.centre[..., None]
        return np.asarray(np.sqrt(12 * np.linalg.eigvalsh(spread).clip(0)))

    @property
    def bulge(self) -> Array:
        """About the angle in [rad] by which normals lean away from the centre; negative in a hollow."""
        means, centre = self._means, self.centre
        radius = np.sqrt(np.maximum(means[:, 9::4].sum(axis=1) - (centre * centre).sum(axis=1), 1e-12))
        return np.asarray((means[:, 7] - (centre * self.normal).sum(axis=1)) / radius)

    def likeness(self, other: Pieces) -> Array:
        """Of the colours of each of these pieces and each of `other`, from 0 to 1 (Bhattacharyya)."""
        ours, theirs = (np.sqrt(p.colours / np.maximum(p.cells, 1)[:, None]) for p in (self, other))
        return np.asarray(ours @ theirs.T)

    def hue_likeness(self, other: Pieces) -> Array:
        """Like `likeness`, in any light or shade."""
        ours, theirs = (
            replace(p, colours=p.colours.reshape(-1, _HUES**2, _SHADES).sum(axis=2)) for p in (self, other)
        )
        return ours.likeness(theirs)

    @cached_property
    def _means(self) -> Array:
        return np.asarray(self.sums / np.maximum(self.sums[:, :1], 1))


@kernel
def _moments(
    labels: Array, count: int, points: Array, normals: Array, ground: Array, focal_squared: float
) -> tuple[Array, Array, Array]:
    sums, top, bottom = np.zeros((count, 18)), np.full(count, -_FAR), np.full(count, _FAR)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            k = labels[y, x]
            if k:
                height = ground[3]
                sums[k, 0] += 1
                sums[k, 8] += points[y, x, 2] ** 2 / focal_squared
                for a in range(3):
                    p, n = float(points[y, x, a]), normals[y, x, a]
                    height += ground[a] * p
                    sums[k, 1 + a] += p
                    sums[k, 4 + a] += n
                    sums[k, 7] += p * n
                    for b in range(3):
                        sums[k, 9 + 3 * a + b] += p * points[y, x, b]
                top[k], bottom[k] = max(top[k], height), min(bottom[k], height)
    return sums, top, bottom


@kernel
def _histograms(labels: Array, count: int, picture: Rgb, logarithms: Array) -> Array:
    """Each cell is shared among the eight nearest bins, so that a slight change of light changes little."""
    bins = np.zeros((count, _HUES, _HUES, _SHADES))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            k = labels[y, x]
            if k:
                red, green = logarithms[picture[2 * y, 2 * x, 0]], logarithms[picture[2 * y, 2 * x, 1]]
                blue = logarithms[picture[2 * y, 2 * x, 2]]
                u = min(max((red - green) / _HUE_STEP + _HUES // 2, 0.0), _HUES - 1.001)
                v = min(max((blue - green) / _HUE_STEP + _HUES // 2, 0.0), _HUES - 1.001)
                w = min(((red + green + blue) / 3 - logarithms[0] + 1e-3) / _SHADE_STEP, _SHADES - 1.001)
                for i, a in ((int(u), 1 + int(u) - u), (int(u) + 1, u - int(u))):
                    for j, b in ((int(v), 1 + int(v) - v), (int(v) + 1, v - int(v))):
                        bins[k, i, j, int(w)] += a * b * (1 + int(w) - w)
                        bins[k, i, j, int(w) + 1] += a * b * (w - int(w))
    return bins.reshape(count, -1)
