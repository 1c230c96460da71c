"""The normal equations of what was seen, with the points eliminated.

Every unknown moves a link by a twist in the camera's frame, so one loop serves poses, axes and values.
"""

from typing import NamedTuple

import numpy as np

from jostle.runtime.arrays import Array
from jostle.runtime.kernels import inlined, kernel

Vector = tuple[float, float, float]
Sums = tuple[Vector, Vector, Vector, Vector]
"""The rows of a point's curvature, and its gradient."""

ZERO = (0.0, 0.0, 0.0)

_POINT_STEPS = 2
"""Of each point alone, before the equations are formed: they assume that it is at its best place."""

_PLACED = 1e-3
"""In [px²]. A point whose step would gain less stays."""

_LONGEST_STEP = 0.3
"""Of a point, as a share of its depth, so that none jumps behind the camera."""


class Observations(NamedTuple):
    """Sightings of points, sorted by point and then by frame."""

    first: Array
    """(points + 1,) where each point's sightings begin."""
    link: Array
    """(points,)"""
    frame: Array
    """(sightings,)"""
    target: Array
    """(sightings, 3) x/z, y/z and 1/z in perspective, or else x, y and z."""
    weight: Array
    """(sightings, 4) what turns errors into [px]: xx, xy and yy of a symmetric matrix, and the third's."""
    perspective: bool


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def times(a: Vector, k: float) -> Vector:
    return a[0] * k, a[1] * k, a[2] * k


