"""Levenberg and Marquardt's descent on a tree's unknowns."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dposv

from jostle.articulation.adjustment.equations import Observations, normal_equations, place_points
from jostle.articulation.adjustment.unknowns import Layout, State, changes, kinematics, stepped
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import kernel

_FIRST_DAMPING, _LAST_DAMPING = 1e-4, 1e2
"""Shares of the curvature. At the last, no step that is worth taking is left."""

_SETTLED = 1e-3
"""Share of the cost that a step must take off for another to follow."""


class Solution(NamedTuple):
    state: State
    cost: float
    errors: Array
    """(sightings, 2) squared, in [px²]: across the line of sight, and along it."""
    curvature: Array
    """Of the cost in the unknowns with the points following, in its lower triangle, before the last step."""


def descend(
    seen: Observations, layout: Layout, state: State, tolerance: float, steps: int, free_points: bool = True
) -> Solution:
    """The nearest minimum of Cauchy's loss, whose scale is `tolerance` [px], within so many `steps`."""

    def evaluate(step: Array) -> tuple[State, float, tuple[Array, ...]]:
        trial = stepped(layout, state, step)
        poses, twists, columns = kinematics(layout, trial)
        errors, blocks = np.empty((len(seen.frame), 2)), np.empty((len(seen.link), 4, 3))
        cost = place_points(seen, poses, trial.points, tolerance, free_points, errors, blocks)
        strain = changes(layout, trial) * layout.stiffness
        return trial, cost + float(np.vdot(strain, strain)), (poses, errors, blocks, twists, columns, strain)

    size = 4 * len(layout.parents) + len(state.roots) * len(layout.stiffness)
    state, cost, parts = evaluate(np.zeros(size))
    damping, system, stale = _FIRST_DAMPING, np.zeros((size + 1, size + 1)), True
    for _ in range(steps if size else 0):
        if stale:
            poses, errors, blocks, twists, columns, strain = parts
            system, coupling = normal_equations(
                seen, poses, state.points, tolerance, errors, blocks, twists, columns, size
            )
            if free_points:
                system = dsyrk(-1.0, coupling.T, 1.0, system.T, overwrite_c=True).T
            _add_stiffness(system, layout.stiffness, strain)
        _, step, failed = dposv(_damped(system, damping).T, -system[size, :size], overwrite_a=True)
        trial, trial_cost, trial_parts = (state, np.inf, parts) if failed else evaluate(step)
        gain, stale = cost - trial_cost, trial_cost < cost
        if stale:
            state, cost, parts = trial, trial_cost, trial_parts
        damping *= 0.2 if stale else 20.0
        if abs(gain) < _SETTLED * cost + 1e-9 or damping > _LAST_DAMPING:
            break
    return Solution(state, cost, parts[1], _damped(system, 0.0))


@kernel
def _add_stiffness(system: Array, stiffness: Array, strain: Array) -> None:
    """Tie each frame to the one before, which holds what a frame does not show."""
    each, size = len(stiffness), len(system) - 1
    for f in range(len(strain)):
        for k in range(each):
            after = size - (len(strain) - f) * each + k
            system[after, after] += stiffness[k] ** 2
            system[size, after] += stiffness[k] * strain[f, k]
            if f:
                system[after - each, after - each] += stiffness[k] ** 2
                system[after, after - each] -= stiffness[k] ** 2
                system[size, after - each] -= stiffness[k] * strain[f, k]


@kernel
def _damped(system: Array, damping: float) -> Array:
    """The curvature alone. An unknown that nothing fixes gets a little, and so stays."""
    curvature = system[:-1, :-1].copy()
    for k in range(len(curvature)):
        curvature[k, k] += damping * abs(curvature[k, k]) + 1e-6
    return curvature
