"""A tree's unknowns: how each moves the links, and how a step changes them.

They are four for each axis (two tilts, two shifts), and then for each frame a value for each joint, after
the root's turn about its centre and its shift, if the root moves.
"""

from typing import NamedTuple

import numpy as np

from jostle.articulation.adjustment.equations import (
    ZERO,
    Vector,
    cross,
    dot,
    moved,
    plus,
    put,
    rotated,
    row,
    times,
)
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import inlined, kernel


class Layout(NamedTuple):
    """What a fit does not change. Joint j hangs link j + 1 on link `parents[j]`."""

    parents: Array
    slides: Array
    """(joints,) bool."""
    centre: Array
    """(1, 3) on the root."""
    stiffness: Array
    """For each of a frame's unknowns, the error in [px] that a change of 1 from frame to frame counts as."""
    free_axes: bool


class State(NamedTuple):
    """What a fit changes. The first frame's pose and values stay."""

    roots: Array
    """(frames, 4, 4) `T_camera_root`."""
    values: Array
    """(frames, joints)"""
    axes: Array
    """(joints, 2, 3) directions and origins."""
    points: Array
    """(points, 3) each in its link's frame."""


@inlined
def _unit(i: int) -> Vector:
    return 1.0 * (i == 0), 1.0 * (i == 1), 1.0 * (i == 2)


@inlined
def _across(a: Vector, which: int) -> Vector:
    """One of two unit vectors at right angles to `a` and to each other."""
    u = cross(a, _unit(0 if abs(a[0]) < 0.6 else 1))
    u = times(u, 1 / np.sqrt(dot(u, u)))
    return cross(a, u) if which else u


@inlined
def _turned(a: Vector, axis: Vector, sine: float, cosine: float) -> Vector:
    side = cross(axis, a)
    return plus(plus(a, times(side, sine)), times(cross(axis, side), 1 - cosine))


@inlined
def _screw(T: Array, axis: Vector, origin: Vector, angle: float, shift: Vector, out: Array) -> None:
    """`out` is T, followed by a turn about a line and a shift."""
    sine, cosine = np.sin(angle), np.cos(angle)
    for k in range(4):
        pivot = times(origin, 1.0 * (k == 3))
        a = _turned(plus((T[0, k], T[1, k], T[2, k]), times(pivot, -1.0)), axis, sine, cosine)
        out[0, k], out[1, k], out[2, k] = plus(plus(a, pivot), times(shift, 1.0 * (k == 3)))
        out[3, k] = T[3, k]


@inlined
def _add_twist(twist: Array, turn: Vector, about: Vector, shift: Vector, sign: float) -> None:
    put(twist, 0, plus(row(twist, 0), times(turn, sign)))
    put(twist, 1, plus(row(twist, 1), times(plus(cross(about, turn), shift), sign)))


@kernel
def kinematics(layout: Layout, state: State) -> tuple[Array, Array, Array]:
    """(frames, links, 4, 4) poses, and the twists and columns that `normal_equations` takes."""
    frames, joints = state.values.shape
    each = len(layout.stiffness)
    poses = np.empty((frames, joints + 1, 4, 4))
    twists = np.zeros((frames, joints + 1, 4 * joints + each, 2, 3))
    columns = np.full((frames, joints + 1, 4 * joints + each), -1)
    for f in range(frames):
        _screw(state.roots[f], ZERO, ZERO, 0.0, ZERO, poses[f, 0])
        centre = moved(poses[f, 0], row(layout.centre, 0))
        for k in range(each - joints if f else 0):
            _add_twist(twists[f, 0, 4 * joints + k], _unit(k), centre, _unit(k - 3), 1.0)
            columns[f, 0, 4 * joints + k] = 4 * joints + f * each + k
        for j in range(joints):
            parent, slides, value = layout.parents[j], 1.0 * layout.slides[j], state.values[f, j]
            for k in range(twists.shape[2]):
                columns[f, j + 1, k] = columns[f, parent, k]
                put(twists[f, j + 1, k], 0, row(twists[f, parent, k], 0))
                put(twists[f, j + 1, k], 1, row(twists[f, parent, k], 1))
            direction, origin = row(state.axes[j], 0), row(state.axes[j], 1)
            axis, pivot = rotated(poses[f, parent], direction), moved(poses[f, parent], origin)
            turn, shift = times(axis, 1 - slides), times(axis, slides)
            _screw(poses[f, parent], turn, pivot, value, times(shift, value), poses[f, j + 1])
            if f:
                k = 4 * joints + each - joints + j
                _add_twist(twists[f, j + 1, k], turn, pivot, shift, 1.0)
                columns[f, j + 1, k] = k + f * each
            for k in range((2 if slides else 4) if layout.free_axes else 0):
                columns[f, j + 1, 4 * j + k] = 4 * j + k
                # Moving an axis moves the child with it, and first takes it back as it stood at value 0.
                for link, sign in ((parent, 1.0), (j + 1, -1.0)):
                    side = rotated(poses[f, link], _across(direction, k % 2))
                    tilt, aside = times(side, 1.0 * (k < 2)), times(side, 1.0 * (k >= 2))
                    _add_twist(twists[f, j + 1, 4 * j + k], tilt, moved(poses[f, link], origin), aside, sign)
    return poses, twists, columns


@kernel
def changes(layout: Layout, state: State) -> Array:
    """(frames - 1, each frame's unknowns) how they differ from those of the frame before."""
    frames, joints = state.values.shape
    each = len(layout.stiffness)
    out = np.zeros((frames - 1, each))
    for f in range(frames - 1):
        for j in range(joints):
            out[f, each - joints + j] = state.values[f + 1, j] - state.values[f, j]
        if each > joints:
            before, after, centre = state.roots[f], state.roots[f + 1], row(layout.centre, 0)
            for k in range(3):
                m, n = (k + 1) % 3, (k + 2) % 3
                out[f, k] = (dot(row(after, n), row(before, m)) - dot(row(after, m), row(before, n))) / 2
                out[f, 3 + k] = moved(after, centre)[k] - moved(before, centre)[k]
    return out


@kernel
def stepped(layout: Layout, state: State, step: Array) -> State:
    """`state` after a change of its unknowns. The points are copied."""
    frames, joints = state.values.shape
    each = len(layout.stiffness)
    new = State(state.roots.copy(), state.values.copy(), state.axes.copy(), state.points.copy())
    for j in range(joints):
        direction, origin = row(state.axes[j], 0), row(state.axes[j], 1)
        u, v = _across(direction, 0), _across(direction, 1)
        tilted = plus(direction, cross(plus(times(u, step[4 * j]), times(v, step[4 * j + 1])), direction))
        put(new.axes[j], 0, times(tilted, 1 / np.sqrt(dot(tilted, tilted))))
        put(new.axes[j], 1, plus(origin, plus(times(u, step[4 * j + 2]), times(v, step[4 * j + 3]))))
    for f in range(1, frames):
        at = 4 * joints + f * each
        for j in range(joints):
            new.values[f, j] += step[at + each - joints + j]
        if each > joints:
            turn, shift = (step[at], step[at + 1], step[at + 2]), (step[at + 3], step[at + 4], step[at + 5])
            angle, centre = np.sqrt(dot(turn, turn)) + 1e-30, moved(state.roots[f], row(layout.centre, 0))
            _screw(state.roots[f], times(turn, 1 / angle), centre, angle, shift, new.roots[f])
    return new
