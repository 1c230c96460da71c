"""Which thing comes next, and whether it needs a look or a push."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from jostle.robot.planning import Plan, Planner, Setting
from jostle.robot.things import Thing

_UNCOVERINGS = 2
"""Pushes of what hides a thing, before it is pushed unseen."""

_PEEKS = 3
"""Pushes of one thing that are made only to see what it hides."""

_LOOKS = 40
"""In a row with no push. Hypotheses that come and go at the picture's edge might ask for more for ever."""


class Task(NamedTuple):
    thing: Thing
    plan: Plan | None
    """None for a look at it."""


class Agenda:
    def __init__(self, planner: Planner, max_failures: int) -> None:
        self.current: Thing | None = None
        self._planner, self._max_failures = planner, max_failures
        self._looked_at: set[tuple[Thing, int]] = set()
        self._uncoverings: Counter[Thing] = Counter()
        self._peeks: Counter[Thing] = Counter()
        self._looks = 0

    def next_task(
        self, setting: Setting, wants: Callable[[Thing], bool], in_view: Callable[[Thing], bool]
    ) -> Task | None:
        """None once the table is done."""
        task = self._chosen(setting, wants, in_view)
        self._looks = self._looks + 1 if task and task.plan is None else 0
        return task if self._looks <= _LOOKS else None

    def _chosen(
        self, setting: Setting, wants: Callable[[Thing], bool], in_view: Callable[[Thing], bool]
    ) -> Task | None:
        """The thing in hand while there is more to see of it, or else the largest with a good push."""
        poor: list[tuple[Thing, Plan]] = []
        for thing in sorted(setting.things, key=lambda t: (t is not self.current, -len(t.glimpse.support))):
            if self.is_stuck(thing) or self._is_illusion(thing) or not wants(thing):
                continue
            if plan := self._planner.plan(thing, setting):
                if plan.merit >= 0 and thing.hidden_by is None:
                    return self._task(thing, plan, setting, in_view)
                poor.append((thing, plan))
        if poor:
            return self._task(*max(poor, key=lambda pair: pair[1].merit), setting, in_view)
        return self._peek(setting, in_view)

    def _peek(self, setting: Setting, in_view: Callable[[Thing], bool]) -> Task | None:
        """A push of what may hide another thing, behind or within it. What needed no push is left alone."""
        covers = [t for t in setting.things if t.pushes and self._peeks[t] < _PEEKS and not self.is_stuck(t)]
        hides = {thing: len(setting.spots_behind(thing)) + thing.doubted for thing in covers}
        for thing in sorted(filter(hides.get, covers), key=lambda thing: -hides[thing]):
            if plan := self._planner.plan(thing, setting):
                task = self._task(thing, plan, setting, in_view)
                self._peeks[thing] += task.plan is not None
                return task
        return None

    def is_stuck(self, thing: Thing) -> bool:
        return len(thing.failures) >= self._max_failures

    def _task(self, thing: Thing, plan: Plan, setting: Setting, in_view: Callable[[Thing], bool]) -> Task:
        """A thing that the last look did not show whole gets one more look before each push."""
        self.current, cover = thing, thing.hidden_by
        if cover is not None and self._uncoverings[thing] < _UNCOVERINGS:
            self._uncoverings[thing] += 1
            if aside := self._planner.plan(cover, setting):
                return Task(cover, aside)
        if (thing, thing.pushes) in self._looked_at or (thing.shown and in_view(thing)):
            return Task(thing, plan)
        self._looked_at.add((thing, thing.pushes))
        return Task(thing, None)

    def _is_illusion(self, thing: Thing) -> bool:
        """A hypothesis that is in plain view, and did not show when it was looked at."""
        missed = not thing.shown and thing.hidden_by is None and (thing, thing.pushes) in self._looked_at
        return missed and not thing.verified
