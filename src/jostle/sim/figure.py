"""The look of a robot: a mesh for each box, ball, cylinder and capsule in MuJoCo's group 0."""

import mujoco
import numpy as np

from jostle.geometry.transforms import apply, from_rotation_translation, inverse
from jostle.runtime.arrays import Array, Transform
from jostle.sensing.camera import Camera
from jostle.sim.mesh import Body, Mesh
from jostle.sim.shapes import box, can, lathed, plain
from jostle.sim.tabletop import standing

_NEAREST_M = 0.06
"""A part that ends nearer than this to the camera is its own housing."""


class Figure:
    def __init__(self, model: mujoco.MjModel) -> None:
        self._parts = {int(i): _part(model.geom(i)) for i in np.flatnonzero(model.geom_group == 0)}

    def in_sight(self, data: mujoco.MjData, camera: Camera, T_world_camera: Transform) -> list[Body]:
        T_camera_world, parts = inverse(T_world_camera), []
        for i, (mesh, T_geom_mesh) in self._parts.items():
            T = from_rotation_translation(data.geom_xmat[i].reshape(3, 3), data.geom_xpos[i]) @ T_geom_mesh
            x, y, z = (apply(T_camera_world @ T, mesh.vertices) @ camera.matrix.T).T
            sides = (z - _NEAREST_M, x, y, camera.width * z - x, camera.height * z - y)
            if all(side.max() > 0 for side in sides):
                parts.append(Body(mesh, T))
        return parts


def _part(geom: mujoco.MjModel) -> Body:
    """Meshes have their origin at the base, and geoms in the middle."""
    mesh = _mesh(int(geom.type[0]), geom.size, plain(np.rint(255 * geom.rgba[:3]).tolist()))
    return Body(mesh, standing(0, 0, z=-mesh.vertices[:, 2].max() / 2))


def _mesh(kind: int, size: Array, texture: Array) -> Mesh:
    if kind == mujoco.mjtGeom.mjGEOM_BOX:
        return box((2 * size).tolist(), texture)
    if kind == mujoco.mjtGeom.mjGEOM_CYLINDER:
        return can(size[0], 2 * size[1], texture)
    angles = np.linspace(0, np.pi / 2, 6)
    end = size[0] * np.column_stack([np.sin(angles), 1 - np.cos(angles)])
    length = 2 * (size[0] + size[1] * (kind == mujoco.mjtGeom.mjGEOM_CAPSULE))
    return lathed([np.vstack([end, end[::-1] * (1, -1) + (0, length)])], texture, "capsule")
