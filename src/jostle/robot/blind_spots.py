"""The places on the table that no look has shown to be empty, and where a thing may thus be hiding."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.robot.drivers import reachability
from jostle.robot.glimpses import Glimpse, depth_gaps
from jostle.robot.protocols import Arm
from jostle.robot.table import Table
from jostle.robot.things import Thing
from jostle.runtime.arrays import Array, Points
from jostle.sensing.frame import Frame

_CELL_M = 0.01

_MAX_CELLS = 200
"""Along one side. A larger workspace gets larger cells."""


@dataclass(frozen=True)
class BlindSpotSettings:
    height: float = 0.02
    """In [m]: a place is empty once a look has passed through it at this height."""
    width: float = 0.05
    """In [m]: a narrower spot has no room for an object."""
    stray: float = 0.06
    """In [m]: how far from its place a thing that is lost from sight may have been knocked."""
    rim: float = 0.1
    """In [m]: the border of the table and of the workspace, from which nothing could be pushed back."""


class BlindSpots:
    def __init__(self, workspace: Array, arms: Sequence[Arm], settings: BlindSpotSettings) -> None:
        self._arms, self._settings, self._corner = arms, settings, workspace[0, :2] + settings.rim
        sides = np.maximum(workspace[1, :2] - settings.rim - self._corner, 0)
        self._cell = max(_CELL_M, float(sides.max()) / _MAX_CELLS)
        columns, rows = (sides / self._cell).astype(int) + 1
        self._places = self._corner + self._cell * np.indices((columns, rows)).T
        self._unseen = np.ones((rows, columns), np.uint8)
        self.points: Points = np.empty((0, 3))
        """The middles of all the places with room for an object, within reach."""

    def update(self, frame: Frame, table: Table, things: Iterable[Thing], lost: Iterable[Glimpse]) -> None:
        """`things` are on the table. The `lost` were there at the last look, and did not show in this one."""
        settings = self._settings
        for glimpse in lost:
            self._unseen |= np.linalg.norm(self._places - glimpse.centre[:2], axis=2) < settings.stray
        for thing in things:
            if thing.shown or thing.verified:
                corners = np.rint((thing.glimpse.footprint - self._corner) / self._cell).astype(np.int32)
                cv2.fillConvexPoly(self._unseen, corners, (0,))
        probes = np.insert(self._places, 2, table.height + settings.height, axis=2)
        self._unseen &= ~(depth_gaps(probes.reshape(-1, 3), frame) > 0).reshape(self._unseen.shape)
        room = cv2.distanceTransform(np.pad(self._unseen, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        points = probes[(2 * room - 1) * self._cell >= settings.width]
        reached = np.any([reachability(arm, points) > 0 for arm in self._arms], axis=0)
        self.points = points[reached & (table.inside(points[:, :2]) > settings.rim)]
