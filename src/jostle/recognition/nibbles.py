"""Nearest neighbours among vectors of four-bit numbers, through a tree of k-means classes.

Vectors are packed two numbers to a byte, and stored in blocks of shape (BYTES, LANES), so that one
instruction serves many. The classes are stored in the same way as their members.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jostle.runtime.arrays import Array
from jostle.runtime.kernels import inlined, kernel, prefetch

DIMENSIONS = 32
BYTES = DIMENSIONS // 2
BRANCHES = 128
"""Children of the root, and of each of those."""
LEAVES = BRANCHES**2

_LANES = 32
_BLOCK = BYTES * _LANES
_CACHE_LINE = 64

_BATCH = 32
"""Vectors that are searched in step, so that none waits for its own last result."""

_AHEAD = 10
"""Blocks that are fetched before their turn: a large library does not fit the cache."""

_SLOT_BITS = 14
"""A key holds a squared distance above this many bits, and below them which vector it is."""
_SLOT = (1 << _SLOT_BITS) - 1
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
    leaves, span = np.empty((len(packed), count), np.int64), BRANCHES // _LANES
    near, slots = np.empty((_BATCH, branches), np.int32), np.empty((_BATCH, count), np.int32)
    vectors, best, sums = _workspace()
    for first in range(0, len(packed), _BATCH):
        batch = _unpack(packed[first : first + _BATCH], vectors)
        best.fill(_NOTHING)
        for i in range(batch):
            for k in range(span):
                _scan(tree[k * _BLOCK :], vectors[i], k, 0, _LANES, sums, best[i])
        _take_least(best, near)
        best.fill(_NOTHING)
        for i in range(batch):
            for k in range(branches * span):
                block = ((near[i, k // span] & _SLOT) + 1) * span + k % span
                _scan(tree[block * _BLOCK :], vectors[i], k, 0, _LANES, sums, best[i])
        _take_least(best, slots)
        for i in range(batch):
            for k in range(count):
                slot = slots[i, k] & _SLOT
                leaves[first + i, k] = (near[i, slot // BRANCHES] & _SLOT) * BRANCHES + slot % BRANCHES
    return leaves


def sort_into_lists(leaf: Array, packed: Array) -> Lists:
    # numpy asks for huge pages, and numba does not: they spare a large library's search many page walks.
    size = (len(leaf) // _LANES + 1) * _BLOCK
    memory, number = np.zeros(size + _CACHE_LINE, np.uint8), np.empty(len(leaf), np.int32)
    blocks = memory[-memory.ctypes.data % _CACHE_LINE :][:size]
    return Lists(blocks, _sort(leaf, packed, blocks.reshape(-1, BYTES, _LANES), number), number)


@kernel
def _sort(leaf: Array, packed: Array, blocks: Array, number: Array) -> Array:
    starts = np.zeros(LEAVES + 1, np.int32)
    for i in range(len(leaf)):
        starts[leaf[i] + 1] += 1
    starts = np.cumsum(starts)
    free = starts.copy()
    for i in range(len(leaf)):
        number[free[leaf[i]]] = i
        free[leaf[i]] += 1
    for place in range(len(leaf)):
        for byte in range(BYTES):
            blocks[place // _LANES, byte, place % _LANES] = packed[number[place], byte]
    return starts


@kernel
def nearest_members(
    blocks: Array, starts: Array, number: Array, packed: Array, leaves: Array, enough: int, count: int
) -> tuple[Array, Array]:
    """Numbers and distances of each vector's `count` neighbours; −1 and infinity where there are fewer.

    Its `leaves` are searched in order, until `enough` members have been compared.
    """
    found, distance = np.full((len(packed), count), -1), np.full((len(packed), count), np.inf, np.float32)
    plan, firsts = np.zeros((_BATCH * _MOST_BLOCKS + _AHEAD, 3), np.int64), np.zeros(_BATCH + 1, np.int64)
    keys, (vectors, best, sums) = np.empty((_BATCH, count), np.int32), _workspace()
    for first in range(0, len(packed), _BATCH):
        batch = _unpack(packed[first : first + _BATCH], vectors)
        for i in range(batch):
            firsts[i + 1] = firsts[i] + _plan(starts, leaves[first + i], enough, plan[firsts[i] :])
        best.fill(_NOTHING)
        for i in range(batch):
            for step in range(firsts[i], firsts[i + 1]):
                for line in range(0, _BLOCK, _CACHE_LINE):
                    prefetch(blocks, plan[step + _AHEAD, 0] * BYTES + line)
                block = blocks[plan[step, 0] * BYTES :]
                _scan(block, vectors[i], step - firsts[i], plan[step, 1], plan[step, 2], sums, best[i])
        _take_least(best, keys)
        for i in range(batch):
            for k in range(count):
                if keys[i, k] != _NOTHING:
                    slot = keys[i, k] & _SLOT
                    found[first + i, k] = plan[firsts[i] + slot // _LANES, 0] + slot % _LANES
                    distance[first + i, k] = np.sqrt(np.float32(keys[i, k] >> _SLOT_BITS))
    for place, value in np.ndenumerate(found):
        found[place] = number[value] if value >= 0 else -1
    return found, distance


@kernel
def distances(a: Array, rows_a: Array, b: Array, rows_b: Array) -> Array:
    """Between chosen rows of two packed arrays."""
    out = np.empty(len(rows_a), np.float32)
    for i in range(len(out)):
        ours, theirs, total = a[rows_a[i]], b[rows_b[i]], 0
        for byte in range(BYTES):
            total += int(_squared_distance(theirs[byte], ours[byte] & 15, ours[byte] >> 4))
        out[i] = np.sqrt(np.float32(total))
    return out


@inlined
def _squared_distance(stored: np.uint8, low: np.int16, high: np.int16) -> np.int16:
    """The casts keep the arithmetic in 16 bits, of which an instruction takes four times as many."""
    a, b = np.int16(np.int16(stored & 15) - np.int16(low)), np.int16(np.int16(stored >> 4) - np.int16(high))
    return np.int16(np.int16(a * a) + np.int16(b * b))


@inlined
def _plan(starts: Array, leaves: Array, enough: int, plan: Array) -> int:
    """Write a row for each block to scan: its first vector, and the lanes from and to. Returns how many."""
    steps = compared = 0
    for k in range(len(leaves)):
        start, stop = starts[leaves[k]], starts[leaves[k] + 1]
        if compared >= enough:
            break
        compared += stop - start
        while start < stop and steps < _MOST_BLOCKS:
            first = start - start % _LANES
            plan[steps, 0], plan[steps, 1], plan[steps, 2] = first, start - first, stop - first
            steps, start = steps + 1, first + _LANES
    return steps


@kernel
def _workspace() -> tuple[Array, Array, Array]:
    """Room for a batch's unpacked vectors and least keys, and for the sums of one block."""
    vectors = np.empty((_BATCH, DIMENSIONS), np.int16)
    return vectors, np.empty((_BATCH, 2 * _LANES), np.int32), np.empty(_LANES, np.int16)


