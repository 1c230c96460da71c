"""Checking places that are known from an earlier frame, as a search checks those that it finds."""

from collections.abc import Sequence

import numpy as np

from jostle.recognition.candidate import Candidate
from jostle.recognition.comparison import compare
from jostle.recognition.corroboration import matching_corners
from jostle.recognition.finding import has_its_size
from jostle.recognition.gallery import Gallery
from jostle.recognition.places import Places
from jostle.recognition.scene import Scene
from jostle.recognition.settings import Settings
from jostle.recognition.verification import DenseCheck


def recheck(
    known: Sequence[Candidate], scene: Scene, gallery: Gallery, settings: Settings, min_score: float
) -> list[Candidate]:
    """Those of `known` that are still about there, aligned and scored anew."""
    flat = [candidate for candidate in known if candidate.homography is not None]
    candidates = _flat(flat, scene, gallery, settings, min_score) if flat else []
    if scene.pixel_m is not None:
        candidates = [candidate for candidate in candidates if has_its_size(candidate, scene, gallery)]
    solids = (
        settings.solids.candidate(scene, gallery, candidate.view, candidate.placement.T_camera_view)
        for candidate in known
        if candidate.placement is not None
    )
    return candidates + [solid for solid in solids if solid is not None and solid.score >= min_score]


def _flat(
    known: Sequence[Candidate], scene: Scene, gallery: Gallery, settings: Settings, min_score: float
) -> list[Candidate]:
    check = settings.verifier if isinstance(settings.verifier, DenseCheck) else DenseCheck()
    views, maps = np.array([c.view for c in known]), np.array([c.homography for c in known])
    support = np.array([_support(candidate) for candidate in known])
    weights = np.full(len(known), check.effort.pinned)
    places = Places(views, maps, support, weights, weights)
    found = compare(places, gallery.cells, gallery.extents, scene.levels, scene.rgb, check.effort)
    if len(scene.pixels):
        corners = matching_corners(found.view, found.homography, scene, gallery)
    else:  # Corners are the slow part of a scene, so each place keeps those of its last search.
        apart = np.linalg.norm(found.homography[:, None, :2, 2] - maps[:, :2, 2], axis=2)
        nearest = np.where(found.view[:, None] == views, apart, np.inf).argmin(axis=1)
        corners = np.array([candidate.corners for candidate in known])[nearest]
    return check.judge(found, corners, gallery, min_score)


def _support(candidate: Candidate) -> tuple[float, float, float]:
    """As in `Places`: where the view was seen to agree."""
    if len(candidate.units) == 0:
        return 0.0, 0.0, 0.0
    u, v = candidate.units.T
    mean_u, mean_v = u.sum() / len(u), v.sum() / len(u)
    return mean_u, mean_v, max((u @ u + v @ v) / len(u) - mean_u**2 - mean_v**2, 0.0)
