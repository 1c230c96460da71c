"""Things placed on a table by chance, and photographed with the truth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from jostle.geometry.transforms import apply, from_rotation_translation, inverse, rotation_from_vector
from jostle.runtime.arrays import Array, Transform
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame
from jostle.sensing.rig import Rig
from jostle.sim.mesh import Body, Mesh
from jostle.sim.raster import rasterise
from jostle.sim.rendering import Light, look_at, render
from jostle.sim.sensor import Sensor
from jostle.sim.shapes import slab, wood

_PLACING_TRIES = 200

_ROOMS = 8
"""Rooms differ only in their grain, which is slow to make."""


class Photograph(NamedTuple):
    frame: Frame
    """With the sensor's faults, and without the camera's pose."""
    labels: Array
    """`objects[i]` is i + 1, and all else is 0."""
    T_camera_objects: list[Transform]


@dataclass(frozen=True, eq=False)
class Tabletop:
    """The table's top is z = 0. Seen from the camera's usual place, x is to the right and y away."""

    objects: tuple[Body, ...]
    furniture: tuple[Body, ...]
    camera: Camera = field(default_factory=lambda: Camera(640, 480, 570.0, 570.0, 319.5, 239.5))
    T_world_camera: Transform = field(default_factory=lambda: look_at((0, -0.6, 0.5), (0, 0, 0.04)))
    light: Light = field(default_factory=Light)
    sensor: Sensor = field(default_factory=Sensor)
    rig: Rig | None = None
    """With one, photographs have a second eye in place of depth."""

    @classmethod
    def scattered(
        cls, meshes: Sequence[Mesh], seed: int, reach: tuple[float, float] = (0.27, 0.18)
    ) -> Tabletop:
        """`meshes` at any yaw, within `reach` [m] of the middle in x and y. They never overlap."""
        rng, table = np.random.default_rng(seed), cls((), room(seed % _ROOMS))
        for mesh in meshes:
            places = rng.uniform(-1, 1, (_PLACING_TRIES, 3)) * (*reach, np.pi)
            tables = (replace(table, objects=(*table.objects, Body(mesh, standing(*p)))) for p in places)
            free = next((t for t in tables if not t.collides(len(table.objects))), None)
            if free is None:
                raise InputError(
                    f"There is no room for {mesh.name} on the table. Use fewer or smaller objects."
                )
            table = free
        return table

    def pushed(self, index: int, x: float = 0.0, y: float = 0.0, yaw: float = 0.0) -> Tabletop:
        """With one object shifted in [m], and turned in [rad] about the upright through its origin."""
        T = self.objects[index].T_world_body.copy()
        T[:3, :3] = standing(0, 0, yaw)[:3, :3] @ T[:3, :3]
        T[:2, 3] += x, y
        return self.placed(index, T)

    def placed(self, index: int, T_world_body: Transform) -> Tabletop:
        objects = list(self.objects)
        objects[index] = Body(objects[index].mesh, T_world_body)
        return replace(self, objects=tuple(objects))

    def collides(self, index: int) -> bool:
        """Whether an object's convex footprint overlaps another's."""
        footprints = list(map(_footprint, self.objects))
        own = footprints.pop(index)
        return any(
            not _is_beyond_a_side(own, other) and not _is_beyond_a_side(other, own) for other in footprints
        )

    def visible_share(self, index: int) -> float:
        """How much of an object is neither hidden nor outside the picture."""
        small, T = self.camera.resized(160, 120), inverse(self.T_world_camera)
        wide = replace(small, width=480, height=360, cx=small.cx + 160, cy=small.cy + 120)
        alone = np.count_nonzero(rasterise([self.objects[index]], wide, T).body)
        return int(np.count_nonzero(rasterise(self.objects, small, T).body == index + 1)) / max(int(alone), 1)

    def photograph(self, seed: int, number: int = 0) -> Photograph:
        """`seed` decides the noise and the light. `number` is the frame's."""
        rng = np.random.default_rng([seed, number])
        bodies, gain = self.objects + self.furniture, self.sensor.gain(rng)
        exact = render(bodies, self.camera, self.T_world_camera, self.light)
        frame = Frame(
            self.sensor.colour(exact.rgb, gain, rng), None, self.camera, source=f"{number}.png", number=number
        )
        if self.rig is None:
            frame = replace(frame, depth=self.sensor.depth(exact.depth, rng))
        else:
            right = render(bodies, self.rig.right, self.T_world_camera @ self.rig.T_left_right, self.light)
            frame = replace(frame, right=self.sensor.colour(right.rgb, gain, rng), rig=self.rig)
        labels = np.where(exact.labels > len(self.objects), 0, exact.labels)
        return Photograph(
            frame, labels, [inverse(self.T_world_camera) @ b.T_world_body for b in self.objects]
        )


def standing(x: float, y: float, yaw: float = 0.0, z: float = 0.0) -> Transform:
    """`T_world_body` of an upright thing."""
    return from_rotation_translation(rotation_from_vector(np.array([0, 0, yaw])), np.array([x, y, z]))


@cache
def room(seed: int) -> tuple[Body, ...]:
    """A wooden table of 1.2 × 0.9 m, the floor below, and a wall behind."""
    upright = from_rotation_translation(
        rotation_from_vector(np.array([np.pi / 2, 0, 0])), np.array([0, 0.9, 0.5])
    )
    return (
        Body(slab(1.2, 0.9, 0.03, wood(seed)), np.eye(4)),
        Body(slab(5, 5, 0.01, wood(seed + 1) // 2, "floor"), standing(0, 0, z=-0.72)),
        Body(slab(5, 2.5, 0.01, np.ascontiguousarray(wood(seed + 2, 0.02)[..., [0, 0, 0]]), "wall"), upright),
    )


def _footprint(body: Body) -> Array:
    """Its corners, anticlockwise."""
    return cv2.convexHull(apply(body.T_world_body, body.mesh.vertices)[:, :2].astype(np.float32))[:, 0]


def _is_beyond_a_side(polygon: Array, points: Array) -> bool:
    outwards = (np.roll(polygon, -1, axis=0) - polygon)[:, ::-1] * (1, -1)
    return bool(((points @ outwards.T).min(axis=0) > (polygon * outwards).sum(axis=1)).any())
