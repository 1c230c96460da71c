"""Textured triangle meshes, and where they stand."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from jostle.geometry.normals import vertex_normals
from jostle.runtime.arrays import Array, Points, Rgb, Transform


@dataclass(frozen=True, eq=False)
class Mesh:
    name: str
    vertices: Points
    faces: Array
    """(n, 3) numbers of vertices. Shading is smooth across faces that share them."""
    uv: Array
    """(n, 3, 2) for each corner of each face, as in OBJ files: (0, 0) is the texture's bottom left."""
    texture: Rgb

    @cached_property
    def normals(self) -> Points:
        """Of the vertices."""
        return vertex_normals(self.vertices, self.faces)

    @cached_property
    def texel_sizes(self) -> Array:
        """For each face, the side in [m] of a pixel of the texture."""
        a, b, c = self.vertices[self.faces.T]
        texels = np.abs(np.linalg.det(self.uv[:, 1:] - self.uv[:, :1])) * self.texture[..., 0].size
        return np.asarray(np.sqrt(np.linalg.norm(np.cross(b - a, c - a), axis=1) / np.maximum(texels, 1e-9)))

    @cached_property
    def mipmaps(self) -> tuple[Array, Array]:
        """The pixels of the texture at ever halved sizes, and each size's first pixel, width and height."""
        levels = [self.texture]
        while min(levels[-1].shape[:2]) >= 16:
            levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        sizes = np.array([level.shape[1::-1] for level in levels])
        starts = np.cumsum(sizes.prod(axis=1)) - sizes.prod(axis=1)
        return np.concatenate([level.reshape(-1, 3) for level in levels]), np.column_stack([starts, sizes])

    def turned(self, rotation: Array) -> Mesh:
        """Turned by a 3×3 `rotation`, with the origin at the bottom centre of its new bounding box."""
        vertices = self.vertices @ rotation.T
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        return replace(self, vertices=vertices - np.append((low + high)[:2] / 2, low[2]))


class Body(NamedTuple):
    mesh: Mesh
    T_world_body: Transform
