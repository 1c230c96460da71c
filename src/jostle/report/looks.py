"""Pictures of what a robot saw."""

from collections.abc import Collection, Mapping

import numpy as np

from jostle.geometry.transforms import apply, inverse
from jostle.report.drawing import draw_line, reduced
from jostle.report.masks import captioned, draw_arrow, fitted, tinted
from jostle.robot.events import Observed
from jostle.robot.pushing import Outcome
from jostle.runtime.arrays import Array, Pixels, Points, Rgb
from jostle.sensing.frame import Frame

_SIDE = 640
"""In [px]: the page holds two pictures for each of up to some hundred pushes."""

_PATH, _STROKE = (255, 255, 255), (255, 70, 70)
_NEAREST_M = 0.1

_SHOWN_M = 0.2
"""The path is drawn this far around the push. The rest is the way from home and back."""


def draw_look(look: Observed, filled: Collection[int], captions: Mapping[int, str]) -> Rgb:
    """Every thing is outlined, and those in `filled` are tinted too."""
    picture = reduced(look.frame.rgb, _SIDE)
    labels = fitted(look.labels, picture)
    outlined = tinted(picture, labels * ~np.isin(labels, list(filled)), 0.0)
    picture = tinted(outlined, labels * np.isin(labels, list(filled)))
    return captioned(picture, labels * np.isin(labels, list(captions)), captions)


def draw_push(before: Observed, thing: int, outcome: Outcome) -> Rgb:
    """The tip's measured path in white, and its stroke as a red arrow."""
    picture = draw_look(before, [thing], {})
    lowest = outcome.path[outcome.path[:, 2].argmin()]
    near = np.linalg.norm((outcome.path - lowest)[:, :2], axis=1) < _SHOWN_M
    draw_line(picture, _projected(outcome.path[near][::3], before.frame, picture), _PATH, 2)
    if len(stroke := _projected(outcome.path[outcome.stroke], before.frame, picture)):
        draw_arrow(picture, stroke[0], stroke[-1], _STROKE, 4)
    return picture


def _projected(points: Points, frame: Frame, picture: Array) -> Pixels:
    assert frame.camera is not None and frame.T_world_camera is not None
    ahead = apply(inverse(frame.T_world_camera), points)
    return frame.camera.resized(*picture.shape[1::-1]).project(ahead[ahead[:, 2] > _NEAREST_M])
