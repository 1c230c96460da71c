"""MuJoCo's own renderer in place of ours, to show that perception is not tuned to either."""

import os
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from jostle.runtime.arrays import Array, Transform
from jostle.runtime.errors import JostleError
from jostle.sensing.camera import Camera
from jostle.sim.mesh import Body, Mesh
from jostle.sim.rendering import Light, Rendering, with_truth

_LARGEST = 1280, 960
"""Picture, in [px]."""

_NEAR_M, _FAR_M = 0.03, 10.0


class MujocoRenderer:
    """A `Renderer` whose colour comes from OpenGL, with no display. Use it from one thread."""

    def __init__(self) -> None:
        self._gl = _context()
        self._meshes: list[Mesh] = []
        self._context: Any = None

    def __call__(
        self, bodies: Sequence[Body], camera: Camera, T_world_camera: Transform, light: Light
    ) -> Rendering:
        self._gl.make_current()
        if (meshes := [body.mesh for body in bodies]) != self._meshes:
            self._load(meshes)
        self._pose(bodies, light)
        self._aim(camera, T_world_camera)
        rgb, window = (
            np.empty((camera.height, camera.width, 3), np.uint8),
            (0, 0, camera.width, camera.height),
        )
        mujoco.mjr_render(mujoco.MjrRect(*window), self._scene, self._context)
        mujoco.mjr_readPixels(rgb, None, mujoco.MjrRect(*window), self._context)
        return with_truth(rgb[::-1].copy(), bodies, camera, T_world_camera)

    def _load(self, meshes: list[Mesh]) -> None:
        if self._context is not None:
            self._context.free()
        self._meshes, self._model = meshes, _model(meshes)
        self._data, self._scene = mujoco.MjData(self._model), mujoco.MjvScene(self._model, len(meshes))
        self._context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)

    def _pose(self, bodies: Sequence[Body], light: Light) -> None:
        model, data, poses = self._model, self._data, np.array([body.T_world_body for body in bodies])
        data.mocap_pos = poses[:, :3, 3]
        data.mocap_quat = np.roll(Rotation.from_matrix(poses[:, :3, :3]).as_quat(), 1, axis=1)
        model.light_pos[0], model.light_dir[0] = light.position, np.subtract(light.target, light.position)
        model.vis.headlight.ambient[:], model.light_diffuse[0] = light.ambient, light.direct
        mujoco.mj_forward(model, data)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, data, mujoco.MjvOption(), None, mujoco.MjvCamera(), everything, self._scene
        )

    def _aim(self, camera: Camera, T: Transform) -> None:
        """The frustum is given on the near plane, and a pixel's centre is half a pixel inside it."""
        for eye in self._scene.camera:
            eye.pos, eye.forward, eye.up = T[:3, 3], T[:3, 2], -T[:3, 1]
            eye.frustum_near, eye.frustum_far = _NEAR_M, _FAR_M
            eye.frustum_top = _NEAR_M * (camera.cy + 0.5) / camera.fy
            eye.frustum_bottom = eye.frustum_top - _NEAR_M * camera.height / camera.fy
            eye.frustum_center = _NEAR_M * (camera.width / 2 - camera.cx - 0.5) / camera.fx
            eye.frustum_width = _NEAR_M * camera.width / 2 / camera.fx


@cache
def _context() -> Any:
    """`MUJOCO_GL` is read when mujoco is imported, which is too early to choose EGL for the user."""
    try:
        if sys.platform != "linux" or os.environ.get("MUJOCO_GL"):
            return mujoco.GLContext(*_LARGEST)
        from mujoco.egl import GLContext

        return GLContext(*_LARGEST)
    except Exception as error:  # PyOpenGL raises anything from AttributeError to OSError without a driver.
        raise JostleError(
            f"MuJoCo's renderer cannot start OpenGL ({error}). Install jostle[opengl], and on Debian "
            "libegl1, libopengl0 and libgl1-mesa-dri; or use the default renderer, which needs none."
        ) from error


def _model(meshes: Sequence[Mesh]) -> mujoco.MjModel:
    """For pictures only: each mesh is a body that is placed by hand."""
    spec = mujoco.MjSpec()
    spec.visual.global_.offwidth, spec.visual.global_.offheight = _LARGEST
    spec.visual.quality.shadowsize, spec.stat.extent = 2048, 1.0
    # The headlight gives only the ambient light, which a lamp's shadows would take away.
    spec.visual.headlight.diffuse = spec.visual.headlight.specular = (0, 0, 0)
    spec.visual.map.znear, spec.visual.map.zfar = 0.5, 5.0  # Of the lamp's shadows.
    spec.worldbody.add_light(cutoff=35, exponent=0, specular=(0.15, 0.15, 0.15))
    for number, mesh in enumerate(meshes):
        name, (height, width, _) = str(number), mesh.texture.shape
        texture = spec.add_texture(
            name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=width, height=height, nchannel=3
        )
        texture.data = mesh.texture.tobytes()
        spec.add_material(name=name).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
        spec.add_mesh(name=name, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL, **_arrays(mesh))
        spec.worldbody.add_body(mocap=True).add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, material=name, contype=0, conaffinity=0
        )
    return spec.compile()


def _arrays(mesh: Mesh) -> dict[str, Array]:
    """MuJoCo counts a texture's rows from the top."""
    return {
        "uservert": mesh.vertices.ravel(),
        "usernormal": mesh.normals.ravel(),
        "userface": mesh.faces.ravel(),
        "usertexcoord": (mesh.uv * (1, -1) + (0, 1)).ravel(),
        "userfacetexcoord": np.arange(mesh.faces.size),
    }
