"""Things that moved, into the library, a view at a time."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace

from jostle.articulation.results import Articulation
from jostle.discovery.identity import IdentitySettings, identify
from jostle.discovery.learning import next_free
from jostle.discovery.results import Sighting
from jostle.discovery.tracks import Track
from jostle.geometry.transforms import inverse
from jostle.library import Library
from jostle.library.novelty import adds_nothing
from jostle.recognition.naming.namer import Match
from jostle.recognition.view import View
from jostle.robot.coverage import coverage, turned
from jostle.robot.events import ExploredObject, Learned, Listener, Recognised
from jostle.robot.glimpses import Glimpse
from jostle.robot.things import Changes, Linkage, Move, Thing, yaw_of
from jostle.runtime.arrays import Transform
from jostle.runtime.errors import InputError, UnknownObjectError


@dataclass(frozen=True)
class LearningSettings:
    coverage: float = 1.0
    """At which an object is done. Above 1 it never is, and gets `max_pushes`."""
    max_pushes: int = 12
    """For one object."""
    min_turn: float = math.radians(35)
    """From every view, for another whose pose is not known."""
    max_restarts: int = 2
    """Times `max_pushes`, after which a thing that seems to come apart is no longer learned afresh."""
    small_area: float = 0.003
    """In [m²]: a smaller thing must move twice, or by a known turn. A flaw in the depth may seem to once."""
    min_area: float = 0.001
    """In [m²]: less is more often a sliver of an object than an object."""
    patience: int = 4
    """Pushes after which a view that is cut off, or is a sliver, is better than none."""
    identity: IdentitySettings = field(default_factory=IdentitySettings)


@dataclass(eq=False)
class _Entry:
    name: str
    new: bool
    track: Track
    """With all of the entry's views, but only this run's sightings."""
    T_object_world: Transform | None = None
    yaws: list[float] = field(default_factory=list)
    """Of the thing, at each of this run's views."""
    inherited: int = 0
    """How many of its views are those of earlier runs."""


