"""What a planner of pushes is given and gives back, and the paper's planner."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from scipy.spatial.distance import cdist

from jostle.robot.drivers import reachability
from jostle.robot.glimpses import hidden_behind
from jostle.robot.protocols import Arm, Robot
from jostle.robot.pushing import Push
from jostle.robot.sliding import as_complex, as_places
from jostle.robot.table import Table
from jostle.robot.things import Thing
from jostle.runtime.arrays import Array, Points

_HEADROOM_M = 0.04
"""Between the tallest thing and a tip that passes over it."""

_FLOOR_GAP_M = 0.008
"""Between the table and the lowest tip, for the error of depth."""

_SAMPLES = 6
"""On each leg of a path, for its reachability."""

_BERTH_M = 0.02
"""Between the hand and a thing that it must pass beside."""


class Plan(NamedTuple):
    push: Push
    centre: Array
    """Where the thing is expected to end."""
    turn: float = 0.0
    """The turn about the upright that is expected, in [rad]."""
    merit: float = math.inf
    """Below 0 the push is worth making only if no other thing has a better one."""


@dataclass(frozen=True, eq=False)
class Setting:
    """The robot and its table, at the moment of planning."""

    robot: Robot
    workspace: Array
    """Its lowest and its highest corner."""
    table: Table
    things: Sequence[Thing]
    eye: Array
    """Where the camera is."""
    blind_spots: Points = field(default_factory=lambda: np.empty((0, 3)))
    """Places on the table at which a thing may be hiding."""

    def spots_behind(self, thing: Thing) -> Points:
        spots = self.blind_spots
        return spots[hidden_behind(spots, thing.glimpse)] if len(spots) else spots

    @property
    def central_point(self) -> complex:
        """The middle of the workspace, as x + iy."""
        return complex(as_complex(self.workspace.mean(axis=0)))

    @property
    def hand_radius(self) -> float:
        return max(arm.radius for arm in self.robot.arms)

    def push(self, thing: Thing, stroke: Array, height: float) -> Push | None:
        """Through the x + iy of `stroke`, by the arm whose reachability sums highest, if one gets there."""
        low, high = self.workspace
        z = max(height, self.table.height + _FLOOR_GAP_M, low[2])
        tallest = max(other.glimpse.top for other in self.things)
        clearance = min(max(tallest, z) + _HEADROOM_M, high[2])
        first, *via, last = (np.append(place, z) for place in as_places(stroke))
        top = np.append(thing.glimpse.centre[:2], thing.glimpse.top).clip(low, high)
        path = _path([first, *via, last], clearance)
        if z >= clearance or (path < low).any() or (path > high).any():
            return None
        eases = np.array([reachability(arm, path) for arm in self.robot.arms])
        sums = eases.sum(axis=1) * (eases > 0).all(axis=1)
        if tallest > clearance:
            sums *= np.array([self._passes(arm, first, last, clearance) for arm in self.robot.arms])
        push = Push(int(np.argmax(sums)), first, last, float(clearance), top, tuple(via))
        return push if max(sums) > 0 else None

    def _passes(self, arm: Arm, first: Array, last: Array, clearance: float) -> bool:
        """Whether its ways from home and back miss the things that a low workspace cannot take it over."""
        points = np.vstack([thing.glimpse.points for thing in self.things])
        ways = np.linspace([first, last], np.asarray(arm.home), 100).reshape(-1, 3)
        return bool((cdist(ways[:, :2], points[points[:, 2] > clearance, :2]) > arm.radius + _BERTH_M).all())


class Planner(Protocol):
    def plan(self, thing: Thing, setting: Setting) -> Plan | None:
        """None if there is no way to push `thing` now."""


@dataclass(frozen=True)
class CentralPlanner:
    """The paper's: a push of fixed length towards the central point, and another side after a failure."""

    margin: float = 0.02
    """In [m], between the hand and the thing's estimated size."""
    max_size: float = 0.1
    """In [m]: from farther off, the hand would not get to the thing."""
    length: float = 0.14
    """In [m]."""
    sides: tuple[float, ...] = (0.0, math.pi / 2, -math.pi / 2)
    """In [rad], from the way to the central point: one for each try."""

    def plan(self, thing: Thing, setting: Setting) -> Plan | None:
        points = thing.glimpse.points
        mean = points.mean(axis=0)
        size = min(float(np.linalg.norm(points - mean, axis=1).max()), self.max_size)
        centre, offset = complex(as_complex(mean)), size + setting.hand_radius + self.margin
        # The paper pushes at the mean itself, with a whole hand. A tip would pass over a box's top face.
        height = (setting.table.height + mean[2]) / 2
        for side in self.sides[len(thing.failures) :]:
            way = np.exp(1j * (np.angle(setting.central_point - centre) + side))
            start = centre - offset * way
            if push := setting.push(thing, np.array([start, start + self.length * way]), height):
                return Plan(push, mean + np.append(as_places(way), 0) * (self.length - offset + size))
        return None


def _path(stroke: Sequence[Array], clearance: float) -> Points:
    """From above the start, down, along, and up again."""
    corners = np.array([[*stroke[0][:2], clearance], *stroke, [*stroke[-1][:2], clearance]])
    return np.linspace(corners[:-1], corners[1:], _SAMPLES).reshape(-1, 3)
