"""Small rigid motions inside kernels. A twist is a turn about a centre, and then a shift."""

from jostle.runtime.arrays import Array, Transform
from jostle.runtime.kernels import inlined, kernel

_DAMPING = 1e-3
"""Share of the turns' or the shifts' curvature, so that a direction that nothing fixes stays where it was."""


@inlined
def turned(T: Transform, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        T[0, 0] * x + T[0, 1] * y + T[0, 2] * z,
        T[1, 0] * x + T[1, 1] * y + T[1, 2] * z,
        T[2, 0] * x + T[2, 1] * y + T[2, 2] * z,
    )


@inlined
def invert_into(T: Transform, inverse: Transform) -> None:
    for i in range(3):
        inverse[i, 3] = -(T[0, i] * T[0, 3] + T[1, i] * T[1, 3] + T[2, i] * T[2, 3])
        for j in range(3):
            inverse[i, j] = T[j, i]


@inlined
def add_error(
    system: Array, x: float, y: float, z: float, a: float, b: float, c: float, error: float
) -> None:
    """Add to (6, 7) normal equations an error that grows along (a, b, c) at (x, y, z), weighted robustly."""
    row = (y * c - z * b, z * a - x * c, x * b - y * a, a, b, c, error)
    weight = 1 / (1 + error * error)
    for i in range(6):
        for j in range(7):
            system[i, j] += weight * row[i] * row[j]


@kernel
def apply_step(system: Array, twists: Array, centre: Array, T: Transform, work: Array) -> None:
    """Move `T` by the sum of `twists` that best cancels the errors. `work` is (7, 7) of scratch."""
    for first in (0, 3):
        trace = system[first, first] + system[first + 1, first + 1] + system[first + 2, first + 2]
        for i in range(first, first + 3):
            system[i, i] += _DAMPING * trace + 1e-9
    size = len(twists)
    work.fill(0)
    for a in range(size):
        for i in range(6):
            work[a, 6] -= twists[a, i] * system[i, 6]
            for b in range(size):
                for j in range(6):
                    work[a, b] += twists[a, i] * system[i, j] * twists[b, j]
    # Gauss-Jordan, which needs no pivots on a positive definite matrix.
    for a in range(size):
        for b in range(size):
            factor = work[b, a] / work[a, a] if a != b else 0.0
            for j in range(7):
                work[b, j] -= factor * work[a, j]
    for a in range(size):
        for i in range(6):
            work[6, i] += twists[a, i] * work[a, 6] / work[a, a]
    _twist(work[6], centre, T)


@inlined
def _twist(twist: Array, centre: Array, T: Transform) -> None:
    """By Cayley's formula, which is an exact rotation with no sines."""
    a, b, c = twist[0] / 2, twist[1] / 2, twist[2] / 2
    scale = 2 / (1 + a * a + b * b + c * c)
    for k in range(4):
        x, y, z = T[0, k], T[1, k], T[2, k]
        if k == 3:
            x, y, z = x - centre[0], y - centre[1], z - centre[2]
        p, q, r = b * z - c * y, c * x - a * z, a * y - b * x
        T[0, k] += scale * (p + b * r - c * q)
        T[1, k] += scale * (q + c * p - a * r)
        T[2, k] += scale * (r + a * q - b * p)
    for i in range(3):
        T[i, 3] += twist[3 + i]
