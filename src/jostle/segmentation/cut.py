"""The region that evidence speaks for, with its border along the edges of segments wherever it can be."""

from dataclasses import dataclass

import numpy as np

from jostle.runtime.arrays import Array, Mask
from jostle.segmentation.segments import Segments

_UNIT = 16
"""The solver takes whole numbers: this many stand for one cell of evidence."""


@dataclass(frozen=True)
class CutSettings:
    stiffness: float = 8.0
    """Cells of evidence that it costs to cut through a segment, for each cell of the cut's length."""
    min_evidence: float = 8.0
    """Cells in favour, without which a segment is left out unasked."""


def cut_out(segments: Segments, evidence: Array, settings: CutSettings) -> Mask:
    """The cells whose summed `evidence`, less the cost of cutting through segments, is greatest."""
    favour = np.bincount(segments.labels.ravel(), np.maximum(evidence, 0).ravel())
    favour[0] = 0
    gains = np.bincount(segments.patches.ravel(), evidence.ravel())
    asked = np.zeros(len(gains), bool)
    asked[segments.patches[(favour >= settings.min_evidence)[segments.labels]]] = True
    borders = (np.cumsum(asked) - 1)[segments.borders[:, asked[segments.borders].all(axis=0)]]
    chosen = np.zeros(len(gains), bool)
    chosen[asked] = _minimum_cut(gains[asked], borders, settings.stiffness)
    return np.asarray(chosen[segments.patches])


def _minimum_cut(gains: Array, borders: Array, stiffness: float) -> Array:
    """One bool a node: whether it stays with the source."""
    from scipy.sparse import csgraph, csr_array  # Late, because it is slow to import.

    each, source, sink = np.arange(len(gains)), len(gains), len(gains) + 1
    tails = np.concatenate([*borders, np.where(gains > 0, source, each)])
    heads = np.concatenate([*borders[::-1], np.where(gains > 0, each, sink)])
    capacity = np.rint(_UNIT * np.concatenate([np.full(borders.size, stiffness), np.abs(gains)]))
    graph = csr_array(
        (capacity.astype(np.int32), (tails.astype(np.int32), heads.astype(np.int32))), (sink + 1,) * 2
    )
    spare = graph - csgraph.maximum_flow(graph, source, sink).flow
    return np.isin(each, csgraph.breadth_first_order(spare > 0, source, return_predecessors=False))
