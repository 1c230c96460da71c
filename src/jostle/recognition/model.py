"""All that a search needs to know of one view, and its form as bytes."""

from __future__ import annotations

import math
import zlib
from typing import NamedTuple

import numpy as np

from jostle.recognition.cells import BLOCK_STARTS, COLOUR_POINTS, INSIDE, SIDE, Cells
from jostle.recognition.marks import MARK_CODE, MARK_VALUES, Marks
from jostle.runtime.arrays import Array
from jostle.sensing.patches import LANES

_HEADER = np.dtype(
    [("check", "<u4"), ("patches", "<u4"), ("code_size", "<u4"), ("outline", "<u4"), ("marks", "<u4")]
)


class ViewModel(NamedTuple):
    measures: Array
    """The canvas's extent, and the length of a unit in [m], which is NaN where it is not known."""
    outline: Array
    """(n, 2) in [unit]."""
    facts: Array
    colours: Array
    templates: Array
    geometry: Array
    """A row for each patch, as `pack_geometry` makes it."""
    codes: Array
    """A row for each patch, as the search encodes it."""
    mark_rows: Array
    mark_codes: Array

    @property
    def marks(self) -> Marks:
        return Marks(self.mark_rows, self.mark_codes)

    @property
    def cells(self) -> Cells:
        return Cells(self.templates, self.facts, self.colours)

    def as_bytes(self) -> bytes:
        sizes = *self.codes.shape, len(self.outline), len(self.mark_rows)
        parts = (np.asarray(part, dtype) for part, (dtype, _) in zip(self, _layout(*sizes), strict=True))
        body = np.array(sizes, "<u4").tobytes() + b"".join(part.tobytes() for part in parts)
        return zlib.crc32(body).to_bytes(4, "little") + body

    @classmethod
    def from_bytes(cls, blob: bytes) -> ViewModel:
        """Shares `blob`'s memory. Raises ValueError if it is damaged."""
        check, *sizes = np.frombuffer(blob, _HEADER, 1).item()
        if check != zlib.crc32(memoryview(blob)[4:]):
            raise ValueError("its checksum is wrong")
        parts, offset = [], _HEADER.itemsize
        for dtype, shape in _layout(*sizes):
            parts.append(np.frombuffer(blob, dtype, math.prod(shape), offset).reshape(shape))
            offset += parts[-1].nbytes
        return cls(*parts)


def _layout(patches: int, code_size: int, outline: int, marks: int) -> list[tuple[str, tuple[int, ...]]]:
    blocks = BLOCK_STARTS[-1]
    return [
        ("<f4", (3,)),
        ("<f4", (outline, 2)),
        ("<f4", (blocks, INSIDE + 1, LANES)),
        ("<f4", (COLOUR_POINTS, 5)),
        ("i1", (blocks, SIDE * SIDE, LANES)),
        ("<i2", (patches, 6)),
        ("u1", (patches, code_size)),
        ("<f2", (marks, MARK_VALUES)),
        ("u1", (marks, MARK_CODE)),
    ]
