"""A simulated neck with two eyes that tilt together and pan apart."""

import numpy as np

from jostle.geometry.transforms import from_rotation_translation, inverse
from jostle.runtime.arrays import Array
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame
from jostle.sensing.rig import Rig
from jostle.sim.kinematics import Chain
from jostle.sim.sensor import Sensor
from jostle.sim.world import World

_CAMERA = Camera(640, 480, 550.0, 550.0, 319.5, 239.5)
_EYES = ("left eye", "right eye")

_TURN_S = 0.4
"""For the servos to arrive."""


class Head:
    """Both `Eyes` and `Gaze`. `vergence_error` in [rad] is in the right eye's pan, but not in its encoder."""

    def __init__(self, world: World, point: Array, vergence_error: float) -> None:
        self._world, self._chain, self._sensor = world, Chain(world.robot, "head "), Sensor()
        self._sites = [self._chain.model.site(name).id for name in _EYES]
        self._offsets = vergence_error * (self._chain.joints == world.model.joint("head right pan").id)
        self._looks = 0
        world.pose(self._chain, self._aimed(point))

    def look_at(self, point: Array) -> None:
        self._world.data.ctrl[self._chain.servos] = self._aimed(point)
        self._world.advance(_TURN_S)

    def look(self) -> Frame:
        world = self._world
        world.settle()
        T_world_left, T_world_right = map(world.T_world_site, _EYES)
        exact = world.look(_CAMERA, T_world_left), world.picture(_CAMERA, T_world_right)
        gain = self._sensor.gain(world.rng)
        left, right = (self._sensor.colour(eye.rgb, gain, world.rng) for eye in exact)
        T_world_left, T_world_right = self._poses_by_encoders()
        number, self._looks = self._looks, self._looks + 1
        return Frame(
            left,
            camera=_CAMERA,
            right=right,
            rig=Rig(_CAMERA, inverse(T_world_left) @ T_world_right),
            number=number,
            time=world.data.time,
            T_world_camera=T_world_left,
        )

    def _poses_by_encoders(self) -> list[Array]:
        self._chain.place(self._world.data.qpos[self._chain.joints] - self._offsets)
        sites = map(self._chain.site, self._sites)
        return [from_rotation_translation(rotation, position) for position, rotation, _ in sites]

    def _aimed(self, point: Array) -> Array:
        """The angles at which both optical axes pass through `point`, nearest to the upright posture."""
        angles = self._chain.posture
        for _ in range(30):
            self._chain.place(angles)
            errors, jacobians = [], []
            for position, rotation, jacobian in map(self._chain.site, self._sites):
                way = point - position
                distance = np.linalg.norm(way)
                swing = np.cross(jacobian[3:].T, rotation[:, 2]).T + jacobian[:3] / distance
                errors.append(way / distance @ rotation[:, :2])
                jacobians.append(rotation[:, :2].T @ swing)
            angles = self._chain.improved(angles, np.concatenate(errors), np.vstack(jacobians))
        return np.asarray(angles + self._offsets)
