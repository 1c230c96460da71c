"""Things with doors and faces so broad that one view takes them for walls."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from jostle.runtime.arrays import Mask
from jostle.segmentation.scene import Scene

_RIM = 0.08
"""Share of the picture's side, from its edge. Walls and floors reach it, also where depth has a margin."""

_CHANGE = 0.02
"""Share of the depth by which a cell must differ between views, to have changed."""

_STILL = 0.6
"""Share of the cells that do not change before a camera that stands still."""

_OVERLOOKED = 0.25
"""Broad faces count if they have this many cells for each on a smaller thing, and 2% of the picture."""

_AROUND = 0.35
"""Share of their size, within which everything but the floor belongs to them."""

_LEVEL = 0.3
"""How far up the picture the normal of a floor points at least. That of a wall points down it, or neither."""

_ON_FLOOR = 0.01
"""Share of a cell's depth within which it lies on the floor."""


def find_furniture(scenes: Sequence[Scene]) -> list[Mask] | None:
    """The cells on and around broad faces that end inside the picture or moved, if there are any."""
    raised = [scene.surface.valid & ~_floor(scene) for scene in scenes]
    broad = [
        own & (scene.objects == 0) & (_enclosed(own & scene.background.cells) | _arrived(scene, scenes))
        for scene, own in zip(scenes, raised, strict=True)
    ]
    least = [
        max(_OVERLOOKED * np.count_nonzero(scene.objects), 0.02 * scene.objects.size) for scene in scenes
    ]
    if all(own.sum() < needed for own, needed in zip(broad, least, strict=True)):
        return None
    points = np.concatenate([scene.surface.points[own] for scene, own in zip(scenes, broad, strict=True)])
    points = points[np.isfinite(points[:, 0])][:: 1 + len(points) // 500]
    reach, tree = (
        _AROUND * np.linalg.norm(np.ptp(np.quantile(points, (0.02, 0.98), axis=0), axis=0)),
        KDTree(points),
    )
    for scene, own in zip(scenes, raised, strict=True):
        own[own] = tree.query(np.nan_to_num(scene.surface.points[own]), distance_upper_bound=reach)[0] < reach
    return [own | (scene.objects > 0) for scene, own in zip(scenes, raised, strict=True)]


def _floor(scene: Scene) -> Mask:
    """The cells of the level plane that reaches the picture's rim most."""
    surface, planes = scene.surface, scene.background.planes
    level = planes[-planes[:, 1] > _LEVEL]
    on = [np.abs(surface.points @ plane[:3] + plane[3]) < _ON_FLOOR * surface.depth for plane in level]
    rim = _rim(surface.valid)
    return max(on, key=lambda cells: np.count_nonzero(cells & rim), default=np.zeros_like(rim))


def _rim(cells: Mask) -> Mask:
    rim, (down, across) = np.ones_like(cells), (round(_RIM * side) for side in cells.shape)
    rim[down:-down, across:-across] = False
    return rim


def _enclosed(cells: Mask) -> Mask:
    """The pieces that lie almost wholly inside the rim."""
    pieces = cv2.connectedComponents(cells.view(np.uint8))[1].astype(np.intp)
    outer = np.bincount(pieces.ravel(), _rim(cells).ravel()) / np.maximum(np.bincount(pieces.ravel()), 1)
    return np.asarray(cells & (outer < _RIM)[pieces])


def _arrived(scene: Scene, scenes: Sequence[Scene]) -> Mask:
    """The cells that are nearer than in another view from the same place."""
    depth, nearer = scene.surface.depth, np.zeros(scene.objects.shape, bool)
    for other in scenes:
        changes = other.surface.depth / depth - 1
        if np.count_nonzero(np.abs(changes) < _CHANGE / 2) > _STILL * np.isfinite(changes).sum():
            nearer |= changes > _CHANGE
    return np.asarray(cv2.morphologyEx(nearer.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0)
