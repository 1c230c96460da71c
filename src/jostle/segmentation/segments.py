"""Pieces of one frame that are smooth or convex, and so seldom span two objects."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Mask
from jostle.runtime.kernels import inlined, kernel
from jostle.segmentation.background import Background
from jostle.sensing.surface import JUMP, Surface

_GRUDGE = 2
"""How much better the background must fit a cell at the foot of an object: it already has the flat ones."""

_PATCH_SIDE = 4
"""In cells: as fine as print can tell two motions apart."""


@dataclass(frozen=True)
class SegmentSettings:
    min_crease: float = 0.3
    """In [rad]: a hollow bend across the window of the normals. The inside of a bowl bends less."""
    rough_crease: float = 3.5
    """With a wavy sensor, a crease must bend this many times as much as the table seems to."""
    neck: int = 2
    """In cells: a narrower bridge is a gap in a crease, and joins nothing."""
    min_cells: int = 8
    """A smaller piece is a sliver of an edge, and joins its neighbours."""
    max_segments: int = 400
    """The largest are kept: more come only from noise, and pairs of them take time."""


@dataclass(frozen=True, eq=False)
class Segments:
    """Segments, and the small patches along which one can be split. 0 is the background or a hole."""

    labels: Array
    """The segment of each cell."""
    roots: Array
    """Flat indices: of the cell that one on a crease or a jump hangs on, and for any other its own."""

    @cached_property
    def patches(self) -> Array:
        """The patch of each cell."""
        return _patches(self.labels, self.roots)

    @cached_property
    def borders(self) -> Array:
        """(2, n) patches, once for each cell of their common border that is not on a crease or a jump."""
        cores = self.patches * (self.roots == np.arange(self.roots.size).reshape(self.roots.shape))
        pairs = []
        for near, far in ((cores[:-1], cores[1:]), (cores[:, :-1], cores[:, 1:])):
            border = (near != far) & (near > 0) & (far > 0)
            pairs.append(np.stack([near[border], far[border]]))
        return np.hstack(pairs)


def find_segments(surface: Surface, background: Background, settings: SegmentSettings) -> Segments:
    """Cut what stands on the background at jumps and hollow creases, then share out the cells of the cuts."""
    standing = surface.valid & ~background.cells
    clear = standing & ~background.skirting
    min_crease = max(settings.min_crease, settings.rough_crease * background.roughness)
    cores = _off_edges(surface.points, surface.normals, surface.noise, clear, surface.window, min_crease)
    cores &= cv2.erode(
        (cores | ~clear).view(np.uint8), np.ones((settings.neck, settings.neck), np.uint8)
    ).view(bool)
    count, pieces = cv2.connectedComponents(cores.view(np.uint8), connectivity=4)
    sizes = np.bincount(pieces[cores], minlength=count)
    kept = sizes >= max(settings.min_cells, np.sort(sizes)[: -settings.max_segments].max(initial=0) + 1)
    labels = (np.cumsum(kept) * kept).astype(np.int32).take(np.asarray(pieces, np.int32))
    return Segments(
        labels,
        _regrow(labels, standing, background.cells, background.skirting, surface.points, surface.normals),
    )


@kernel
def _off_edges(
    points: Array, normals: Array, noise: Array, wanted: Mask, reach: int, min_crease: float
) -> Mask:
    """Those of `wanted` that are not just behind a jump in depth, nor in a hollow crease."""
    height, width = wanted.shape
    cores = wanted.copy()
    for y in range(height):
        for x in range(width):
            if not wanted[y, x]:
                continue
            z = points[y, x, 2]
            jump = JUMP * z + noise[y, x]
            for i, j in (
                (max(y - 1, 0), x),
                (min(y + 1, height - 1), x),
                (y, max(x - 1, 0)),
                (y, min(x + 1, width - 1)),
            ):
                if z - points[i, j, 2] > jump:
                    cores[y, x] = False
            if reach <= y < height - reach and reach <= x < width - reach:
                for dy, dx in ((0, reach), (reach, 0), (reach, reach), (reach, -reach)):
                    smooth = (
                        abs(points[y + dy, x + dx, 2] + points[y - dy, x - dx, 2] - 2 * z) <= reach * jump
                    )
                    if smooth and _is_hollow(points, normals, y - dy, x - dx, y + dy, x + dx, min_crease):
                        cores[y, x] = False
    return cores


@inlined
def _is_hollow(points: Array, normals: Array, y0: int, x0: int, y1: int, x1: int, min_bend: float) -> bool:
    bend = span = 0.0
    for axis in range(3):
        step = points[y1, x1, axis] - points[y0, x0, axis]
        bend += step * (normals[y0, x0, axis] - normals[y1, x1, axis])
        span += step * step
    return bend * abs(bend) > min_bend * min_bend * span


@kernel
def _regrow(
    labels: Array, standing: Mask, background: Mask, skirting: Mask, points: Array, normals: Array
) -> Array:
    """Give each loose cell to the segment or the background whose tangent plane it lies nearest to.

    Changes `labels`, and returns the roots. A pass down the picture and one up it carry a root any way.
    """
    width, size = labels.shape[1], labels.size
    label, p, n = labels.reshape(size), points.reshape(size, 3), normals.reshape(size, 3)
    roots, misfit = np.arange(size, dtype=np.int32), np.zeros(size, np.float32)
    loose, count = np.empty(size, np.int32), 0
    for cell, (stands, behind) in enumerate(zip(standing.reshape(size), background.reshape(size))):  # noqa: B905
        if label[cell] == 0 and not behind:
            misfit[cell], loose[count] = np.inf, cell
            count += stands
    for turn in range(4):
        for k in range(count):
            cell = loose[count - 1 - k if turn % 2 else k]
            x = cell % width
            for other in (cell - width, cell - (x > 0), cell + (x < width - 1), cell + width):
                if not 0 <= other < size or misfit[other] == np.inf or roots[other] == roots[cell]:
                    continue
                if abs(p[other, 2] - p[cell, 2]) > 2 * JUMP * p[cell, 2]:
                    continue
                if label[other] == 0 and not skirting[cell // width, x]:
                    continue
                root, off_plane, span = roots[other], 0.0, 0.0
                for axis in range(3):
                    step = p[cell, axis] - p[root, axis]
                    off_plane, span = off_plane + step * n[root, axis], span + step * step
                cost = (abs(off_plane) + np.sqrt(span) / 2) * (1 if label[other] else _GRUDGE)
                if cost < misfit[cell]:
                    misfit[cell], label[cell], roots[cell] = cost, label[root], root
    return roots.reshape(labels.shape)


@kernel
def _patches(labels: Array, roots: Array) -> Array:
    """Segments cut along a grid and numbered anew, with each cell in the patch of its root."""
    height, width = labels.shape
    patches, count = np.zeros((height, width), np.int32), 0
    newest = np.zeros(labels.max() + 1, np.int32)
    for top in range(0, height, _PATCH_SIDE):
        for left in range(0, width, _PATCH_SIDE):
            earlier = count
            for y in range(top, min(top + _PATCH_SIDE, height)):
                for x in range(left, min(left + _PATCH_SIDE, width)):
                    if labels[y, x] and roots[y, x] == y * width + x:
                        if newest[labels[y, x]] <= earlier:
                            count += 1
                            newest[labels[y, x]] = count
                        patches[y, x] = newest[labels[y, x]]
    flat = patches.reshape(-1)
    for cell, root in enumerate(roots.reshape(-1)):
        flat[cell] = flat[root]
    return patches
