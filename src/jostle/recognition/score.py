"""How much a place looks like a view."""

import numpy as np

from jostle.recognition.cells import Cells
from jostle.recognition.comparison import Comparisons, evidence
from jostle.runtime.arrays import Array


def likeness(found: Comparisons, cells: Cells) -> Array:
    total = np.array([evidence(cells.facts[v, 1:3], fits[1:3]) for v, fits in zip(found.view, found.fits, strict=True)])
    return np.asarray(total / (total + 7))
