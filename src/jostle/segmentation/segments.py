"""Pieces of one frame that are smooth or convex, and so seldom span two objects."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Mask
from jostle.runtime.kernels import kernel
from jostle.sensing.surface import JUMP, Surface

_NEIGHBOURS = ((0, 1), (1, 0), (0, -1), (-1, 0))


@dataclass(frozen=True)
class SegmentSettings:
    min_crease: float = 0.3
    """In [rad]: a hollow bend across the window of the normals. The inside of a bowl bends less."""
    min_cells: int = 12
    """A smaller piece is a sliver of an edge, and joins its neighbours."""
    regrowth: int = 8
    """In cells: how far pieces grow back over the edges between them."""
    patch_side: int = 4
    """In cells: as fine as print can tell two motions apart."""


class Segments(NamedTuple):
    """Segments, and the small patches along which one can be split. 0 is the background or a hole."""

    labels: Array
    """The segment of each cell."""
    patches: Array
    """The patch of each cell."""
    borders: Array
    """(2, n) patches, once for each cell of their common border that is not on a crease or a jump."""

    def holding(self, cells: Array) -> Mask:
        """The segment that holds the most of `cells`, given as (n, 2) rows and columns."""
        counts = np.bincount(self.labels[*cells.T], minlength=2)
        return np.asarray(self.labels == 1 + counts[1:].argmax())


def find_segments(surface: Surface, background: Mask, settings: SegmentSettings) -> Segments:
    """Cut what stands on the background at jumps and hollow creases, then share out the cells of the cuts."""
    standing = surface.valid & ~background
    edges = _edges(
        surface.points, surface.normals, surface.noise, standing, surface.window, settings.min_crease
    )
    _, pieces = cv2.connectedComponents((standing & ~edges).view(np.uint8), connectivity=4)
    pieces[np.bincount(pieces.ravel())[pieces] < settings.min_cells] = 0
    cores, piece_of_patch = _squares(pieces, settings.patch_side)
    patches = _regrow(cores, standing, surface.points, surface.normals, settings.regrowth)
    return Segments(piece_of_patch[patches], patches, _borders(cores))


def _squares(pieces: Array, side: int) -> tuple[Array, Array]:
    """`pieces` cut along a grid and numbered anew, and the piece of each new number."""
    rows, columns = np.nonzero(pieces)
    square = rows // side * pieces.shape[1] + columns // side
    keys, numbers = np.unique(pieces[rows, columns].astype(int) * pieces.size + square, return_inverse=True)
    squares = np.zeros(pieces.shape, int)
    squares[rows, columns] = numbers + 1
    return squares, np.append(0, keys // pieces.size)


def _borders(cores: Array) -> Array:
    pairs = []
    for near, far in ((cores[:-1], cores[1:]), (cores[:, :-1], cores[:, 1:])):
        border = (near != far) & (near > 0) & (far > 0)
        pairs.append(np.stack([near[border], far[border]]))
    return np.hstack(pairs)


@kernel
def _edges(points: Array, normals: Array, noise: Array, wanted: Mask, reach: int, min_crease: float) -> Mask:
    """Cells just behind a jump in depth, or in a hollow crease."""
    height, width = wanted.shape
    edges = np.zeros((height, width), np.bool_)
    for y, x in np.argwhere(wanted):
        z = points[y, x, 2]
        jump = JUMP * z + noise[y, x]
        for dy, dx in _NEIGHBOURS:
            if 0 <= y + dy < height and 0 <= x + dx < width and z - points[y + dy, x + dx, 2] > jump:
                edges[y, x] = True
        if not (reach <= y < height - reach and reach <= x < width - reach):
            continue
        for dy, dx in ((0, reach), (reach, 0), (reach, reach), (reach, -reach)):
            if abs(points[y + dy, x + dx, 2] + points[y - dy, x - dx, 2] - 2 * z) > reach * jump:
                continue
            bend = span = 0.0
            for axis in range(3):
                step = points[y + dy, x + dx, axis] - points[y - dy, x - dx, axis]
                bend += step * (normals[y - dy, x - dx, axis] - normals[y + dy, x + dx, axis])
                span += step * step
            if bend > min_crease * np.sqrt(span):
                edges[y, x] = True
    return edges


@kernel
def _regrow(cores: Array, wanted: Mask, points: Array, normals: Array, rounds: int) -> Array:
    """Give each edge cell to the core whose tangent plane it lies nearest to, spreading a cell a round."""
    height, width = wanted.shape
    labels = cores.copy()
    roots = np.arange(height * width).reshape(height, width)
    misfit = np.full((height, width), np.inf)
    loose = np.argwhere(wanted & (cores == 0))
    for _ in range(rounds):
        for y, x in loose:
            for dy, dx in _NEIGHBOURS:
                if not (0 <= y + dy < height and 0 <= x + dx < width) or labels[y + dy, x + dx] == 0:
                    continue
                if abs(points[y + dy, x + dx, 2] - points[y, x, 2]) > 2 * JUMP * points[y, x, 2]:
                    continue
                i, j = divmod(roots[y + dy, x + dx], width)
                off_plane = span = 0.0
                for axis in range(3):
                    step = points[y, x, axis] - points[i, j, axis]
                    off_plane, span = off_plane + step * normals[i, j, axis], span + step * step
                cost = abs(off_plane) + np.sqrt(span) / 2
                if cost < misfit[y, x]:
                    misfit[y, x], labels[y, x], roots[y, x] = cost, cores[i, j], i * width + j
    return labels
