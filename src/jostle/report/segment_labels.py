"""Segmentations as labels."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from jostle.discovery.results import Segmentation, SegmentedObject
from jostle.formats.labels import Label, ObjectShape
from jostle.geometry.transforms import inverse
from jostle.recognition.meshing import mesh_of
from jostle.recognition.view import View
from jostle.runtime.arrays import Mask, Transform
from jostle.sensing.frame import Frame

UNNAMED = "object"


class SegmentLabeller:
    """Takes the frames of segmentations in order. An object's shape is what its first frame shows of it."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._shapes: dict[int, tuple[ObjectShape, Transform, int]] = {}
        """By id: the shape, its `T_first_object` when it was first seen, and in which frame that was."""

    def labels(self, frame: Frame, result: Segmentation, index: int) -> Iterator[Label]:
        """Of `result.frames[index]`, which is `frame`."""
        if index == 0:
            self._shapes.clear()
        ids, T_first_camera = result.frames[index].labels, result.frames[index].T_first_camera
        for thing in result.objects:
            if not (mask := ids == thing.id).any():
                continue
            shape, pose = None, None
            if T_first_camera is not None and self._has_shape(thing, frame, mask, T_first_camera, index):
                shape, T_first_object, since = self._shapes[thing.id]
                motion = _motion(thing, since, index)
                pose = None if motion is None else inverse(T_first_camera) @ motion @ T_first_object
            track = thing.id if len(result.frames) > 1 else None
            yield Label(thing.name or UNNAMED, mask, False, track, thing.score, pose, shape)

    def _has_shape(
        self, thing: SegmentedObject, frame: Frame, mask: Mask, T_first_camera: Transform, index: int
    ) -> bool:
        if thing.id not in self._shapes and (view := View.from_frame(frame, mask)).T_object_view is not None:
            shape = ObjectShape(next(self._numbers), lambda: mesh_of([view]))
            self._shapes[thing.id] = shape, T_first_camera @ inverse(view.T_object_view), index
        return thing.id in self._shapes


def _motion(thing: SegmentedObject, since: int, index: int) -> Transform | None:
    """From the frame `since` to the frame `index`, where a segmentation tells that."""
    if index == since:
        return np.eye(4)
    return thing.path[index] @ inverse(thing.path[since]) if thing.path.keys() >= {since, index} else None
