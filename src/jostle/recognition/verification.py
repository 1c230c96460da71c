"""Deciding which places show their view."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from jostle.recognition.comparison import compare, matched_points
from jostle.recognition.gallery import Gallery
from jostle.recognition.places import Places
from jostle.recognition.scene import Scene
from jostle.recognition.score import likeness
from jostle.runtime.arrays import Array


class Candidate(NamedTuple):
    """A place with a score."""

    view: int
    homography: Array
    score: float
    matched: Array
    """(n, 4): u, v, x and y of the points that were seen to agree."""


class Verifier(Protocol):
    def verify(self, places: Places, gallery: Gallery, scene: Scene) -> list[Candidate]: ...


@dataclass(frozen=True)
class DenseCheck:
    """Align the view with the picture, and score its print and colours there."""

    most: int = 150
    """Places tried in one picture."""

    def verify(self, places: Places, gallery: Gallery, scene: Scene) -> list[Candidate]:
        gates = np.array([[1.0, 1.5, 2, 2], [1.5, 2, 2, 0]])
        found = compare(places, gallery.cells, gallery.extents, scene.levels, scene.rgb, self.most, gates)
        scores = likeness(found, gallery.cells)
        return [
            Candidate(view, h, score, matched_points(h, gallery.cells.facts[view], fits))
            for view, h, fits, score in zip(found.view.tolist(), found.homography, found.fits, scores.tolist(), strict=True)
        ]
