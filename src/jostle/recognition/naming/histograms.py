"""Joint histograms of three measures, as vectors whose distance is Hellinger's."""

from typing import NamedTuple

import numpy as np

from jostle.runtime.arrays import Array
from jostle.runtime.kernels import kernel


class Axis(NamedTuple):
    places: Array
    """Of each sample, in [bins] from the middle of the first. The outer bins take what lies beyond them."""
    bins: int


def signed_axis(values: Array, knee: float, density: float, bins: int) -> Axis:
    """Even within ±`knee` and logarithmic beyond, so that faint marks and bold print both spread out."""
    return Axis(np.arcsinh(values / knee) * density + (bins - 1) / 2, bins)


def joint_histogram(a: Axis, b: Axis, c: Axis) -> Array:
    """Roots of the bins' shares: of unit length. A sample is split between the eight bins around it."""
    counts = np.zeros((a.bins + 1, b.bins + 1, c.bins + 1), np.float32)
    xs, ys, zs = (np.ascontiguousarray(axis.places, np.float32) for axis in (a, b, c))
    _count(xs, ys, zs, counts)
    return np.asarray(np.sqrt(counts[:-1, :-1, :-1].ravel() / len(a.places)))


@kernel
def _count(xs: Array, ys: Array, zs: Array, counts: Array) -> None:
    zero, one = np.float32(0), np.float32(1)
    last_x, last_y, last_z = counts.shape[0] - 2, counts.shape[1] - 2, counts.shape[2] - 2
    for n in range(len(xs)):
        x = min(xs[n], np.float32(last_x)) if xs[n] > 0 else zero  # This way round, NaN stays in bounds.
        y = min(ys[n], np.float32(last_y)) if ys[n] > 0 else zero
        z = min(zs[n], np.float32(last_z)) if zs[n] > 0 else zero
        i, j, k = np.uint32(x), np.uint32(y), np.uint32(z)
        x, y, z = x - np.float32(i), y - np.float32(j), z - np.float32(k)
        for di in range(2):
            for dj in range(2):
                share = (x if di else one - x) * (y if dj else one - y)
                counts[i + di, j + dj, k] += share * (one - z)
                counts[i + di, j + dj, k + 1] += share * z
