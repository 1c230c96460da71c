"""Deciding which places show their view."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from jostle.recognition.candidate import Candidate
from jostle.recognition.comparison import Effort, compare, matched_points
from jostle.recognition.gallery import Gallery
from jostle.recognition.places import Places
from jostle.recognition.scene import Scene
from jostle.recognition.score import Weights, gather_evidence


class Verifier(Protocol):
    def verify(self, places: Places, gallery: Gallery, scene: Scene, min_score: float) -> list[Candidate]: ...


@dataclass(frozen=True)
class DenseCheck:
    """Align the view with the picture, and score its print and colours there."""

    effort: Effort = field(default_factory=Effort)
    weights: Weights = field(default_factory=Weights)

    def verify(self, places: Places, gallery: Gallery, scene: Scene, min_score: float) -> list[Candidate]:
        found = compare(places, gallery.cells, gallery.extents, scene.levels, scene.rgb, self.effort)
        evidence = gather_evidence(found, scene, gallery)
        scores, odds = self.weights.scores(evidence), self.weights.odds(evidence)
        candidates = []
        for i in np.flatnonzero(scores >= min_score):
            view, h = int(found.view[i]), found.homography[i]
            matched = matched_points(h, gallery.cells.facts[view], found.fits[i])
            candidates.append(
                Candidate.flat(
                    view, float(scores[i]), odds[i], h, gallery.entries[view].model.outline, matched
                )
            )
        return candidates
