"""Whether a view shows anything that an object's stored views do not."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from jostle.geometry.transforms import apply, inverse
from jostle.recognition.view import View
from jostle.runtime.arrays import Array, Points

_SAME_DIRECTION = math.radians(12)
"""Less than a quarter of the tilt over which a view is found, and than the turn of an ordinary push."""

_FINER = 1.4
"""A view whose pixels are finer by this factor shows new detail."""

_SHOWN = 0.93
"""Share of its points that stored views must show. The rest is what a ragged rim accounts for."""

_SAME_DEPTH = 0.015
"""As a share of the distance."""


def adds_nothing(view: View, stored: Iterable[View]) -> bool:
    """Only a view with depth that is registered in the object's frame can be known to add nothing."""
    if view.depth is None or view.T_object_view is None:
        return False
    points = apply(view.T_object_view, view.cloud(500)[0])
    shown, centre = np.zeros(len(points), bool), points.mean(axis=0)
    for other in stored:
        if other.depth is None or other.T_object_view is None or other.pixel_m > _FINER * view.pixel_m:
            continue
        ours, theirs = view.T_object_view[:3, 3] - centre, other.T_object_view[:3, 3] - centre
        if ours @ theirs > math.cos(_SAME_DIRECTION) * np.linalg.norm(ours) * np.linalg.norm(theirs):
            shown |= _shows(other, apply(inverse(other.T_object_view), points))
    return bool(shown.mean() >= _SHOWN)


def _shows(view: View, points: Points) -> Array:
    """Whether the view has the object near each point, and nothing of it in front."""
    assert view.camera is not None and view.depth is not None
    depth = np.where(view.mask & np.isfinite(view.depth), view.depth, np.float32(0))
    farthest = cv2.dilate(depth, np.ones((5, 5), np.uint8))
    pixels = view.camera.project(points).astype(np.float32)
    return np.asarray(
        cv2.remap(farthest, pixels[None], None, cv2.INTER_NEAREST)[0] > points[:, 2] * (1 - _SAME_DEPTH)
    )
