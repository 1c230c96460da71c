"""One push: from home to above the start, down, along, up, and home again. The hand feels its way."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jostle.robot.attractor import trajectory
from jostle.robot.protocols import Arm, Limits, Robot
from jostle.robot.safety import Guard, SafetyError
from jostle.runtime.arrays import Array, Points

Result = Literal["pushed", "slid", "blocked"]


@dataclass(frozen=True, eq=False)
class Push:
    arm: int
    """Its place in `Robot.arms`."""
    start: Array
    """Of the tip, beside the object."""
    end: Array
    clearance: float
    """The z at which the tip passes over everything."""
    centre: Array
    """Of the object's top, as estimated."""
    via: tuple[Array, ...] = ()
    """Points between `start` and `end`, for a stroke that follows the object round as it turns."""


@dataclass(frozen=True, eq=False)
class Outcome:
    result: Result
    path: Points
    """Of the tip as measured, from home to home, one point each `period`."""
    forces: Array
    """(n, 3) in [N], at each point of `path`."""
    period: float
    """In [s]."""
    stroke: slice
    """The part of `path` that pushed or slid. Empty if the hand never got there."""
    contacts: int
    """How often the hand met something on its way down beside the object."""


@dataclass(frozen=True)
class PushSettings:
    careful_speed: float = 0.15
    """In [m/s], while lowering and pushing: slow enough to stop on contact, and for things not to coast."""
    contact_force: float = 5.0
    """In [N]: above what the hand's own inertia gives."""
    blocked_force: float = 20.0
    """In [N]: drags about 4 kg over a table."""
    lag: tuple[float, float] = (0.015, 0.1)
    """A tip that trails by more than these [m], plus these [s] of travel, is held up by something."""
    stall: float = 2.0
    """Times that lag, at full speed, at which the arm has stopped following, and the run ends."""
    retries: int = 3
    retry_step: float = 0.012
    """In [m], towards the object."""
    low_enough: float = 0.01
    """In [m]: a contact this near to the start is the table, and the push goes ahead."""
    creep_speed: float = 0.01
    """In [m/s], while pressing on an object's top: a stiff arm gains 1 N in a tenth of a millimetre."""
    press: float = 0.008
    """In [m]: how far it creeps at most, as an arm without a force sensor always does."""
    slide: float = 0.05
    """In [m]."""
    release: float = 0.015
    """In [m]: the hand backs off as it rises, or it would drag the object up."""
    tolerance: float = 0.002
    """In [m]: the attractor never quite arrives."""


_DEFAULTS = PushSettings()


def execute(robot: Robot, push: Push, settings: PushSettings = _DEFAULTS) -> Outcome:
    """Raises `SafetyError`, with the arm stopped, if a limit is passed or the driver fails."""
    arm = robot.arms[push.arm]
    with Guard(arm, robot.limits) as guard:
        corners = [push.start, *push.via, push.end, _at_height(push.centre, push.start[2])]
        guard.check(np.array([*corners, *(_at_height(point, push.clearance) for point in corners)]))
        hand = _Hand(guard, arm, robot.limits, settings, push.clearance)
        result = _push_or_slide(hand, push, settings)
        hand.go_home()
    path, forces = np.reshape(hand.path, (-1, 3)), np.reshape(hand.forces, (-1, 3))
    return Outcome(result, path, forces, arm.period, hand.stroke, hand.contacts)


def go_home(robot: Robot, settings: PushSettings = _DEFAULTS) -> None:
    """Take every arm out of sight, from wherever an earlier run left it: up first, then across."""
    guards = [Guard(arm, robot.limits) for arm in robot.arms]  # Each arm is checked before any moves.
    for arm, guard in zip(robot.arms, guards, strict=True):
        with guard:
            _Hand(guard, arm, robot.limits, settings, arm.home[2]).go_home()


