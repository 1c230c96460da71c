"""How the numbered pieces of a surface lie to each other, counted along every row and column of cells."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jostle.runtime.arrays import Array, Mask
from jostle.runtime.kernels import inlined, kernel
from jostle.sensing.surface import JUMP, Surface

_TOUCHING, _GENTLE, _HIDDEN, _SPANNED, _CONTINUED = range(5)

_HOLE = 14
"""In cells: pieces with no more missing depth between them are neighbours."""

_SPAN = 0.15
"""In [m]: the widest thing in front that a surface is followed behind."""

_INSET = 3
"""In cells from a border, where normals are no longer bent by it."""

_GENTLE_COSINE, _CONTINUED_COSINE = 0.95, 0.75
"""Between two normals. Behind something, a round surface has room to turn."""

_STEP, _SLOPE = 0.003, 0.1
"""The step between two cells that noise explains: shares of their depth and of their distance."""


class Contacts(NamedTuple):
    """Square tables of counts, by two pieces' numbers. 0 is the background."""

    touching: Array
    """Cells of their common border with no jump in depth."""
    gentle: Array
    """Those with no crease or step either."""
    hidden: Array
    """Cells of their border at which the first is behind the second."""
    spanned: Array
    """Lines that pass from one to the other behind something nearer."""
    continued: Array
    """Those on which the two could be one flat or evenly curved surface."""

    @classmethod
    def measure(cls, surface: Surface, labels: Array, background: Mask) -> Contacts:
        counts = np.zeros((5, labels.max() + 1, labels.max() + 1))
        known = np.where(background | (labels > 0), labels, np.int32(-1))
        _scan(known, surface.points.reshape(-1, 3), surface.normals.reshape(-1, 3), counts)
        return cls(*(table if kind == _HIDDEN else table + table.T for kind, table in enumerate(counts)))

    def joined(self, groups: Array) -> Contacts:
        """`groups` has the new number of each piece."""
        member = (groups == np.arange(groups.max() + 1)[:, None]).astype(float)
        return Contacts(*(member @ np.array(self) @ member.T * (1 - np.eye(len(member)))))


@kernel
def _scan(labels: Array, points: Array, normals: Array, counts: Array) -> None:
    """`labels` is −1 where nothing is known."""
    height, width = labels.shape
    flat = labels.reshape(-1)
    for line in range(height + width):
        first, step, length = (line * width, 1, width) if line < height else (line - height, width, height)
        end, last = first + step * length, -1
        for cell in range(first, end, step):
            if flat[cell] < 0:
                continue
            if last >= 0 and flat[last] != flat[cell] and cell - last <= (_HOLE + 1) * step:
                a, b, gap = flat[last], flat[cell], points[last, 2] - points[cell, 2]
                inner = _inset(flat, last, -step, first, end)
                if abs(gap) < JUMP * points[cell, 2]:
                    counts[_TOUCHING, a, b] += 1
                    counts[_GENTLE, a, b] += _is_smooth(
                        points, normals, inner, _inset(flat, cell, step, first, end), _GENTLE_COSINE
                    )
                elif gap < 0:
                    counts[_HIDDEN, b, a] += 1
                else:
                    counts[_HIDDEN, a, b] += 1
                    beyond = _emerging(flat, points, last, step, end) if a else -1
                    if beyond >= 0 and flat[beyond] != a:
                        counts[_SPANNED, a, flat[beyond]] += 1
                        outer = _inset(flat, beyond, step, first, end)
                        counts[_CONTINUED, a, flat[beyond]] += _is_smooth(
                            points, normals, inner, outer, _CONTINUED_COSINE
                        )
            last = cell


@inlined
def _inset(labels: Array, cell: int, step: int, first: int, end: int) -> int:
    for _ in range(_INSET):
        if first <= cell + step < end and labels[cell + step] == labels[cell]:
            cell += step
    return cell


@inlined
def _emerging(labels: Array, points: Array, start: int, step: int, end: int) -> int:
    """The first cell past whatever hides the surface beyond `start`; −1 if there is none near."""
    last = -1
    for cell in range(start + step, end, step):
        if labels[cell] < 0:
            continue
        if last >= 0 and labels[cell] != labels[last] and points[cell, 2] > points[last, 2] * (1 + JUMP):
            span = 0.0
            for axis in range(3):
                span += (points[cell, axis] - points[start, axis]) ** 2
            if span < _SPAN**2:
                return cell
        if labels[cell] == 0:
            break
        last = cell
    return -1


@inlined
def _is_smooth(points: Array, normals: Array, a: int, b: int, min_cosine: float) -> bool:
    """On a plane, a sphere or a cylinder, the line between two points is square to their mean normal."""
    cosine = step = span = 0.0
    for axis in range(3):
        cosine += normals[a, axis] * normals[b, axis]
        span += (points[b, axis] - points[a, axis]) ** 2
        step += (points[b, axis] - points[a, axis]) * (normals[a, axis] + normals[b, axis]) / 2
    return cosine > min_cosine and bool(abs(step) < _STEP * points[a, 2] + _SLOPE * np.sqrt(span))
