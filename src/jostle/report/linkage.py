"""Pictures of links and joints."""

import cv2
import numpy as np

from jostle.articulation.results import Articulation, Joint
from jostle.geometry.transforms import apply, inverse
from jostle.report.drawing import PALETTE, Box, Colour, draw_label, draw_line, shortened
from jostle.runtime.arrays import Array, Pixels, Points, Rgb

_DOTS = 500
"""The most that are drawn of a link."""

_AXIS = (255, 255, 255)
_PIVOT = (255, 40, 40)

_EDGES = np.array([(a, a + bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])
"""Pairs of a box's corners."""


def link_colour(found: Articulation, name: str) -> Colour:
    return PALETTE[[link.name for link in found.links].index(name) % len(PALETTE)]


def draw_linkage(picture: Rgb, found: Articulation, place: int) -> Rgb:
    """Each link's points, and each joint's axis, pivot and value, on a frame at any size."""
    for link in found.links:
        points = apply(link.poses[place], link.points[:: 1 + len(link.points) // _DOTS])
        for pixel in np.rint(_pixels(picture, found, points)).astype(int).tolist():
            cv2.circle(picture, pixel, 2, link_colour(found, link.name), cv2.FILLED, cv2.LINE_AA)
    return _with_joints(picture, found, place)


def draw_model(picture: Rgb, found: Articulation) -> Rgb:
    """The boxes of the written model, on the first frame."""
    model = found.as_model()
    origins: dict[str, Array] = {}
    for name, written in zip(found.shapes(), model.links, strict=True):
        origins[written.name] = written.position + (origins[written.mount.parent] if written.mount else 0)
        for box in written.boxes:
            corners = apply(inverse(model.T_model_source), box.corners + origins[written.name])
            if len(pixels := _pixels(picture, found, corners)) == len(corners):
                lines = list(np.rint(pixels[_EDGES]).astype(np.int32))
                cv2.polylines(picture, lines, False, link_colour(found, name), 1, cv2.LINE_AA)
    return _with_joints(picture, found, 0)


def value_text(joint: Joint, value: float, metric: bool) -> str:
    if joint.type == "revolute":
        return f"{round(np.degrees(value))}°"
    return f"{round(1000 * value)} mm" if metric else f"{round(value, 3) + 0:.3f}"


def _with_joints(picture: Rgb, found: Articulation, place: int) -> Rgb:
    labels: list[Box] = []
    for joint in found.joints:
        along = joint.origin + np.outer([-0.5, 0, 0.5], joint.length * joint.axis)
        line = _pixels(picture, found, apply(found.link(joint.parent).poses[place], along))
        if len(line) < len(along):
            continue
        draw_line(picture, line, _AXIS, 2)
        for colour, radius in ((_AXIS, 6), (_PIVOT, 4)):
            cv2.circle(
                picture, np.rint(line[1]).astype(int).tolist(), radius, colour, cv2.FILLED, cv2.LINE_AA
            )
        value = value_text(joint, joint.values[place], found.metric)
        text = f"{shortened(joint.child)}  {value}{'' if joint.sure else '  (not sure)'}"
        labels.append(draw_label(picture, text, line - (0, 14), link_colour(found, joint.child), labels))
    return picture


def _pixels(picture: Rgb, found: Articulation, points: Points) -> Pixels:
    """Of those points that are in front of the camera."""
    assert found.camera is not None
    camera = found.camera.resized(picture.shape[1], picture.shape[0])
    return camera.project(points[points[:, 2] > 0]).clip(-1e5, 1e5)
