"""The score of a place, from its evidence alone, so that it means the same in every library."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from jostle.recognition.cells import BLOCK_STARTS
from jostle.recognition.corroboration import matching_corners
from jostle.recognition.gallery import Gallery
from jostle.recognition.scene import Scene
from jostle.recognition.comparison import Comparisons, size_at
from jostle.recognition.evidence import cell_rows, clustered_cells, compare_colours, exact_cells
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import kernel

_GREY_HUES, _GREY_CAST = 0.7, 0.04
"""What stands in for colour in a grey picture: a little less than a true place usually shows."""


@dataclass(frozen=True)
class Weights:
    """Log-odds that a place shows the object, for each unit of evidence."""

    layout: float = 3.3
    """Log of the number of coarse cells that fit exactly."""
    detail: float = 2.0
    """Log of the number of finer cells that fit, and whose neighbours do."""
    hues: float = 5.4
    brightness: float = 2.4
    cast: float = -14.5
    size: float = 0.4
    """Log of the size in the picture, in hundreds of pixels and up to two: a small place fits more easily."""
    corners: float = 0.0
    bias: float = -15.3

    def scores(self, evidence: Array) -> Array:
        weights = self.layout, self.detail, self.hues, self.brightness, self.cast, self.size, self.corners
        return np.asarray(1 / (1 + np.exp(-0.5 * (evidence @ weights + self.bias))))


def gather_evidence(found: Comparisons, scene: Scene, gallery: Gallery) -> Array:
    """A row for each place, in the order of `Weights`."""
    cells, corners = gallery.cells, matching_corners(found.view, found.homography, scene, gallery)
    dense = _gather(found.view, found.homography, found.fits, found.colours, cells.facts, cells.colours)
    return np.column_stack([dense, np.log1p(2 * corners)])


@kernel
def _gather(
    view: Array, homography: Array, all_fits: Array, seen: Array, all_facts: Array, points: Array
) -> Array:
    rows = np.empty((len(view), 6))
    middle, fine = BLOCK_STARTS[1], BLOCK_STARTS[2]
    for i in range(len(view)):
        facts, fits = all_facts[view[i]], all_fits[i]
        detail = clustered_cells(cell_rows(facts[middle:fine], fits[middle:fine]), 0.43)
        detail += clustered_cells(cell_rows(facts[fine:], fits[fine:]), 0.3)
        hues, brightness, cast = compare_colours(
            points[view[i]], seen[i], cell_rows(facts[:fine], fits[:fine])
        )
        if math.isnan(hues):
            hues, cast = _GREY_HUES, _GREY_CAST
        rows[i, 0], rows[i, 1] = math.log1p(exact_cells(facts[:middle], fits[:middle])), math.log1p(detail)
        rows[i, 2], rows[i, 3], rows[i, 4] = hues, brightness, cast
        rows[i, 5] = math.log(min(size_at(homography[i], 0.0, 0.0), 200) / 100)
    return rows
