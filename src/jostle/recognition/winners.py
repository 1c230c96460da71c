"""One winner in each place, and one detection for the sides of one object."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from jostle.recognition.gallery import Gallery
from jostle.recognition.verification import Candidate
from jostle.runtime.arrays import Array, Pixels


@dataclass(eq=False)
class Winner:
    name: str
    sides: list[Candidate]
    """The best first."""
    outline: Pixels
    hull: Pixels


def choose_winners(candidates: list[Candidate], gallery: Gallery) -> list[Winner]:
    """The best first."""
    winners: list[Winner] = []
    for candidate in sorted(candidates, key=lambda c: -c.score):
        entry = gallery.entries[candidate.view]
        outline = cv2.perspectiveTransform(entry.model.outline[None], candidate.homography)[0]
        hull = cv2.convexHull(outline)
        if any(_claims(winner, entry.name, candidate, hull) for winner in winners):
            continue
        body = next((w for w in winners if w.name == entry.name and _is_side_of(w, candidate, hull)), None)
        if body is None:
            winners.append(Winner(entry.name, [candidate], outline, hull))
        else:
            body.sides.append(candidate)
            body.hull = cv2.convexHull(np.vstack([body.hull, hull]))
            body.outline = body.hull[:, 0]
    return winners


def _claims(winner: Winner, name: str, candidate: Candidate, hull: Pixels) -> bool:
    """Whether `winner` explains what `candidate` saw."""
    shared = cv2.intersectConvexConvex(winner.hull, hull)[0]
    return bool(shared > 0.6 * min(cv2.contourArea(hull), cv2.contourArea(winner.hull)))


def _is_side_of(winner: Winner, candidate: Candidate, hull: Pixels) -> bool:
    if any(side.view == candidate.view for side in winner.sides):
        return False
    centre = hull.mean(axis=0)
    return bool(cv2.intersectConvexConvex(winner.hull, centre + np.float32(1.2) * (hull - centre))[0] > 0)


def _facing(h: Array) -> float:
    smaller, larger = sorted(np.linalg.svd(h[:2, :2] - np.outer(h[:2, 2], h[2, :2]))[1])
    return float(smaller / larger)
