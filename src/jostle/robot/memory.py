"""Which thing each hypothesis is, by its motion, by where things were, and by what was pushed."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any, TypeAlias

import numpy as np

from jostle.discovery.following import Step
from jostle.geometry.transforms import apply, inverse, rotation_angle
from jostle.robot.completion import Completion
from jostle.robot.finding import FindingSettings, find_again
from jostle.robot.glimpses import Glimpse, glimpses_of, joined
from jostle.robot.looking import Watcher
from jostle.robot.things import Changes, Move, Shove, Thing
from jostle.runtime.arrays import Transform
from jostle.sensing.frame import Frame

_Shown: TypeAlias = dict[Thing, list[Glimpse]]
"""The parts of the new frame that each thing has been given so far."""


@dataclass(frozen=True)
class MemorySettings:
    min_shared: float = 0.5
    """Share of the points of a thing or of a hypothesis that lie on the other, if one holds the other."""
    min_within: float = 0.6
    """Share of a hypothesis over a thing's footprint from which it is a part, such as a cap or a handle."""
    margin: float = 0.01
    """In [m], around that footprint."""
    max_scrap: float = 0.2
    """A hypothesis that touches a thing and has less than this share of its pixels is a part too.

    Should it be a small object, it is left behind when that thing moves.
    """
    scrap_likeness: float = 0.4
    same_colour: float = 0.75
    """The likeness at which two hypotheses of one colour are parts of a plain thing, whose depth is poor,"""
    plain_gap: float = 0.025
    """if they are this near in [m]."""
    twin_likeness: float = 0.85
    """Of the colours of two objects, if one is lost or within the other, at which they are one."""
    joint_turn: float = math.radians(20)
    """Two things that turn this far as one body are one. One that merely shoves another does not turn it."""
    min_carried: float = 0.35
    """Share of a thing that a moved body must be, to take its identity along."""
    min_piece: float = 0.25
    """Share of an object that must stay behind, to show that it was two."""
    completion: Completion | None = field(default_factory=Completion)
    """With None, masks are those of the method of segmentation."""
    finding: FindingSettings | None = field(default_factory=FindingSettings)
    """With None, a thing that the method of segmentation loses is a new hypothesis."""


