"""Gauss-Newton steps that bring the shape, outline and print of two regions together, from many starts."""

from typing import NamedTuple

import numpy as np

from jostle.motion.region import DETAIL, HUE, INNER, NOISE, NORMAL, POINT, TOWARDS, Region
from jostle.motion.twists import add_error, apply_step, invert_into, turned
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import inlined, kernel

FREE = np.eye(6)
"""The twists, as turn and shift, of a body that may move in any way."""

_DETAIL_SCALE = 0.04
"""The difference in detail that halves a cell's weight."""

_PLAIN = 0.04
"""Detail that shading and noise give a plain surface."""

_HUE_SCALE = 0.12
"""The change of hue that counts half against a cell. Near grey, it is 12% in the ratio of two colours."""

_MIN_FACING = 0.2
"""Cosine between the normal and the line of sight, below which a surface gives no depth."""

_PRIOR, _PRIOR_CELLS = np.array([0.3, 0.35, 0.0]), 8
"""The hue, clash and match that speak neither for nor against a fit, and as how many cells they count."""

_COUNTED, _SHAPE, _PAINTED, _HUE, _CLASH, _MATCH = range(6)


class Fits(NamedTuple):
    """A row for each start."""

    T: Array
    shape: Array
    """Mean misfit of the cells that should be in sight: 0 is perfect, and 1 is another surface or none."""
    hue: Array
    """The same for their colour, which light and shade hardly change."""
    clash: Array
    """The same for their detail. It is 0 where both are plain."""
    match: Array
    """Mean correlation of their detail, which is also 0 where both are plain."""
    overlap: Array
    """Share of the cells that should be in sight."""
    painted: Array
    """Share of the cells whose colour and detail were compared."""


def fit_regions(
    ours: Region,
    theirs: Region,
    starts: Array,
    twists: Array,
    reaches: tuple[float, ...],
    samples: tuple[int, int],
) -> Fits:
    """Improve each `T_theirs_ours` of `starts` along the rows of `twists`, and score it.

    There is a step for each of `reaches`: the gap to the other surface that halves a cell's weight, as a
    share of its depth. The last only scores. `samples` are how many cells of each region take part.
    """
    T, sums = np.array(starts, float), np.zeros((len(starts), 6))
    own = ours.cells[: samples[0]], ours.field, ours.lens
    other = theirs.cells[: samples[1]], theirs.field, theirs.lens
    _fit(*own, *other, T, np.ascontiguousarray(twists), np.array(reaches), theirs.points.mean(axis=0), sums)
    shape = (sums[:, _SHAPE] + 1) / (sums[:, _COUNTED] + 1)
    hue, clash, match = (sums[:, _HUE:] + _PRIOR_CELLS * _PRIOR).T / (sums[:, _PAINTED] + _PRIOR_CELLS)
    return Fits(T, shape, hue, clash, match, *sums.T[[_COUNTED, _PAINTED]] / (len(own[0]) + len(other[0])))


@kernel
def _fit(
    cells: Array,
    field: Array,
    lens: tuple[float, float, float, float],
    other_cells: Array,
    other_field: Array,
    other_lens: tuple[float, float, float, float],
    T: Array,
    twists: Array,
    reaches: Array,
    centre: Array,
    sums: Array,
) -> None:
    system, back, work = np.zeros((6, 7)), np.zeros((4, 4)), np.zeros((7, 7))
    forth_errors, back_errors = np.empty((2 * len(cells), 7)), np.empty((2 * len(other_cells), 7))
    for start in range(len(T)):
        for step, reach in enumerate(reaches):
            sums[start].fill(0)
            invert_into(T[start], back)
            forth = _errors(cells, T[start], other_field, other_lens, reach, forth_errors, sums[start])
            backs = _errors(other_cells, back, field, lens, reach, back_errors, sums[start])
            if step == len(reaches) - 1 or forth + backs < 6:
                break
            system.fill(0)
            for k in range(forth):
                x, y, z, a, b, c, error = _unpacked(forth_errors, k)
                add_error(system, x - centre[0], y - centre[1], z - centre[2], a, b, c, error)
            for k in range(backs):
                # Moving our region one way is moving theirs the other.
                x, y, z, a, b, c, error = _unpacked(back_errors, k)
                (x, y, z), (a, b, c) = turned(T[start], x, y, z), turned(T[start], -a, -b, -c)
                x, y, z = x + T[start, 0, 3], y + T[start, 1, 3], z + T[start, 2, 3]
                add_error(system, x - centre[0], y - centre[1], z - centre[2], a, b, c, error)
            apply_step(system, twists, centre, T[start], work)