class Learner:
    def __init__(self, library: Library, settings: LearningSettings, emit: Listener) -> None:
        self._library, self._settings, self._emit = library, settings, emit
        self._old_names = library.names
        self._entries: dict[Thing, _Entry] = {}
        self._asked: set[Thing] = set()
        self._articulations: dict[Thing, Articulation] = {}
        self._restarts: dict[Thing, int] = {}
        """The pushes that each thing had had when it last came apart."""

    def wants(self, thing: Thing) -> bool:
        if thing not in self._entries and thing not in self._asked:
            self._recognise(thing)
        entry = self._entries.get(thing)
        covered = entry is not None and coverage(entry.track.views) >= self._settings.coverage
        return not covered and thing.pushes - self._restarts.get(thing, 0) < self._settings.max_pushes

    def notice(self, changes: Changes) -> None:
        for part, whole in changes.merged:
            if part in self._entries and whole not in self._entries:
                self._entries[whole] = replace(self._entries.pop(part), T_object_world=None, yaws=[])
            self._forget(part)
        for thing in changes.split:
            if not thing.jointed and thing.pushes < self._settings.max_restarts * self._settings.max_pushes:
                self._take_back(thing)
                self._forget(thing)
                self._restarts[thing] = thing.pushes
        for linkage in changes.linkages:
            self._learn_linkage(linkage)
        for move in changes.moves:
            if any(move.thing is linkage.thing for linkage in changes.linkages):
                continue
            if move.thing.verified and (move.thing in self._entries or self._is_convincing(move)):
                self._learn(move, clean_before=move.thing not in changes.split)

    def objects(self) -> list[ExploredObject]:
        """But for those that another program has renamed or removed."""
        names = set(self._library.names)
        return [self._object(t) for t, e in self._entries.items() if e.track.views and e.name in names]

    def _is_convincing(self, move: Move) -> bool:
        areas = move.before.area, move.thing.glimpse.area
        again = len(move.thing.yaws) > 2
        return again or move.T_after_before is not None or max(areas) >= self._settings.small_area

    def _learn(self, move: Move, clean_before: bool) -> None:
        thing, T = move.thing, move.T_after_before
        if entry := self._entries.get(thing):
            pose = entry.T_object_world
            entry.T_object_world = None if T is None or pose is None else pose @ inverse(T)
        if entry is None or entry.new:
            self._recognise(thing)
        if thing not in self._entries:
            entry = self._new_entry(thing)
            del thing.yaws[:-2]  # The planner takes these for the sides that the entry has.
            if clean_before:
                self._add(thing, move.before, thing.yaws[-2])
            pose = entry.T_object_world
            entry.T_object_world = None if T is None or pose is None else pose @ inverse(T)
        self._add(thing, thing.glimpse, thing.yaws[-1])

    def _learn_linkage(self, linkage: Linkage) -> None:
        """Afresh, as views of single links may have been stored. Poses are those of the base link."""
        thing, entry = linkage.thing, self._entries.get(linkage.thing)
        if entry is None or entry.new:
            self._forget(thing)
            entry, first = self._new_entry(thing), None
            thing.yaws, self._restarts[thing] = list(map(yaw_of, linkage.poses)), thing.pushes
            for glimpse, T, yaw in zip(linkage.glimpses, linkage.poses, thing.yaws, strict=True):
                entry.T_object_world = None if first is None else first @ inverse(T)
                self._add(thing, glimpse, yaw)
                first = first if entry.T_object_world is None else entry.T_object_world @ T
        else:
            entry.T_object_world = None  # It has moved, and not as one body.
        self._articulations[thing] = linkage.articulation
        self._store_joints(thing)

    def _store_joints(self, thing: Thing) -> None:
        """They wait for the entry's first view, and never take the place of an earlier run's."""
        entry = self._entries[thing]
        if not entry.track.views or (found := self._articulations.pop(thing, None)) is None:
            return
        if entry.new or self._library.articulation(entry.name) is None:
            self._library.set_articulation(entry.name, found)

    def _new_entry(self, thing: Thing) -> _Entry:
        self._entries[thing] = _Entry(self._free_name(), True, Track())
        return self._entries[thing]

    def _free_name(self) -> str:
        return next_free("object", [*self._library.names, *(e.name for e in self._entries.values())])

    def _add(self, thing: Thing, glimpse: Glimpse, yaw: float) -> None:
        """Store a view, unless it is cut off, may show a neighbour too, or shows nothing new."""
        entry, view = self._entries[thing], View.from_frame(glimpse.frame, glimpse.mask)
        is_poor = glimpse.is_cut or glimpse.area < self._settings.min_area
        if thing.doubted and entry.track.views:
            return
        if is_poor and ((entry.track.views and glimpse.is_cut) or thing.pushes < self._settings.patience):
            return
        if entry.T_object_world is not None:
            view = replace(view, T_object_view=entry.T_object_world @ glimpse.frame.T_world_camera)
            is_new = not adds_nothing(view, entry.track.views)
        else:
            apart = min((abs(math.remainder(yaw - old, math.tau)) for old in entry.yaws), default=math.pi)
            # With no side left to show, any push must count, or the entry would never be covered.
            all_alike = glimpse.is_round or turned(entry.yaws) >= 1
            is_new = apart >= self._settings.min_turn or (all_alike and thing.pushes >= len(entry.yaws))
        try:
            stored = self._stored(thing, view, glimpse) if is_new else None
        except InputError:  # There is nothing to learn in a view that is too small.
            return
        if stored:
            entry.T_object_world = _in_world(stored.T_object_view, glimpse)
            entry.track.sightings.append(_sighting(glimpse, stored.T_object_view))
            entry.track.views.append(stored)
            entry.yaws.append(yaw)
            self._store_joints(thing)
            self._emit(Learned(self._object(thing), stored))

    def _stored(self, thing: Thing, view: View, glimpse: Glimpse) -> View | None:
        """`view` as the library keeps it, if it does. It seeks a lost pose if the last view has one."""
        entry = self._entries[thing]
        views = entry.track.views
        if not views and entry.name in self._library.names:  # Another program took it meanwhile.
            entry.name = self._free_name()
        if entry.T_object_world is None and views:
            if views[-1].T_object_view is not None and not (glimpse.is_round or thing.jointed):
                added = self._library.add_prepared(entry.name, [self._library.prepare(view)])
                return self._library.views(entry.name)[-1] if added else None
            view = replace(view, T_object_view=None)
        return view if self._library.add_views(entry.name, [view]) else None

    def _recognise(self, thing: Thing) -> None:
        """Make `thing` the object of an earlier run, if it surely is one, with all that was learned of it."""
        self._asked.add(thing)
        taken = {entry.name for entry in self._entries.values()}
        among, glimpse = [name for name in self._old_names if name not in taken], thing.glimpse
        if not among:
            return
        view, own = View.from_frame(glimpse.frame, glimpse.mask), self._entries.get(thing)
        found = identify(
            self._library, Track(views=[view]), among, self._settings.identity, own=own.name if own else None
        )
        if found is None:
            return
        assert view.T_object_view is not None
        T = None if found.T_track_object is None else inverse(found.T_track_object) @ view.T_object_view
        earlier = [] if own is None else [replace(s, T_camera_object=None) for s in own.track.sightings]
        inherited = self._library.view_counts[found.name]
        if own is not None and own.track.views:
            self._library.merge(own.name, found.name)
        track = Track([*earlier, _sighting(glimpse, T)], self._library.views(found.name))
        self._entries[thing] = _Entry(found.name, False, track, _in_world(T, glimpse), [], inherited)
        thing.verified, thing.jointed = True, thing.jointed or bool(self._library.articulation(found.name))
        match = Match(found.name, found.score)
        self._emit(Recognised(thing.id, thing.pushes, (match,), glimpse.frame, glimpse.mask))

    def _take_back(self, thing: Thing) -> None:
        """The views that this run gave to an earlier run's entry, as they may show a second object."""
        if (entry := self._entries.get(thing)) and not entry.new:
            with suppress(UnknownObjectError):
                self._library.remove_views(entry.name, entry.track.views[entry.inherited :])

    def _forget(self, thing: Thing) -> None:
        """What earlier runs learned is never removed."""
        if (entry := self._entries.pop(thing, None)) and entry.new and entry.track.views:
            with suppress(UnknownObjectError):  # Another program has renamed or removed it.
                self._library.remove(entry.name)

    def _object(self, thing: Thing) -> ExploredObject:
        entry = self._entries[thing]
        sightings, views = tuple(entry.track.sightings), entry.track.views
        joints = self._library.articulation(entry.name)
        return ExploredObject(entry.name, entry.new, sightings, thing.id, len(views), coverage(views), joints)


def _in_world(T_object_camera: Transform | None, glimpse: Glimpse) -> Transform | None:
    assert glimpse.frame.T_world_camera is not None
    return None if T_object_camera is None else T_object_camera @ inverse(glimpse.frame.T_world_camera)


def _sighting(glimpse: Glimpse, T_object_camera: Transform | None) -> Sighting:
    pose = None if T_object_camera is None else inverse(T_object_camera)
    frame = glimpse.frame
    return Sighting(frame.number, frame.source, glimpse.mask, pose, frame.time, frame.T_world_camera)
