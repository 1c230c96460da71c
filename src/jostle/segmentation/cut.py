"""The region that evidence speaks for, with its border along the edges of segments wherever it can be."""

from dataclasses import dataclass

import numpy as np

from jostle.runtime.arrays import Array
from jostle.segmentation.segments import Segments

_UNIT = 16
"""The solver takes whole numbers: this many stand for one cell of evidence."""


@dataclass(frozen=True)
class CutSettings:
    stiffness: float = 8.0
    """Cells of evidence that it costs to cut through a segment, for each cell of the cut's length."""
    min_cut: float = 6.0
    """In cells: no shorter cut parts two objects."""


class Cutter:
    """Cuts among some cells, given by their flat indices."""

    def __init__(self, segments: Segments, cells: Array, settings: CutSettings) -> None:
        patches, self._patch = np.unique(segments.patches.take(cells), return_inverse=True)
        numbers = np.full(segments.patches.max() + 1, -1)
        numbers[patches] = np.arange(len(patches))
        borders = numbers[segments.borders]
        self._borders, self._settings = borders[:, (borders >= 0).all(axis=0)], settings
        self._segment = np.zeros(len(patches), int)
        self._segment[self._patch] = segments.labels.take(cells)

    def cut_out(self, evidence: Array) -> Array:
        """The cells whose summed `evidence`, less the cost of cutting through segments, is greatest."""
        gains = np.bincount(self._patch, evidence)
        favour, against = (np.bincount(self._segment, np.maximum(side, 0)) for side in (gains, -gains))
        chosen = ((favour > against) & (np.arange(len(favour)) > 0))[self._segment]
        # A cut gains no more than the lesser side has, so most segments are decided whole.
        asked = (np.minimum(favour, against) > self._settings.min_cut * self._settings.stiffness)[
            self._segment
        ]
        if asked.any():
            borders = (np.cumsum(asked) - 1)[self._borders[:, asked[self._borders[0]]]]
            chosen[asked] = minimum_cut(gains[asked], borders, self._settings.stiffness)
        return np.asarray(chosen[self._patch])


def minimum_cut(gains: Array, borders: Array, stiffness: Array | float) -> Array:
    """One bool a node: whether it stays with the source. `stiffness` is one for all borders, or one each."""
    from scipy.sparse import csgraph, csr_array  # Late, because it is slow to import.

    each, source, sink = np.arange(len(gains)), len(gains), len(gains) + 1
    tails = np.concatenate([*borders, np.where(gains > 0, source, each)])
    heads = np.concatenate([*borders[::-1], np.where(gains > 0, each, sink)])
    capacity = np.rint(
        _UNIT * np.concatenate([np.broadcast_to(stiffness, borders.shape).ravel(), np.abs(gains)])
    )
    graph = csr_array(
        (capacity.astype(np.int32), (tails.astype(np.int32), heads.astype(np.int32))), (sink + 1,) * 2
    )
    spare = graph - csgraph.maximum_flow(graph, source, sink).flow
    return np.isin(each, csgraph.breadth_first_order(spare > 0, source, return_predecessors=False))
