"""One winner in each place, and one detection for the sides of one object."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.recognition.candidate import Candidate
from jostle.runtime.arrays import Array, Pixels
from jostle.runtime.kernels import kernel

_SAME_PLACE = 0.6
"""Overlap of two outlines (IoU) above which one of them must be wrong."""

_EXPLAINED = 0.5
"""Share of a candidate's agreeing points that may lie on better ones. An object behind has none there."""

_TOUCHING = 1.25
"""Two sides of one object meet when one is grown by this factor."""

_FACING = 1.3
"""The squared cosines of a solid's visible sides sum to 1. More, with this slack, means two copies."""


@dataclass(eq=False)
class Winner:
    name: str
    sides: list[Candidate]
    """The best first."""
    hull: Pixels
    """Of the outlines."""
    seen: Pixels
    """Hull of the points that agreed."""

    @property
    def outline(self) -> Pixels:
        return self.sides[0].outline if len(self.sides) == 1 else self.hull


def choose_winners(candidates: Sequence[Candidate], names: Sequence[str]) -> list[Winner]:
    """The best first. `names` has each view's object."""
    winners: list[Winner] = []
    for candidate in sorted(candidates, key=lambda c: -c.score):
        new = Winner(names[candidate.view], [candidate], _hull(candidate.outline), _hull(candidate.pixels))
        if _is_explained(new, winners):
            continue
        body = next((winner for winner in winners if _is_side_of(new, winner)), None)
        if body is None:
            winners.append(new)
        else:
            body.sides.append(candidate)
            body.hull, body.seen = (
                _hull(np.vstack([body.hull, new.hull])),
                _hull(np.vstack([body.seen, new.seen])),
            )
    return winners


def _is_explained(new: Winner, winners: Sequence[Winner]) -> bool:
    pixels, area = np.ascontiguousarray(new.sides[0].pixels, np.float32), cv2.contourArea(new.hull)
    covered = np.zeros(len(pixels), bool)
    for winner in winners:
        shared = shared_area(winner.hull, new.hull)
        if shared > 0:
            other = cv2.contourArea(winner.hull)
            if shared > _SAME_PLACE * (area + other - shared):
                return True
            covered |= _within(
                winner.hull if winner.name == new.name else winner.seen, pixels, 0.06 * other**0.5
            )
    return bool(covered.sum() > _EXPLAINED * len(pixels))


def _is_side_of(new: Winner, winner: Winner) -> bool:
    if new.name != winner.name or any(side.view == new.sides[0].view for side in winner.sides):
        return False
    centre = new.hull.mean(axis=0)
    touching = shared_area(winner.hull, centre + np.float32(_TOUCHING) * (new.hull - centre)) > 0
    return touching and sum(side.facing**2 for side in winner.sides + new.sides) < _FACING


def _hull(pixels: Pixels) -> Pixels:
    points = np.ascontiguousarray(pixels, np.float32)
    return cv2.convexHull(points).reshape(-1, 2) if len(points) else points


def shared_area(a: Pixels, b: Pixels) -> float:
    """Of the convex hulls of two polygons, in [px²]."""
    a, b = _hull(a), _hull(b)
    return cv2.intersectConvexConvex(a, b)[0] if min(len(a), len(b)) >= 3 else 0.0


@kernel
def _within(hull: Pixels, pixels: Pixels, margin: float) -> Array:
    """Which `pixels` lie in a hull from `_hull`, grown by `margin` [px]."""
    inside = np.full(len(pixels), len(hull) >= 3)
    for k in range(len(hull)):
        x, y = hull[k - 1, 0], hull[k - 1, 1]
        dx, dy = hull[k, 0] - x, hull[k, 1] - y
        least = -margin * np.hypot(dx, dy)
        for i in range(len(pixels)):
            inside[i] &= dx * (pixels[i, 1] - y) - dy * (pixels[i, 0] - x) >= least
    return inside
