"""What is known of the objects in a frame, in the form that every export takes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Mask, Points, Transform


class ColouredMesh(NamedTuple):
    vertices: Points
    faces: Array
    """(n, 3) numbers of vertices, anticlockwise from outside."""
    colours: Array
    """RGB uint8, of the vertices."""


@dataclass(frozen=True, eq=False)
class ObjectShape:
    """An object's surface in its own frame, which is made only when it is needed."""

    number: int
    """From 1. Shapes of one number are the same."""
    load: Callable[[], ColouredMesh]


@dataclass(frozen=True, eq=False)
class Label:
    """One object in one frame."""

    name: str
    mask: Mask
    whole: bool = False
    """Whether `mask` takes in the parts that something hides."""
    track: int | None = None
    """The same for this object in every frame."""
    score: float | None = None
    T_camera_object: Transform | None = None
    shape: ObjectShape | None = None


def xywh_of(mask: Mask) -> list[int]:
    """x, y, width and height, as COCO and BOP have it."""
    return list(cv2.boundingRect(mask.view(np.uint8)))
