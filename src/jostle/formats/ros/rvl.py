"""Wilson's run-length and variable-length code for depth, which `compressedDepth` offers beside PNG."""

import numpy as np

from jostle.runtime.arrays import Array
from jostle.runtime.errors import InputError
from jostle.runtime.limits import MAX_PIXELS

_DAMAGED = "Its RVL code is damaged. Copy the bag again."


def decode_rvl(content: bytes) -> Array:
    """The width and the height, and then in turn: a count of holes, a count of depths, and their steps."""
    words = np.frombuffer(content, "<u4", len(content) // 4)
    if len(words) < 3 or not 0 < (size := int(words[0]) * int(words[1])) <= MAX_PIXELS:
        raise InputError(_DAMAGED)
    numbers, runs, place, filled = _numbers(words[2:]), [], 0, 0
    is_step = np.ones(len(numbers), bool)
    while filled < size and place + 2 <= len(numbers):
        holes, depths = numbers[place : place + 2].tolist()
        is_step[place : place + 2] = False
        runs += [holes, depths]
        place, filled = place + 2 + depths, filled + holes + depths
    if filled != size or place > len(numbers):
        raise InputError(_DAMAGED)
    zigzag = numbers[:place][is_step[:place]]
    depth = np.zeros(size, np.uint16)
    depth[np.repeat(np.arange(len(runs)) % 2 == 1, runs)] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1))
    return depth.reshape(words[1], words[0])


def _numbers(words: Array) -> Array:
    """Each nibble has three bits of a number, the lowest first, under one that says whether more follow."""
    octets = words.astype(">u4").view(np.uint8)
    nibbles = np.column_stack([octets >> 4, octets & 15]).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths = np.diff(ends, prepend=-1)
    if len(ends) == 0 or lengths.max() > 11:
        raise InputError(_DAMAGED)
    numbers = nibbles[ends].astype(np.int64)
    for back in range(1, lengths.max()):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
    return numbers