@inlined
def plus(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def row(array: Array, i: int) -> Vector:
    return array[i, 0], array[i, 1], array[i, 2]


@inlined
def put(array: Array, i: int, a: Vector) -> None:
    array[i, 0], array[i, 1], array[i, 2] = a


@inlined
def rotated(T: Array, a: Vector) -> Vector:
    return dot(row(T, 0), a), dot(row(T, 1), a), dot(row(T, 2), a)


@inlined
def moved(T: Array, a: Vector) -> Vector:
    return plus(rotated(T, a), (T[0, 3], T[1, 3], T[2, 3]))


@inlined
def _unrotated(T: Array, a: Vector) -> Vector:
    return plus(plus(times(row(T, 0), a[0]), times(row(T, 1), a[1])), times(row(T, 2), a[2]))


@inlined
def _linearised(
    seen: Observations, i: int, X: Vector, tolerance: float, errors: Array
) -> tuple[Vector, Vector, Vector, Vector]:
    """Sighting i's three errors at X and their gradients, with Cauchy's weights. Notes the plain errors."""
    x, y, z, near, lean, deep = X[0], X[1], X[2], 1.0, 0.0, 1.0
    if seen.perspective:
        near = 1 / max(z, 1e-3)
        x, y, z, lean, deep = x * near, y * near, near, -near, -near * near
    xx, xy, yy, zz = seen.weight[i, 0], seen.weight[i, 1], seen.weight[i, 2], seen.weight[i, 3]
    dx, dy = x - seen.target[i, 0], y - seen.target[i, 1]
    u, v, w = xx * dx + xy * dy, xy * dx + yy * dy, zz * (z - seen.target[i, 2])
    errors[i, 0], errors[i, 1] = u * u + v * v, w * w
    flat = tolerance / np.sqrt(tolerance * tolerance + u * u + v * v)
    third = tolerance / np.sqrt(tolerance * tolerance + w * w) if w else 1.0
    return (
        (flat * u, flat * v, third * w),
        times((xx * near, xy * near, lean * (xx * x + xy * y)), flat),
        times((xy * near, yy * near, lean * (xy * x + yy * y)), flat),
        (0.0, 0.0, third * zz * deep),
    )


@inlined
def _summed(sums: Sums, a: Vector, error: float) -> Sums:
    """With one more error and its gradient. Tuples stay in registers, where an array would not."""
    x, y, z, gradient = sums
    return (
        plus(x, times(a, a[0])),
        plus(y, times(a, a[1])),
        plus(z, times(a, a[2])),
        plus(gradient, times(a, error)),
    )


@inlined
def _factor(block: Array) -> None:
    """Cholesky's factor of the top 3×3, in its lower triangle, with the diagonal inverted."""
    ridge = 1e-9 * (block[0, 0] + block[1, 1] + block[2, 2]) + 1e-12
    for m in range(3):
        for n in range(m + 1):
            rest = block[m, n]
            for k in range(n):
                rest -= block[m, k] * block[n, k]
            block[m, n] = 1 / np.sqrt(max(rest, 0.0) + ridge) if m == n else rest * block[n, n]


@inlined
def _forward(L: Array, b: Vector) -> Vector:
    x = b[0] * L[0, 0]
    y = (b[1] - L[1, 0] * x) * L[1, 1]
    return x, y, (b[2] - L[2, 0] * x - L[2, 1] * y) * L[2, 2]


@inlined
def _backward(L: Array, b: Vector) -> Vector:
    z = b[2] * L[2, 2]
    y = (b[1] - L[2, 1] * z) * L[1, 1]
    return (b[0] - L[1, 0] * y - L[2, 0] * z) * L[0, 0], y, z


@inlined
def _gather(
    seen: Observations, poses: Array, p: int, point: Vector, tolerance: float, errors: Array, block: Array
) -> float:
    """Fill `block` for point p at `point`, and give its depth in its last frame."""
    sums, X = (ZERO, ZERO, ZERO, ZERO), ZERO
    for i in range(seen.first[p], seen.first[p + 1]):
        T = poses[seen.frame[i], seen.link[p]]
        X = moved(T, point)
        error, a, b, c = _linearised(seen, i, X, tolerance, errors)
        sums = _summed(sums, _unrotated(T, a), error[0])
        sums = _summed(sums, _unrotated(T, b), error[1])
        if c[2]:
            sums = _summed(sums, _unrotated(T, c), error[2])
    for m in range(4):
        put(block, m, sums[m])
    _factor(block)
    return X[2]


@kernel
def place_points(
    seen: Observations,
    poses: Array,
    points: Array,
    tolerance: float,
    free: bool,
    errors: Array,
    blocks: Array,
) -> float:
    """Move each point to its best place, if `free`, and return the cost.

    A point that is NaN starts at its first sighting. Fills (sightings, 2) squared `errors`, and
    (points, 4, 3) `blocks` with the factor of each point's curvature and with its gradient.
    """
    cost, scale = 0.0, 1 / tolerance**2
    for p in range(len(points)):
        first, block, point = seen.first[p], blocks[p], row(points, p)
        steps = _POINT_STEPS if free else 0
        if np.isnan(point[0]):
            X, T = row(seen.target, first), poses[seen.frame[first], seen.link[p]]
            X = times((X[0], X[1], 1.0), 1 / X[2]) if seen.perspective else X
            point, steps = _unrotated(T, plus(X, (-T[0, 3], -T[1, 3], -T[2, 3]))), 3 * steps
        for left in range(steps, -1, -1):
            depth = _gather(seen, poses, p, point, tolerance, errors, block)
            pull = _forward(block, row(block, 3))
            if left == 0 or dot(pull, pull) < _PLACED:
                break
            step = _backward(block, pull)
            reach = _LONGEST_STEP * abs(depth) / (np.sqrt(dot(step, step)) + 1e-12)
            point = plus(point, times(step, -min(reach, 1.0) if seen.perspective else -1.0))
        put(points, p, point)
        odds = 1.0
        for i in range(first, seen.first[p + 1]):
            odds *= (1 + scale * errors[i, 0]) * (1 + scale * errors[i, 1])
            if odds > 1e100:  # One logarithm serves many sightings.
                cost, odds = cost + np.log(odds), 1.0
        cost += np.log(odds)
    return cost / scale


@kernel
def normal_equations(
    seen: Observations,
    poses: Array,
    points: Array,
    tolerance: float,
    errors: Array,
    blocks: Array,
    twists: Array,
    columns: Array,
    size: int,
) -> tuple[Array, Array]:
    """The (size + 1)² curvature of the unknowns, with the gradient as its last row, in its lower triangle.

    Also C, such that letting the points follow takes CᵀC from it. `twists` is (frames, links, k, 2, 3),
    and `columns` (frames, links, k) says whose each is, in rising order, or -1.
    """
    system, coupling = np.zeros((size + 1, size + 1)), np.zeros((3 * len(points), size + 1))
    slopes, own = np.empty((twists.shape[2], 3)), np.empty(twists.shape[2], np.int64)
    for p in range(len(points)):
        link, block = seen.link[p], blocks[p]
        for i in range(seen.first[p], seen.first[p + 1]):
            frame, count = seen.frame[i], 0
            T = poses[frame, link]
            X = moved(T, row(points, p))
            error, a, b, c = _linearised(seen, i, X, tolerance, errors)
            A, B = _forward(block, _unrotated(T, a)), _forward(block, _unrotated(T, b))
            C = _forward(block, _unrotated(T, c))
            for k in range(twists.shape[2]):
                column = columns[frame, link, k]
                if column < 0:
                    continue
                twist = twists[frame, link, k]
                shift = plus(cross(row(twist, 0), X), row(twist, 1))
                slope = dot(a, shift), dot(b, shift), dot(c, shift)
                put(slopes, count, slope)
                own[count] = column
                count += 1
                for m in range(count):
                    system[column, own[m]] += dot(slope, row(slopes, m))
                system[size, column] += dot(slope, error)
                for m in range(3):
                    coupling[3 * p + m, column] += dot((A[m], B[m], C[m]), slope)
        gradient = _forward(block, row(block, 3))
        for m in range(3):
            coupling[3 * p + m, size] = gradient[m]
    return system, coupling
