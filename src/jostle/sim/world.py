"""A scene and a robot in MuJoCo's physics."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import mujoco
import numpy as np

from jostle.geometry.transforms import from_rotation_translation
from jostle.runtime.arrays import Array, Transform
from jostle.sensing.camera import Camera
from jostle.sim.figure import Figure
from jostle.sim.gadgets import Gadget
from jostle.sim.kinematics import Chain
from jostle.sim.mesh import Body
from jostle.sim.physics import compiled
from jostle.sim.rendering import Light, Rendering, render
from jostle.sim.scenes import Scene

Renderer = Callable[[Sequence[Body], Camera, Transform, Light], Rendering]

_FALLEN_Z = -0.1


@dataclass(frozen=True, eq=False)
class Truth:
    """For scoring only. Each field has the objects in the order in which they were given."""

    names: tuple[str, ...]
    labels: Array
    """Of the last look: object i is i + 1, and all else is 0."""
    T_world_objects: tuple[Transform, ...]
    fell: tuple[bool, ...]
    """Whether it has left the table."""


class World:
    """`robot` is MJCF without a table. Its joints come first, and each has a position servo of its name."""

    def __init__(self, robot: str, scene: Scene, seed: int, renderer: Renderer = render) -> None:
        self.robot, self.scene, self.rng = robot, scene, np.random.default_rng([seed, 4])
        self.model = compiled(robot, scene)
        self.data = mujoco.MjData(self.model)
        self._renderer, self._figure = renderer, Figure(self.model)
        self._labels: Array = np.zeros((0, 0), np.int32)
        mujoco.mj_forward(self.model, self.data)

    def pose(self, chain: Chain, angles: Array) -> None:
        """Put joints where they start, in no time."""
        self.data.qpos[chain.joints] = self.data.ctrl[chain.servos] = angles
        smoothed = self.model.actuator_actadr >= 0
        self.data.act[self.model.actuator_actadr[smoothed]] = self.data.ctrl[smoothed]
        mujoco.mj_forward(self.model, self.data)

    def advance(self, seconds: float) -> None:
        mujoco.mj_step(self.model, self.data, round(seconds / self.model.opt.timestep))

    def settle(self) -> None:
        """Wait until the objects are still, for three seconds at most."""
        first = self.model.body("object 0").dofadr[0] if self.scene.objects else self.model.nv
        for _ in range(30):
            self.advance(0.1)
            if np.abs(self.data.qvel[first:]).max(initial=0) < 0.02:
                break

    def objects(self) -> list[Body]:
        poses = (self.data.body(f"object {i}") for i in range(len(self.scene.objects)))
        return [
            Body(body.mesh, from_rotation_translation(pose.xmat.reshape(3, 3), pose.xpos))
            for body, pose in zip(self.scene.objects, poses, strict=True)
        ]

    def T_world_site(self, name: str) -> Transform:
        site = self.data.site(name)
        return from_rotation_translation(site.xmat.reshape(3, 3), site.xpos)

    def picture(self, camera: Camera, T_world_camera: Transform) -> Rendering:
        """Exact, and with whatever of the robot is in sight."""
        robot = self._figure.in_sight(self.data, camera, T_world_camera)
        bodies = [*chain(*self._parts()), *self.scene.furniture, *robot]
        return self._renderer(bodies, camera, T_world_camera, self.scene.light)

    def look(self, camera: Camera, T_world_camera: Transform) -> Rendering:
        """A picture whose labels become those of `truth`."""
        exact = self.picture(camera, T_world_camera)
        owners = [number for number, parts in enumerate(self._parts(), start=1) for _ in parts]
        self._labels = np.array([0, *owners, 0]).take(exact.labels, mode="clip")
        return exact

    def _parts(self) -> list[list[Body]]:
        """What is drawn of each object."""
        parts = []
        for number, (mesh, T) in enumerate(self.objects()):
            if isinstance(mesh, Gadget):
                joints = (self.data.joint(f"object {number} {j}") for j in range(len(mesh.jointed.axes)))
                parts.append(mesh.jointed.bodies(np.array([joint.qpos[0] for joint in joints]), T))
            else:
                parts.append([Body(mesh, T)])
        return parts

    def truth(self) -> Truth:
        objects = self.objects()
        poses = tuple(body.T_world_body for body in objects)
        names = tuple(body.mesh.name for body in objects)
        return Truth(names, self._labels, poses, tuple(bool(T[2, 3] < _FALLEN_Z) for T in poses))
