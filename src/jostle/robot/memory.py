"""Which thing each hypothesis is, by its motion, by where things were, and by what was pushed."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeAlias

import numpy as np

from jostle.discovery.following import Step
from jostle.geometry.transforms import apply, inverse, rotation_angle
from jostle.robot.finding import FindingSettings, find_again
from jostle.robot.glimpses import Glimpse, glimpses_of, joined
from jostle.robot.things import Changes, Move, Thing
from jostle.runtime.arrays import Transform

_Shown: TypeAlias = dict[Thing, list[Glimpse]]
"""The parts of the new frame that each thing has been given so far."""


@dataclass(frozen=True)
class MemorySettings:
    min_shared: float = 0.5
    """Share of the points of a thing or of a hypothesis that lie on the other, if one holds the other."""
    min_within: float = 0.6
    """Share of a hypothesis over a thing's footprint from which it is a part, such as a cap or a handle."""
    margin: float = 0.008
    """In [m], around that footprint."""
    joint_turn: float = math.radians(20)
    """Two things that turn this far as one body are one. One that merely shoves another does not turn it."""
    min_piece: float = 0.25
    """Share of an object that must stay behind, to show that it was two."""
    finding: FindingSettings | None = field(default_factory=FindingSettings)
    """With None, a thing that the method of segmentation loses is a new hypothesis."""


