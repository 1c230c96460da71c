"""What a hand did between two still moments. What it took up is what it put down, whichever side is up."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from jostle.discovery.following import Sight
from jostle.discovery.moments import Watched
from jostle.discovery.tracks import view_of
from jostle.geometry.transforms import inverse
from jostle.recognition.view import View
from jostle.robot.hand.settings import HandSettings
from jostle.runtime.arrays import Mask, Transform
from jostle.segmentation.plain.sides import contact


@dataclass(frozen=True, eq=False)
class Showing:
    """One thing at one moment, as one or more hypotheses, the largest first."""

    sight: Sight[Any]
    numbers: tuple[int, ...]

    @cached_property
    def mask(self) -> Mask:
        return np.isin(self.sight.seen.labels, self.numbers)

    @cached_property
    def view(self) -> View:
        return view_of(self.sight, *self.numbers)

    @property
    def ids(self) -> list[int]:
        return [self.sight.places[number].id for number in self.numbers]

    @property
    def is_cut(self) -> bool:
        """By the picture's edge, as every arm is."""
        return bool(self.mask[[0, -1]].any() or self.mask[:, [0, -1]].any())


class Handled(NamedTuple):
    before: Showing
    after: Showing
    followed: bool
    """False if nothing of it was seen both times, as when it is turned over."""


def handled(watched: Watched, settings: HandSettings) -> list[Handled]:
    """The largest first."""
    step = watched.step
    if watched.moment.since is None:
        return []
    sights = step.before, step.after
    gone, came = (_loose(watched, sight, settings) for sight in sights)
    moves = []
    for number in sorted(step.moved, key=lambda n: -np.count_nonzero(step.after.mask(n))):
        # If one thing was moved, the faces that it has shown or hidden lie beside it. Of several, who knows.
        faces = (gone, came) if len(step.moved) == 1 else ([], [])
        before, after = (_gathered(sights[k], number, faces[k], settings) for k in range(2))
        moves.append(Handled(before, after, True))
    if gone and came and not moves:
        before = _gathered(step.before, gone[0], gone[1:], settings)
        after = _gathered(step.after, came[0], came[1:], settings)
        if _may_be_one(before, after, settings):
            moves.append(Handled(before, after, False))
    return [
        move for move in moves if max(move.before.mask.mean(), move.after.mask.mean()) > settings.min_area
    ]


def motion_of(watched: Watched, number: int) -> Transform | None:
    """From the earlier camera's frame to the later one's, if depth and its looks fix that."""
    before, after = (sight.places.get(number) for sight in (watched.step.before, watched.step.after))
    if before is None or after is None or after.doubts > before.doubts or watched.moment.frame.depth is None:
        return None
    return np.asarray(after.T_now_start @ inverse(before.T_now_start))


def _loose(watched: Watched, sight: Sight[Any], settings: HandSettings) -> list[int]:
    """The hypotheses that the method did not follow, though they have changed. The largest comes first."""
    moment, step = watched
    assert moment.since is not None
    movers = np.isin(step.before.seen.labels, step.moved) | np.isin(step.after.seen.labels, step.moved)
    areas = {}
    for number in sight.places.keys() - {*step.moved}:
        mask = sight.mask(number)
        cells = moment.cells(mask) if sight is step.after else moment.cells_of_earlier(mask)
        stayed = number in step.before.places and number in step.after.places
        changed = (moment.since.change > 0.5) & ~(moment.cells(movers) & stayed)
        if cells.any() and changed[cells].mean() > settings.min_changed and not moment.is_arm(cells):
            areas[number] = cells.sum()
    return sorted(areas, key=lambda number: -areas[number])


def _gathered(sight: Sight[Any], number: int, loose: list[int], settings: HandSettings) -> Showing:
    whole = Showing(sight, (number,))
    for other in loose:
        if contact(sight.mask(other), whole.mask) > settings.min_contact:
            whole = Showing(sight, (*whole.numbers, other))
    return whole


def _may_be_one(before: Showing, after: Showing, settings: HandSettings) -> bool:
    small, large = sorted(showing.mask.mean() for showing in (before, after))
    if before.is_cut or after.is_cut or large > settings.max_growth * small:
        return False
    if before.view.depth is None or after.view.depth is None:
        return True
    short, long = sorted(_length(showing.view) for showing in (before, after))
    return long < settings.max_stretch * short


def _length(view: View) -> float:
    points = view.cloud(300)[0]
    return float(np.quantile(np.linalg.norm(points[:, None] - points, axis=2), 0.99))
