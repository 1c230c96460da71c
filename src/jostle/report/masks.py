"""Pictures of masks and motions."""

from collections.abc import Mapping

import cv2
import numpy as np

from jostle.discovery.results import Segmentation, SegmentedObject
from jostle.geometry.transforms import rotation_angle
from jostle.report.drawing import PALETTE, Box, Colour, draw_label, draw_line, reduced, shortened
from jostle.runtime.arrays import Array, Mask, Pixels, Rgb

_TINT = 0.4
"""Share of an object's colour in its pixels."""

_ARROW_HEAD = np.array([[[-0.87, -0.5], [0.5, -0.87]], [[0, 0], [0, 0]], [[-0.87, 0.5], [-0.5, -0.87]]])
"""Its three corners, from the arrow's direction."""


def draw_masks(rgb: Rgb, result: Segmentation, index: int) -> Rgb:
    """Each object of `result.frames[index]` tinted, with its id and its name or shape."""
    picture = reduced(rgb)
    labels = fitted(result.frames[index].labels, picture)
    captions = {t.id: f"{t.id}  {shortened(t.name or t.shape or t.state)}" for t in result.objects}
    return captioned(tinted(picture, labels), labels, captions)


def draw_motions(last_rgb: Rgb, result: Segmentation) -> Rgb:
    """The objects that moved or appeared, and an arrow from the outline that each had in the first frame."""
    picture = reduced(last_rgb)
    changed = [thing for thing in result.objects if thing.state != "still"]
    before, after = (fitted(result.frames[index].labels, picture) for index in (0, -1))
    after *= np.isin(after, [thing.id for thing in changed])
    picture = tinted(picture, after)
    for thing in changed:
        was, now = before == thing.id, after == thing.id
        cv2.drawContours(picture, _outlines(was), -1, _colour(thing.id), 1, cv2.LINE_AA)
        if was.any() and now.any():
            draw_arrow(picture, _middle(was), _middle(now), _colour(thing.id))
    gone = before * np.isin(before, [thing.id for thing in changed if thing.state == "disappeared"])
    return captioned(
        picture, np.where(after > 0, after, gone), {t.id: f"{t.id}  {_caption(t)}" for t in changed}
    )


def _caption(thing: SegmentedObject) -> str:
    if thing.T_after_before is None or not thing.rotation_known:
        return thing.state
    return f"moved, turned {np.degrees(rotation_angle(thing.T_after_before)):.0f}°"


def fitted(labels: Array, picture: Rgb) -> Array:
    return cv2.resize(labels, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def tinted(picture: Rgb, labels: Array, tint: float = _TINT) -> Rgb:
    for id in np.unique(labels[labels > 0]):
        mask = labels == id
        picture[mask] = (1 - tint) * picture[mask] + tint * np.array(_colour(id))
        cv2.drawContours(picture, _outlines(mask), -1, _colour(id), 1 + max(picture.shape) // 1000)
    return picture


def captioned(picture: Rgb, labels: Array, captions: Mapping[int, str]) -> Rgb:
    boxes: list[Box] = []
    for id in np.unique(labels[labels > 0]):
        outline = max(_outlines(labels == id), key=len)[:, 0]
        boxes.append(draw_label(picture, captions[id], outline, _colour(id), boxes))
    return picture


def draw_arrow(picture: Rgb, start: Pixels, end: Pixels, colour: Colour, thinnest: int = 2) -> None:
    stroke = max(thinnest, round(max(picture.shape) / 500))
    head = _ARROW_HEAD @ (end - start) * 5 * stroke / max(float(np.linalg.norm(end - start)), 1)
    draw_line(picture, np.vstack([start, end, end + head]), colour, stroke)


def _outlines(mask: Mask) -> list[Array]:
    return list(cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])


def _middle(mask: Mask) -> Pixels:
    return np.asarray(np.argwhere(mask).mean(axis=0)[::-1])


def _colour(id: int) -> Colour:
    return PALETTE[(id - 1) % len(PALETTE)]