class _Hand:
    """The movements of one push, and their record. Each returns whether it arrived."""

    def __init__(self, guard: Guard, arm: Arm, limits: Limits, settings: PushSettings, clearance: float):
        self.guard, self.arm, self.limits, self.settings = guard, arm, limits, settings
        self.clearance = clearance
        self.path: list[Array] = []
        self.forces: list[Array] = []
        self.stroke, self.contacts = slice(0, 0), 0
        # Well under the limit, which would end the run.
        self._firm = min(settings.blocked_force, limits.force / 2)
        self._light = min(settings.contact_force, limits.force / 4)
        self._stalled = settings.stall * self._usual_lag(limits.speed)

    def travel(self, point: Array) -> bool:
        """To above `point`."""
        self.rise(self.guard.target)
        return self._move(_at_height(point, self.clearance), self.limits.speed, self._firm)

    def lower(self, point: Array) -> bool:
        return self._move(point, self.settings.careful_speed, self._light)

    def press(self) -> None:
        """A hand that has just landed was sent too deep. Ease off, and creep down to a light touch."""
        eased = self.guard.nearest(np.add(self.guard.position, (0, 0, self.settings.tolerance)))
        self._move(eased, self.limits.speed, math.inf)
        deepest = self.guard.nearest(self.guard.target - (0, 0, self.settings.press))
        self._move(deepest, self.settings.creep_speed, self._light)

    def shove(self, *points: Array) -> bool:
        first = len(self.path)
        for point in points:
            start = self.guard.target
            if not (arrived := self._move(point, self.settings.careful_speed, self._firm)):
                break
        self.stroke, back = slice(first, len(self.path)), start - self.guard.target
        self.rise(self.guard.target + _shortened(back, self.settings.release + self._lag()))
        return arrived

    def rise(self, point: Array) -> None:
        """It starts in contact, so only the guard's limit or a stall holds it back."""
        if self.guard.target[2] < self.clearance - self.settings.tolerance:
            self._move(_at_height(point, self.clearance), self.limits.speed, math.inf)

    def go_home(self) -> None:
        home = np.array(self.arm.home, float)
        self.rise(self.guard.target)
        self._move(_at_height(home, max(self.clearance, home[2])), self.limits.speed, math.inf)
        self._move(home, self.limits.speed, math.inf)

    def _move(self, goal: Array, speed: float, force: float) -> bool:
        """Gives up at `force`, or when the tip falls behind, as that of an arm without a sensor will."""
        guard, speed = self.guard, min(speed, self.limits.speed)
        lag = self._usual_lag(speed)
        guard.check(goal[None])
        for point in trajectory(guard.target, goal, speed, self.arm.period, self.settings.tolerance):
            guard.move(point)
            self.path.append(guard.position)
            self.forces.append(guard.force)
            if force < math.inf and (math.hypot(*guard.force) > force or self._lag() > lag):
                return False
            if self._lag() > self._stalled:
                raise SafetyError(
                    f"The hand is {100 * self._lag():.0f} cm from where it was sent. The arm was stopped: "
                    "clear its way, and check that move() waits for one period."
                )
        return True

    def _usual_lag(self, speed: float) -> float:
        return self.settings.lag[0] + self.settings.lag[1] * speed

    def _lag(self) -> float:
        return math.dist(self.guard.target, self.guard.position)


def _push_or_slide(hand: _Hand, push: Push, settings: PushSettings) -> Result:
    towards = _at_height(push.centre, push.start[2]) - push.start
    for attempt in range(settings.retries + 1):
        start = push.start + _shortened(towards, attempt * settings.retry_step)
        if not hand.travel(start):
            return "blocked"
        if hand.lower(start) or hand.guard.position[2] < start[2] + settings.low_enough:
            lifted = max(hand.guard.position[2] - start[2], 0.0)
            stroke = (_at_height(point, point[2] + lifted) for point in (*push.via, push.end))
            return "pushed" if hand.shove(*stroke) else "blocked"
        hand.contacts += 1
    return _slide(hand, push, settings)


def _slide(hand: _Hand, push: Push, settings: PushSettings) -> Result:
    """Press on the object's top, and drag it. A hand that meets nothing has no object under it."""
    if not hand.travel(push.centre) or hand.lower(_at_height(push.centre, push.start[2])):
        return "blocked"
    hand.press()
    pressed = hand.guard.target
    way = _shortened(_at_height(push.end, pressed[2]) - pressed, settings.slide)
    return "slid" if hand.shove(pressed + way) else "blocked"


def _at_height(point: Array, z: float) -> Array:
    return np.array([point[0], point[1], z], float)


def _shortened(vector: Array, length: float) -> Array:
    return vector * min(1.0, length / max(math.hypot(*vector), 1e-9))
