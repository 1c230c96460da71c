"""One generated package among clutter, under conditions that are set exactly."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.demo.scenes import PACKAGE_WIDTH_M, Placed, paste, photographed, pose_at, table_top
from jostle.runtime.arrays import Array, Depth, Pixels, Rgb, Transform
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame
from jostle.sim.artwork import printed_package

CAMERA = Camera(640, 480, 600.0, 600.0, 319.5, 239.5)

_STRANGERS = 2
"""Packages in the background, which nobody has learned."""


@dataclass(frozen=True)
class Conditions:
    size: float = 220.0
    """The square root of the package's area before it is tilted, in [px]."""
    turn: float = 0.0
    tilt: float = 0.0
    """In [rad], about a random axis in the picture."""
    hidden: float = 0.0
    """The share that is covered, from a random side."""
    light: float = 1.0


def trial(
    rng: np.random.Generator, packages: Mapping[str, Rgb], conditions: Conditions
) -> tuple[Frame, Placed]:
    """A picture of one of `packages`, with a camera and no depth."""
    picture = table_top(rng, CAMERA)
    for _ in range(_STRANGERS):
        position = CAMERA.backproject(rng.uniform((0, 0), (CAMERA.width, CAMERA.height), (1, 2)), 0.5)[0]
        paste(picture, printed_package(rng), CAMERA, pose_at(position, rng.uniform(0, 2 * np.pi)))
    name = str(rng.choice(list(packages)))
    height, width = packages[name].shape[:2]
    distance = CAMERA.fx * PACKAGE_WIDTH_M * np.sqrt(height / width) / conditions.size
    position = CAMERA.backproject(rng.normal((CAMERA.cx, CAMERA.cy), 20, (1, 2)), distance)[0]
    pose = pose_at(position, conditions.turn, conditions.tilt, rng.uniform(0, 2 * np.pi))
    behind = picture.copy()
    outline = paste(picture, packages[name], CAMERA, pose)
    covered = _one_side(rng, outline, conditions.hidden)
    picture[*covered.T[::-1]] = behind[*covered.T[::-1]]
    return Frame(photographed(rng, picture, conditions.light), camera=CAMERA), Placed(name, outline, pose)


def plane_depth(rng: np.random.Generator, T_camera_object: Transform, holes: float) -> Depth:
    """The package's plane with 1 mm of noise, less a share of `holes` in patches."""
    rays = CAMERA.backproject(np.indices((CAMERA.height, CAMERA.width))[::-1].reshape(2, -1).T.astype(float))
    normal = T_camera_object[:3, 2]
    depth = (normal @ T_camera_object[:3, 3] / (rays @ normal)).reshape(CAMERA.height, CAMERA.width)
    blotches = cv2.resize(rng.random((24, 32)), (CAMERA.width, CAMERA.height))
    return np.where(blotches < np.quantile(blotches, holes), np.nan, rng.normal(depth, 0.001))


def _one_side(rng: np.random.Generator, outline: Pixels, share: float) -> Array:
    """The `share` of the pixels within `outline` that lie furthest in a random direction."""
    inside = np.zeros((CAMERA.height, CAMERA.width), np.uint8)
    pixels = np.argwhere(cv2.fillConvexPoly(inside, np.rint(outline).astype(np.int32), 1))[:, ::-1]
    return np.asarray(pixels[np.argsort(pixels @ rng.normal(size=2))[: round(share * len(pixels))]])