class Memory:
    def __init__(self, settings: MemorySettings) -> None:
        self.things: list[Thing] = []
        self._settings, self._ids = settings, count(1)

    @property
    def present(self) -> list[Thing]:
        return [thing for thing in self.things if thing.present]

    def update(self, step: Step[Any], shove: Shove | None, watcher: Watcher) -> Changes:
        """Give every hypothesis of `step.after` to a thing."""
        before, changes = glimpses_of(step.before.seen), Changes()
        free = {
            n: glimpse for n, glimpse in glimpses_of(step.after.seen).items() if watcher.is_on_table(glimpse)
        }
        shown: _Shown = {}
        moves: dict[Thing, Move] = {}
        for number in sorted(free.keys() & before.keys() & {*step.moved}, key=lambda n: -len(free[n].pixels)):
            T, known = _world_motion(step, number), step.after.places[number].rotation_known
            known &= not free[number].is_round
            if not (known or (shove is not None and shove.may_have_reached(before[number]))):
                continue  # Depth that flickers on a plain face can pass for a move.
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
            found = find_again(missed, rest, shove, step.before.seen.frame, self._settings.finding)
            for thing, glimpse, has_moved in found:
                shown[thing] = [rest.pop(rest.index(glimpse))]
                moves |= {thing: Move(thing, thing.glimpse, None)} if has_moved else {}
        for glimpse in self._without_parts(rest, shown):
            shown[self._new(glimpse)] = [glimpse]
        self._absorb_parts(shown, moves, changes)
        self._settle(shown, moves, step.after.seen.frame, watcher.table.height)
        changes.moves.extend(moves.values())
        return changes

    def verify(self, thing: Thing, changes: Changes) -> None:
        """Note that `thing` has moved as one body. It may be an object that was lost."""
        lost = [other for other in self.things if other.verified and not other.present]
        if not thing.verified and (twin := next((t for t in lost if self._is_twin(t, thing)), None)):
            changes.merged.append((twin, thing))
            self.things.remove(twin)
        thing.verified = True

    def _is_twin(self, thing: Thing, other: Thing) -> bool:
        return thing.likeness(other.glimpse) > self._settings.twin_likeness

    def _carried(
        self, was: Glimpse, now: Glimpse, T: Transform, known: bool, shown: _Shown, changes: Changes
    ) -> list[tuple[Thing, Glimpse]]:
        """The things that a moved body is. Those that it shows to be one are merged."""
        there = self._at(was)
        if not (owners := [thing for thing in there if thing not in shown]):
            changes.split.extend(thing for thing in there if self._came_off(was, now, thing, shown[thing][0]))
            return []
        if len(owners) == 1 and owners[0].glimpse.share_on(was) < self._settings.min_carried:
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

    def _absorb_parts(self, shown: _Shown, moves: dict[Thing, Move], changes: Changes) -> None:
        """A hypothesis that a better look shows to stand within a larger thing is a part of that."""
        wholes = {thing: joined(parts) for thing, parts in shown.items()}
        order = sorted(wholes, key=lambda thing: (thing.verified, len(wholes[thing].pixels)))
        for number, part in enumerate(order):
            homes = (t for t in order[:number:-1] if self._is_part(wholes[part], wholes[t]))
            if (whole := next(homes, None)) and (not part.verified or self._is_twin(part, whole)):
                shown[whole] += shown.pop(part)
                moves.pop(part, None)
                changes.merged.append((part, whole))
                self.things.remove(part)

    def _settle(self, shown: _Shown, moves: dict[Thing, Move], frame: Frame, floor: float) -> None:
        taken = np.zeros(frame.rgb.shape[:2], bool)
        for part in chain(*shown.values()):
            taken.ravel()[part.pixels] = True
        for thing in self.things:
            if thing in moves:
                thing.palettes.append(moves[thing].before.colours)
                thing.failures.clear()
                thing.yaws.append(thing.yaws[-1] + (moves[thing].yaw or 0.0))
            thing.shown = thing in shown
            if not thing.shown:
                thing.present &= thing.glimpse.share_shown(frame) < self._settings.min_shared
                continue
            glimpse = joined(shown[thing])
            if self._settings.completion is not None:
                glimpse = self._settings.completion.completed(glimpse, taken, floor)
            hidden = glimpse.is_cut or thing.glimpse.share_shown(frame) < self._settings.min_shared
            if thing in moves or not hidden or len(glimpse.pixels) > len(thing.glimpse.pixels):
                thing.glimpse = glimpse
            thing.present = True
        for thing in self.present:
            covers = () if thing.shown else shown
            hiding = (t for t in covers if thing.glimpse.share_behind(t.glimpse) > self._settings.min_shared)
            thing.hidden_by = next(hiding, None)
        self.things = [thing for thing in self.things if thing.present or thing.verified or thing.failures]

    def _at(self, glimpse: Glimpse) -> list[Thing]:
        """The things that lie in `glimpse`, or else the one that it lies in."""
        least, present = self._settings.min_shared, self.present
        inside = [thing for thing in present if thing.glimpse.share_on(glimpse) > least]
        around = max(present, key=lambda thing: glimpse.share_on(thing.glimpse), default=None)
        if around is not None and around not in inside and glimpse.share_on(around.glimpse) > least:
            inside.append(around)
        return inside

    def _is_part(self, part: Glimpse, whole: Glimpse) -> bool:
        settings = self._settings
        likeness = part.colours @ whole.colours
        is_scrap = (
            len(part.pixels) < settings.max_scrap * len(whole.pixels) and likeness > settings.scrap_likeness
        )
        if is_scrap and part.gap_to(whole) < settings.margin:
            return True
        is_same = likeness > settings.same_colour and part.is_one_colour and whole.is_one_colour
        if is_same and part.gap_to(whole) < settings.plain_gap:
            return True
        return (
            max(part.share_within(whole, settings.margin), whole.share_within(part, settings.margin))
            >= settings.min_within
        )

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
