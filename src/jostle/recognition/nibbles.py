"""Nearest neighbours among vectors of four-bit numbers, through a tree of k-means classes.

Vectors are packed two numbers to a byte, and stored in blocks of shape (BYTES, LANES), so that one
instruction serves many. The classes are stored in the same way as their members.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jostle.runtime.arrays import Array
from jostle.runtime.kernels import inlined, kernel

DIMENSIONS = 32
BYTES = DIMENSIONS // 2
BRANCHES = 128
"""Children of the root, and of each of those."""
LEAVES = BRANCHES**2

_LANES = 32
_BLOCK = BYTES * _LANES

_SLOT_BITS = 14
"""A key holds a squared distance above this many bits, and below them which vector it is."""
_MOST_BLOCKS = (1 << _SLOT_BITS) // _LANES
_NOTHING = np.int32(2**31 - 1)


class Lists(NamedTuple):
    """Vectors sorted by leaf."""

    blocks: Array
    starts: Array
    """Where each leaf's vectors start, and then their number."""
    number: Array
    """Each vector's place before sorting."""


def pack(vectors: Array) -> Array:
    """Round (n, DIMENSIONS) values from 0 to 15 into (n, BYTES) bytes."""
    levels = np.clip(vectors + np.float32(0.5), 0, 15).astype(np.uint8)
    return np.asarray(levels[:, :BYTES] | levels[:, BYTES:] << 4)


def as_tree(branches: Array, leaves: Array) -> Array:
    """The blocks of the packed centres of `BRANCHES` classes and of their `LEAVES` children."""
    return np.vstack([branches, leaves]).reshape(-1, _LANES, BYTES).transpose(0, 2, 1).ravel()


@kernel
def nearest_leaves(tree: Array, packed: Array, branches: int, count: int) -> Array:
    """The `count` nearest leaves, nearest first, under each vector's `branches` nearest branches."""
    leaves, near = np.empty((len(packed), count), np.int64), np.empty(branches, np.int64)
    best, sums = np.empty(2 * _LANES, np.int32), np.empty(_LANES, np.int16)
    span = BRANCHES // _LANES
    for i in range(len(packed)):
        _reset(best)
        for block in range(span):
            _scan(tree[block * _BLOCK :], packed[i], block, 0, _LANES, sums, best)
        for k in range(branches):
            near[k] = _pop(best) & (1 << _SLOT_BITS) - 1
        _reset(best)
        for k in range(branches * span):
            _scan(
                tree[((near[k // span] + 1) * span + k % span) * _BLOCK :],
                packed[i],
                k,
                0,
                _LANES,
                sums,
                best,
            )
        for k in range(count):
            slot = _pop(best) & (1 << _SLOT_BITS) - 1
            leaves[i, k] = near[slot // BRANCHES] * BRANCHES + slot % BRANCHES
    return leaves


@kernel
def sort_into_lists(leaf: Array, packed: Array) -> tuple[Array, Array, Array]:
    """The fields of `Lists`."""
    starts = np.zeros(LEAVES + 1, np.int32)
    for i in range(len(leaf)):
        starts[leaf[i] + 1] += 1
    starts = np.cumsum(starts)
    number, free = np.empty(len(leaf), np.int32), starts.copy()
    for i in range(len(leaf)):
        number[free[leaf[i]]] = i
        free[leaf[i]] += 1
    blocks = np.zeros((len(leaf) // _LANES + 1, BYTES, _LANES), np.uint8)
    for place in range(len(leaf)):
        for byte in range(BYTES):
            blocks[place // _LANES, byte, place % _LANES] = packed[number[place], byte]
    return blocks.reshape(-1), starts, number


@kernel
def nearest_members(
    blocks: Array, starts: Array, number: Array, packed: Array, leaves: Array, enough: int, count: int
) -> tuple[Array, Array]:
    """Numbers and distances of each vector's `count` neighbours; −1 and infinity where there are fewer.

    Its `leaves` are searched in order, until `enough` members have been compared.
    """
    found, distance = np.full((len(packed), count), -1), np.full((len(packed), count), np.inf, np.float32)
    best, sums, visited = (
        np.empty(2 * _LANES, np.int32),
        np.empty(_LANES, np.int16),
        np.empty(_MOST_BLOCKS, np.int64),
    )
    for i in range(len(packed)):
        _reset(best)
        scans = compared = 0
        for k in range(leaves.shape[1]):
            start, stop = starts[leaves[i, k]], starts[leaves[i, k] + 1]
            if compared >= enough:
                break
            compared += stop - start
            while start < stop and scans < _MOST_BLOCKS:
                first = visited[scans] = start - start % _LANES
                _scan(blocks[first * BYTES :], packed[i], scans, start - first, stop - first, sums, best)
                scans, start = scans + 1, first + _LANES
        for k in range(count):
            key = _pop(best)
            if key != _NOTHING:
                slot = key & (1 << _SLOT_BITS) - 1
                found[i, k] = number[visited[slot // _LANES] + slot % _LANES]
                distance[i, k] = np.sqrt(np.float32(key >> _SLOT_BITS))
    return found, distance


@inlined
def _reset(best: Array) -> None:
    for i in range(2 * _LANES):
        best[i] = _NOTHING


@inlined
def _scan(block: Array, vector: Array, scan: int, start: int, stop: int, sums: Array, best: Array) -> None:
    """Keep in `best` the two least keys of each lane, counting the lanes from `start` to `stop` alone."""
    for lane in range(_LANES):
        total = np.int16(0)
        for byte in range(BYTES):
            stored = block[byte * _LANES + lane]
            low = np.int16(np.int16(stored & 15) - np.int16(vector[byte] & 15))
            high = np.int16(np.int16(stored >> 4) - np.int16(vector[byte] >> 4))
            total = np.int16(total + np.int16(low * low) + np.int16(high * high))
        sums[lane] = total
    for lane in range(_LANES):
        key = np.int32(np.int32(sums[lane]) << _SLOT_BITS | scan * _LANES + lane)
        key = key if (np.int32(lane) >= np.int32(start)) & (np.int32(lane) < np.int32(stop)) else _NOTHING
        best[_LANES + lane] = min(best[_LANES + lane], max(best[lane], key))
        best[lane] = min(best[lane], key)


@inlined
def _pop(best: Array) -> int:
    """Take the least key out of `best`."""
    least = _NOTHING
    for lane in range(_LANES):
        least = min(least, best[lane])
    for lane in range(_LANES):
        taken = best[lane] == least
        best[lane] = best[_LANES + lane] if taken else best[lane]
        best[_LANES + lane] = _NOTHING if taken else best[_LANES + lane]
    return int(least)
