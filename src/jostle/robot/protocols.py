"""All that `explore` knows of a robot. Points are in its world frame, in [m], with z up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from jostle.runtime.arrays import Array, Points
from jostle.sensing.frame import Frame


class Eyes(Protocol):
    def look(self) -> Frame:
        """A fresh frame with a camera, `T_world_camera`, and depth or a second eye."""


class Gaze(Protocol):
    def look_at(self, point: Array) -> None:
        """Turn the camera to `point`, and return once it is still."""


class ForceSensor(Protocol):
    def read(self) -> Array:
        """The force on the hand in [N], along the world's axes. A constant offset does no harm."""


class Arm(Protocol):
    """A hand that points down, and is moved by its tip."""

    @property
    def home(self) -> Array:
        """Where the tip waits while pictures are taken, with the arm out of sight."""

    @property
    def radius(self) -> float:
        """Of the hand around its tip."""

    @property
    def period(self) -> float:
        """In [s], between two calls of `move`."""

    @property
    def force(self) -> ForceSensor | None: ...

    def position(self) -> Array:
        """Of the tip, as measured."""

    def move(self, point: Array) -> None:
        """Send the tip to `point`, which is near, and return after one `period`."""

    def stop(self) -> None:
        """Hold still at once."""

    def reachability(self, points: Points) -> Array:
        """For each point, from 0 (out of reach) to 1 (reached in many ways)."""


@dataclass(frozen=True)
class Limits:
    workspace: tuple[tuple[float, float, float], tuple[float, float, float]] | None = None
    """The lowest and the highest corner of the box in which tips stay. With None, nothing moves."""
    speed: float = 0.25
    """Of a tip, in [m/s]."""
    force: float = 40.0
    """In [N]."""


@dataclass(frozen=True)
class Robot:
    eyes: Eyes
    arms: Sequence[Arm]
    limits: Limits
    gaze: Gaze | None = None
