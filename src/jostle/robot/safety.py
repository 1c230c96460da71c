"""The one gate through which any arm is moved."""

from __future__ import annotations

import math
from numbers import Real
from types import TracebackType

import numpy as np

from jostle.robot.drivers import asked
from jostle.robot.protocols import Arm, Limits
from jostle.runtime.arrays import Array, Points
from jostle.runtime.errors import JostleError

_STRAY_M = 0.01
"""How far a tip may be measured outside the workspace: servos overshoot, and encoders are noisy."""

_OVERSPEED, _JITTER_M = 1.5, 0.002
"""A measured step may be this many times the allowed one, and this much more: a lagging arm catches up."""


class SafetyError(JostleError):
    """A movement was refused or cut short."""


def check_limits(limits: Limits) -> Array:
    """The workspace's two corners, if `limits` allow any movement."""
    if limits.workspace is None:
        raise SafetyError(
            "The robot states no workspace, so it is not moved. "
            "Give it Limits(workspace=((x0, y0, z0), (x1, y1, z1))), in metres."
        )
    try:
        corners = np.array(limits.workspace, float)
    except (TypeError, ValueError):
        corners = np.zeros(0)
    if corners.shape != (2, 3) or not np.isfinite(corners).all() or (corners[0] >= corners[1]).any():
        raise SafetyError(f"Expected the workspace's lowest and highest corner, but got {limits.workspace}.")
    if not (_is_positive(limits.speed) and _is_positive(limits.force)):
        raise SafetyError(f"The limits of speed and force must be positive and finite, but got {limits}.")
    return corners


class Guard:
    """Moves an arm within its limits. Whatever is raised inside `with Guard(...)` stops the arm."""

    position: Array
    """Of the tip, as last measured."""
    target: Array
    """Where the tip was last sent."""
    force: Array
    """In [N], beyond what the sensor read on entering. Zero for an arm without a sensor."""

    def __init__(self, arm: Arm, limits: Limits) -> None:
        self._arm, self._limits = arm, limits
        self._low, self._high = check_limits(limits)
        period, radius, home = asked("An arm", lambda: (arm.period, arm.radius, np.array(arm.home, float)))
        if not (_is_positive(period) and (_is_positive(radius) or radius == 0)):
            raise SafetyError(
                f"An arm's period and radius must be positive numbers, but got {period} s and {radius} m."
            )
        if home.shape != (3,) or not self._holds(home, 0.0):
            raise SafetyError(f"An arm's home must be a point in the workspace, but got {home.tolist()}.")
        self._longest_step = limits.speed * period

    def __enter__(self) -> Guard:
        try:
            self._offset, self.force = self._read_force(), np.zeros(3)
            self.position = self._read_position()
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        self.target = self.nearest(self.position)
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is None:
            return
        try:
            self._arm.stop()
        except Exception as failure:
            raise SafetyError(
                f"The arm could not be stopped ({failure!r}) after {error!r}. Use its emergency stop."
            ) from failure
        if isinstance(error, Exception) and not isinstance(error, JostleError):
            raise SafetyError(f"The arm was stopped, because its driver raised {error!r}.") from error

    def check(self, points: Points) -> None:
        """Refuse a path before it starts. The workspace is a box, so its corners are enough."""
        for point in points:
            if not self._holds(point, 0.0):
                raise SafetyError(f"The arm is not sent to {_text(point)}, which is outside the workspace.")

    def nearest(self, point: Array) -> Array:
        """The point of the workspace that is nearest to `point`."""
        return np.asarray(point.clip(self._low, self._high))

    def move(self, point: Array) -> None:
        """One period's step, checked before it is sent and after."""
        self.check(point[None])
        if (step := math.dist(point, self.target)) > self._longest_step * (1 + 1e-9):
            raise SafetyError(self._too_fast("A step asks for", step))
        self._arm.move(point.copy())
        before, self.target = self.position, point
        self.position, self.force = self._read_position(), self._read_force() - self._offset
        if (step := math.dist(self.position, before)) > _OVERSPEED * self._longest_step + _JITTER_M:
            raise SafetyError(self._too_fast("The hand moved at", step))
        if (force := math.hypot(*self.force)) > self._limits.force:
            raise SafetyError(
                f"The hand met {force:.0f} N at {_text(self.position)}, over the limit of "
                f"{self._limits.force:g} N. The arm was stopped: clear its way."
            )

    def _holds(self, point: Array, margin: float) -> bool:
        return bool(((point >= self._low - margin) & (point <= self._high + margin)).all())

    def _read_position(self) -> Array:
        position = _vector(self._arm.position(), "The arm's position")
        if not self._holds(position, _STRAY_M):
            raise SafetyError(f"The hand is at {_text(position)}, outside the workspace. Bring it back in.")
        return position

    def _read_force(self) -> Array:
        sensor = self._arm.force
        return np.zeros(3) if sensor is None else _vector(sensor.read(), "The force")

    def _too_fast(self, what: str, step: float) -> str:
        speed = step / self._arm.period
        return f"{what} {speed:.2f} m/s, over the limit of {self._limits.speed:g} m/s. The arm was stopped."


def _is_positive(value: object) -> bool:
    return isinstance(value, Real) and 0 < float(value) < math.inf


def _vector(reading: Array, what: str) -> Array:
    vector = np.array(reading, float)
    if vector.shape != (3,) or not math.isfinite(vector.sum()):
        raise SafetyError(
            f"{what} reads {vector.tolist()}, not 3 finite numbers. The arm was stopped: check the sensor."
        )
    return vector


def _text(point: Array) -> str:
    return f"({', '.join(f'{value:.3f}' for value in point)}) m"
