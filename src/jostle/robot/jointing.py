"""Telling a joint from two objects that touch: a pair that pushes on either part cannot separate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from jostle.articulation.relations import Relation
from jostle.robot.agenda import Task
from jostle.robot.glimpses import Glimpse
from jostle.robot.pairs import Pair
from jostle.robot.planning import Plan, Planner, Setting
from jostle.robot.sliding import Footprint, as_complex
from jostle.robot.things import Changes, Thing, owner


@dataclass(frozen=True)
class JointingSettings:
    touch: float = 0.02
    """In [m]: parts that are farther apart are two objects."""
    min_share: float = 0.2
    """Of the larger part's pixels. A smaller part's motion is too poorly known."""
    min_travel: float = 0.015
    """In [m], for a part to have gone along."""
    square: float = 0.08
    """In [rad]: a turn that is this near to a right angle, or to none, is one."""
    together: int = 2
    """Moves in which both parts go along and keep to their joint."""
    max_pushes: int = 6
    """For one pair. One that is still in doubt then is left as it is."""
    probe: tuple[float, float] = (0.018, 0.06)
    """In [m], of a push on one part towards the other: the gap at its start, and its length in contact."""


@dataclass(eq=False)
class _Suspect:
    pair: Pair
    flexed: bool = False
    """Whether the parts have moved on each other."""
    together: int = 0
    pushes: int = 0
    tried: int = 0
    """Of those, the pushes that were meant to separate them."""


class Jointer:
    def __init__(self, planner: Planner, settings: JointingSettings) -> None:
        self._planner, self._settings = planner, settings
        self._suspects: list[_Suspect] = []
        self._probed: set[Thing] = set()

    def notice(self, changes: Changes, things: Sequence[Thing]) -> list[Pair]:
        """The pairs that this look proves to be jointed. `things` are those that it left on the table."""
        suspects = [*self._suspects, *self._fresh(changes)]
        proven, self._suspects = [], []
        for suspect in suspects:
            if changes.shifts and not self._holds(suspect, changes):
                continue
            if not all(any(part.share_on(t.glimpse) for t in things) for part in suspect.pair.latest):
                continue  # It fell or was taken away, which is no shift. Another thing must not stand in.
            if suspect.flexed and suspect.tried >= 2 and suspect.together >= self._settings.together:
                proven.append(suspect.pair)
            elif suspect.pushes < (self._settings.max_pushes if suspect.flexed else 1):
                self._suspects.append(suspect)
        return proven

    def next_task(self, setting: Setting) -> Task | None:
        """A push on one part: towards the other until they have moved on each other, and then away."""
        for suspect in self._suspects:
            parts = sorted(suspect.pair.latest, key=lambda part: len(part.pixels))
            parts = parts[::-1] if suspect.tried % 2 else parts
            owners = [owner(part, setting.things) for part in parts]
            others = [thing for thing in setting.things if thing not in owners]
            part, other = (Thing(0, glimpse) for glimpse in parts)
            apart = replace(setting, things=[*others, part, other])
            plan = self._planner.plan(part, apart) if suspect.flexed else self._probe(part, other, apart)
            suspect.pushes += 1
            if plan is not None:
                suspect.tried += suspect.flexed
                return Task(owners[0], plan)
        return None

    def _fresh(self, changes: Changes) -> Iterator[_Suspect]:
        """Bodies that touched and have moved; and two things that turned as one, which get a probe."""
        pairs = [(a.was, b.was, False) for a, b in combinations(changes.shifts, 2) if a.moved or b.moved]
        for (part, whole), move in product(changes.merged, changes.moves):
            if move.thing is whole and move.before.frame is part.glimpse.frame and whole not in self._probed:
                self._probed.add(whole)
                pairs.append((move.before, part.glimpse, True))
        settings, taken = self._settings, [glimpse for each in self._suspects for glimpse in each.pair.latest]
        taken += [move.before for move in changes.moves if move.thing.jointed]
        for first, second, probe in pairs:
            small, large = sorted((len(first.pixels), len(second.pixels)))
            if small < settings.min_share * large or first.gap_to(second) > settings.touch:
                continue
            if not any(part.share_on(other) > 0.5 for part in (first, second) for other in taken):
                taken += first, second
                yield _Suspect(Pair(first, second), pushes=int(not probe))

    def _holds(self, suspect: _Suspect, changes: Changes) -> bool:
        """Whether one joint, or none at all, still explains how the parts move."""
        pair, states = suspect.pair, len(suspect.pair.parts[0].poses)
        if not pair.follow(changes.shifts):
            return False
        # Later the joint is the test, as one part may hide where it meets the other.
        if not suspect.flexed and Glimpse.gap_to(*pair.latest) > self._settings.touch:
            return False
        if len(pair.parts[0].poses) == states:
            return True
        suspect.together += min(part.travel for part in pair.parts) > self._settings.min_travel
        if not pair.reshaped:
            return True
        relation = pair.relation()
        suspect.flexed = relation.jointed and relation.sure and not self._is_square(relation)
        return relation.kind != "independent"

    def _is_square(self, relation: Relation) -> bool:
        """Whether a hinge has turned by right angles only, as a box with like sides may seem to."""
        if relation.kind != "revolute" or relation.chain is None:
            return False
        turns = relation.chain.values - relation.chain.values[0]
        return bool((np.abs(np.sin(2 * turns)) < 2 * self._settings.square).all())

    def _probe(self, part: Thing, other: Thing, setting: Setting) -> Plan | None:
        glimpse, (gap, length) = part.glimpse, self._settings.probe
        footprint = Footprint(glimpse.footprint, glimpse.centre)
        way = np.exp(1j * np.angle(as_complex(other.glimpse.centre - glimpse.centre)))
        start = footprint.approach(np.array([footprint.centre]), np.array([way]), setting.hand_radius + gap)[
            0
        ]
        stroke, middle = start + way * np.array([0, gap + length]), (setting.table.height + glimpse.top) / 2
        if setting.table.inside(other.glimpse.centre[:2]) < 2 * length + other.glimpse.length / 2:
            return None
        push = setting.push(part, stroke, middle)
        return None if push is None else Plan(push, other.glimpse.centre)
