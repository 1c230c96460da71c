"""What the robot remembers of one thing on the table."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from jostle.articulation.results import Articulation
from jostle.robot.glimpses import Glimpse
from jostle.robot.pushing import Push
from jostle.robot.shifts import Shift
from jostle.runtime.arrays import Array, Points, Transform

_CLEAR_TURN = math.radians(20)
_NIMBLENESS = (0.8, 1.6)


@dataclass(eq=False)
class Thing:
    """A hypothesis until it has moved, and an object from then on."""

    id: int
    glimpse: Glimpse
    """The latest."""
    born: int = 0
    """The number of the look that first showed it."""
    present: bool = True
    """False once its place was seen without it."""
    shown: bool = True
    """Whether the latest look showed any of it."""
    hidden_by: Thing | None = None
    """What stood in front of most of it, if the latest look showed none."""
    verified: bool = False
    """Whether it has moved as one body, or was surely recognised."""
    jointed: bool = False
    """Whether its parts were shown to hang on a joint."""
    doubted: bool = False
    """Whether it may have taken in another thing since it last moved."""
    pushes: int = 0
    failures: list[Push] = field(default_factory=list)
    """The pushes that did not move it, since it last moved."""
    yaws: list[float] = field(default_factory=lambda: [0.0])
    """In [rad]: its turn about the upright after each move. As planned, where it could not be measured."""
    palettes: list[Array] = field(default_factory=list)
    """The `colours` of the sides that it showed earlier."""
    strangers: set[int] = field(default_factory=set)
    """The ids of things that were seen to go away while it stood still, and that it is thus no part of."""
    nimbleness: float = 1.0
    """How much farther it turns than a planner's model of sliding says."""

    def note_turn(self, planned: float, measured: float | None) -> None:
        """Of the push that has just moved it, in [rad]."""
        if measured is None:
            self.yaws[-1] += planned
        elif abs(planned) > _CLEAR_TURN:
            self.nimbleness = float(np.clip(self.nimbleness * (1 + measured / planned) / 2, *_NIMBLENESS))

    def likeness(self, glimpse: Glimpse) -> float:
        """Of their colours, from 0 to 1."""
        return max(float(colours @ glimpse.colours) for colours in (self.glimpse.colours, *self.palettes))


def owner(part: Glimpse, things: Sequence[Thing]) -> Thing:
    """The thing that has most of `part`."""
    return max(things, key=lambda thing: part.share_on(thing.glimpse))


class Shove(NamedTuple):
    """What the robot did between two looks."""

    thing: Thing
    centre: Array
    """Where that thing is expected."""
    path: Points
    """Of the tip."""

    def may_have_reached(self, glimpse: Glimpse) -> bool:
        """Whether the hand, or the thing ahead of it, came near to where `glimpse` was."""
        touched = self.path[self.path[:, 2] < glimpse.top, :2]
        places = np.vstack([touched, self.centre[:2], self.thing.glimpse.centre[:2]])
        gap = np.linalg.norm(places - glimpse.centre[:2], axis=1).min()
        return bool(gap < (glimpse.length + self.thing.glimpse.length) / 2)


class Move(NamedTuple):
    thing: Thing
    before: Glimpse
    """`thing.glimpse` is how it ended."""
    T_after_before: Transform | None
    """In the world's frame. None where its turn is not known."""

    @property
    def yaw(self) -> float | None:
        """In [rad]."""
        return None if self.T_after_before is None else yaw_of(self.T_after_before)


def yaw_of(T: Transform) -> float:
    """In [rad], of a motion in the world's frame."""
    return math.atan2(T[1, 0] - T[0, 1], T[0, 0] + T[1, 1])


class Linkage(NamedTuple):
    """A thing that was shown to have a joint, and the looks that showed it."""

    thing: Thing
    articulation: Articulation
    glimpses: list[Glimpse]
    poses: list[Transform]
    """Each takes the base link from the first glimpse to another, in the world's frame."""


@dataclass(frozen=True)
class Changes:
    """What one look showed."""

    moves: list[Move] = field(default_factory=list)
    shifts: list[Shift] = field(default_factory=list)
    """Of the rigid bodies, whichever things they belong to. Empty if nothing moved."""
    new: list[Thing] = field(default_factory=list)
    merged: list[tuple[Thing, Thing]] = field(default_factory=list)
    """Each thing that turned out to be a part, and the whole."""
    linkages: list[Linkage] = field(default_factory=list)
    split: list[Thing] = field(default_factory=list)
    """Those that turned out to have been two, so that what was learned of them is wrong."""
