"""Whether a library already knows an object that moved."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.discovery.tracks import Track
from jostle.library import Library
from jostle.recognition.results import Detection
from jostle.recognition.view import View
from jostle.runtime.arrays import Transform
from jostle.segmentation.pixels import overlap
from jostle.sensing.frame import Frame


@dataclass(frozen=True)
class IdentitySettings:
    min_score: float = 0.7
    """Well above what `find` reports: a twin is easily merged later, but a wrong merge cannot be undone."""
    min_overlap: float = 0.5
    """IoU of the outline and the mask, so that a logo that two packages share is not enough."""


class Identity(NamedTuple):
    name: str
    T_track_object: Transform | None
    """From the known object's frame to the track's."""


def identify(
    library: Library, track: Track, among: Collection[str], settings: IdentitySettings
) -> Identity | None:
    """The object, of those named in `among`, that is found most surely in place of any view of `track`."""
    if not among:
        return None
    found = [
        (detection, view)
        for view in track.views
        for detection in library.find(Frame(view.rgb, view.depth, view.camera), settings.min_score, among)
        if _overlap(detection, view) >= settings.min_overlap
    ]
    if not found:
        return None
    found.sort(key=lambda pair: -pair[0].score)
    name = found[0][0].name
    for detection, view in found:
        if (
            detection.name == name
            and detection.T_camera_object is not None
            and view.T_object_view is not None
        ):
            return Identity(name, view.T_object_view @ detection.T_camera_object)
    return Identity(name, None)


def _overlap(detection: Detection, view: View) -> float:
    inside = np.zeros(view.mask.shape, np.uint8)
    cv2.fillPoly(inside, [np.rint(detection.outline).astype(np.int32)], (1,))
    return overlap(inside > 0, view.mask)
