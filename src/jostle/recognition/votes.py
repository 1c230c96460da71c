"""Hough votes over view, centre, angle and scale, kept in a hash table.

A match fixes a whole affine map from the view to the picture, since both patches know their axes.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from jostle.runtime.arrays import Array
from jostle.runtime.kernels import kernel

# Columns of a vote: the point in the view and in the picture, the linear map between them, and more.
U, V, X, Y, XU, XV, YU, YV, WEIGHT, STEP, SEEN = range(11)

UNIT_SCALE, MAP_SCALE = 8192, 64
"""What a learned patch's position and map are multiplied by, to fit 16 bits."""

_NEIGHBOURS = 16
"""A vote goes to the two nearest bins in each of four dimensions."""


class Bins(NamedTuple):
    position: float = 0.33
    """As a share of the object's radius in the picture."""
    angles: int = 12
    octaves: float = 0.67
    """Of scale."""
    bursts: int = 500
    """The most that are kept."""
    repeats: float = 0.0
    """What further votes of one patch of the picture count in one bin. They mostly name the same point."""


class Bursts(NamedTuple):
    """Groups of votes that agree."""

    votes: Array
    """Rows, burst after burst."""
    starts: Array
    """The first row of each burst, and then the number of rows."""
    view: Array
    activation: Array
    """The weight of each burst."""


def find_bursts(votes: Array, view: Array, radii: Array, bins: Bins) -> Bursts:
    """The heaviest bursts. `view` is each vote's view, and `radii` each view's radius in [unit].

    Every vote joins the heaviest of its bins, so that one object does not make sixteen bursts.
    """
    return Bursts(*_bursts(votes, view, radii, bins))


@kernel
def _bursts(votes: Array, view: Array, radii: Array, bins: Bins) -> tuple[Array, Array, Array, Array]:
    order, starts = _grouped(view, len(radii))
    leader = np.empty(len(votes), np.int64)
    for v in range(len(radii)):
        mine = order[starts[v] : starts[v + 1]]
        if len(mine):
            keys = _bin_keys(votes, mine, bins.position * radii[v], bins.angles, bins.octaves)
            _join_heaviest_bins(votes, mine, keys, bins.repeats, leader)
    weight, last_seen = np.zeros(len(votes), np.float32), np.full(len(votes), -1, np.float32)
    for i in range(len(votes)):
        weight[leader[i]] += votes[i, WEIGHT] * (
            bins.repeats if last_seen[leader[i]] == votes[i, SEEN] else 1
        )
        last_seen[leader[i]] = votes[i, SEEN]
    spare = len(weight) - bins.bursts
    bar = np.partition(weight, spare - 1)[spare - 1] if spare > 0 else 0
    leaders = np.flatnonzero(weight > bar)
    burst = np.full(len(votes), len(leaders))
    burst[leaders] = np.arange(len(leaders))
    order, starts = _grouped(burst[leader], len(leaders) + 1)
    return votes[order[: starts[-2]]], starts[:-1], view[leaders], weight[leaders]


@kernel
def _grouped(label: Array, labels: int) -> tuple[Array, Array]:
    """A stable counting sort: the order, and where each label starts in it."""
    starts = np.zeros(labels + 1, np.int64)
    for i in range(len(label)):
        starts[label[i] + 1] += 1
    starts = np.cumsum(starts)
    order, free = np.empty(len(label), np.int64), starts.copy()
    for i in range(len(label)):
        order[free[label[i]]] = i
        free[label[i]] += 1
    return order, starts


@kernel
def _bin_keys(votes: Array, mine: Array, width: float, angles: int, octaves: float) -> Array:
    keys = np.empty((len(mine), _NEIGHBOURS), np.int64)
    for i in range(len(mine)):
        vote = votes[mine[i]]
        x = vote[X] - vote[XU] * vote[U] - vote[XV] * vote[V]
        y = vote[Y] - vote[YU] * vote[U] - vote[YV] * vote[V]
        scale = math.floor(0.5 * math.log2(abs(vote[XU] * vote[YV] - vote[XV] * vote[YU]) + 1) / octaves)
        angle = (
            math.floor(math.atan2(vote[YU] - vote[XV], vote[XU] + vote[YV]) / (2 * math.pi) * angles) + angles
        )
        for larger in range(2):
            side = width * 2.0 ** ((scale + larger) * octaves)
            column, row = math.floor(x / side) + 32768, math.floor(y / side) + 32768
            for k in range(8):
                place = (column + (k & 1)) * 65536 + row + (k >> 1 & 1)
                keys[i, 8 * larger + k] = (
                    (place * 256 + scale + larger) * 256 + (angle + (k >> 2)) % angles
                ) | 1 << 60
    return keys


@kernel
def _join_heaviest_bins(votes: Array, mine: Array, keys: Array, repeats: float, leader: Array) -> None:
    """Set each vote's `leader` to the first vote that joined the same bin."""
    bits = int(math.log2(1.5 * keys.size)) + 1
    table, weight = np.zeros(1 << bits, np.int64), np.empty(1 << bits, np.float32)
    mark = np.empty(1 << bits, np.int32)
    for i in range(len(mine)):
        seen = int(votes[mine[i], SEEN])
        for k in range(_NEIGHBOURS):
            key = keys[i, k]
            slot = (key * -0x61C8864680B583EB >> 64 - bits) & len(table) - 1  # Fibonacci hashing.
            while table[slot] != key and table[slot] != 0:
                slot = slot + 1 & len(table) - 1
            if table[slot] == 0:
                table[slot], weight[slot], mark[slot] = key, votes[mine[i], WEIGHT], seen
            else:
                weight[slot] += votes[mine[i], WEIGHT] * (repeats if mark[slot] == seen else 1)
                mark[slot] = seen
            keys[i, k] = slot
    mark[:] = -1
    for i in range(len(mine)):
        best = keys[i, 0]
        for k in range(1, _NEIGHBOURS):
            if weight[keys[i, k]] > weight[best]:
                best = keys[i, k]
        if mark[best] < 0:
            mark[best] = mine[i]
        leader[mine[i]] = mark[best]


@kernel
def cast_votes(
    seen: Array, learned: Array, weight: Array, pixels: Array, axes: Array, geometry: Array
) -> Array:
    """One row for each match. `geometry` has a row for each learned patch: u, v, then `patch_from_unit`."""
    votes = np.empty((len(seen), SEEN + 1), np.float32)
    for i in range(len(seen)):
        a, g, vote = axes[seen[i]], geometry[learned[i]], votes[i]
        vote[U], vote[V], vote[X], vote[Y] = (
            g[0] / UNIT_SCALE,
            g[1] / UNIT_SCALE,
            pixels[seen[i], 0],
            pixels[seen[i], 1],
        )
        for row in range(2):
            for column in range(2):
                vote[XU + 2 * row + column] = (
                    a[row, 0] * g[2 + column] + a[row, 1] * g[4 + column]
                ) / MAP_SCALE
        vote[WEIGHT], vote[STEP], vote[SEEN] = weight[i], math.hypot(a[0, 0], a[1, 0]), seen[i]
    return votes


def vote_scales(votes: Array) -> Array:
    """In [px / unit]."""
    return np.asarray(np.sqrt(np.abs(votes[:, XU] * votes[:, YV] - votes[:, XV] * votes[:, YU])))


def pack_geometry(units: Array, patch_from_unit: Array) -> Array:
    """The rows that `cast_votes` reads, in 16-bit fixed point."""
    return np.asarray(
        np.rint(np.hstack([units * UNIT_SCALE, patch_from_unit.reshape(-1, 4) * MAP_SCALE])), np.int16
    )
