"""Bringing new views into the frame of an object that is already known."""

from collections.abc import Sequence

import cv2
import numpy as np

from jostle.recognition.recogniser import Recogniser
from jostle.recognition.results import Detection
from jostle.recognition.silhouette import filled
from jostle.recognition.view import View
from jostle.runtime.arrays import Mask, Transform
from jostle.sensing.camera import Camera
from jostle.sensing.frame import PLAUSIBLE_DEPTH_M, Frame

_SURE_SCORE = 0.6
"""Every later pose from the view inherits this one, so it takes more than an ordinary detection."""

_ON_THE_MASK = 0.5
"""Share of the smaller of outline and mask that the two must have in common."""

_FLAT_DISTANCE = 3.0
"""From where a flat view is taken to be seen, in widths. Any distance gives the same picture."""


def locate(recogniser: Recogniser, view: View) -> Transform | None:
    """`T_object_view`, by finding in `view` the one object that `recogniser` knows; None unless sure."""
    if (seen := _as_seen(view)) is None:
        return None
    frame, T_camera_view = seen
    found = [d for d in recogniser.find(frame, min_score=_SURE_SCORE) if _is_on(d, view.mask)]
    if len(found) != 1 or found[0].T_camera_object is None:
        return None
    return np.asarray(np.linalg.inv(found[0].T_camera_object) @ T_camera_view)


def spread(views: Sequence[View], located: Sequence[Transform | None]) -> list[Transform | None]:
    """`T_object_view` for views that share a frame of their own: one that was located places the rest."""
    pairs = [(view.T_object_view, T) for view, T in zip(views, located, strict=True)]
    links = [T @ np.linalg.inv(own) for own, T in pairs if own is not None and T is not None]
    return [links[0] @ own if T is None and own is not None and links else T for own, T in pairs]


def _as_seen(view: View) -> tuple[Frame, Transform] | None:
    """The frame that shows `view`, and `T_camera_view`. None for a view with no size."""
    T_camera_view = np.eye(4)
    if view.depth is not None:
        return Frame(view.rgb, view.depth, view.camera), T_camera_view
    if view.width_m is None:
        return None
    x, y, width, height = cv2.boundingRect(view.mask.view(np.uint8))
    nearest, farthest = PLAUSIBLE_DEPTH_M
    T_camera_view[2, 3] = np.clip(_FLAT_DISTANCE * view.width_m, 2 * nearest, farthest / 2)
    focal, (rows, columns) = T_camera_view[2, 3] * width / view.width_m, view.mask.shape
    camera = Camera(columns, rows, focal, focal, x + (width - 1) / 2, y + (height - 1) / 2)
    return Frame(view.rgb, np.where(view.mask, T_camera_view[2, 3], np.nan), camera), T_camera_view


def _is_on(detection: Detection, mask: Mask) -> bool:
    inside = filled(detection.outline, mask.shape)
    smaller = min(np.count_nonzero(inside), np.count_nonzero(mask))
    return bool(np.count_nonzero(inside[mask]) > _ON_THE_MASK * smaller)
