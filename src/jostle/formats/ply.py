"""Coloured points as binary PLY."""

from pathlib import Path

import numpy as np

from jostle.runtime.arrays import Array, Points

_HEADER = """ply
format binary_little_endian 1.0
element vertex {}
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
end_header
"""


def write_ply(path: Path, points: Points, colours: Array) -> None:
    rows = np.hstack([np.ascontiguousarray(points, "<f4").view(np.uint8), colours.astype(np.uint8)])
    path.write_bytes(_HEADER.format(len(rows)).encode() + rows.tobytes())