class Memory:
    def __init__(self, settings: MemorySettings) -> None:
        self.things: list[Thing] = []
        self._settings, self._ids = settings, count(1)

    @property
    def present(self) -> list[Thing]:
        return [thing for thing in self.things if thing.present]

    def update(self, step: Step[Any], pushed: Thing | None, on_table: Callable[[Glimpse], bool]) -> Changes:
        """Give every hypothesis of `step.after` to a thing."""
        before, changes = glimpses_of(step.before.seen), Changes()
        free = {n: glimpse for n, glimpse in glimpses_of(step.after.seen).items() if on_table(glimpse)}
        shown: _Shown = {}
        moves: dict[Thing, Move] = {}
        for number in sorted(free.keys() & before.keys() & {*step.moved}, key=lambda n: -len(free[n].pixels)):
            T, known = _world_motion(step, number), step.after.places[number].rotation_known
            known &= not free[number].is_round
            for thing, part in self._carried(before[number], free[number], T, known, shown, changes):
                moves[thing] = Move(thing, _earlier(thing, before[number]), T if known else None)
                shown[thing] = [part]
                free.pop(number, None)
        for number in [n for n in free if n in step.before.places and n not in step.moved]:
            for thing, part in self._stayed(free[number], moves, shown, changes):
                shown.setdefault(thing, []).append(part)
                free.pop(number, None)
        rest = self._without_parts(list(free.values()), shown)
        if self._settings.finding is not None:
            missed = [thing for thing in self.things if thing not in shown]
            found = find_again(missed, rest, pushed, step.before.seen.frame, self._settings.finding)
            for thing, glimpse, has_moved in found:
                shown[thing] = [rest.pop(rest.index(glimpse))]
                moves |= {thing: Move(thing, thing.glimpse, None)} if has_moved else {}
        for glimpse in self._without_parts(rest, shown):
            shown[self._new(glimpse)] = [glimpse]
        self._settle(shown, moves, step)
        changes.moves.extend(moves.values())
        return changes

    def _carried(
        self, was: Glimpse, now: Glimpse, T: Transform, known: bool, shown: _Shown, changes: Changes
    ) -> list[tuple[Thing, Glimpse]]:
        """The things that a moved body is. Those that it shows to be one are merged."""
        there = self._at(was)
        if not (owners := [thing for thing in there if thing not in shown]):
            changes.split.extend(thing for thing in there if self._came_off(was, now, thing, shown[thing][0]))
            return []
        whole, *others = sorted(owners, key=lambda thing: (not thing.verified, -len(thing.glimpse.pixels)))
        as_one = known * rotation_angle(T) >= self._settings.joint_turn
        for part in [t for t in others if as_one or self._is_part(t.glimpse, whole.glimpse)]:
            changes.merged.append((part, whole))
            self.things.remove(part)
            owners.remove(part)
        return _shared_out(now, owners, T)

    def _stayed(
        self, glimpse: Glimpse, moves: dict[Thing, Move], shown: _Shown, changes: Changes
    ) -> list[tuple[Thing, Glimpse]]:
        """The things that a still hypothesis is."""
        owners = self._at(glimpse)
        if still := [thing for thing in owners if thing not in moves]:
            return _shared_out(glimpse, still, np.eye(4))
        changes.split.extend(t for t in owners if self._came_off(glimpse, glimpse, t, shown[t][0]))
        return []

    def _without_parts(self, glimpses: list[Glimpse], shown: _Shown) -> list[Glimpse]:
        """Join to a thing, or to a larger one of `glimpses`, each that stands within it."""
        wholes: list[list[Glimpse]] = []
        for glimpse in sorted(glimpses, key=lambda glimpse: -len(glimpse.pixels)):
            homes = (parts for parts in (*shown.values(), *wholes) if self._is_part(glimpse, parts[0]))
            if (home := next(homes, None)) is None:
                wholes.append([glimpse])
            else:
                home.append(glimpse)
        return list(map(joined, wholes))

    def _settle(self, shown: _Shown, moves: dict[Thing, Move], step: Step[Any]) -> None:
        frame = step.after.seen.frame
        for thing in self.things:
            if thing in moves:
                thing.palettes.append(moves[thing].before.colours)
                thing.failures.clear()
                thing.yaws.append(thing.yaws[-1] + (moves[thing].yaw or 0.0))
            if thing not in shown:
                thing.present &= thing.glimpse.share_shown(frame) < self._settings.min_shared
                continue
            glimpse = joined(shown[thing])
            hidden = glimpse.is_cut or thing.glimpse.share_shown(frame) < self._settings.min_shared
            if thing in moves or not hidden or len(glimpse.pixels) > len(thing.glimpse.pixels):
                thing.glimpse = glimpse
            thing.present = True

    def _at(self, glimpse: Glimpse) -> list[Thing]:
        """The things that lie in `glimpse`, or else the one that it lies in."""
        least, present = self._settings.min_shared, self.present
        inside = [thing for thing in present if thing.glimpse.share_on(glimpse) > least]
        around = max(present, key=lambda thing: glimpse.share_on(thing.glimpse), default=None)
        if around is not None and around not in inside and glimpse.share_on(around.glimpse) > least:
            inside.append(around)
        return inside

    def _is_part(self, part: Glimpse, whole: Glimpse) -> bool:
        return part.share_within(whole, self._settings.margin) >= self._settings.min_within

    def _came_off(self, was: Glimpse, now: Glimpse, thing: Thing, rest: Glimpse) -> bool:
        """Whether a good piece of `thing` is now apart from the `rest` of it."""
        least = self._settings.min_piece
        return least < thing.glimpse.share_on(was) < 1 - least and not self._is_part(now, rest)

    def _new(self, glimpse: Glimpse) -> Thing:
        self.things.append(Thing(next(self._ids), glimpse))
        return self.things[-1]


def _shared_out(glimpse: Glimpse, things: list[Thing], T: Transform) -> list[tuple[Thing, Glimpse]]:
    """`glimpse`, divided among `things` after they moved by `T`."""
    if len(things) == 1:
        return [(things[0], glimpse)]
    parts = glimpse.divided([apply(T, thing.glimpse.points) for thing in things])
    return [(thing, part) for thing, part in zip(things, parts, strict=True) if part is not None]


def _earlier(thing: Thing, was: Glimpse) -> Glimpse:
    """How `thing` looked before it moved: as the motion showed, unless that took a neighbour along."""
    return was if was.share_on(thing.glimpse) > 0.8 else thing.glimpse


def _world_motion(step: Step[Any], number: int) -> Transform:
    """Of one body, with the camera's own motion taken from the pictures."""
    before, after = step.before, step.after
    T_after_before = after.places[number].T_now_start @ inverse(before.places[number].T_now_start)
    T_before_after = before.T_camera_first @ inverse(after.T_camera_first)
    T_world_before = before.seen.frame.T_world_camera
    return np.asarray(T_world_before @ T_before_after @ T_after_before @ inverse(T_world_before))
