"""Deciding which places show their view."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from jostle.recognition.candidate import Candidate
from jostle.recognition.comparison import Comparisons, Effort, compare, matched_points
from jostle.recognition.corroboration import matching_corners
from jostle.recognition.gallery import Gallery
from jostle.recognition.places import Places
from jostle.recognition.scene import Scene
from jostle.recognition.score import Weights, gather_evidence
from jostle.runtime.arrays import Array


class Verifier(Protocol):
    def verify(self, places: Places, gallery: Gallery, scene: Scene, min_score: float) -> list[Candidate]: ...


@dataclass(frozen=True)
class DenseCheck:
    """Align the view with the picture, and score its print and colours there."""

    effort: Effort = field(default_factory=Effort)
    weights: Weights = field(default_factory=Weights)

    def verify(self, places: Places, gallery: Gallery, scene: Scene, min_score: float) -> list[Candidate]:
        found = compare(places, gallery.cells, gallery.extents, scene.levels, scene.rgb, self.effort)
        corners = matching_corners(found.view, found.homography, scene, gallery)
        return self.judge(found, corners, gallery, min_score)

    def judge(
        self, found: Comparisons, corners: Array, gallery: Gallery, min_score: float
    ) -> list[Candidate]:
        evidence = gather_evidence(found, corners, gallery)
        scores, odds = self.weights.scores(evidence), self.weights.odds(evidence)
        candidates = []
        for i in np.flatnonzero(scores >= min_score):
            view, h = int(found.view[i]), found.homography[i]
            matched = matched_points(h, gallery.cells.facts[view], found.fits[i])
            outline = gallery.entries[view].model.outline
            candidate = Candidate.flat(view, float(scores[i]), odds[i], h, outline, matched)
            candidates.append(candidate._replace(corners=corners[i]))
        return candidates
