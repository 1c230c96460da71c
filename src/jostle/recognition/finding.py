"""One search of one picture."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from jostle.recognition.candidate import Candidate
from jostle.recognition.gallery import Gallery
from jostle.recognition.matching import Matches
from jostle.recognition.places import Places, fit_places
from jostle.recognition.scene import Scene, metres_a_pixel
from jostle.recognition.settings import Settings
from jostle.recognition.votes import cast_votes, find_bursts, vote_scales
from jostle.recognition.winners import Winner, choose_winners
from jostle.runtime.arrays import Array
from jostle.sensing.frame import Frame

_SIZE_TOLERANCE = 1.6
"""How far the size that a match implies may differ from the one that depth shows. Tilt explains this much."""


@dataclass(frozen=True, eq=False)
class Finding:
    """What each stage gave."""

    scene: Scene
    matched_views: Array
    """The view of each match."""
    voted_views: Array
    """The same, less the matches that depth rules out."""
    places: Places
    candidates: list[Candidate]
    winners: list[Winner]


def search_frame(frame: Frame, gallery: Gallery, settings: Settings, min_score: float) -> Finding:
    scene = Scene.of(frame, settings.descriptor, settings.looking)
    scene = replace(scene, descriptors=gallery.index.project(scene.descriptors))
    matches = gallery.index.match(scene.descriptors)
    matched_views = gallery.view_of_patch[matches.learned]
    votes, views = _votes(matches, matched_views, scene, gallery)
    places = fit_places(find_bursts(votes, views, gallery.radii, settings.bins))
    candidates = settings.verifier.verify(places, gallery, scene, min_score)
    if scene.pixel_m is not None:
        candidates = [c for c in candidates if has_its_size(c, scene, gallery)]
    candidates += settings.solids.search(scene, gallery, candidates, min_score)
    return Finding(scene, matched_views, views, places, candidates, choose_winners(candidates, gallery.names))


def _votes(matches: Matches, views: Array, scene: Scene, gallery: Gallery) -> tuple[Array, Array]:
    """A vote and its view for each match that the frame's depth does not rule out."""
    votes = cast_votes(*matches, scene.pixels, scene.axes, gallery.geometry)
    if scene.pixel_m is None:
        return votes, views
    size = vote_scales(votes) * scene.pixel_m[matches.seen] / gallery.unit_m[views]
    possible = ~(np.abs(np.log(size)) > np.log(_SIZE_TOLERANCE))  # An unknown size rules nothing out.
    return votes[possible], views[possible]


def has_its_size(candidate: Candidate, scene: Scene, gallery: Gallery) -> bool:
    """False where depth shows another size than was learned: a photograph of the object, or a model."""
    pixel_m = metres_a_pixel(scene.frame, candidate.pixels, scene.reduction)
    if pixel_m is None or np.isnan(pixel_m).all():
        return True
    area = cv2.contourArea(candidate.outline) / cv2.contourArea(gallery.entries[candidate.view].model.outline)
    size = math.sqrt(area / candidate.facing) * np.nanmedian(pixel_m) / gallery.unit_m[candidate.view]
    return not abs(math.log(size)) > math.log(_SIZE_TOLERANCE)
