"""One winner in each place, and one detection for the sides of one object."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from jostle.recognition.candidate import Candidate
from jostle.runtime.arrays import Array, Pixels
from jostle.runtime.kernels import kernel

_SAME_PLACE = 0.6
"""Overlap of two outlines (IoU) above which one of them must be wrong."""

_EXPLAINED = 0.5
"""Share of a candidate's agreeing points that may lie on better ones. An object behind has none there."""

_MARGIN, _REACH = 0.06, 0.1
"""How far past its outline, and past an agreeing point, a winner explains: as shares of its size."""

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
    runners_up: list[Candidate] = field(default_factory=list)
    """Other views of the object in the same place, which may give a pose where the sides do not."""
    rivals: list[Candidate] = field(default_factory=list)
    """Other objects that fit there, but less well."""

    @property
    def outline(self) -> Pixels:
        return self.sides[0].outline if len(self.sides) == 1 else self.hull


def choose_winners(candidates: Sequence[Candidate], names: Sequence[str]) -> list[Winner]:
    """The best first. `names` has each view's object."""
    winners: list[Winner] = []
    for candidate in sorted(candidates, key=lambda c: -c.odds):
        new = Winner(names[candidate.view], [candidate], _hull(candidate.outline))
        if (better := _explainer(new, winners)) is not None:
            (better.runners_up if better.name == new.name else better.rivals).append(candidate)
        elif (body := next((w for w in winners if _is_side_of(new, w, candidates)), None)) is not None:
            body.sides.append(candidate)
            body.hull = _hull(np.vstack([body.hull, new.hull]))
        else:
            winners.append(new)
    return sorted(winners, key=lambda winner: -winner.sides[0].score)


def _explainer(new: Winner, winners: Sequence[Winner]) -> Winner | None:
    """The winner that takes the place of `new`, or that accounts for the last of its agreeing points.

    Another object accounts only for what it was seen to agree with, since `new` may stand in front of it.
    """
    pixels, area = np.ascontiguousarray(new.sides[0].pixels, np.float32), cv2.contourArea(new.hull)
    covered = np.zeros(len(pixels), bool)
    for winner in winners:
        if (shared := _shared(winner.hull, new.hull)) == 0:
            continue
        other = cv2.contourArea(winner.hull)
        if winner.name == new.name:
            covered |= _within(winner.hull, pixels, _MARGIN * other**0.5)
        else:
            agreed = np.vstack([side.pixels for side in winner.sides], dtype=np.float32)
            covered |= _near(agreed, pixels, _REACH * other**0.5)
        if shared > _SAME_PLACE * (area + other - shared) or covered.sum() > _EXPLAINED * len(pixels):
            return winner
    return None


def _is_side_of(new: Winner, winner: Winner, candidates: Sequence[Candidate]) -> bool:
    if new.name != winner.name or any(side.view == new.sides[0].view for side in winner.sides):
        return False
    centre = new.hull.mean(axis=0)
    touching = _shared(winner.hull, centre + np.float32(_TOUCHING) * (new.hull - centre)) > 0
    if not touching or sum(side.facing**2 for side in winner.sides + new.sides) >= _FACING:
        return False
    # Neighbours on a shelf may each fit another photo of the front best, but both photos fit both.
    return not any(
        _fits_too(new.sides[0].view, side, candidates) and _fits_too(side.view, new.sides[0], candidates)
        for side in winner.sides
    )


def _fits_too(view: int, place: Candidate, candidates: Sequence[Candidate]) -> bool:
    """Whether `view` has a candidate in the same place."""
    hull = _hull(place.outline)
    others = (_hull(candidate.outline) for candidate in candidates if candidate.view == view)
    return any(
        (1 + _SAME_PLACE) * _shared(hull, other)
        > _SAME_PLACE * (cv2.contourArea(hull) + cv2.contourArea(other))
        for other in others
    )


def _hull(pixels: Pixels) -> Pixels:
    points = np.ascontiguousarray(pixels, np.float32)
    return cv2.convexHull(points).reshape(-1, 2) if len(points) else points


def shared_area(a: Pixels, b: Pixels) -> float:
    """Of the convex hulls of two polygons, in [px²]."""
    return _shared(_hull(a), _hull(b))


def _shared(a: Pixels, b: Pixels) -> float:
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


@kernel
def _near(points: Pixels, pixels: Pixels, reach: float) -> Array:
    near = np.zeros(len(pixels), np.bool_)
    for i in range(len(pixels)):
        for k in range(len(points)):
            if (points[k, 0] - pixels[i, 0]) ** 2 + (points[k, 1] - pixels[i, 1]) ** 2 < reach * reach:
                near[i] = True
                break
    return near
