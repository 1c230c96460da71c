"""Points and normals from a plane around each cell. On a plane, 1 / depth is linear in the pixel."""

import numpy as np

from jostle.runtime.arrays import Array, Depth
from jostle.runtime.kernels import kernel


def local_planes(
    depth: Depth, noise: Array, lens: tuple[float, float, float, float], radius: int, jump: float
) -> tuple[Array, Array]:
    """From the cells within `radius` whose depth differs by less than the share `jump` and the noise."""
    nearness = np.full((depth.shape[0] + 2 * radius, depth.shape[1] + 2 * radius), np.nan, np.float32)
    centres = np.divide(1, depth, out=nearness[radius:-radius, radius:-radius])
    gates = centres * (np.float32(jump) + 2 * noise * centres)
    points, normals = np.empty((2, *depth.shape, 3), np.float32)
    _fit_rows(nearness, gates.astype(np.float32, copy=False), lens, radius, points, normals)
    return points, normals


@kernel
def _fit_rows(
    nearness: Array,
    gates: Array,
    lens: tuple[float, float, float, float],
    radius: int,
    points: Array,
    normals: Array,
) -> None:
    """The innermost loops run along a row with no branch, so that they are vectorised."""
    width = gates.shape[1]
    sums, planes = np.empty((9, width), np.float32), np.empty((3, width), np.float32)
    for y in range(len(gates)):
        centres = nearness[y + radius, radius:]
        sums.fill(0)
        for v in range(-radius, radius + 1):
            _add_row(nearness[y + radius + v], centres, gates[y], radius, np.float32(v), sums)
        _solve(sums, centres, planes)
        _write(planes, lens, y, points[y], normals[y])


@kernel
def _add_row(row: Array, centres: Array, gates: Array, radius: int, v: np.float32, sums: Array) -> None:
    zero, one = np.float32(0), np.float32(1)
    n, su, suu, sw, suw = np.zeros((5, len(gates)), np.float32)
    for k in range(2 * radius + 1):
        u, shifted = np.float32(k - radius), row[k:]
        for x in range(len(gates)):
            step = shifted[x] - centres[x]
            near = abs(step) < gates[x]
            one_or_none, w = one if near else zero, step if near else zero
            n[x] += one_or_none
            su[x] += one_or_none * u
            suu[x] += one_or_none * u * u
            sw[x] += w
            suw[x] += w * u
    terms = (n, one), (su, one), (n, v), (suu, one), (su, v), (n, v * v), (sw, one), (suw, one), (sw, v)
    for k, (values, factor) in enumerate(terms):
        total = sums[k]
        for x in range(len(gates)):
            total[x] += factor * values[x]


@kernel
def _solve(sums: Array, centres: Array, planes: Array) -> None:
    """The slopes of the nearness across and down, and its level."""
    ridge = np.float32(0.01)  # Keeps a lone row of cells solvable.
    for x in range(sums.shape[1]):
        share, su, sv, sw = np.float32(1) / sums[0, x], sums[1, x], sums[2, x], sums[6, x]
        suu, svv = sums[3, x] - su * su * share + ridge, sums[5, x] - sv * sv * share + ridge
        suv, suw, svw = (
            sums[4, x] - su * sv * share,
            sums[7, x] - su * sw * share,
            sums[8, x] - sv * sw * share,
        )
        across = (suw * svv - svw * suv) / (suu * svv - suv * suv)
        down = (svw * suu - suw * suv) / (suu * svv - suv * suv)
        planes[0, x], planes[1, x] = across, down
        planes[2, x] = centres[x] + (sw - across * su - down * sv) * share


@kernel
def _write(
    planes: Array, lens: tuple[float, float, float, float], y: int, points: Array, normals: Array
) -> None:
    fx, fy, cx, cy = np.float32(lens[0]), np.float32(lens[1]), np.float32(lens[2]), np.float32(lens[3])
    points, normals, v = points.reshape(-1), normals.reshape(-1), np.float32(y) - cy
    for x in range(planes.shape[1]):
        across, down, level, u = planes[0, x], planes[1, x], planes[2, x], np.float32(x) - cx
        a, b, c, z = across * fx, down * fy, level - across * u - down * v, np.float32(1) / level
        scale = np.float32(-1) / np.sqrt(a * a + b * b + c * c)
        points[3 * x], points[3 * x + 1], points[3 * x + 2] = u * z / fx, v * z / fy, z
        normals[3 * x], normals[3 * x + 1], normals[3 * x + 2] = a * scale, b * scale, c * scale
