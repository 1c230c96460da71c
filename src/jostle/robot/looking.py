"""The robot's eyes: where they turn, and the steps that their frames make."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count, product
from typing import Any

import numpy as np

from jostle.discovery.following import Step, follow
from jostle.geometry.transforms import apply, inverse
from jostle.robot.drivers import asked, reachability
from jostle.robot.glimpses import Glimpse
from jostle.robot.protocols import Robot
from jostle.robot.table import Table, TableSettings, find_table, shows_table
from jostle.robot.vergence import VergenceSettings, vergence_offset, with_vergence
from jostle.runtime.arrays import Array, Points, Transform
from jostle.runtime.errors import JostleError
from jostle.segmentation.method import Method
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame


@dataclass(frozen=True)
class LookingSettings:
    border: float = 0.09
    """The gaze follows a thing that would come nearer to the picture's edge than this share of it.

    With 0.5 it always does. Eyes that keep still notice smaller moves, and sooner.
    """
    follow: float = 0.55
    """How far it goes from the middle of the workspace to that thing. Partway keeps the rest in view too."""
    survey: float = 0.6
    """How far towards the corners of the workspace the gaze goes, for things that it has not seen."""
    min_height: float = 0.008
    """In [m]: a lower hypothesis is a flaw in the table's depth, and no hand could push it."""
    max_hover: float = 0.15
    """In [m]: one that starts higher is an arm. Less may be a thing whose foot is hidden."""
    min_length: float = 0.025
    """In [m]."""
    speck: tuple[float, float] = (0.0012, 0.8)
    """A hypothesis of fewer [m²], whose colours are more like those around it, is a mismatch of stereo."""
    table: TableSettings = field(default_factory=TableSettings)
    vergence: VergenceSettings = field(default_factory=VergenceSettings)


class Watcher:
    table: Table
    """Known from the first look on."""

    def __init__(
        self,
        robot: Robot,
        workspace: Array,
        method: Method[Any],
        settings: LookingSettings,
        rng: np.random.Generator,
    ) -> None:
        self._robot, self._workspace, self._settings, self._rng = robot, workspace, settings, rng
        self._views: list[tuple[Camera, Transform]] = []
        self._steps = follow(self._frames(), method, rng)

    def look(self) -> Step[Any]:
        return next(self._steps)

    def require_table(self, frame: Frame) -> None:
        """Things that are hidden stay in memory, so a camera that is blind would have them pushed unseen."""
        if not shows_table(frame, self.table, self._settings.table):
            raise JostleError(
                "The camera no longer sees the table. The robot was stopped: check the light, "
                "and that nothing covers the camera."
            )

    def turn_to(self, point: Array) -> bool:
        """Whether there is a gaze to turn."""
        if (gaze := self._robot.gaze) is not None:
            asked("The gaze", lambda: gaze.look_at(point))
        return gaze is not None

    def turn_towards(self, point: Array) -> None:
        middle = np.append(self._workspace.mean(axis=0)[:2], point[2])
        self.turn_to(middle + self._settings.follow * (point - middle))

    @property
    def eye(self) -> Array:
        """Where the camera last was."""
        return self._views[-1][1][:3, 3]

    def shows(self, glimpse: Glimpse) -> bool:
        """Whether the latest picture has all of it in view."""
        return not glimpse.is_cut and _shows(*self._views[-1], glimpse.points, 0)

    def keep_in_view(self, points: Points) -> None:
        """Turn to `points` unless they are well within the picture."""
        if not _shows(*self._views[-1], points, self._settings.border):
            self.turn_towards(points.mean(axis=0))

    def unseen_places(self) -> Iterator[Array]:
        """Places of the workspace, at the table's height, that an arm reaches and no picture has shown."""
        middle, half = self._workspace.mean(axis=0)[:2], np.ptp(self._workspace, axis=0)[:2] / 2
        for corner in product((-1, 1), repeat=2):
            place = np.append(middle + self._settings.survey * half * corner, self.table.height)[None]
            seen = any(_shows(*view, place, 0) for view in self._views)
            above = np.add(place, (0, 0, 0.05))
            if not seen and any(reachability(arm, above)[0] > 0 for arm in self._robot.arms):
                yield place[0]

    def is_on_table(self, glimpse: Glimpse) -> bool:
        settings, level, place = self._settings, self.table.height, glimpse.centre[:2]
        return bool(
            glimpse.top > level + settings.min_height
            and glimpse.points[:, 2].min() < level + settings.max_hover
            and glimpse.length > settings.min_length
            and self.table.inside(place) > -glimpse.length / 4
            and np.linalg.norm(place - place.clip(*self._workspace[:, :2])) < glimpse.length / 2
            and (glimpse.area > settings.speck[0] or glimpse.camouflage < settings.speck[1])
        )

    def _frames(self) -> Iterator[Frame]:
        """Numbered from 0, and with the offsets of the camera's pose and of the eyes' vergence corrected."""
        offset, table, vergence, time = np.eye(4), None, 0.0, None
        for number in count():
            frame = _checked(asked("The camera", lambda: self._robot.eyes.look()), vergence, time)
            time = frame.time
            # Fixed eyes are left to their calibration.
            if number == 0 and self._robot.gaze is not None:
                vergence = vergence_offset(frame, self._settings.vergence)
                frame = with_vergence(frame, vergence)
            assert frame.camera is not None and frame.T_world_camera is not None
            pose = np.asarray(frame.T_world_camera, float)
            frame = replace(frame, number=number, T_world_camera=pose @ offset)
            table, correction = find_table(frame, self._workspace, table, self._settings.table, self._rng)
            self.table, offset = table, offset @ correction
            assert frame.camera is not None
            self._views.append((frame.camera, pose @ offset))
            yield replace(frame, T_world_camera=pose @ offset)


def _shows(camera: Camera, T_world_camera: Transform, points: Points, border: float) -> bool:
    ahead = apply(inverse(T_world_camera), points)
    if (ahead[:, 2] <= 0).any():
        return False
    return bool((np.abs(camera.project(ahead) / (camera.width, camera.height) - 0.5) < 0.5 - border).all())


def _checked(frame: object, vergence: float, last_time: float | None) -> Frame:
    if not isinstance(frame, Frame):
        raise JostleError(f"The camera gave {type(frame).__name__}, not a Frame. Check its connection.")
    pose = frame.T_world_camera
    if frame.camera is None or pose is None or np.shape(pose) != (4, 4) or not np.isfinite(pose).all():
        raise JostleError("A robot's frame needs a camera, and T_world_camera as a finite 4×4 matrix.")
    if last_time is not None and frame.time == last_time:
        raise JostleError(
            f"The camera gave the frame of time {last_time} s again. Check its connection, "
            "and make look() wait for a new frame."
        )
    # A driver may fill the same buffers again, and a view is stored one push after it was seen.
    frame = frame.changed(rgb=frame.rgb.copy(), right=None if frame.right is None else frame.right.copy())
    frame = with_vergence(frame, vergence)  # Before the eyes are matched, which reading the depth does.
    if frame.depth is None or not np.isfinite(frame.depth).any():
        raise JostleError(
            "The camera gave a frame with no depth. It needs depth or a second eye, and light to see by."
        )
    return frame
