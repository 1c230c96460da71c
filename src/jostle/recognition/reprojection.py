"""Moving a pose until its points lie on their rays."""

import numpy as np

from jostle.recognition.alignment import solve
from jostle.runtime.arrays import Array, Points, Transform
from jostle.runtime.kernels import inlined, kernel

_STEPS = 30

_SETTLED = 1e-6
"""The share of the squared error that a step must gain for there to be another."""


def refine_pose(start: Transform, points: Points, rays: Array, used: Array) -> tuple[Transform, Array]:
    """Levenberg-Marquardt on the `used` points, and then every point's error. `rays` are x/z and y/z.

    `cv2.solvePnPRefineLM` does the same in ten times the time, which is most of a followed frame's.
    """
    pose, errors = np.array(start, np.float64), np.empty(len(points))
    _refine(pose, np.ascontiguousarray(points), np.ascontiguousarray(rays), used, errors)
    return pose, errors


@kernel
def _refine(pose: Array, points: Array, rays: Array, used: Array, errors: Array) -> None:
    system, step, tried = np.empty((6, 7)), np.empty(6), pose.copy()
    cost, damping = _cost(pose, points, rays, used, errors), 1e-4
    for _ in range(_STEPS):
        _linearise(pose, points, rays, used, system)
        for i in range(6):
            system[i, i] *= 1 + damping
        solve(system, step)
        _stepped(pose, step, points[0], tried)
        gain = cost - _cost(tried, points, rays, used, errors)
        damping *= 0.2 if gain > 0 else 20
        if gain > 0:
            cost -= gain
            for i in range(12):
                pose[i // 4, i % 4] = tried[i // 4, i % 4]
        if abs(gain) <= _SETTLED * cost:
            break
    _cost(pose, points, rays, used, errors)


@inlined
def _row(pose: Array, row: int, point: Array) -> float:
    return float(pose[row, 0] * point[0] + pose[row, 1] * point[1] + pose[row, 2] * point[2] + pose[row, 3])


@inlined
def _cost(pose: Array, points: Array, rays: Array, used: Array, errors: Array) -> float:
    total = 0.0
    for i in range(len(points)):
        z = _row(pose, 2, points[i])
        dx, dy = _row(pose, 0, points[i]) / z - rays[i, 0], _row(pose, 1, points[i]) / z - rays[i, 1]
        errors[i] = np.sqrt(dx * dx + dy * dy)
        total += dx * dx + dy * dy if used[i] else 0.0
    return total


@inlined
def _linearise(pose: Array, points: Array, rays: Array, used: Array, system: Array) -> None:
    """For a turn about the first point, and a shift. About the camera, the two would be hard to part."""
    system.fill(0)
    x0, y0, z0 = _row(pose, 0, points[0]), _row(pose, 1, points[0]), _row(pose, 2, points[0])
    for n in range(len(points)):
        if used[n]:
            x, y, z = _row(pose, 0, points[n]), _row(pose, 1, points[n]), _row(pose, 2, points[n])
            u, v, a, b, c = x / z, y / z, (x - x0) / z, (y - y0) / z, (z - z0) / z
            along_x = -u * b, c + u * a, -b, 1 / z, 0.0, -u / z, rays[n, 0] - u
            along_y = -c - v * b, v * a, a, 0.0, 1 / z, -v / z, rays[n, 1] - v
            for i in range(6):
                for j in range(7):
                    system[i, j] += along_x[i] * along_x[j] + along_y[i] * along_y[j]


@inlined
def _stepped(pose: Array, step: Array, pivot: Array, out: Array) -> None:
    """The turn is the Cayley map of the step's first half, which needs no sine."""
    a, b, c = step[0] / 2, step[1] / 2, step[2] / 2
    k = 2 / (1 + a * a + b * b + c * c)
    for column in range(3):
        x, y, z = pose[0, column], pose[1, column], pose[2, column]
        p, q, r = b * z - c * y, c * x - a * z, a * y - b * x
        out[0, column] = x + k * (p + b * r - c * q)
        out[1, column] = y + k * (q + c * p - a * r)
        out[2, column] = z + k * (r + a * q - b * p)
    for row in range(3):
        out[row, 3] += _row(pose, row, pivot) + step[3 + row] - _row(out, row, pivot)
