"""The loop with a person as the arm: ask, wait until the hand has gone, look, learn."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from jostle.discovery.moments import Watched, moments, watch
from jostle.discovery.segmenting import checked_frames
from jostle.library import Library
from jostle.robot.events import Asked, Listener, Observed, Pushed, Waiting
from jostle.robot.hand.handling import Handled, handled
from jostle.robot.hand.learning import Learner, Look
from jostle.robot.loop import Loop
from jostle.robot.pushing import Outcome
from jostle.robot.stages import Stages
from jostle.segmentation.choice import ByDepth
from jostle.sensing.frame import Frame

_UNMEASURED = Outcome("pushed", np.empty((0, 3)), np.empty((0, 3)), 0.0, slice(0), 0)


@dataclass(frozen=True)
class Hand:
    """Takes the place of a `Robot`: a person moves the things, and `frames` show that."""

    frames: Iterable[Frame]


class HandLoop(Loop[Asked, Look | None]):
    study: Learner

    def __init__(
        self, hand: Hand, library: Library, listeners: Iterable[Listener], stages: Stages, seed: int
    ) -> None:
        super().__init__(listeners, stages)
        self.study = Learner(library, stages, self.emit)
        stills = moments(
            checked_frames([hand.frames]), stages.hand.moments, lambda frame: self.emit(Waiting(frame))
        )
        self._looks = watch(
            stills,
            ByDepth(stages.method, stages.hand.without_depth),
            np.random.default_rng(seed),
            slow_moves=False,
        )
        self._things: dict[int, int] = {}
        self._ended = False

    def _run(self) -> None:
        self.study.notice(self._look())
        self._work()

    def _next_task(self) -> Asked | None:
        if self._ended:
            return None
        entry = self.study.current
        if entry is None:
            return Asked(self._pushes + 1, None, None)
        return Asked(self._pushes + 1, entry.as_object(), entry.next_side(self.stages.hand))

    def _carry_out(self, task: Asked) -> Look | None:
        self.emit(task)
        return self._look()

    def _look(self) -> Look | None:
        """None at the end of the frames."""
        if (watched := next(self._looks, None)) is None:
            self._ended = True
            return None
        moves = self._by_thing(watched, handled(watched, self.stages.hand))
        after = watched.step.after
        things = {number: self._things.get(place.id, place.id) for number, place in after.places.items()}
        if moves:
            self._pushes += 1
            self.emit(Pushed(self._pushes, next(iter(moves)), _UNMEASURED))
        ids = np.array([things.get(number, 0) for number in range(max(things, default=0) + 1)], np.int32)
        self.emit(Observed(after.seen.frame, ids[after.seen.labels], tuple(moves)))
        return Look(watched, moves, things)

    def _by_thing(self, watched: Watched, moves: list[Handled]) -> dict[int, Handled]:
        """A thing's id is that of the hypothesis that it was when it first moved."""
        for part, whole in watched.step.merged.items():
            if part in self._things:
                self._things.setdefault(whole, self._things[part])
        result: dict[int, Handled] = {}
        for move in moves:
            thing = next(
                (self._things[id] for id in move.before.ids if id in self._things), move.before.ids[0]
            )
            if move.followed or not self.study.is_swap(thing, move):
                self._things |= dict.fromkeys(move.after.ids, thing)
                result.setdefault(thing, move)
        return result