@inlined
def _unpack(packed: Array, vectors: Array) -> int:
    for i in range(len(packed)):
        for byte in range(BYTES):
            vectors[i, byte], vectors[i, BYTES + byte] = packed[i, byte] & 15, packed[i, byte] >> 4
    return len(packed)


@inlined
def _scan(block: Array, vector: Array, scan: int, start: int, stop: int, sums: Array, best: Array) -> None:
    """Keep in `best` the two least keys of each lane, counting the lanes from `start` to `stop` alone."""
    for lane in range(_LANES):
        total = np.int16(0)
        for byte in range(BYTES):
            total = np.int16(
                total + _squared_distance(block[byte * _LANES + lane], vector[byte], vector[BYTES + byte])
            )
        sums[lane] = total
    for lane in range(_LANES):
        key = np.int32(np.int32(sums[lane]) << _SLOT_BITS | scan * _LANES + lane)
        key = key if (np.int32(lane) >= np.int32(start)) & (np.int32(lane) < np.int32(stop)) else _NOTHING
        best[_LANES + lane] = min(best[_LANES + lane], max(best[lane], key))
        best[lane] = min(best[lane], key)


@inlined
def _take_least(best: Array, keys: Array) -> None:
    """Move the least keys of each row of `best` to `keys`, in order."""
    lanes = best.shape[1] // 2  # With a constant, the loops are unrolled before they can be vectorised.
    for k in range(keys.shape[1]):
        for i in range(_BATCH):
            least, first, second = _NOTHING, best[i, :_LANES], best[i, _LANES:]
            for lane in range(lanes):
                least = min(least, first[lane])
            for lane in range(lanes):
                front, behind = first[lane], second[lane]
                first[lane] = behind if front == least else front
                second[lane] = max(behind, _NOTHING if front == least else np.int32(0))
            keys[i, k] = least
