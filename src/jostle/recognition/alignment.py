"""Moving a homography until a view's cells sit on the picture."""

from __future__ import annotations

import numpy as np

from jostle.recognition.cells import INSIDE, UU, UV, VV, U, V
from jostle.recognition.correlation import CORRELATION, SHIFT_U, SHIFT_V
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import inlined, kernel
from jostle.sensing.patches import LANES

_INERTIA = 0.03
"""Holds the map at the matches, in the weight of one perfect cell, so that a step is always well posed."""

_FLATNESS = 0.01
"""The same for perspective, which is pulled towards none: few cells cannot measure it."""

_CHANCE = 0.45
"""The correlation that a cell reaches by chance, at the best of its shifts."""

_TOLERANCES = (2.0, 0.8, 0.5)
"""In [samples]: the misfit at which a cell counts a quarter, in each round of reweighting."""


@kernel
def align(h: Array, scale: float, facts: Array, fits: Array, support: Array, reach: float) -> float:
    """Move `h` by the cells' shifts, leave in `fits` what remains of them, and return the step in samples.

    Cells far beyond the `support` of the matches, by `reach` [unit], count less. A cell on an edge
    pulls only across it.
    """
    step = np.zeros(8)
    system = np.empty((8, 9))
    for tolerance in _TOLERANCES:
        _hold_still(system, h, support)
        for block in range(len(facts)):
            for lane in range(LANES):
                fact, fit = facts[block, :, lane], fits[block, :, lane]
                if fit[CORRELATION] > _CHANCE:
                    far = ((fact[U] - support[0]) ** 2 + (fact[V] - support[1]) ** 2) / (
                        2 * support[2] + reach**2
                    )
                    du, dv = _shift_of(step, fact[U], fact[V])
                    misfit = (
                        misfit_of(fact, fit[SHIFT_U] - scale * du, fit[SHIFT_V] - scale * dv) / tolerance**2
                    )
                    weight = fact[INSIDE] * (fit[CORRELATION] - _CHANCE) ** 2 / (1.1 - fit[CORRELATION])
                    _add_cell(
                        system,
                        fact,
                        fit[SHIFT_U] / scale,
                        fit[SHIFT_V] / scale,
                        weight / (1 + far) / (1 + misfit) ** 2,
                    )
        solve(system, step)
    moved = total = 1e-9
    for block in range(len(facts)):
        for lane in range(LANES):
            du, dv = _shift_of(step, facts[block, U, lane], facts[block, V, lane])
            fits[block, SHIFT_U, lane] -= scale * du
            fits[block, SHIFT_V, lane] -= scale * dv
            moved, total = (
                moved + facts[block, INSIDE, lane] * (du * du + dv * dv),
                total + facts[block, INSIDE, lane],
            )
    _compose(h, step)
    return float(scale * np.sqrt(moved / total))


@inlined
def misfit_of(fact: Array, du: float, dv: float) -> float:
    """A shift's squared length, where a direction in which the cell has no gradient does not count."""
    return float(
        (fact[UU] * du * du + 2 * fact[UV] * du * dv + fact[VV] * dv * dv) / (fact[UU] + fact[VV] + 1e-9)
    )


@inlined
def _shift_of(step: Array, u: float, v: float) -> tuple[float, float]:
    """How a small change of the homography moves a point, to first order."""
    bend = step[6] * u + step[7] * v
    return step[0] * u + step[1] * v + step[2] - u * bend, step[3] * u + step[4] * v + step[5] - v * bend


@inlined
def _hold_still(system: Array, h: Array, support: Array) -> None:
    system.fill(0)
    point = support[0], support[1], 1.0
    for row in (0, 3):
        for i in range(3):
            for j in range(3):
                system[row + i, row + j] = _INERTIA * (
                    point[i] * point[j] + (i == j < 2) * (support[2] + 0.05)
                )
    for i in range(2):
        system[6 + i, 6 + i], system[6 + i, 8] = _FLATNESS, -_FLATNESS * h[2, i]


@inlined
def _add_cell(system: Array, fact: Array, du: float, dv: float, weight: float) -> None:
    u, v = np.float64(fact[U]), np.float64(fact[V])
    weight /= fact[UU] + fact[VV] + 1e-9
    uu, uv, vv = weight * fact[UU], weight * fact[UV], weight * fact[VV]
    along_u = u, v, 1.0, 0.0, 0.0, 0.0, -u * u, -u * v, du
    along_v = 0.0, 0.0, 0.0, u, v, 1.0, -u * v, -v * v, dv
    for i in range(8):
        a, b = uu * along_u[i] + uv * along_v[i], uv * along_u[i] + vv * along_v[i]
        for j in range(9):
            system[i, j] += a * along_u[j] + b * along_v[j]


@inlined
def solve(system: Array, out: Array) -> None:
    """Gaussian elimination of a positive definite system: LAPACK would cost more to call, and to load."""
    size = len(out)
    for i in range(size):
        for below in range(i + 1, size):
            factor = system[below, i] / system[i, i]
            for j in range(i, size + 1):
                system[below, j] -= factor * system[i, j]
    for i in range(size - 1, -1, -1):
        rest = system[i, size]
        for j in range(i + 1, size):
            rest -= system[i, j] * out[j]
        out[i] = rest / system[i, i]


@inlined
def _compose(h: Array, step: Array) -> None:
    for row in range(3):
        a, b, c = h[row, 0], h[row, 1], h[row, 2]
        h[row, 0] += a * step[0] + b * step[3] + c * step[6]
        h[row, 1] += a * step[1] + b * step[4] + c * step[7]
        h[row, 2] += a * step[2] + b * step[5]
    last = h[2, 2]
    for row in range(3):
        for column in range(3):
            h[row, column] /= last
