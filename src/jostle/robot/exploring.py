"""The loop with a robot: look, choose, push, look again, learn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Protocol

import numpy as np

from jostle.library import Library
from jostle.robot.agenda import Agenda, Task
from jostle.robot.blind_spots import BlindSpots
from jostle.robot.events import Exploration, Jointed, Listener, Observed, Planned, Pushed
from jostle.robot.hand.watching import Hand, HandLoop
from jostle.robot.jointing import Jointer
from jostle.robot.learning import Learner
from jostle.robot.looking import Watcher
from jostle.robot.loop import Loop, Study
from jostle.robot.memory import Memory
from jostle.robot.planning import Plan, Setting
from jostle.robot.protocols import Robot
from jostle.robot.pushing import execute, go_home
from jostle.robot.recognising import Recogniser
from jostle.robot.safety import check_limits
from jostle.robot.stages import Stages
from jostle.robot.things import Changes, Shove, Thing
from jostle.runtime.errors import InputError


def explore(
    robot: Robot | Hand,
    library: Library,
    *,
    listeners: Iterable[Listener] = (),
    stages: Stages | None = None,
    seed: int = 0,
) -> Exploration:
    """Push the things on the robot's table until `library` has each from all sides.

    Each view is stored as soon as it is seen. Any error, or Ctrl-C, stops the arms and is raised again.
    With a `Hand`, a person moves the things, and the run ends with its frames.
    """
    library.require_writable()
    if isinstance(robot, Hand):
        return HandLoop(robot, library, listeners, stages or Stages(), seed).until_done()
    run = _Run(robot, listeners, stages or Stages(), seed)
    run.study = Learner(library, run.stages.learning, run.emit)
    return run.until_done()


def recognise(
    robot: Robot,
    library: Library,
    *,
    listeners: Iterable[Listener] = (),
    stages: Stages | None = None,
    seed: int = 0,
) -> Exploration:
    """Name the things on the robot's table, pushing those that are in doubt. Nothing is learned."""
    if not library.names:
        raise InputError("The library is empty, so there is nothing to recognise. Explore with it first.")
    run = _Run(robot, listeners, stages or Stages(), seed)
    run.study = Recogniser(library, run.stages.recognition, run.emit)
    return run.until_done()


class _Study(Study[Changes], Protocol):
    def wants(self, thing: Thing) -> bool:
        """Whether `thing` is worth another push."""


class _Run(Loop[Task, Changes]):
    study: _Study

    def __init__(self, robot: Robot, listeners: Iterable[Listener], stages: Stages, seed: int) -> None:
        if not isinstance(robot, Robot) or not robot.arms:
            raise InputError(
                f"Expected a jostle.Robot with at least one arm, but got {type(robot).__name__}."
            )
        super().__init__(listeners, stages)
        self._robot = robot
        self._workspace, rng = check_limits(robot.limits), np.random.default_rng(seed)
        self._watcher = Watcher(robot, self._workspace, stages.method, stages.looking, rng)
        self._memory = Memory(stages.memory)
        self._blind = stages.blind_spots and BlindSpots(self._workspace, robot.arms, stages.blind_spots)
        self._jointer = stages.jointing and Jointer(stages.planner, stages.jointing)
        self._agenda = Agenda(stages.planner, stages.max_failures)

    def _run(self) -> None:
        with _stopping(self._robot):
            go_home(self._robot, self.stages.pushing)
            self._watcher.turn_to(np.append(self._workspace.mean(axis=0)[:2], self._workspace[0, 2]))
            self.study.notice(self._look())
            self._work()
            for place in self._watcher.unseen_places():
                if self._pushes < self.stages.max_pushes and self._watcher.turn_to(place):
                    self.study.notice(self._look())
                    self._work()

    def _immovable(self) -> int:
        return sum(self._agenda.is_stuck(thing) and not thing.verified for thing in self._memory.present)

    def _carry_out(self, task: Task) -> Changes:
        if task.plan is not None:
            return self._push(task.thing, task.plan)
        self._watcher.turn_towards(task.thing.glimpse.centre)
        return self._look()

    def _next_task(self) -> Task | None:
        watcher = self._watcher
        setting = Setting(self._robot, self._workspace, watcher.table, self._memory.present, watcher.eye)
        if self._blind:
            setting = replace(setting, blind_spots=self._blind.points)
        if self._jointer and (task := self._jointer.next_task(setting)):
            return task
        return self._agenda.next_task(setting, self.study.wants, lambda thing: watcher.shows(thing.glimpse))

    def _push(self, thing: Thing, plan: Plan) -> Changes:
        self.emit(Planned(self._pushes + 1, thing.id, plan.push, plan.turn))
        outcome = execute(self._robot, plan.push, self.stages.pushing)
        self._pushes, thing.pushes = self._pushes + 1, thing.pushes + 1
        self.emit(Pushed(self._pushes, thing.id, outcome))
        self._watcher.keep_in_view(thing.glimpse.points + plan.centre - thing.glimpse.centre)
        changes = self._look(Shove(thing, plan.centre, outcome.path))
        movers = [move.thing for move in changes.moves]
        if thing in changes.split:
            thing.failures.clear()  # Those pushes were aimed at something that was two things.
        elif thing not in movers:
            thing.failures.append(plan.push)
        largest = max(movers, key=lambda mover: len(mover.glimpse.support), default=thing)
        self._agenda.current = thing if thing in movers else largest
        if movers:
            self._memory.verify(self._agenda.current, changes)
        if thing in movers:
            thing.note_turn(plan.turn, changes.moves[movers.index(thing)].yaw)
        return changes

    def _look(self, shove: Shove | None = None) -> Changes:
        step, shown = self._watcher.look(), [thing for thing in self._memory.present if thing.shown]
        frame = step.after.seen.frame
        if shove is not None:  # Other looks may go past the table's edge.
            self._watcher.require_table(frame)
        changes = self._memory.update(step, shove, self._watcher)
        for pair in self._jointer.notice(changes, self._memory.present) if self._jointer else ():
            changes.linkages.append(pair.as_linkage(self._memory.bind(pair.latest, changes)))
        if self._blind:
            lost = [t.glimpse for t in shown if not t.shown and not (t.verified and t.present)]
            self._blind.update(frame, self._watcher.table, self._memory.present, lost)
        labels = np.zeros(frame.rgb.shape[:2], np.int32)
        for thing in self._memory.present:
            if thing.glimpse.frame is frame:
                labels.ravel()[thing.glimpse.pixels] = thing.id
        self.emit(Observed(frame, labels, tuple(move.thing.id for move in changes.moves)))
        for thing, articulation, glimpses, _ in changes.linkages:
            self.emit(Jointed(thing.id, articulation, tuple(glimpse.frame for glimpse in glimpses)))
        return changes


@contextmanager
def _stopping(robot: Robot) -> Iterator[None]:
    try:
        yield
    except BaseException:
        for arm in robot.arms:
            # The first error is the one to tell, and the other arms must stop too, even on a second Ctrl-C.
            with suppress(Exception, KeyboardInterrupt):
                arm.stop()
        raise
