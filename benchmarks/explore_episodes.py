"""One seeded table of scans, explored or recognised by the simulated humanoid."""

import math
import time
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

import jostle
from benchmarks import rendered
from jostle.demo.truth import Referee
from jostle.discovery import Sighting
from jostle.robot.events import Learned, Observed, Planned, Pushed, Recognised
from jostle.segmentation.labels import cross_counts
from jostle.sim.humanoid import Humanoid
from jostle.sim.mesh import Mesh

TABLES = 5
"""In a round, which shows each of the 35 scans once."""

TEST_PUSHES = 3

WHOLE, PURE = 0.7, 0.9
"""Shares: of an object that a good hypothesis covers, and of its support that lies on that one object."""


@dataclass(frozen=True)
class Configuration:
    stages: jostle.Stages = field(default_factory=jostle.Stages)
    settings: jostle.Settings = field(default_factory=jostle.Settings)
    humanoid: dict = field(default_factory=dict)
    """Keywords of `Humanoid`."""


@cache
def scans(data: Path) -> list[Mesh]:
    """The 13 of scans_hope, and the 22 of scans_ycb with the largest boxes among those at most 25 cm long."""
    meshes = rendered.load(data)
    hope = sorted(path.stem for path in (data / "scans_hope").glob("*.obj"))
    sides = {name: np.ptp(mesh.vertices, axis=0) for name, mesh in meshes.items() if name not in hope}
    ycb = sorted((name for name in sides if sides[name].max() <= 0.25), key=lambda name: -sides[name].prod())
    return [meshes[name] for name in (*hope, *ycb[:22])]


def tables(data: Path, seed: int) -> list[Mesh]:
    """The seven scans on the table of `seed`."""
    order = np.random.default_rng(seed // TABLES).permutation(len(scans(data)))
    return [scans(data)[i] for i in order[seed % TABLES :: TABLES]]


def explored(data: Path, configuration: Configuration, seed: int, path: Path) -> dict:
    """Learn a table into a new library at `path`. A run that ends in an error counts as it stands."""
    path.unlink(missing_ok=True)
    episode = _Episode(data, configuration, seed)
    with jostle.Library(path, configuration.settings) as library:
        exploration = episode.run(jostle.explore, library, configuration.stages)
    entries = {
        entry.name: {
            "truth": episode.mostly_on(entry.sightings),
            "pushes": episode.viewed[entry.name],
        }
        for entry in exploration.objects
    }
    found = {"entries": entries, "false_joints": sum(bool(e.articulation) for e in exploration.objects)}
    return episode.record() | asdict(episode.referee.verdict(exploration)) | found


def recognised(data: Path, configuration: Configuration, seed: int, library: jostle.Library) -> dict:
    """For each object, the entry that it is taken for after 0 to 3 pushes; None if it was never noticed.

    Of several hypotheses on one object, the first that the robot pushes speaks for it, or else the first.
    """
    episode, stages = _Episode(data, configuration, seed), configuration.stages
    always = replace(stages.recognition, pushes=TEST_PUSHES, sure_score=math.inf)
    episode.run(jostle.recognise, library, replace(stages, recognition=always))
    answers = {}
    for name in episode.humanoid.truth().names:
        things = [(not pushes, thing) for truth, thing, pushes, _ in episode.answers if truth == name]
        thing = min(things, key=lambda pair: pair[0], default=(None, None))[1]
        said = [
            (pushes, entry) for truth, id, pushes, entry in episode.answers if (truth, id) == (name, thing)
        ]
        first = next((entry for truth, *_, entry in episode.answers if truth == name), None)
        later = (
            [first, *(entry for pushes, entry in said if pushes <= n)][-1] for n in range(1, TEST_PUSHES + 1)
        )
        answers[name] = [first, *later]
    return episode.record() | {"answers": answers, "fell": sum(episode.humanoid.truth().fell)}


class _Episode:
    """It stands between the loop and the head, to leave the simulator's time out of each push's."""

    def __init__(self, data: Path, configuration: Configuration, seed: int) -> None:
        self.humanoid = Humanoid(tables(data, seed), seed, **configuration.humanoid)
        self.referee, self._seed, self._method = (
            Referee(self.humanoid.truth),
            seed,
            configuration.stages.method,
        )
        self.viewed, self.answers, self._pushes, self._seconds = {}, [], Counter(), []
        self._seen, self._meant = None, {}
        self._since, self._error, self._hypotheses, self._last = None, None, [], None

    def run(self, loop, library, stages):
        robot = replace(self.humanoid.robot, eyes=self, gaze=self)
        try:
            loop(robot, library, listeners=[self._listen], stages=stages, seed=self._seed)
        except jostle.JostleError as error:
            self._error = str(error)
        return self._last.exploration

    def look(self):
        return self._untimed(self.humanoid.robot.eyes.look)

    def look_at(self, point):
        self._untimed(lambda: self.humanoid.robot.gaze.look_at(point))

    def mostly_on(self, sightings) -> str | None:
        """The object that has most of the masks' pixels."""
        labels = np.concatenate([self.referee.labels[seen.frame][seen.mask] for seen in sightings])
        counts = np.bincount(labels)
        return (
            self.humanoid.truth().names[counts.argmax() - 1]
            if counts[1:].max(initial=0) > len(labels) / 2
            else None
        )

    def record(self) -> dict:
        pushes = sum(self._pushes.values())
        return {
            "pushes": pushes,
            "seconds": self._seconds,
            "hypotheses": self._hypotheses,
            "error": self._error,
        }

    def _untimed(self, call):
        start = time.process_time()
        result = call()
        if self._since is not None:
            self._since += time.process_time() - start
        return result

    def _listen(self, event) -> None:
        self._last = event
        self._untimed(lambda: self.referee(event))
        match event:
            case Observed(frame=frame):
                self._seen = event
                if frame.number == 0:
                    seen = self._method.observe(frame, np.random.default_rng(0))
                    self._hypotheses = _grades(seen, self.referee.labels[0])
            case Planned(thing=thing):
                if self._since is not None:
                    self._seconds.append(time.process_time() - self._since)
                if (mask := self._seen.labels == thing).any():
                    self._meant[thing] = self.mostly_on([Sighting(self._seen.frame.number, "", mask, None)])
            case Pushed(thing=thing):
                self._since = time.process_time()
                self._pushes[self._meant.get(thing)] += 1
            case Learned(object=entry):
                earlier = self.viewed.get(entry.name, [])[: entry.views - 1]
                self.viewed[entry.name] = [*earlier, self._pushes[self.mostly_on(entry.sightings)]]
            case Recognised():
                seen = Sighting(event.frame.number, "", event.mask, None)
                self.answers.append(
                    (self.mostly_on([seen]), event.thing, event.pushes, event.matches[0].name)
                )


def _grades(seen, truth) -> list[str]:
    """The paper's table 1, of the method's own hypotheses. One that is on no object is wrong too."""
    support, shared = cross_counts(seen.support, truth), cross_counts(seen.labels, truth)
    grades = []
    for number in seen.shapes:
        on = support[number, 1:].argmax() + 1
        pure = support[number, on] > max(PURE * support[number, 1:].sum(), support[number].sum() / 2)
        grades.append(
            "wrong" if not pure else "good" if shared[number, on] >= WHOLE * shared[:, on].sum() else "part"
        )
    return grades
