"""Masks of the user's pixels, from masks of cells."""

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Depth, Mask
from jostle.runtime.kernels import kernel
from jostle.segmentation.scene import Scene
from jostle.sensing.camera import Camera


def pixel_mask(scene: Scene, cells: Mask) -> Mask:
    """`cells` at the size of the scene's frame, with the edges of its own depth and no holes from glare."""
    surface, camera = scene.surface, scene.frame.camera
    assert camera is not None
    near = cv2.dilate(cells.view(np.uint8), np.ones((3, 3), np.uint8))
    mask = _nearest_cells(cells, np.argwhere(near), surface.depth, surface.picture_depth, surface.camera.fx)
    mask |= _enclosed(mask, np.isnan(surface.picture_depth))
    soft = mask.view(np.uint8) * np.uint8(255)
    if any(camera.distortion):
        soft = _distorted(soft, camera.resized(*mask.shape[::-1]))
    return np.asarray(cv2.resize(soft, (camera.width, camera.height)) > 127)


def overlap(a: Mask, b: Mask) -> float:
    """Intersection over union."""
    return int(np.count_nonzero(a & b)) / max(int(np.count_nonzero(a | b)), 1)


def _enclosed(mask: Mask, holes: Mask) -> Mask:
    """The gaps in `mask` that are mostly `holes`. Through the others, such as a handle, something shows."""
    _, padded = cv2.connectedComponents(np.pad(~mask, 1, constant_values=True).view(np.uint8), connectivity=4)
    outside, gaps = padded[0, 0], padded[1:-1, 1:-1].astype(int)
    inner = ~mask & (gaps != outside)
    balance = np.bincount(gaps[inner], np.where(holes[inner], 1, -1), minlength=gaps.max() + 1)
    return np.asarray((balance > 0)[gaps])


def _distorted(picture: Array, camera: Camera) -> Array:
    pixels = np.indices(picture.shape)[::-1].reshape(2, -1).T
    straight = (
        (camera.backproject(pixels) @ camera.matrix[:2].T).reshape(*picture.shape, 2).astype(np.float32)
    )
    return cv2.remap(picture, straight[..., 0], straight[..., 1], cv2.INTER_LINEAR)


@kernel
def _nearest_cells(cells: Mask, near: Array, depth: Depth, fine_depth: Depth, focal: float) -> Mask:
    """Each pixel of the cells listed in `near` follows the cell that is closest to it in space."""
    mask = np.zeros(fine_depth.shape, np.bool_)
    for row, column in near:
        for k in range(4):
            y, x = 2 * row + k // 2, 2 * column + k % 2
            z, least = fine_depth[y, x], np.inf
            for i in range(max(row - 1, 0), min(row + 2, depth.shape[0])):
                for j in range(max(column - 1, 0), min(column + 2, depth.shape[1])):
                    behind = (depth[i, j] - z) * focal / z
                    distance = behind**2 + (y / 2 - 0.25 - i) ** 2 + (x / 2 - 0.25 - j) ** 2
                    if distance < least:
                        least, mask[y, x] = distance, cells[i, j]
    return mask
