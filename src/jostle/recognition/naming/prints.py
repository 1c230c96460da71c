"""What `find` says of a segmented view."""

from collections.abc import Callable

import cv2
import numpy as np

from jostle.recognition.results import Detection
from jostle.recognition.view import View
from jostle.sensing.frame import Frame

_LEAST_SCORE = 0.2
"""Below what `find` reports by itself, since colours and shape have their say too."""

_COVERED = 0.4
"""Share of the mask that an outline must cover, so that a neighbour or a shared logo does not count."""


def scores_on(view: View, find: Callable[[Frame, float], list[Detection]]) -> dict[str, float]:
    """The best score of each object that is found on the view's mask."""
    scores: dict[str, float] = {}
    for detection in find(Frame(view.rgb, view.depth, view.camera), _LEAST_SCORE):
        inside = np.zeros(view.mask.shape, np.uint8)
        cv2.fillPoly(inside, [np.rint(detection.outline).astype(np.int32)], 1)
        if inside[view.mask].mean() >= _COVERED:
            scores.setdefault(detection.name, detection.score)
    return scores