@inlined
def _unpacked(rows: Array, k: int) -> tuple[float, float, float, float, float, float, float]:
    return rows[k, 0], rows[k, 1], rows[k, 2], rows[k, 3], rows[k, 4], rows[k, 5], rows[k, 6]


@inlined
def _put(rows: Array, k: int, values: tuple[float, float, float, float, float, float, float]) -> int:
    for column in range(7):
        rows[k, column] = values[column]
    return k + 1


@kernel
def _errors(
    cells: Array,
    T: Array,
    field: Array,
    lens: tuple[float, float, float, float],
    reach: float,
    errors: Array,
    sums: Array,
) -> int:
    """Fills rows of `errors` with a point, the direction in which its error grows, and the error."""
    fx, fy, cx, cy = lens
    height, width, count = field.shape[0], field.shape[1], 0
    for k in range(len(cells)):
        x, y, z = turned(T, cells[k, POINT], cells[k, POINT + 1], cells[k, POINT + 2])
        x, y, z = x + T[0, 3], y + T[1, 3], z + T[2, 3]
        if not z > 0:
            continue
        u, v = fx * x / z + cx, fy * y / z + cy
        i, j = int(min(max(v + 0.5, 0), height - 1)), int(min(max(u + 0.5, 0), width - 1))
        behind = z - field[i, j, POINT + 2]
        if field[i, j, TOWARDS] != 0 or field[i, j, TOWARDS + 1] != 0:
            du, dv = u - j - field[i, j, TOWARDS], v - i - field[i, j, TOWARDS + 1]
            outside = np.sqrt(du * du + dv * dv)
            if outside > (3 if np.isnan(behind) else 1) and not behind > 0.01 * z:
                error = (outside - 1) / (reach * fx)
                slope = 1 / (outside * reach * z)
                count = _put(errors, count, (x, y, z, du * slope, dv * slope, 0.0, error))
                sums[_COUNTED] += 1
                sums[_SHAPE] += error * error / (1 + error * error)
            continue
        scale = reach * z + field[i, j, NOISE]
        if not (0 <= u < width - 1 and 0 <= v < height - 1) or behind > 4 * scale:
            continue
        a, b, c = turned(T, cells[k, NORMAL], cells[k, NORMAL + 1], cells[k, NORMAL + 2])
        if -(a * x + b * y + c * z) < _MIN_FACING * z and behind > -4 * scale:
            continue
        p, q, r = field[i, j, NORMAL], field[i, j, NORMAL + 1], field[i, j, NORMAL + 2]
        gap = ((x - field[i, j, POINT]) * p + (y - field[i, j, POINT + 1]) * q + behind * r) / scale
        sums[_COUNTED] += 1
        sums[_SHAPE] += gap * gap / (1 + gap * gap)
        if a * p + b * q + c * r < 0.5 or behind < -4 * scale:
            continue
        count = _put(errors, count, (x, y, z, p / scale, q / scale, r / scale, gap))
        if cells[k, INNER] and field[i, j, INNER]:
            seen, across, down = _sampled(field, u, v)
            own, a, b = cells[k, DETAIL], across * fx / z / _DETAIL_SCALE, down * fy / z / _DETAIL_SCALE
            count = _put(errors, count, (x, y, z, a, b, -(a * x + b * y) / z, (seen - own) / _DETAIL_SCALE))
            hue = (cells[k, HUE] - field[i, j, HUE]) ** 2 + (cells[k, HUE + 1] - field[i, j, HUE + 1]) ** 2
            sums[_PAINTED] += 1
            energy = seen * seen + own * own + 2 * _PLAIN**2
            sums[_HUE] += hue / (hue + _HUE_SCALE**2)
            sums[_CLASH] += (seen - own) ** 2 / energy
            sums[_MATCH] += 2 * seen * own / energy
    return count


@inlined
def _sampled(field: Array, u: float, v: float) -> tuple[float, float, float]:
    """The detail between cells, and its slopes."""
    i, j = int(v), int(u)
    first, second = field[i, j, DETAIL], field[i + 1, j, DETAIL]
    upper, lower = field[i, j + 1, DETAIL] - first, field[i + 1, j + 1, DETAIL] - second
    first, second = first + upper * (u - j), second + lower * (u - j)
    return first + (second - first) * (v - i), upper + (lower - upper) * (v - i), second - first
