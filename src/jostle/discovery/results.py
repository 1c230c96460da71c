"""What segmenting frames, and learning from a move, give back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from jostle.runtime.arrays import Array, Mask, Transform
from jostle.segmentation.method import Shape

State: TypeAlias = Literal["seen", "still", "moved", "shifted", "appeared", "disappeared"]


@dataclass(frozen=True, eq=False)
class Sighting:
    """One object in one frame."""

    frame: int
    """The frame's number in its input."""
    source: str
    mask: Mask
    T_camera_object: Transform | None
    """None where the object's turn since its first view is not known, as for a plain can."""
    time: float | None = None
    T_world_camera: Transform | None = None

    @property
    def T_world_object(self) -> Transform | None:
        if self.T_world_camera is None or self.T_camera_object is None:
            return None
        return np.asarray(self.T_world_camera @ self.T_camera_object)


@dataclass(frozen=True, eq=False)
class LearnedObject:
    """An object that moved, and the frames that showed it from its first move on."""

    name: str
    new: bool
    """False if it joined an entry that the library already had."""
    sightings: tuple[Sighting, ...]


@dataclass(frozen=True, eq=False)
class SegmentedObject:
    id: int
    """Its number in the labels of every frame."""
    box: tuple[int, int, int, int] | None
    """In the last frame; None if that does not show it."""
    shape: Shape | None
    """None with no depth, as are `T_after_before` and `centre`."""
    state: State
    """`seen` if there is only one frame. `appeared` and `disappeared` include being uncovered or hidden.

    `shifted` is a move in photos that show nothing still, so that it may have been the camera's.
    """
    moved: bool | None
    """None where that is not known."""
    T_after_before: Transform | None
    """From the first frame to the last, in the first's camera frame, without the camera's own motion."""
    rotation_known: bool
    """If False, the rotation in `T_after_before` is only one of those that fit."""
    centre: Array | None
    """The centroid of its visible points in [m], in the camera frame of the first frame that shows it."""
    name: str | None = None
    """What a library calls it."""
    score: float | None = None
    """Of the name."""
    path: Mapping[int, Transform] = field(default_factory=dict)
    """Like `T_after_before`, from the first frame that shows it to each of `frames` where that is known."""


@dataclass(frozen=True, eq=False)
class SegmentedFrame:
    source: str
    number: int
    time: float | None
    T_first_camera: Transform | None
    """The camera's pose, as the frames show it; None with no depth."""
    size: tuple[int, int]
    """Width and height."""
    runs: Array
    """Two rows: ids, and for how many pixels each goes on. So a long video takes little memory."""

    @property
    def labels(self) -> Array:
        """The id at each pixel, and 0 on the background."""
        return np.repeat(self.runs[0], self.runs[1]).reshape(self.size[::-1])


@dataclass(frozen=True, eq=False)
class Segmentation:
    objects: tuple[SegmentedObject, ...]
    """By id, from 1."""
    frames: tuple[SegmentedFrame, ...]

    def mask(self, id: int, frame: int = -1) -> Mask:
        """The pixels of one object in `frames[frame]`."""
        return np.asarray(self.frames[frame].labels == id)
