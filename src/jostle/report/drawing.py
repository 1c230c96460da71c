"""Annotated pictures."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TypeAlias

import cv2
import numpy as np

from jostle.recognition.results import Detection
from jostle.recognition.view import View
from jostle.runtime.arrays import Pixels, Rgb, Transform
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame

Colour: TypeAlias = tuple[int, int, int]
Box: TypeAlias = tuple[int, int, int, int]

_LONGEST_SIDE = 2560
"""In [px]. A larger picture is drawn smaller: it is for looking at, and the numbers are in the JSON."""

_THUMBNAIL_SIDE = 320
_LONGEST_LABEL = 28
"""In characters."""

# All are light, so that dark text and a dark rim stand out against them.
PALETTE = (
    (255, 214, 0), (0, 229, 255), (118, 255, 3), (255, 128, 213), (255, 158, 64), (179, 157, 255),
    (100, 255, 190), (255, 138, 128), (130, 190, 255), (220, 231, 117),
)  # fmt: skip
_WHITE = (255, 255, 255)
_DARK = (20, 20, 20)
_AXES = ((255, 60, 60), (40, 220, 60), (70, 120, 255))
_SUBPIXEL_BITS = 4


def annotate(frame: Frame, detections: Sequence[Detection], colours: Mapping[str, Colour]) -> Rgb:
    """Outlines, numbered labels, and for each pose its axes: x red, y green, z blue."""
    picture = reduced(frame.rgb)
    scale = picture.shape[1] / frame.rgb.shape[1]
    stroke = max(2, round(max(picture.shape) / 500))
    outlines = [(detection.outline + 0.5) * scale - 0.5 for detection in detections]
    for detection, outline in zip(detections, outlines, strict=True):
        draw_line(picture, np.vstack([outline, outline[:1]]), colours[detection.name], stroke)
        if frame.camera is not None and detection.T_camera_object is not None:
            camera = frame.camera.resized(picture.shape[1], picture.shape[0])
            _draw_axes(picture, camera, detection.T_camera_object, outline, stroke)
    labels: list[Box] = []
    for number, (detection, outline) in enumerate(zip(detections, outlines, strict=True), start=1):
        track = "" if detection.track is None else f" #{detection.track}"
        text = f"{number}  {shortened(detection.name)}{track}  {detection.score:.2f}"
        labels.append(draw_label(picture, text, outline, colours[detection.name], labels))
    return picture


def colours_for(names: Sequence[str]) -> Mapping[str, Colour]:
    """A colour for each name, to be used in every picture, and white for a name that comes later."""
    return defaultdict(lambda: _WHITE, zip(names, cycle(PALETTE)))


def view_thumbnail(view: View) -> Rgb:
    """The view with all that is not the object faded, to show what was learned."""
    picture = reduced(view.rgb, _THUMBNAIL_SIDE)
    mask = cv2.resize(view.mask.view(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    picture[mask == 0] = picture[mask == 0] // 3 + 85
    rims = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(picture, rims, -1, PALETTE[0], 1, cv2.LINE_AA)


def reduced(rgb: Rgb, side: int = _LONGEST_SIDE) -> Rgb:
    size = np.maximum(np.rint(np.array(rgb.shape[1::-1]) * min(1, side / max(rgb.shape))), 1).astype(int)
    return cv2.resize(rgb, size.tolist(), interpolation=cv2.INTER_AREA)


def shortened(name: str) -> str:
    text = "".join(character if character.isprintable() else " " for character in name)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


def draw_line(picture: Rgb, pixels: Pixels, colour: Colour, stroke: int) -> None:
    points = [np.rint(pixels.clip(-1e5, 1e5) * 2**_SUBPIXEL_BITS).astype(np.int32)]
    for ink, thickness in ((_DARK, stroke + 2), (colour, stroke)):
        cv2.polylines(picture, points, False, ink, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def _draw_axes(
    picture: Rgb, camera: Camera, T_camera_object: Transform, outline: Pixels, stroke: int
) -> None:
    origin = T_camera_object[:3, 3]
    length_m = 0.35 * np.ptp(outline, axis=0).min() * origin[2] / camera.fx
    for axis in (2, 1, 0):
        ends = np.array([origin, origin + length_m * T_camera_object[:3, axis]])
        if (ends[:, 2] > 0).all():
            draw_line(picture, camera.project(ends), _AXES[axis], stroke)


def draw_label(
    picture: Rgb, text: str, outline: Pixels, colour: Colour, others: Sequence[Box], size: int = 12
) -> Box:
    """Above the outline's top, or as far below that as it takes to clear `others`. `size` is the least."""
    face, size = cv2.FontFace("sans"), max(size, round(max(picture.shape) / 64))
    width, height = cv2.getTextSize((0, 0), text, (0, 0), face, size, 500)[2] + size // 2, size * 7 // 5
    top = outline[outline[:, 1].argmin()]
    x = max(0, min(round((top[0] + outline[:, 0].mean() - width) / 2), picture.shape[1] - width))
    y = max(0, round(top[1]) - height)
    for x0, y0, x1, y1 in sorted(others, key=lambda box: box[1]):
        if x < x1 and x0 < x + width and y < y1 and y0 < y + height:
            y = y1 + 1
    cv2.rectangle(picture, (x, y), (x + width, y + height), colour, cv2.FILLED)
    cv2.putText(picture, text, (x + size // 4, y + size * 21 // 20), _DARK, face, size, 500)
    return x, y, x + width, y + height
