"""A scene and a robot in MuJoCo's physics."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.spatial import ConvexHull, QhullError
from scipy.spatial.transform import Rotation

from jostle.geometry.transforms import from_rotation_translation
from jostle.runtime.arrays import Array, Transform
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera
from jostle.sim.figure import Figure
from jostle.sim.kinematics import Chain
from jostle.sim.mesh import Body, Mesh
from jostle.sim.rendering import Light, Rendering, render
from jostle.sim.scenes import TABLE_M, Scene

Renderer = Callable[[Sequence[Body], Camera, Transform, Light], Rendering]

_STEP_S = 0.002
"""At 5 ms, contact forces are spoilt."""

_DENSITY, _MASSES_KG = 450.0, (0.05, 0.6)
"""In [kg/m³] of an object's hull, within the masses of groceries."""

_FRICTION = (0.35, 0.003, 0.0015)
"""Sliding; and in [m], spinning and rolling. Without the last a ball would never stop."""

_HULL_CORNERS = 100
_FLOOR_Z, _FALLEN_Z = -0.72, -0.1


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
        self.model = _compiled(robot, scene)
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
        mujoco.mj_step(self.model, self.data, round(seconds / _STEP_S))

    def settle(self) -> None:
        """Wait until the objects are still, for three seconds at most."""
        first = self.model.nv - 6 * len(self.scene.objects)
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
        bodies = [*self.objects(), *self.scene.furniture, *robot]
        return self._renderer(bodies, camera, T_world_camera, self.scene.light)

    def look(self, camera: Camera, T_world_camera: Transform) -> Rendering:
        """A picture whose labels become those of `truth`."""
        exact = self.picture(camera, T_world_camera)
        self._labels = np.where(exact.labels > len(self.scene.objects), 0, exact.labels)
        return exact

    def truth(self) -> Truth:
        objects = self.objects()
        poses = tuple(body.T_world_body for body in objects)
        names = tuple(body.mesh.name for body in objects)
        return Truth(names, self._labels, poses, tuple(bool(T[2, 3] < _FALLEN_Z) for T in poses))


def _compiled(robot: str, scene: Scene) -> mujoco.MjModel:
    spec = mujoco.MjSpec.from_string(robot)
    spec.option.timestep, spec.option.integrator = _STEP_S, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # With the default cone, friction creeps, and the hand slips off what it drags.
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP  # Things at rest then cost nothing.
    solid = {"contype": 1, "conaffinity": 1, "friction": _FRICTION, "condim": 6, "solref": (0.01, 1)}
    kinds, half = mujoco.mjtGeom, np.divide(TABLE_M, 2)
    spec.worldbody.add_geom(type=kinds.mjGEOM_BOX, size=half, pos=(0, 0, -half[2]), group=3, **solid)
    spec.worldbody.add_geom(type=kinds.mjGEOM_PLANE, size=(0, 0, 1), pos=(0, 0, _FLOOR_Z), group=3, **solid)
    for number, (mesh, T) in enumerate(scene.objects):
        name, hull = f"object {number}", _hull(mesh)
        spec.add_mesh(name=name, uservert=hull.points[hull.vertices].ravel(), maxhullvert=_HULL_CORNERS)
        turn = np.roll(Rotation.from_matrix(T[:3, :3]).as_quat(), 1)
        body = spec.worldbody.add_body(name=name, pos=T[:3, 3], quat=turn)
        body.add_freejoint()
        mass = np.clip(_DENSITY * hull.volume, *_MASSES_KG)
        body.add_geom(type=kinds.mjGEOM_MESH, meshname=name, mass=mass, group=3, **solid)
    return spec.compile()


def _hull(mesh: Mesh) -> ConvexHull:
    try:
        return ConvexHull(mesh.vertices)
    except QhullError:
        raise InputError(f"{mesh.name} is flat, so it cannot be pushed. Use a scan of a solid.") from None
