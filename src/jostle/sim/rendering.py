"""Exact pictures of bodies: colour with textures and shadows, depth, and which body each pixel shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.geometry.transforms import apply, from_rotation_translation, inverse
from jostle.runtime.arrays import Array, Depth, Rgb, Transform
from jostle.runtime.errors import InputError
from jostle.runtime.kernels import inlined, kernel
from jostle.sensing.camera import Camera
from jostle.sim.mesh import Body
from jostle.sim.raster import rasterise

_SAMPLES = 2
"""Of colour, across each pixel."""

_LAMP = Camera(1024, 1024, 1200.0, 1200.0, 511.5, 511.5)
"""Shadows fall within 23° of the lamp's axis."""

_SKY = 70
"""The grey of a pixel that shows nothing."""


@dataclass(frozen=True)
class Light:
    """One lamp, and an even light from all sides."""

    position: tuple[float, float, float] = (0.5, -0.7, 1.6)
    target: tuple[float, float, float] = (0.0, 0.0, 0.0)
    ambient: float = 0.55
    direct: float = 0.5


class Rendering(NamedTuple):
    rgb: Rgb
    depth: Depth
    labels: Array
    """The number of each pixel's body, from 1; 0 where there is none."""


def look_at(eye: Sequence[float] | Array, target: Sequence[float] | Array) -> Transform:
    """`T_world_camera` of a level camera. One that looks straight down has the world's x to its right."""
    forward = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(forward, (0.0, 0.0, 1.0)) if forward[:2].any() else np.array([1.0, 0.0, 0.0])
    right /= np.linalg.norm(right)
    return from_rotation_translation(
        np.column_stack([right, np.cross(forward, right), forward]), np.array(eye)
    )


def render(bodies: Sequence[Body], camera: Camera, T_world_camera: Transform, light: Light) -> Rendering:
    """For stereo, render from each eye."""
    if camera.distorts:
        raise InputError("The simulated camera has no lens distortion. Give it a camera without any.")
    T_camera_world = inverse(T_world_camera)
    fine = _colour(
        bodies, camera.resized(_SAMPLES * camera.width, _SAMPLES * camera.height), T_camera_world, light
    )
    rgb = cv2.resize(fine, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
    return with_truth(rgb, bodies, camera, T_world_camera)


def with_truth(rgb: Rgb, bodies: Sequence[Body], camera: Camera, T_world_camera: Transform) -> Rendering:
    """A picture of `bodies`, with the depth and the body of each of its pixels."""
    raster = rasterise(bodies, camera, inverse(T_world_camera))
    depth = 1 / np.where(raster.body > 0, raster.nearness, np.float32(np.nan))
    return Rendering(rgb, depth, raster.body)


def _colour(bodies: Sequence[Body], camera: Camera, T_camera_world: Transform, light: Light) -> Rgb:
    T_lamp_world = inverse(look_at(light.position, light.target))
    shadows = rasterise(bodies, _LAMP, T_lamp_world).nearness
    raster = rasterise(bodies, camera, T_camera_world)
    rgb = np.full((camera.height, camera.width, 3), _SKY, np.uint8)
    for number, (mesh, T_world_body) in enumerate(bodies, start=1):
        T_lamp_body = T_lamp_world @ T_world_body
        points, normals = apply(T_lamp_body, mesh.vertices), mesh.normals @ T_lamp_body[:3, :3].T
        # Lifted off the surface, or it would shadow itself.
        lifted = (points + normals * points[:, 2:] * 2.5 / _LAMP.fx) @ _LAMP.matrix.T
        facing = -normals[:, 2:]
        values = np.concatenate([mesh.uv, np.hstack([lifted, facing])[mesh.faces]], axis=2)
        slopes = np.ascontiguousarray(values.transpose(0, 2, 1) @ raster.weights[number - 1])
        _shade(
            np.flatnonzero(raster.body == number),
            raster.face,
            raster.nearness,
            slopes,
            mesh.texel_sizes * camera.fx,
            *mesh.mipmaps,
            shadows,
            float(light.ambient),
            float(light.direct),
            rgb,
        )
    return rgb


@kernel
def _shade(
    pixels: Array,
    faces: Array,
    nearness: Array,
    slopes: Array,
    texel_px: Array,
    texels: Array,
    levels: Array,
    shadows: Array,
    ambient: float,
    direct: float,
    rgb: Rgb,
) -> None:
    """`slopes` give over depth: u, v, the lamp's pixel times the depth from it, that depth, and facing."""
    y = 0
    for pixel in pixels:
        while pixel >= (y + 1) * rgb.shape[1]:
            y += 1
        x = pixel - y * rgb.shape[1]
        f, z = faces[y, x], 1 / nearness[y, x]
        u, v = z * _at(slopes, f, 0, x, y), z * _at(slopes, f, 1, x, y)
        far = _at(slopes, f, 4, x, y)
        lit = _lit(shadows, _at(slopes, f, 2, x, y) / far, _at(slopes, f, 3, x, y) / far, far * z)
        gain = ambient + direct * lit * max(z * _at(slopes, f, 5, x, y), 0.0)
        level, size = 0, texel_px[f] / z
        while size < 0.5 and level < len(levels) - 1:
            level, size = level + 1, 2 * size
        start, width, height = levels[level, 0], levels[level, 1], levels[level, 2]
        u, v = (
            min(max(u * width - 0.5, 0.0), width - 1.001),
            min(max((1 - v) * height - 0.5, 0.0), height - 1.001),
        )
        i, du, dv = start + int(v) * width + int(u), u - int(u), v - int(v)
        for c in range(3):
            upper = texels[i, c] * (1 - du) + texels[i + 1, c] * du
            lower = texels[i + width, c] * (1 - du) + texels[i + width + 1, c] * du
            rgb[y, x, c] = min(gain * (upper * (1 - dv) + lower * dv) + 0.5, 255.0)


@inlined
def _at(slopes: Array, face: int, value: int, x: int, y: int) -> float:
    return slopes[face, value, 0] * x + slopes[face, value, 1] * y + slopes[face, value, 2]  # type: ignore[no-any-return]


@inlined
def _lit(shadows: Array, x: float, y: float, depth: float) -> float:
    """The share of the lamp that reaches a point, blended between the lamp's pixels."""
    if not (depth > 0 and 0 <= x < shadows.shape[1] - 1 and 0 <= y < shadows.shape[0] - 1):
        return 1.0
    i, j, limit = int(y), int(x), 1.001 / depth
    upper = (shadows[i, j] < limit) * (1 + j - x) + (shadows[i, j + 1] < limit) * (x - j)
    lower = (shadows[i + 1, j] < limit) * (1 + j - x) + (shadows[i + 1, j + 1] < limit) * (x - j)
    return upper * (1 + i - y) + lower * (y - i)  # type: ignore[no-any-return]
