"""Which thing each hypothesis is, by its motion, by where things were, and by what was pushed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from jostle.discovery.following import Step
from jostle.geometry.transforms import apply, rotation_angle
from jostle.robot.completion import Completion
from jostle.robot.finding import FindingSettings, find_again
from jostle.robot.glimpses import Glimpse, glimpses_of, joined
from jostle.robot.kinship import Kinship
from jostle.robot.looking import Watcher
from jostle.robot.settling import Look, Settler
from jostle.robot.shifts import Shift, shifts_of
from jostle.robot.things import Changes, Move, Shove, Thing, owner
from jostle.runtime.arrays import Transform
from jostle.sensing.frame import Frame

_ALONE = 0.8
"""Share of a moved body that one thing must be, for it to have moved alone."""


@dataclass(frozen=True)
class MemorySettings:
    min_shared: float = 0.5
    """Share of the points of a thing or of a hypothesis that lie on the other, if one holds the other."""
    min_carried: float = 0.35
    """Share of a thing that a moved body must be, to take its identity along."""
    kinship: Kinship = field(default_factory=Kinship)
    completion: Completion | None = field(default_factory=Completion)
    """With None, masks are those of the method of segmentation."""
    finding: FindingSettings | None = field(default_factory=FindingSettings)
    """With None, a thing that the method of segmentation loses is a new hypothesis."""


class Memory:
    def __init__(self, settings: MemorySettings) -> None:
        self.things: list[Thing] = []
        self._settings, self._kinship, self._ids = settings, settings.kinship, count(1)

    @property
    def present(self) -> list[Thing]:
        return [thing for thing in self.things if thing.present]

    def update(self, step: Step[Any], shove: Shove | None, watcher: Watcher) -> Changes:
        """Give every hypothesis of `step.after` to a thing."""
        after = glimpses_of(step.after.seen)
        look = Look({number: glimpse for number, glimpse in after.items() if watcher.is_on_table(glimpse)})
        shifts = shifts_of(step, look.free)
        look.changes.shifts.extend(shifts.values())
        self._follow_moves(look, shifts, shove)
        self._keep_places(look, step)
        rest = self._find_lost(look, self._without_parts(look, look.free.values()), step, shove)
        rest = self._without_arrivals(look, rest, step.before.seen.frame)
        for glimpse in self._without_parts(look, rest):
            self._add(look, glimpse)
        self._absorb_parts(look)
        self._part_strays(look)
        settings, frame = self._settings, step.after.seen.frame
        settler = Settler(self._kinship, settings.completion, settings.min_shared)
        settler.settle(self.things, look, frame, watcher.table.height, shove)
        # A mere hypothesis that is gone is forgotten.
        self.things = [thing for thing in self.things if thing.present or thing.verified or thing.failures]
        new = [thing for thing in look.changes.new if thing in look.shown]
        return replace(look.changes, moves=list(look.moves.values()), new=new)

    def verify(self, thing: Thing, changes: Changes) -> None:
        """Note that `thing` has moved as one body. It may be an object that was lost."""
        lost = [
            t for t in self.things if t.verified and not t.present and t.glimpse.frame.number < thing.born
        ]
        if twin := next((t for t in lost if self._kinship.is_twin(t, thing)), None):
            self._merge(twin, thing, changes)
        thing.verified = True

    def bind(self, links: list[Glimpse], changes: Changes) -> Thing:
        """Make one jointed thing of those that have the `links`."""
        whole, *parts = sorted({owner(link, self.present) for link in links}, key=lambda thing: thing.id)
        whole.glimpse, whole.verified, whole.jointed = joined(links), True, True
        for part in parts:
            self._merge(part, whole, changes)
        changes.moves[:] = [move for move in changes.moves if move.thing not in parts]
        changes.new[:] = [thing for thing in changes.new if thing not in parts]
        return whole

    def _add(self, look: Look, glimpse: Glimpse) -> Thing:
        self.things.append(thing := Thing(next(self._ids), glimpse, glimpse.frame.number))
        look.shown[thing] = [glimpse]
        look.changes.new.append(thing)
        return thing

    def _part_strays(self, look: Look) -> None:
        """One object is in one piece."""
        for thing, parts in list(look.shown.items()):
            if not thing.jointed and (stray := self._kinship.stray(parts)):
                parts.remove(stray)
                self._add(look, stray).strangers.add(thing.id)
                look.changes.split.append(thing)

    def _follow_moves(self, look: Look, shifts: dict[int, Shift], shove: Shove | None) -> None:
        for number, (was, now, T, moved, known) in shifts.items():
            reached = shove is not None and shove.may_have_reached(was)
            # Flickering depth can pass for a move, and so can a look-alike that comes back into sight.
            if not (moved and (reached or (known and set(self._at(now)) <= set(self._at(was))))):
                continue
            if thing := self._jointed_at(was):
                look.moves[thing] = Move(thing, thing.glimpse, None)
                look.shown.setdefault(thing, []).append(look.free.pop(number))
                continue
            for thing, part in _shared_out(now, self._movers(look, was, now, known * rotation_angle(T)), T):
                look.moves[thing] = Move(thing, _earlier(thing, was), T if known else None)
                look.shown[thing] = [part]
                look.free.pop(number, None)

    def _movers(self, look: Look, was: Glimpse, now: Glimpse, turn: float) -> list[Thing]:
        """The things that a moved body is. Those that it shows to be one are merged."""
        there = self._at(was)
        if not (owners := [thing for thing in there if thing not in look.shown]):
            self._note_splits(look, there, was, now)
            return []
        if len(owners) == 1 and owners[0].glimpse.share_on(was) < self._settings.min_carried:
            return []
        whole, *others = sorted(owners, key=lambda thing: (not thing.verified, -len(thing.glimpse.pixels)))
        for part in (part for part in others if whole.id not in part.strangers):
            if turn >= self._kinship.joint_turn or self._kinship.is_part(part.glimpse, whole.glimpse):
                self._merge(part, whole, look.changes)
        return [thing for thing in owners if thing in self.things]

    def _keep_places(self, look: Look, step: Step[Any]) -> None:
        """A hypothesis that stood still is what was there."""
        for number in [n for n in look.free if n in step.before.places and n not in step.moved]:
            if thing := self._jointed_at(look.free[number]):
                look.shown.setdefault(thing, []).append(look.free.pop(number))
                continue
            owners = self._at(glimpse := look.free[number])
            if not (still := [thing for thing in owners if thing not in look.moves]):
                self._note_splits(look, owners, glimpse, glimpse)
            for thing, part in _shared_out(glimpse, still, np.eye(4)):
                look.shown.setdefault(thing, []).append(part)
                look.free.pop(number, None)

    def _note_splits(self, look: Look, things: list[Thing], was: Glimpse, now: Glimpse) -> None:
        look.changes.split.extend(t for t in things if self._kinship.came_off(was, now, t, look.shown[t][0]))

    def _find_lost(
        self, look: Look, rest: list[Glimpse], step: Step[Any], shove: Shove | None
    ) -> list[Glimpse]:
        """Returns what is left of `rest`."""
        if self._settings.finding is None:
            return rest
        missed = [thing for thing in self.things if thing not in look.shown]
        for thing, glimpse, moved in find_again(
            missed, rest, shove, step.before.seen.frame, self._settings.finding
        ):
            look.shown[thing] = [glimpse]
            rest.remove(glimpse)
            if moved:
                look.moves[thing] = Move(thing, thing.glimpse, None)
        return rest

    def _without_parts(self, look: Look, glimpses: Iterable[Glimpse]) -> list[Glimpse]:
        """Join to a thing, or to a larger one of `glimpses`, each that is a part of it."""
        wholes: list[list[Glimpse]] = []
        for glimpse in sorted(glimpses, key=lambda glimpse: -len(glimpse.pixels)):
            strangers = {id for t in self._at(glimpse) if t not in look.shown for id in t.strangers}
            others = [parts for thing, parts in look.shown.items() if thing.id not in strangers]
            homes = (parts for parts in (*others, *wholes) if self._kinship.is_part(glimpse, parts[0]))
            if (home := next(homes, None)) is None:
                wholes.append([glimpse])
            else:
                home.append(glimpse)
        return list(map(joined, wholes))

    def _without_arrivals(self, look: Look, glimpses: list[Glimpse], before: Frame) -> list[Glimpse]:
        """Nothing comes from nowhere: join to a thing that moved what has turned up beside it."""
        rest: list[Glimpse] = []
        for glimpse in glimpses:
            homes = (look.shown[thing] for thing in look.moves)
            next((h for h in homes if self._kinship.came_with(glimpse, h[0], before)), rest).append(glimpse)
        return rest

    def _absorb_parts(self, look: Look) -> None:
        """A thing that this look shows to be a part of another is no more."""
        wholes = {thing: joined(parts) for thing, parts in look.shown.items()}
        order = sorted(wholes, key=lambda thing: (thing.verified, len(wholes[thing].pixels)))
        for number, part in enumerate(order):
            homes = (
                t
                for t in order[:number:-1]
                if t.id not in part.strangers
                if self._kinship.is_part(wholes[part], wholes[t]) or self._swung(look, part, t, wholes)
            )
            if (whole := next(homes, None)) and (not part.verified or self._kinship.is_twin(part, whole)):
                look.shown[whole] += look.shown.pop(part)
                look.moves.pop(part, None)
                self._merge(part, whole, look.changes)

    def _swung(self, look: Look, part: Thing, whole: Thing, now: dict[Thing, Glimpse]) -> bool:
        if part not in look.moves or whole not in look.moves:
            return False
        moves, ends = (look.moves[part], look.moves[whole]), (now[part], now[whole])
        return self._kinship.swung_together(moves, ends)

    def _merge(self, part: Thing, whole: Thing, changes: Changes) -> None:
        changes.merged.append((part, whole))
        whole.jointed |= part.jointed
        self.things.remove(part)

    def _jointed_at(self, glimpse: Glimpse) -> Thing | None:
        """The jointed thing that `glimpse` is a link of, however that moves."""
        jointed = (thing for thing in self.present if thing.jointed)
        return next((t for t in jointed if glimpse.share_on(t.glimpse) > self._settings.min_shared), None)

    def _at(self, glimpse: Glimpse) -> list[Thing]:
        """The things that lie in `glimpse`, or else the one that it lies in."""
        least, present = self._settings.min_shared, self.present
        inside = [thing for thing in present if thing.glimpse.share_on(glimpse) > least]
        around = max(present, key=lambda thing: glimpse.share_on(thing.glimpse), default=None)
        if around is not None and around not in inside and glimpse.share_on(around.glimpse) > least:
            inside.append(around)
        return inside


def _shared_out(glimpse: Glimpse, things: list[Thing], T: Transform) -> list[tuple[Thing, Glimpse]]:
    """`glimpse`, divided among `things` after they moved by `T`."""
    if len(things) < 2:
        return [(thing, glimpse) for thing in things]
    parts = glimpse.divided([apply(T, thing.glimpse.points) for thing in things])
    return [(thing, part) for thing, part in zip(things, parts, strict=True) if part is not None]


def _earlier(thing: Thing, was: Glimpse) -> Glimpse:
    """How `thing` looked before it moved: as the motion showed, unless that took a neighbour along."""
    return was if was.share_on(thing.glimpse) > _ALONE else thing.glimpse
