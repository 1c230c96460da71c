"""The score of a place, from its evidence alone, so that it means the same in every library."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jostle.recognition.cells import BLOCK_STARTS
from jostle.recognition.comparison import Comparisons, size_at
from jostle.recognition.evidence import cell_rows, clustered_cells, compare_colours, exact_cells, total_worth
from jostle.recognition.gallery import Gallery
from jostle.runtime.arrays import Array
from jostle.runtime.kernels import kernel

_GREY_HUES, _GREY_CAST = 0.7, 0.04
"""What stands in for colour in a grey picture: a little less than a true place usually shows."""

_MIDDLE_REACH, _FINE_REACH = 0.43, 0.3
"""In [unit]: takes in a cell's nearest dozen neighbours on each of those levels."""


class Evidence(NamedTuple):
    """One value for each place."""

    corners: Array
    """How many of the picture's corners match the patch that the place puts on them."""
    layout: Array
    """How many coarse cells fit exactly."""
    detail: Array
    """How many finer cells fit, among neighbours that do."""
    hues: Array
    brightness: Array
    cast: Array
    size: Array
    """In [px / unit]."""
    share: Array
    """Of the whole view, from 0 to 1, that was seen to fit."""


@dataclass(frozen=True)
class Weights:
    """Log-odds that a place shows the object, for each unit of evidence. Counts enter by their logarithms."""

    corners: float = 0.7
    layout: float = 1.2
    detail: float = 0.7
    hues: float = 2.75
    brightness: float = 1.6
    cast: float = -7.0
    size: float = 0.3
    """A small place fits more easily by chance. Sizes past 200 px count no further."""
    bias: float = -7.55
    hidden: float = 0.1
    """What a sure score loses if none of the view shows, so that an object in full view comes first."""

    def odds(self, evidence: Evidence) -> Array:
        return np.asarray(
            self.corners * np.log1p(evidence.corners)
            + self.layout * np.log1p(evidence.layout)
            + self.detail * np.log1p(evidence.detail)
            + self.hues * evidence.hues
            + self.brightness * evidence.brightness
            + self.cast * evidence.cast
            + self.size * np.log(np.minimum(evidence.size, 200) / 100)
            + self.bias
        )

    def scores(self, evidence: Evidence) -> Array:
        belief = 1 / (1 + np.exp(-self.odds(evidence)))
        return np.asarray(belief - self.hidden * (1 - evidence.share) * np.maximum(2 * belief - 1, 0))


def gather_evidence(found: Comparisons, corners: Array, gallery: Gallery) -> Evidence:
    cells = gallery.cells
    dense = _gather(found.view, found.homography, found.fits, found.colours, cells.facts, cells.colours)
    return Evidence(corners, *dense.T)


@kernel
def _gather(
    view: Array, homography: Array, all_fits: Array, seen: Array, all_facts: Array, points: Array
) -> Array:
    rows = np.empty((len(view), 7))
    middle, fine = BLOCK_STARTS[1], BLOCK_STARTS[2]
    for i in range(len(view)):
        facts, fits = all_facts[view[i]], all_fits[i]
        layout, size = exact_cells(facts[:middle], fits[:middle]), size_at(homography[i], 0.0, 0.0)
        detail = clustered_cells(cell_rows(facts[middle:fine], fits[middle:fine]), _MIDDLE_REACH)
        detail += clustered_cells(cell_rows(facts[fine:], fits[fine:]), _FINE_REACH)
        hues, brightness, cast = compare_colours(
            points[view[i]], seen[i], cell_rows(facts[:fine], fits[:fine])
        )
        if math.isnan(hues):
            hues, cast = _GREY_HUES, _GREY_CAST
        share = cell_rows(facts[:middle], fits[:middle])[3].sum() / total_worth(facts[:middle])
        rows[i] = layout, detail, hues, brightness, cast, size, min(share, 1.0)
    return rows
