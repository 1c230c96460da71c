"""Triangles to pixels.

A pixel's ray is written in the basis of a triangle's three corners. The three weights are positive inside
it, and their sum is 1 / depth. So a triangle that reaches behind the camera needs no clipping.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Array, Transform
from jostle.runtime.kernels import kernel
from jostle.sensing.camera import Camera
from jostle.sim.mesh import Body


class Raster(NamedTuple):
    """What is nearest along each pixel's ray."""

    nearness: Array
    """1 / depth in [1/m], and 0 where there is nothing."""
    body: Array
    """Its number from 1, and 0 where there is nothing."""
    face: Array
    weights: list[Array]
    """For each body, (faces, 3, 3) matrices from (x, y, 1) of a pixel to the weights of the corners."""


def rasterise(bodies: Sequence[Body], camera: Camera, T_camera_world: Transform) -> Raster:
    """Both sides of every face, through a pinhole: the camera's distortion is not applied."""
    shape = camera.height, camera.width
    raster = Raster(np.zeros(shape, np.float32), np.zeros(shape, np.int32), np.zeros(shape, np.int32), [])
    for number, (mesh, T_world_body) in enumerate(bodies, start=1):
        vertices = apply(T_camera_world @ T_world_body, mesh.vertices) @ camera.matrix.T
        raster.weights.append(_weights(vertices, mesh.faces))
        boxes = _boxes(vertices, mesh.faces, camera.width, camera.height)
        _draw(raster.weights[-1], boxes, number, raster.nearness, raster.body, raster.face)
    return raster


@kernel
def _weights(vertices: Array, faces: Array) -> Array:
    """The inverse of each face's three corners; zeros for one that is seen edge on."""
    weights = np.empty((len(faces), 3, 3))
    for f in range(len(faces)):
        m, volume = weights[f], 0.0
        for k in range(3):
            a, b = faces[f, (k + 1) % 3], faces[f, (k + 2) % 3]
            for c in range(3):
                i, j = (c + 1) % 3, (c + 2) % 3
                m[k, c] = vertices[a, i] * vertices[b, j] - vertices[a, j] * vertices[b, i]
        for c in range(3):
            volume += m[0, c] * vertices[faces[f, 0], c]
        for k in range(9):
            m[k // 3, k % 3] *= 1 / volume if volume else 0.0
    return weights


@kernel
def _boxes(vertices: Array, faces: Array, width: int, height: int) -> Array:
    """x0, y0, x1, y1 of the pixels that each face may cover."""
    boxes = np.zeros((len(faces), 4), np.int64)
    for f in range(len(faces)):
        a, b, c = vertices[faces[f, 0]], vertices[faces[f, 1]], vertices[faces[f, 2]]
        if min(a[2], b[2], c[2]) > 1e-6:
            for axis, size in enumerate((width, height)):
                pixels = a[axis] / a[2], b[axis] / b[2], c[axis] / c[2]
                boxes[f, axis] = min(max(np.ceil(min(pixels)), 0), size)
                boxes[f, axis + 2] = min(max(np.floor(max(pixels)) + 1, 0), size)
        elif max(a[2], b[2], c[2]) > 1e-6:
            boxes[f, 2], boxes[f, 3] = width, height
    return boxes


@kernel
def _draw(weights: Array, boxes: Array, number: int, nearness: Array, body: Array, face: Array) -> None:
    for f in range(len(weights)):
        m = weights[f]
        for y in range(boxes[f, 1], boxes[f, 3]):
            first, last = float(boxes[f, 0]), boxes[f, 2] - 1.0
            slope = level = 0.0
            for k in range(3):
                at_zero = m[k, 1] * y + m[k, 2]
                slope, level = slope + m[k, 0], level + at_zero
                if m[k, 0] > 0:
                    first = max(first, -at_zero / m[k, 0] - 1e-6)
                elif m[k, 0] < 0:
                    last = min(last, -at_zero / m[k, 0] + 1e-6)
                elif at_zero < 0:
                    last = -1.0
            if first <= last:
                for x in range(int(np.ceil(first)), int(last) + 1):
                    if slope * x + level > nearness[y, x]:
                        nearness[y, x], body[y, x], face[y, x] = slope * x + level, number, f
