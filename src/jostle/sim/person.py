"""A person's hand that moves the things on a table, as a film."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from jostle.geometry.transforms import apply, from_rotation_translation, inverse, rotation_from_vector
from jostle.runtime.arrays import Array, Transform
from jostle.sensing.frame import Frame
from jostle.sim.mesh import Body
from jostle.sim.rendering import render
from jostle.sim.shapes import ball, can, plain, wood
from jostle.sim.tabletop import Photograph, Tabletop

_AWAY = np.array([0.75, -0.25, 0.1])
"""Where the hand waits, out of sight."""

_FOREARM = rotation_from_vector(np.array([0.0, 0, -0.4])) @ rotation_from_vector(np.array([0, 1.4, 0]))
"""Takes z along the arm: to the right, towards the camera, and a little up."""


@dataclass
class Person:
    """Each act adds to the script, and `film` plays it."""

    table: Tabletop
    skin: tuple[int, int, int] = (215, 160, 125)
    rate: float = 10.0
    """Frames a second."""
    script: list[tuple[Tabletop, Array]] = field(default_factory=list)
    """The table and the place of the palm, for each frame."""

    def wait(self, seconds: float = 0.7) -> Person:
        """The hand stays where it is."""
        self.script += [(self.table, self._palm)] * round(seconds * self.rate)
        return self

    def reach(self, place: Array) -> Person:
        self.script += [(self.table, palm) for palm in np.linspace(self._palm, place, self._count + 1)[1:]]
        return self

    def leave(self) -> Person:
        return self.reach(_AWAY).wait()

    def carry(self, index: int, end: Transform) -> Person:
        """Take an object by its top to the pose `end`, and keep hold of it."""
        from scipy.spatial.transform import Rotation

        start = self.table.objects[index].T_world_body
        turn = Rotation.from_matrix((end @ inverse(start))[:3, :3]).as_rotvec()
        self.reach(self._points(index).max(axis=0) * (0, 0, 1) + start[:3, 3] * (1, 1, 0))
        for share in np.linspace(0, 1, self._count + 1)[1:]:
            rotation = rotation_from_vector(share * turn) @ start[:3, :3]
            place = start[:3, 3] + share * (end - start)[:3, 3]
            self.table = self.table.placed(index, from_rotation_translation(rotation, place))
            points = self._points(index)
            self.script.append((self.table, np.append(points[:, :2].mean(axis=0), points[:, 2].max())))
        return self

    def push(self, index: int, x: float = 0.0, y: float = 0.0, yaw: float = 0.0) -> Person:
        return self.carry(index, self.table.pushed(index, x, y, yaw).objects[index].T_world_body)

    def turn_over(self, index: int, angle: float = np.pi) -> Person:
        """About the x axis, back onto the same spot."""
        points, T = self._points(index), self.table.objects[index].T_world_body
        rotation = rotation_from_vector(np.array([angle, 0, 0]))
        turned = points @ rotation.T
        shift = np.append((points - turned)[:, :2].mean(axis=0), -turned[:, 2].min())
        return self.carry(index, from_rotation_translation(rotation, shift) @ T)

    def film(self, seed: int = 0, shake: float = 0.0) -> Iterator[Photograph]:
        """With a `shake` of 1, the camera is hand-held: it wanders by about a centimetre and a degree."""
        rng = np.random.default_rng(seed)
        phases, paces = rng.uniform(0, 2 * np.pi, (2, 3)), rng.uniform(0.5, 2, (2, 3))
        for number, (table, palm) in enumerate(self.script):
            time, sensor = number / self.rate, table.sensor
            turn, shift = shake * np.array([[0.015], [0.01]]) * np.sin(phases + paces * time)
            pose = table.T_world_camera @ from_rotation_translation(rotation_from_vector(turn), shift)
            if shake or number == 0 or palm is not self.script[number - 1][1]:
                exact = render(
                    [*table.objects, *table.furniture, *self._hand(palm)], table.camera, pose, table.light
                )
            rgb = sensor.colour(exact.rgb, 1 + 0.05 * np.sin(time), rng)
            depth = sensor.depth(exact.depth, rng)
            frame = Frame(rgb, depth, table.camera, source="film", number=number, time=time, filmed=True)
            labels = np.where(exact.labels > len(table.objects), 0, exact.labels)
            yield Photograph(frame, labels, [inverse(pose) @ body.T_world_body for body in table.objects])

    @property
    def _palm(self) -> Array:
        return self.script[-1][1] if self.script else _AWAY

    @property
    def _count(self) -> int:
        """Frames of one movement."""
        return max(round(0.3 * self.rate), 1)

    def _points(self, index: int) -> Array:
        mesh, T_world_body = self.table.objects[index]
        return apply(T_world_body, mesh.vertices)

    def _hand(self, palm: Array) -> list[Body]:
        """A palm with four fingers, a wrist, and a sleeve."""
        skin, T = plain(self.skin), from_rotation_translation(_FOREARM, palm + np.array([0, 0, 0.02]))
        finger = can(0.009, 0.08, skin)
        parts = [(finger, (0.01, y, -0.08)) for y in (-0.03, -0.01, 0.01, 0.03)]
        parts += [(ball(0.04, skin), (0, 0, -0.03)), (can(0.028, 0.12, skin), (0, 0, 0.02))]
        parts.append((can(0.038, 0.7, wood(3, 0.3)[:128, :128, ::-1] // 2), (0, 0, 0.13)))
        return [Body(mesh, T @ from_rotation_translation(np.eye(3), np.array(at))) for mesh, at in parts]
