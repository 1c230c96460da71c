"""How each body went from one look to the next, in the world's frame."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from jostle.discovery.following import Step
from jostle.geometry.transforms import inverse
from jostle.robot.glimpses import Glimpse, glimpses_of
from jostle.runtime.arrays import Transform


class Shift(NamedTuple):
    was: Glimpse
    now: Glimpse
    T_after_before: Transform
    """The identity if it stood still."""
    moved: bool
    known: bool
    """Whether its turn is."""


def shifts_of(step: Step[Any], after: dict[int, Glimpse]) -> dict[int, Shift]:
    """Of those hypotheses in `after` that the earlier look had too, by number, the largest first."""
    before, shifts = glimpses_of(step.before.seen) if step.moved else {}, {}
    for number in sorted(after.keys() & before.keys(), key=lambda n: -len(after[n].pixels)):
        now, moved = after[number], number in step.moved
        known = not moved or (step.after.places[number].rotation_known and not now.is_round)
        T = _world_motion(step, number) if moved else np.eye(4)
        shifts[number] = Shift(before[number], now, T, moved, known)
    return shifts


def _world_motion(step: Step[Any], number: int) -> Transform:
    """Of one body, with the camera's own motion taken from the pictures."""
    before, after = step.before, step.after
    T_after_before = after.places[number].T_now_start @ inverse(before.places[number].T_now_start)
    T_before_after = before.T_camera_first @ inverse(after.T_camera_first)
    T_world_before = before.seen.frame.T_world_camera
    return np.asarray(T_world_before @ T_before_after @ T_after_before @ inverse(T_world_before))
