"""Searching through a lens. A homography fits a flat face only in a pinhole's picture."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from jostle.recognition.detection import box_of
from jostle.recognition.results import Detection
from jostle.runtime.arrays import Pixels
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame
from jostle.sensing.lens import straightened

_NEGLIGIBLE = 0.005
"""Of the picture's width. A lens that moves no pixel further costs an outline less than resampling would."""

_PIECES = 12
"""Into which each side of an outline is cut, to be bent."""

_OUTLINE_TOLERANCE = 0.25
"""In [px]: points that are this near to a straight side are dropped again."""


def straight(frame: Frame) -> Frame:
    """As the pinhole of its camera would have taken it."""
    camera = frame.camera
    if camera is None or not _matters(camera):
        return frame
    return Frame(
        straightened(frame.rgb, camera),
        None if frame.depth is None else straightened(frame.depth, camera),
        camera.pinhole,
        source=frame.source,
        number=frame.number,
        time=frame.time,
        T_world_camera=frame.T_world_camera,
    )


def in_pixels_of(frame: Frame, detections: Sequence[Detection]) -> list[Detection]:
    """Of detections in `straight(frame)`. Their poses are the same in both."""
    camera = frame.camera
    if camera is None or not _matters(camera):
        return list(detections)
    outlines = (_bent(detection.outline, camera) for detection in detections)
    return [replace(d, outline=o, box=box_of(o, frame)) for d, o in zip(detections, outlines, strict=True)]


@lru_cache(maxsize=16)
def _matters(camera: Camera) -> bool:
    rim = np.indices((3, 3)).reshape(2, -1).T * (camera.width, camera.height) / 2
    shifts = camera.backproject(rim) @ camera.matrix[:2].T - rim
    return bool(np.abs(shifts).max() > _NEGLIGIBLE * camera.width)


def _bent(outline: Pixels, camera: Camera) -> Pixels:
    """Outside the picture the lens is not known, so an outline goes on straight from its edge."""
    points = np.linspace(outline, np.roll(outline, -1, axis=0), _PIECES, endpoint=False, axis=1).reshape(
        -1, 2
    )
    within = points.clip(0, (camera.pinhole.width - 1, camera.pinhole.height - 1))
    curve = (camera.bend(within) + points - within).astype(np.float32)
    return np.reshape(cv2.approxPolyDP(curve, _OUTLINE_TOLERANCE, closed=True), (-1, 2))
