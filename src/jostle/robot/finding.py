"""Things that the method of segmentation lost, found again by what the robot knows.

Objects neither vanish nor come from nowhere: what has left one place is what has come to another.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from jostle.robot.glimpses import Glimpse
from jostle.robot.things import Shove, Thing
from jostle.sensing.frame import Frame


@dataclass(frozen=True)
class FindingSettings:
    min_changed: float = 0.15
    """Share of its points that the other frame sees through, from which a thing has left or has come."""
    min_shared: float = 0.6
    """Share of its points on a remembered thing, at which a hypothesis is that thing, still in its place."""
    min_likeness: float = 0.4
    """Of their colours, which that takes too."""
    needed: float = 0.8
    """The likeness of colours that a thing needs with nothing else in its favour. These lower it:"""
    for_pushed: float = 0.3
    for_come: float = 0.2
    """That the hypothesis is where there was nothing before."""
    per_metre: float = 0.8
    """And these raise it: the distance from where the thing is expected,"""
    per_growth: float = 0.3
    """and the logarithm of the ratio of their lengths."""


class Found(NamedTuple):
    thing: Thing
    glimpse: Glimpse
    moved: bool


def find_again(
    things: Sequence[Thing],
    glimpses: Sequence[Glimpse],
    shove: Shove | None,
    before: Frame,
    settings: FindingSettings,
) -> list[Found]:
    """The best pairing, one to one, of `things` with `glimpses` of the frame after `before`."""
    if not things or not glimpses:
        return []
    left = [thing.glimpse.share_missing(glimpses[0].frame) > settings.min_changed for thing in things]
    came = [glimpse.share_missing(before) > settings.min_changed for glimpse in glimpses]
    merits, moved = np.zeros((len(things), len(glimpses))), np.zeros((len(things), len(glimpses)), bool)
    for i, j in np.ndindex(merits.shape):
        thing, glimpse = things[i], glimpses[j]
        shared = max(glimpse.share_on(thing.glimpse), thing.glimpse.share_on(glimpse))
        if shared > settings.min_shared and not (left[i] and came[j]):
            merits[i, j] = shared * max(thing.likeness(glimpse) - settings.min_likeness, 0)
        elif _may_have_moved(thing, left[i], shove):
            moved[i, j] = True
            merits[i, j] = max(_merit(thing, glimpse, shove, came[j], settings), 0)
    merits += (merits > 0) * np.array([[thing.verified] for thing in things])  # An entry is at stake.
    pairs = zip(*linear_sum_assignment(merits, maximize=True), strict=True)
    return [Found(things[i], glimpses[j], bool(moved[i, j])) for i, j in pairs if merits[i, j] > 0]


def _may_have_moved(thing: Thing, left: bool, shove: Shove | None) -> bool:
    """A mere hypothesis needs a cause: depth that flickers on a plain face makes some come and go."""
    if shove is not None and thing is shove.thing:
        return True
    reached = shove is not None and shove.may_have_reached(thing.glimpse)
    return (left and (reached or thing.verified)) if thing.present else thing.verified


def _merit(
    thing: Thing, glimpse: Glimpse, shove: Shove | None, came: bool, settings: FindingSettings
) -> float:
    pushed = shove is not None and thing is shove.thing
    expected = shove.centre if shove is not None and pushed else thing.glimpse.centre
    distance = np.linalg.norm(glimpse.centre[:2] - expected[:2])
    growth = abs(np.log((glimpse.length + 0.01) / (thing.glimpse.length + 0.01)))
    needed = settings.needed - settings.for_pushed * pushed - settings.for_come * came
    return float(
        thing.likeness(glimpse) - needed - settings.per_metre * distance - settings.per_growth * growth
    )
