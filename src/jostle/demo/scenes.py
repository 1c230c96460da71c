"""Generated pictures of flat packages, with their true poses."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Pixels, Rgb, Transform
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame

PACKAGE_WIDTH_M = 0.12


@dataclass(frozen=True, eq=False)
class Placed:
    """The truth about one package in a scene."""

    name: str
    outline: Pixels
    T_camera_object: Transform


def table_scene(rng: np.random.Generator, packages: Mapping[str, Rgb]) -> tuple[Frame, list[Placed]]:
    """`packages` strewn over a table at any angle, tilted and overlapping a little."""
    camera = Camera(1024, 640, 900.0, 900.0, 511.5, 319.5)
    columns = int(np.ceil(np.sqrt(1.5 * max(len(packages), 1))))
    rows = -(-max(len(packages), 1) // columns)
    spacing = np.array([camera.width / columns, camera.height / rows])
    picture, placed = table_top(rng, camera), []
    for slot, (name, front) in zip(rng.permutation(rows * columns), packages.items(), strict=False):
        pixel = (np.array([slot % columns, slot // columns]) + rng.uniform(0.42, 0.58, 2)) * spacing
        distance = camera.fx * PACKAGE_WIDTH_M / (spacing.min() * rng.uniform(0.45, 0.65))
        turn, tilt_axis = rng.uniform(0, 2 * np.pi, 2)
        pose = pose_at(camera.backproject(pixel[None], distance)[0], turn, rng.uniform(0, 0.8), tilt_axis)
        placed.append(Placed(name, paste(picture, front, camera, pose), pose))
    return Frame(photographed(rng, picture), camera=camera), placed


def pose_at(position: Array, turn: float = 0.0, tilt: float = 0.0, tilt_axis: float = 0.0) -> Transform:
    """A front turned in its own plane, then tilted about the direction `tilt_axis` in the picture [rad]."""
    tilted = cv2.Rodrigues(tilt * np.array([np.cos(tilt_axis), np.sin(tilt_axis), 0.0]))[0]
    T_camera_object = np.eye(4)
    T_camera_object[:3, :3] = tilted @ cv2.Rodrigues(np.array([0.0, 0.0, turn]))[0]
    T_camera_object[:3, 3] = position
    return T_camera_object


def table_top(rng: np.random.Generator, camera: Camera) -> Rgb:
    """Wood with a grain."""
    size = camera.width, camera.height
    grain = sum(
        cv2.resize(rng.normal(0, amount, shape).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
        for amount, shape in ((0.07, (14, 3)), (0.05, (70, 8)), (0.04, (260, 40)))
    )
    return np.asarray(np.clip((1 + np.asarray(grain))[..., None] * (176, 138, 98), 0, 255), np.uint8)


def paste(picture: Rgb, front: Rgb, camera: Camera, T_camera_object: Transform) -> Pixels:
    """Draw `front`, `PACKAGE_WIDTH_M` wide, into `picture`, and return its corners there."""
    height, width = front.shape[:2]
    rim = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    flat = (rim - (width / 2, height / 2)) * PACKAGE_WIDTH_M / width
    corners = camera.project(flat @ T_camera_object[:3, :2].T + T_camera_object[:3, 3])
    x0, y0 = np.clip(np.floor(corners.min(axis=0)), 0, picture.shape[1::-1]).astype(int)
    x1, y1 = np.clip(np.ceil(corners.max(axis=0)) + 1, 0, picture.shape[1::-1]).astype(int)
    if x1 > x0 and y1 > y0:
        fine = int(np.clip(np.ceil(1.5 * height / np.linalg.norm(corners[3] - corners[0])), 2, 8))
        target = ((corners - (x0, y0) + 0.5) * fine - 0.5).astype(np.float32)
        region = cv2.resize(picture[y0:y1, x0:x1], None, fx=fine, fy=fine, interpolation=cv2.INTER_NEAREST)
        homography = cv2.getPerspectiveTransform(rim - np.float32(0.5), target)
        cv2.warpPerspective(front, homography, region.shape[1::-1], region, borderMode=cv2.BORDER_TRANSPARENT)
        picture[y0:y1, x0:x1] = cv2.resize(region, (x1 - x0, y1 - y0), interpolation=cv2.INTER_AREA)
    return corners


def photographed(rng: np.random.Generator, picture: Rgb, light: float = 1.0, blur: float = 0.6) -> Rgb:
    """`picture` under uneven, tinted light of mean gain `light`, with `blur` in [px] and sensor noise."""
    shade = cv2.resize(rng.uniform(0.8, 1.1, (3, 3)).astype(np.float32), picture.shape[1::-1])
    lit = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), blur) * shade[..., None]
    lit *= (light * rng.uniform(0.94, 1.06, 3)).astype(np.float32)
    return np.clip(lit + 2 * rng.standard_normal(lit.shape, np.float32), 0, 255).astype(np.uint8)
