"""The objects' numbers at the user's pixels, from those of the cells."""

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Depth, Mask, Rgb
from jostle.runtime.kernels import kernel
from jostle.segmentation.labels import enclosures
from jostle.segmentation.scene import Scene
from jostle.sensing.lens import bent

_COLOUR_STEP = 15.0
"""In [grey levels]: where depth is missing, this difference in colour counts as a cell of distance."""


def pixel_labels(scene: Scene) -> Array:
    """At the size of the scene's frame, with the edges of its own depth and no holes from glare."""
    surface, camera = scene.surface, scene.frame.camera
    assert camera is not None
    holes, around = enclosures(scene.objects, ~surface.valid)
    cells = (scene.objects + around.take(holes)).astype(np.uint16)
    labels = cv2.resize(cells, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    border = np.flatnonzero(cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0)
    _refine(labels, cells, border, surface.depth, surface.picture_depth, surface.picture, surface.camera.fx)
    if camera.distorts:
        fine = surface.camera.resized(*labels.shape[::-1])
        size = (round(side * fine.fx / camera.fx) for side in (camera.width, camera.height))
        labels = bent(labels, camera.resized(*size), fine)
    return cv2.resize(labels, (camera.width, camera.height), interpolation=cv2.INTER_NEAREST_EXACT)


def overlap(a: Mask, b: Mask) -> float:
    """Intersection over union."""
    return int(np.count_nonzero(a & b)) / max(int(np.count_nonzero(a | b)), 1)


@kernel
def _refine(
    labels: Array, cells: Array, border: Array, depth: Depth, fine_depth: Depth, rgb: Rgb, focal: float
) -> None:
    """Each pixel of the `border` cells follows the cell that is closest in space, or else in colour."""
    height, width = cells.shape
    for cell in border:
        row, column = divmod(cell, width)
        for k in range(4):
            y, x = 2 * row + k // 2, 2 * column + k % 2
            z, least = fine_depth[y, x], np.inf
            for i in range(max(row - 1, 0), min(row + 2, height)):
                for j in range(max(column - 1, 0), min(column + 2, width)):
                    distance = (y / 2 - 0.25 - i) ** 2 + (x / 2 - 0.25 - j) ** 2
                    if z > 0:
                        distance += ((depth[i, j] - z) * focal / z) ** 2
                    elif depth[i, j] > 0:
                        # The cell's pixel that is farthest from the edge, and so least mixed.
                        v, u = 2 * i + (i > row), 2 * j + (j > column)
                        for c in range(3):
                            distance += ((float(rgb[y, x, c]) - float(rgb[v, u, c])) / _COLOUR_STEP) ** 2
                        if np.isnan(fine_depth[v, u]):
                            continue
                    else:
                        continue
                    if distance < least:
                        least, labels[y, x] = distance, cells[i, j]
