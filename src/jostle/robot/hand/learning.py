"""Things that a person moved, into the library, a view at a time."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from jostle.discovery.identity import Identity, identify
from jostle.discovery.learning import next_free
from jostle.discovery.moments import Watched
from jostle.discovery.tracks import Track
from jostle.library import Library
from jostle.recognition.naming.namer import Match
from jostle.robot.events import ExploredObject, Learned, Listener, Recognised
from jostle.robot.hand.entries import Entry
from jostle.robot.hand.handling import Handled, Showing, motion_of
from jostle.robot.stages import Stages


class Look(NamedTuple):
    watched: Watched
    moves: dict[int, Handled]
    """By thing."""
    things: dict[int, int]
    """The thing of each number of the latest moment."""


class Learner:
    def __init__(self, library: Library, stages: Stages, emit: Listener) -> None:
        self._library, self._emit = library, emit
        self._settings, self._identity = stages.hand, stages.learning.identity
        self._entries: dict[int, Entry] = {}
        self.current: Entry | None = None
        """That of the largest thing that was moved last, while it is in view."""

    def notice(self, look: Look | None) -> None:
        if look is None:
            return
        numbers = {thing: number for number, thing in look.things.items()}
        for thing, entry in self._entries.items():
            if thing not in look.moves:
                entry.follow(motion_of(look.watched, numbers.get(thing, 0)))
        for thing, move in reversed(look.moves.items()):
            self._learn(thing, move, look)
        if self.current is not None and self.current.thing not in numbers:
            self.current = None

    def is_swap(self, thing: int, move: Handled) -> bool:
        """Whether what was put down is another object than `thing`, which was taken up.

        Only if the library knew both beforehand: a new entry may be the unknown side of any object.
        """
        entry = self._entries.get(thing)
        new = {entry.name for entry in self._entries.values() if entry.new}
        old = [name for name in self._library.names if name not in new]
        first, second = (
            identify(self._library, Track(views=[showing.view]), old, self._identity)
            for showing in (move.before, move.after)
        )
        taken = entry.name if entry else first and first.name
        return taken in old and second is not None and second.name != taken

    def objects(self) -> list[ExploredObject]:
        return [entry.as_object() for entry in self._entries.values() if entry.views]

    def _learn(self, thing: int, move: Handled, look: Look) -> None:
        entry = self._entries.get(thing)
        if entry is None or entry.new:
            entry = self._recognised(thing, move, look) or entry
        if entry is None:
            name = next_free("object", [*self._library.names, *(e.name for e in self._entries.values())])
            entry = self._entries[thing] = Entry(name, True, thing, [], move.before)
        entry.was_covered = entry.is_covered(self._settings)
        if not entry.sightings or entry.latest.sight.index < move.before.sight.index:
            self._add(entry, move.before)
        entry.follow(motion_of(look.watched, move.after.numbers[0]) if move.followed else None)
        added = self._add(entry, move.after)
        entry.repeats = entry.repeats + 1 if entry.was_covered or not added else 0
        self.current = entry if entry.views else self.current

    def _add(self, entry: Entry, showing: Showing) -> bool:
        if added := entry.add(self._library, showing, self._settings):
            self._emit(Learned(entry.as_object(), entry.views[-1]))
        return added

    def _recognised(self, thing: int, move: Handled, look: Look) -> Entry | None:
        """The entry of an object that is not on the table already, if `thing` surely is that."""
        own, present = self._entries.get(thing), {thing, *look.things.values()}
        taken = {entry.name for other, entry in self._entries.items() if other in present}
        among = [name for name in self._library.names if name not in taken]
        track = Track(views=[move.after.view] if own else [move.before.view, move.after.view])
        found = identify(self._library, track, among, self._identity, own=own.name if own else None)
        return None if found is None else self._adopt(thing, found, move.after)

    def _adopt(self, thing: int, found: Identity, showing: Showing) -> Entry:
        own = self._entries.pop(thing, None)
        earlier = next((entry for entry in self._entries.values() if entry.name == found.name), None)
        sightings = [] if earlier is None else self._entries.pop(earlier.thing).sightings
        if own is not None and own.views:
            self._library.merge(own.name, found.name)
            sightings += [replace(seen, T_camera_object=None) for seen in own.sightings]
        new, views = earlier is not None and earlier.new, self._library.views(found.name)
        self._entries[thing] = Entry(found.name, new, thing, views, showing, sightings)
        frame = showing.sight.seen.frame
        self._emit(Recognised(thing, 1, (Match(found.name, found.score),), frame, showing.mask))
        return self._entries[thing]
