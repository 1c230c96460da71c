"""From a view to its model."""

import cv2
import numpy as np

from jostle.recognition.canvas import Canvas
from jostle.recognition.cells import INSIDE, cut_cells
from jostle.recognition.marks import Marks
from jostle.recognition.model import ViewModel
from jostle.recognition.settings import Settings
from jostle.recognition.view import View
from jostle.recognition.votes import pack_geometry
from jostle.runtime.errors import InputError

_MIN_AREA = 16 * 16
"""In [px]: less is smaller than one patch."""

_MIN_PATCHES = 20
_MIN_CELLS = 8
"""With fewer of either, no place could gather the evidence for a detection."""

_MIN_CONTRAST = 6
"""In [grey levels], between the parts of a picture: less is noise."""


def learn_view(view: View, settings: Settings) -> ViewModel:
    """Raises InputError for a view that could never be found or named."""
    if np.count_nonzero(view.mask) < _MIN_AREA:
        raise InputError(
            f"The object covers only {np.count_nonzero(view.mask)} pixels. Take a closer picture."
        )
    canvas = Canvas.of(view)
    unit_m = canvas.size * view.pixel_m
    samples = settings.warps.sample(canvas, settings.descriptor, unit_m)
    cells = cut_cells(canvas)
    plain = len(samples.units) < _MIN_PATCHES or np.count_nonzero(cells.facts[:, INSIDE]) < _MIN_CELLS
    if plain and not _stands_out(view):
        raise InputError(
            "The picture is blank: it shows no corners, print or outline to recognise an object by. "
            "A plain object needs a mask, or a background of another colour."
        )
    marks = Marks() if settings.marking is None else settings.marking.learn(view)
    return ViewModel(
        measures=np.append(canvas.extent, unit_m).astype(np.float32),
        outline=canvas.outline(),
        facts=cells.facts,
        colours=cells.colours,
        templates=cells.templates,
        geometry=pack_geometry(samples.units, samples.patch_from_unit),
        codes=settings.search.encode(samples.descriptors),
        mark_rows=marks.rows,
        mark_codes=marks.codes,
    )


def _stands_out(view: View) -> bool:
    """Whether the mask outlines something that shows, which can then be named though it has no print."""
    parts = cv2.resize(view.rgb, (8, 8), interpolation=cv2.INTER_AREA)
    return bool(not view.mask.all() and np.ptp(parts, axis=(0, 1)).max() >= _MIN_CONTRAST)
