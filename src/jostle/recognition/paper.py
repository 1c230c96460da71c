"""The paper's own configuration, from the same parts as the default."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from jostle.recognition.candidate import Candidate
from jostle.recognition.classes import ClassSearch
from jostle.recognition.gallery import Gallery
from jostle.recognition.places import Places
from jostle.recognition.scene import Looking, Scene
from jostle.recognition.settings import Settings
from jostle.recognition.votes import Bins
from jostle.recognition.warps import WarpedPatches
from jostle.sensing.descriptors import Intensities


@dataclass(frozen=True)
class StrongestBin:
    """An object is there if its strongest bin is above a threshold. It gives one copy, and no pose."""

    threshold: float = 22.0
    """The activation that scores 0.5. A patch whose whole class agrees adds 1."""

    def verify(self, places: Places, gallery: Gallery, scene: Scene, min_score: float) -> list[Candidate]:
        scores = places.activation / (places.activation + self.threshold)
        strongest = {gallery.names[places.views[i]]: i for i in np.argsort(scores) if scores[i] >= min_score}
        candidates = []
        for i in strongest.values():
            view, affine, centre = int(places.views[i]), places.homography[i], places.support[i, :2]
            matched = np.append(centre, affine[:2] @ (*centre, 1))[None]
            outline = gallery.entries[view].model.outline
            odds = np.log(places.activation[i] / self.threshold)
            candidates.append(Candidate.flat(view, float(scores[i]), odds, affine, outline, matched))
        return candidates


PAPER = Settings(
    descriptor=Intensities(),
    warps=WarpedPatches(),
    search=ClassSearch(),
    looking=Looking(corners=400, octaves=1, evenness=0.5, sized_by_depth=False),
    bins=Bins(position=0.2, repeats=1.0),
    verifier=StrongestBin(),
    marking=None,
)
"""Pass it to `Library`."""
