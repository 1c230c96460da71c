"""Depth from a second sensor, moved into the colour camera's pixels."""

from dataclasses import replace

import numpy as np

from jostle.runtime.arrays import Array, Depth, Transform
from jostle.runtime.kernels import kernel
from jostle.sensing.camera import Camera
from jostle.sensing.lens import bent, slopes

_OVERLAP = 0.05
"""Of a depth pixel's side, added all round it. On a slope, neighbours part and would leave cracks."""


def registered(depth: Depth, sensor: Camera, camera: Camera, T_camera_sensor: Transform) -> Depth:
    """The depth that `sensor` measured, at each pixel of `camera`. What only `camera` sees is a hole."""
    corners = slopes(
        replace(
            sensor, width=sensor.width + 1, height=sensor.height + 1, cx=sensor.cx + 0.5, cy=sensor.cy + 0.5
        )
    )
    # Through a pinhole, since a lens's polynomial folds what is outside its view back into the picture.
    pinhole = camera.pinhole
    nearest = np.full((pinhole.height, pinhole.width), np.nan, np.float32)
    projection = (pinhole.matrix @ T_camera_sensor[:3]).astype(np.float32)
    _draw_squares(np.ascontiguousarray(depth, np.float32), corners, projection, nearest)
    return bent(nearest, camera)


@kernel
def _draw_squares(depth: Depth, corners: Array, projection: Array, nearest: Depth) -> None:
    """Each depth pixel covers the box around its four corners, unless something nearer does."""
    height, width = nearest.shape
    P, zero, far = projection, np.float32(0), np.float32(1e6)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z = depth[row, column]
            if not z > 0:
                continue
            left, top, right, bottom, least, total = far, far, -far, -far, far, zero
            for k in range(4):
                x, y = (
                    z * corners[row + k // 2, column + k % 2, 0],
                    z * corners[row + k // 2, column + k % 2, 1],
                )
                w = P[2, 0] * x + P[2, 1] * y + P[2, 2] * z + P[2, 3]
                u = (P[0, 0] * x + P[0, 1] * y + P[0, 2] * z + P[0, 3]) / w
                v = (P[1, 0] * x + P[1, 1] * y + P[1, 2] * z + P[1, 3]) / w
                left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
                least, total = min(least, w), total + w
            # What is much nearer to the camera than to the sensor would cover the picture, pixel after pixel.
            if not (least > z / 4 and left < width and top < height and right >= 0 and bottom >= 0):
                continue
            across, down, w = _OVERLAP * (right - left), _OVERLAP * (bottom - top), total / np.float32(4)
            for i in range(int(np.ceil(max(top - down, zero))), int(min(bottom + down, height - 1)) + 1):
                for j in range(
                    int(np.ceil(max(left - across, zero))), int(min(right + across, width - 1)) + 1
                ):
                    if not nearest[i, j] <= w:
                        nearest[i, j] = w
