"""Ways to turn the patch at a corner into a vector that light does not change."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from jostle.runtime.arrays import Array
from jostle.runtime.kernels import inlined, kernel
from jostle.sensing.corners import Corners
from jostle.sensing.patches import LANES, as_rows, centroid_axes, sample_patches
from jostle.sensing.pyramid import Layers

_SIDE = 14
_POOLS = 4
_DIRECTIONS = 8


class Descriptor(Protocol):
    @property
    def step(self) -> float:
        """Between samples, in [px]."""

    def axes(self, layers: Layers, corners: Corners) -> Array:
        """(n, 2, 2): the steps in [px] between the samples of each corner's patch, as columns."""

    def describe(self, layers: Layers, corners: Corners, axes: Array) -> Array:
        """(n, dimensions) float32, each of unit length unless the patch is flat."""


@dataclass(frozen=True)
class Intensities:
    """Upright patches of grey levels, with no mean and unit energy."""

    side: int = 32
    step: float = 1.0

    def axes(self, layers: Layers, corners: Corners) -> Array:
        return np.tile(np.eye(2, dtype=np.float32) * np.float32(self.step), (len(corners.layer), 1, 1))

    def describe(self, layers: Layers, corners: Corners, axes: Array) -> Array:
        rows = as_rows(sample_patches(layers, corners.layer, corners.pixels, axes, self.side), len(axes))
        rows = rows - rows.mean(axis=1, keepdims=True)  # Energy alone cancels gain, but not offset.
        rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-3)
        return np.asarray(rows)


@dataclass(frozen=True)
class GradientHistograms:
    """Square roots of 4×4 histograms of gradient direction, on patches turned to their brighter side."""

    step: float = 1.3
    turn_radius: int = 8
    """In [px]: how far the brightness that turns a patch is gathered."""

    def axes(self, layers: Layers, corners: Corners) -> Array:
        return centroid_axes(layers, corners.layer, corners.pixels, self.turn_radius) * np.float32(self.step)

    def describe(self, layers: Layers, corners: Corners, axes: Array) -> Array:
        blocks = sample_patches(layers, corners.layer, corners.pixels, axes, _SIDE)
        return as_rows(_histograms(blocks, _POOLING), len(axes))


def _pooling_weights() -> Array:
    """(pools, gradients): overlapping triangles under a bell, along one side of a patch."""
    position = np.linspace(-1, 1, _SIDE - 1)
    centres = np.linspace(-0.75, 0.75, _POOLS)[:, None]
    triangles = np.maximum(1 - np.abs(position - centres) / 0.5, 0)
    return np.asarray(triangles * np.exp(-(position**2) / 2), np.float32)


_POOLING = _pooling_weights()


@kernel
def _histograms(blocks: Array, pooling: Array) -> Array:
    pool_size = _DIRECTIONS * LANES
    out = np.zeros((len(blocks), _POOLS, _POOLS * pool_size), np.float32)
    split, pooled_row = np.empty(pool_size, np.float32), np.empty((_POOLS, pool_size), np.float32)
    for b in range(len(blocks)):
        for v in range(_SIDE - 1):
            pooled_row[:] = 0
            for u in range(_SIDE - 1):
                at = v * _SIDE + u
                _split_gradient(blocks[b, at : at + _SIDE + 2].reshape(-1), split)
                _spread(split, pooling[:, u], pooled_row)
            _spread(pooled_row.reshape(-1), pooling[:, v], out[b])
        _square_root_shares(out[b].reshape(-1, LANES))
    return out.reshape(len(blocks), _POOLS * _POOLS * _DIRECTIONS, LANES)


@inlined
def _split_gradient(samples: Array, out: Array) -> None:
    """Write the gradient amid 2×2 samples as a sum of its two nearest compass directions."""
    zero, root2 = np.float32(0), np.float32(2**0.5)
    for i in range(LANES):
        falling = samples[(_SIDE + 1) * LANES + i] - samples[i]
        rising = samples[LANES + i] - samples[_SIDE * LANES + i]
        gx, gy = falling + rising, falling - rising
        out[i] = max(gx - abs(gy), zero)
        out[LANES + i] = root2 * max(min(gx, gy), zero)
        out[2 * LANES + i] = max(gy - abs(gx), zero)
        out[3 * LANES + i] = root2 * max(min(-gx, gy), zero)
        out[4 * LANES + i] = max(-gx - abs(gy), zero)
        out[5 * LANES + i] = root2 * max(min(-gx, -gy), zero)
        out[6 * LANES + i] = max(-gy - abs(gx), zero)
        out[7 * LANES + i] = root2 * max(min(gx, -gy), zero)


@inlined
def _spread(values: Array, weights: Array, pools: Array) -> None:
    for pool in range(len(weights)):
        weight = weights[pool]
        if weight > 0:
            for i in range(len(values)):
                pools[pool, i] += weight * values[i]


@kernel
def _square_root_shares(bins: Array) -> None:
    total = np.full(LANES, 1e-3, np.float32)
    for k in range(len(bins)):
        for i in range(LANES):
            total[i] += bins[k, i]
    for k in range(len(bins)):
        for i in range(LANES):
            bins[k, i] = np.sqrt(bins[k, i] / total[i])
