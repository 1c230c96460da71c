"""Recognition by pushing: each move gives a cleaner mask and another side."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from jostle.discovery.results import Sighting
from jostle.library import Library
from jostle.recognition.naming.namer import Match
from jostle.robot.coverage import coverage
from jostle.robot.events import ExploredObject, Listener, Recognised
from jostle.robot.glimpses import Glimpse
from jostle.robot.things import Changes, Thing
from jostle.runtime.arrays import Array


@dataclass(frozen=True)
class RecognitionSettings:
    pushes: int = 3
    """At most, for one thing."""
    sure_lead: float = 0.2
    """Of the best score over the next, at which a thing needs no more pushes if that score is sure too."""
    sure_score: float = 0.95
    fading: float = 1.0
    """The weight of the earlier views at each new one. With 0 only the latest counts, as in the paper."""


@dataclass(eq=False)
class _Evidence:
    scores: Array
    """Summed over the views, for each object of the library."""
    weight: float = 0.0
    sightings: list[Sighting] = field(default_factory=list)


class Recogniser:
    """It changes nothing in the library."""

    def __init__(self, library: Library, settings: RecognitionSettings, emit: Listener) -> None:
        self._library, self._settings, self._emit = library, settings, emit
        self._names = library.names
        self._evidence: dict[Thing, _Evidence] = {}

    def wants(self, thing: Thing) -> bool:
        if thing not in self._evidence:
            self._weigh(thing, thing.glimpse)
        best, rival, *_ = *(match.score for match in self._matches(thing)), 0.0, 0.0
        sure = best >= self._settings.sure_score and best - rival >= self._settings.sure_lead
        return not sure and thing.pushes < self._settings.pushes

    def notice(self, changes: Changes) -> None:
        for thing in (*(thing for pair in changes.merged for thing in pair), *changes.split):
            self._evidence.pop(thing, None)
        for thing in changes.new:
            if not thing.glimpse.is_cut:
                self._weigh(thing, thing.glimpse)
        for move in changes.moves:
            if move.thing.pushes or move.thing not in self._evidence:
                self._weigh(move.thing, move.thing.glimpse)

    def objects(self) -> list[ExploredObject]:
        """The things that have a match, each under its best."""
        return [
            ExploredObject(
                match.name,
                False,
                tuple(seen.sightings),
                thing.id,
                len(views),
                coverage(views),
                self._library.articulation(match.name),
            )
            for thing, seen in self._evidence.items()
            for match in self._matches(thing)[:1]
            if match.score >= self._library.settings.naming.min_score and (thing.present or thing.verified)
            for views in [self._library.views(match.name)]
        ]

    def _weigh(self, thing: Thing, glimpse: Glimpse) -> None:
        frame, mask = glimpse.frame, glimpse.mask
        scores = dict(self._library.classify(frame, mask, min_score=0))
        seen = self._evidence.setdefault(thing, _Evidence(np.zeros(len(self._names))))
        seen.scores = self._settings.fading * seen.scores + [scores.get(name, 0) for name in self._names]
        seen.weight = self._settings.fading * seen.weight + 1
        seen.sightings.append(
            Sighting(frame.number, frame.source, mask, None, frame.time, frame.T_world_camera)
        )
        self._emit(Recognised(thing.id, thing.pushes, self._matches(thing), frame, mask))

    def _matches(self, thing: Thing) -> tuple[Match, ...]:
        seen = self._evidence[thing]
        order = np.argsort(-seen.scores, kind="stable")
        return tuple(Match(self._names[i], float(seen.scores[i] / seen.weight)) for i in order)
