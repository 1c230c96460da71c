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
        corners = (apply(T_camera_world @ T_world_body, mesh.vertices) @ camera.matrix.T)[mesh.faces]
        adjugate = np.cross(corners[:, [1, 2, 0]], corners[:, [2, 0, 1]])
        volume = (adjugate[:, 0] * corners[:, 0]).sum(axis=1)
        raster.weights.append(adjugate / np.where(volume == 0, np.inf, volume)[:, None, None])
        _draw(raster.weights[-1], _boxes(corners, camera), number, raster.nearness, raster.body, raster.face)
    return raster


def _boxes(corners: Array, camera: Camera) -> Array:
    """x0, y0, x1, y1 of the pixels that each face may cover."""
    ahead, size = corners[..., 2] > 1e-6, (camera.width, camera.height)
    pixels = corners[..., :2] / np.maximum(corners[..., 2:], 1e-6)
    boxes = np.hstack([np.ceil(pixels.min(axis=1)), np.floor(pixels.max(axis=1)) + 1]).clip(0, size * 2)
    boxes[~ahead.all(axis=1)] = 0, 0, *size
    boxes[~ahead.any(axis=1)] = 0
    return np.asarray(boxes, np.int64)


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
