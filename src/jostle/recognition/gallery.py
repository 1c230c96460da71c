"""The models of all views, laid end to end for the kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jostle.recognition.cells import Cells
from jostle.recognition.marks import MarkIndex, Marking
from jostle.recognition.matching import Index, Search
from jostle.recognition.model import ViewModel
from jostle.recognition.view import View
from jostle.runtime.arrays import Array


class Entry(NamedTuple):
    name: str
    model: ViewModel
    load_view: Callable[[], View]
    """Called only for a view that is likely in sight, so that a large library's pictures stay on disk."""


@dataclass(frozen=True, eq=False)
class Gallery:
    entries: tuple[Entry, ...]
    names: tuple[str, ...]
    """Each view's object."""
    index: Index
    geometry: Array
    view_of_patch: Array
    first_patch: Array
    """Of each view, and then the number of patches."""
    cells: Cells
    extents: Array
    radii: Array
    """Half the diagonal of each view's box, in [unit]."""
    unit_m: Array
    """The length of each view's unit; NaN where it is not known."""
    marks: MarkIndex | None

    @classmethod
    def of(cls, entries: Sequence[Entry], search: Search, marking: Marking | None) -> Gallery:
        models = [entry.model for entry in entries]
        measures = np.array([model.measures for model in models], np.float64)
        patches = [len(model.codes) for model in models]
        return cls(
            tuple(entries),
            tuple(entry.name for entry in entries),
            search.index([model.codes for model in models]),
            np.concatenate([model.geometry for model in models]),
            np.repeat(np.arange(len(models), dtype=np.int32), patches),
            np.cumsum([0, *patches]),
            Cells(*map(np.stack, zip(*(model.cells for model in models), strict=True))),
            measures[:, :2].copy(),
            np.hypot(measures[:, 0], measures[:, 1]),
            measures[:, 2].copy(),
            None if marking is None else marking.index([model.marks for model in models]),
        )
