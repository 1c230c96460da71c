"""Whole pictures, between a real lens and a pinhole camera at the same place."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from jostle.runtime.arrays import Array
from jostle.sensing.camera import Camera

_UNTURNED = np.eye(3)


def straightened(picture: Array, camera: Camera, pinhole: Camera | None = None) -> Array:
    """What `camera` took, as `pinhole` would take it; by default its own pinhole.

    Colour is interpolated. Depth, masks and labels are not, and are NaN or 0 where the camera saw nothing.
    """
    pinhole = pinhole or camera.pinhole
    return picture if pinhole == camera else _remapped(picture, _kept_sources(camera, pinhole))


def bent(picture: Array, camera: Camera, pinhole: Camera | None = None, rotation: Array = _UNTURNED) -> Array:
    """The inverse of `straightened`. `rotation` is from the camera's frame to the pinhole's."""
    pinhole = pinhole or camera.pinhole
    if pinhole == camera and rotation is _UNTURNED:
        return picture
    return _remapped(picture, cv2.split(cv2.perspectiveTransform(slopes(camera), pinhole.matrix @ rotation)))


def sources(camera: Camera, pinhole: Camera, rotation: Array = _UNTURNED) -> Sequence[Array]:
    """For each pixel of `pinhole`, the x and the y at which `camera` sees the same."""
    make = cv2.fisheye.initUndistortRectifyMap if camera.fisheye else cv2.initUndistortRectifyMap
    lens, size = np.array(camera.distortion or (0.0,) * 4), (pinhole.width, pinhole.height)
    return make(camera.matrix, lens, rotation, pinhole.matrix, size, cv2.CV_32FC1)


@lru_cache(maxsize=4)
def slopes(camera: Camera) -> Array:
    """x / z and y / z of what each pixel sees. It is shared: do not write to it."""
    pixels = np.indices((camera.height, camera.width))[::-1].reshape(2, -1).T
    return camera.backproject(pixels)[:, :2].astype(np.float32).reshape(camera.height, camera.width, 2)


_kept_sources = lru_cache(maxsize=4)(sources)


def _remapped(picture: Array, places: Sequence[Array]) -> Array:
    x, y = places
    if picture.ndim == 3:
        return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    if picture.dtype == bool:
        return _remapped(picture.view(np.uint8), places).view(bool)
    return cv2.remap(
        picture, x, y, cv2.INTER_NEAREST, borderValue=(np.nan if picture.dtype.kind == "f" else 0,)
    )
