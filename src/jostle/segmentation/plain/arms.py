"""Whatever reaches into a picture: it is new since another picture, and it goes on past the edge.

No colour is taken for skin, so a glove, a sleeve, a stick and a gripper count alike.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.runtime.arrays import Mask
from jostle.segmentation.plain.looks import edges_of
from jostle.segmentation.plain.sides import Side, distances

_SLACK = 3
"""In cells: how far a change spreads beyond its cause."""


@dataclass(frozen=True)
class ArmSettings:
    """Lengths are in cells, of which a picture has about 320×240."""

    min_reach: float = 24.0
    """From the edge. Fingertips that come in by less hold nothing that is well in view."""
    max_aside: float = 48.0
    """From the edge. What comes in by less, such as a chair or a knee, hides nothing that is well in view."""
    near: float = 50.0
    """Its outline is judged this far in. Beyond, it may join a thing that has come or gone."""
    min_outlined: float = 0.15
    """Share of that outline that is an edge in one photo only. A soft shadow or another exposure has none."""
    min_new: float = 0.4
    """New edges, against those that have gone. Where an arm has left, there are only the latter."""


class Arms(NamedTuple):
    """Cells."""

    here: Mask
    gone: Mask
    """Where one was in the other photo."""
    aside: bool
    """Whether all that is here keeps near the edge."""

    def hold(self, cells: Mask) -> bool:
        """Most of them, now or before."""
        return _is_most(self.here | self.gone, cells)

    def are(self, cells: Mask) -> bool:
        """Most of them, now."""
        return _is_most(self.here, cells)


def find_arms(side: Side, settings: ArmSettings) -> Arms:
    """The changes that come from the edge of what both photos show, with all that joins them."""
    changed = cv2.morphologyEx((~side.calm).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    parts = cv2.connectedComponents(changed)[1]
    inwards = distances(np.pad(~side.still.shown, 1, constant_values=True))[1:-1, 1:-1]
    (here, left), edge = np.zeros((2, *parts.shape), bool), inwards < _SLACK
    ours, theirs, differs = side.here.edges, edges_of(side.still.colours), side.still.print < -0.5
    new, gone = differs & (ours > 1.5 * theirs), differs & (theirs > 1.5 * ours)
    for part in np.intersect1d(parts[edge & (parts > 0)], parts[inwards > settings.min_reach]):
        cells = parts == part
        outline = cells & (distances(~cells) < 2 * _SLACK) & (distances(cells & edge) < settings.near)
        ours, theirs = new[outline].sum(), gone[outline].sum()
        if ours + theirs > settings.min_outlined * outline.sum():
            (here if ours > settings.min_new * theirs else left)[cells] = True
    return Arms(here, left, bool(inwards[here].max(initial=0) < settings.max_aside))


def _is_most(region: Mask, cells: Mask) -> bool:
    return bool(2 * region[cells].sum() > cells.sum())
