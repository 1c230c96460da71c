"""Generated RGB-D frames of printed boxes on a table, with their true masks and poses."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from jostle.geometry.transforms import from_rotation_translation, inverse, rotation_from_vector
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame

CAMERA = Camera(480, 360, 480.0, 480.0, 239.5, 179.5)


@dataclass(frozen=True)
class Box:
    """Its base is centred at x, y, z on the table, in [m]: x is to the right, y away and z up."""

    print_seed: int | None
    x: float
    y: float
    yaw: float = 0.0
    z: float = 0.0
    size: tuple[float, float, float] = (0.12, 0.05, 0.16)

    def pushed(self, x=0.0, y=0.0, yaw=0.0):
        return replace(self, x=self.x + x, y=self.y + y, yaw=self.yaw + yaw)

    @property
    def T_world_box(self):
        centre = self.x, self.y, self.z + self.size[2] / 2
        return from_rotation_translation(rotation_from_vector(np.array([0, 0, self.yaw])), centre)


def viewpoint(x=0.0, pan=0.0, tilt=0.0):
    """`T_world_camera`, looking down at the middle of the table."""
    rotation = rotation_from_vector(np.array([0, 0, pan])) @ rotation_from_vector(
        np.array([tilt - 2.25, 0, 0])
    )
    return from_rotation_translation(rotation, (x, -0.55, 0.5))


def true_motion(before, after, T_world_camera=None):
    """`T_after_before` of a box, for a camera that starts at the usual viewpoint and ends at this one."""
    end = viewpoint() if T_world_camera is None else T_world_camera
    return inverse(end) @ after.T_world_box @ inverse(before.T_world_box) @ viewpoint()


def render(boxes, T_world_camera=None, *, number=0, light=1.0, grain=0.04, depth_noise=0.001, camera=CAMERA):
    """A frame with sensor noise and a wall behind the table, and the true mask of each box."""
    T_world_camera = viewpoint() if T_world_camera is None else T_world_camera
    eye, rays = T_world_camera[:3, 3], _rays(camera) @ T_world_camera[:3, :3].T
    depth = np.minimum(-eye[2] / np.minimum(rays[:, 2], -1e-6), (0.6 - eye[1]) / rays[:, 1])
    spot = eye + depth[:, None] * rays
    wood = _lookup(_wood(), 500 + 400 * spot[:, 0], 400 + 400 * (spot[:, 1] + spot[:, 2]))
    colour, owner = (1 + grain * wood[:, None]) * (180, 150, 120), np.full(len(rays), -1)
    for index, box in enumerate(boxes):
        hit, distance, paint = _cast(box, eye, rays)
        front = distance < depth[hit]
        depth[hit[front]], colour[hit[front]], owner[hit[front]] = distance[front], paint[front], index
    rng, shape = np.random.default_rng(number), (camera.height, camera.width)
    rgb = cv2.GaussianBlur((colour * light).reshape(*shape, 3), (0, 0), 0.7) + rng.normal(0, 2, (*shape, 3))
    depth = depth.reshape(shape) + rng.normal(0, depth_noise, shape)
    depth[cv2.dilate(depth, np.ones((1, 3))) - depth > 0.03] = np.nan
    frame = Frame(rgb.clip(0, 255).astype(np.uint8), depth, camera, source=f"{number}.png", number=number)
    return frame, [owner.reshape(shape) == index for index in range(len(boxes))]


def _cast(box, eye, rays):
    """The numbers of the rays that hit `box`, their depths and their colours."""
    rotation, half = box.T_world_box[:3, :3], np.array(box.size) / 2
    start = (eye - box.T_world_box[:3, 3]) @ rotation
    along = rays @ (box.T_world_box[:3, 3] - eye)
    near = np.flatnonzero(along**2 > (start @ start - half @ half) * np.einsum("ij,ij->i", rays, rays))
    local = rays[near] @ rotation + 1e-12
    entries, exits = (-np.sign(local) * half - start) / local, (np.sign(local) * half - start) / local
    hit = entries.max(axis=1) < exits.min(axis=1)
    distance, axis = entries[hit].max(axis=1), entries[hit].argmax(axis=1)
    spot, each = start + distance[:, None] * local[hit], np.arange(len(axis))
    u, v = spot[each, (axis + 1) % 3], spot[each, (axis + 2) % 3]
    paint = _lookup(
        _print(box.print_seed), 150 + 300 * axis + 800 * u, 150 + 300 * (spot[each, axis] > 0) + 800 * v
    )
    return near[hit], distance, paint * np.array([0.8, 0.9, 1.0])[axis, None]


def _lookup(texture, x, y):
    x, y = np.clip(x, 0, texture.shape[1] - 2), np.clip(y, 0, texture.shape[0] - 2)
    return texture[np.rint(y).astype(int), np.rint(x).astype(int)]


@cache
def _rays(camera):
    return camera.backproject(np.indices((camera.height, camera.width))[::-1].reshape(2, -1).T)


@cache
def _wood():
    return cv2.resize(
        np.random.default_rng(0).normal(size=(200, 100)), (1000, 1000), interpolation=cv2.INTER_CUBIC
    )


@cache
def _print(seed):
    """Six faces side by side; plain blue for no seed."""
    sheet = np.full((600, 900, 3), (70, 110, 200), np.uint8)
    rng = np.random.default_rng(seed)
    for _ in range(0 if seed is None else 3000):
        corners = rng.uniform(0, (900, 600)) + rng.normal(0, 12, (3, 2))
        cv2.fillPoly(sheet, [corners.astype(np.int32)], rng.integers(20, 240, 3).tolist(), cv2.LINE_AA)
    return cv2.GaussianBlur(sheet, (0, 0), 0.8)
