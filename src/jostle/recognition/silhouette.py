"""The outline of views with depth, from a new direction."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from jostle.recognition.view import View
from jostle.runtime.arrays import Array, Mask, Pixels, Transform
from jostle.runtime.kernels import kernel
from jostle.sensing.camera import Camera

_POINTS = 4000
"""About as many of the view's pixels are drawn."""

_SIDE = 64
"""Of the drawing, in [px]: small enough for those points to fill it."""

_GAP = 5
"""In the drawing's [px]: narrower gaps are sides that the view saw steeply, and are closed."""

_clouds: WeakKeyDictionary[View, Array] = WeakKeyDictionary()


def silhouette(views: Sequence[tuple[View, Transform]], camera: Camera) -> Pixels:
    """Around all that the views show, each at its `T_camera_view`; convex if that falls into pieces."""
    # Each coordinate in a row of its own, where NumPy is several times as fast.
    points = np.hstack([pose[:3, :3] @ _cloud(view) + pose[:3, 3:] for view, pose in views])
    ahead = points if points[2].min() > 0 else points[:, points[2] > 0]
    x, y = np.ascontiguousarray(camera.project(ahead.T).T)
    origin, zoom = np.array([x.min(), y.min()]), _SIDE / max(np.ptp(x), np.ptp(y), 1)
    drawing: Array = np.zeros((_SIDE + 1 + 2 * _GAP,) * 2, np.uint8)
    _dot(drawing, x, y, origin, zoom)
    drawing = cv2.morphologyEx(drawing, cv2.MORPH_CLOSE, np.ones((_GAP, _GAP), np.uint8))
    # Depth strays at an object's rim, and such points trail behind it when it turns.
    solid = cv2.morphologyEx(drawing, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    rims = cv2.findContours(solid if solid.any() else drawing, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    rim = cv2.approxPolyDP(rims[0], 0.8, closed=True) if len(rims) == 1 else cv2.convexHull(np.vstack(rims))
    return np.asarray((rim.reshape(-1, 2) - _GAP) / zoom + origin, np.float32)


@kernel
def _dot(drawing: Array, x: Array, y: Array, origin: Array, zoom: float) -> None:
    for i in range(len(x)):
        row, column = (y[i] - origin[1]) * zoom + _GAP + 0.5, (x[i] - origin[0]) * zoom + _GAP + 0.5
        if 0 <= row < len(drawing) and 0 <= column < len(drawing):
            drawing[int(row), int(column)] = 1


def _cloud(view: View) -> Array:
    """(3, n), kept for as long as the view is."""
    if view not in _clouds:
        _clouds[view] = np.ascontiguousarray(_filled(view).cloud(_POINTS)[0].T)
    return _clouds[view]


def _filled(view: View) -> View:
    """With the object's nearest depth in its holes: a shiny or dark part belongs to the outline too."""
    if view.depth is None or (known := view.mask & np.isfinite(view.depth))[view.mask].all():
        return view
    nearest: Array = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    return replace(view, depth=view.depth[known][nearest - 1])


def filled(outline: Pixels, shape: tuple[int, ...]) -> Mask:
    """The pixels within `outline`, in a picture of `shape`."""
    inside = np.zeros(shape, np.uint8)
    cv2.fillPoly(inside, [np.rint(outline).astype(np.int32)], 1)
    return inside.view(bool)
