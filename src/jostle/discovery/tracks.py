"""The views and poses of the objects that moved in a sequence of frames."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from jostle.discovery.following import Place, Sight, Step
from jostle.discovery.moments import steps
from jostle.discovery.results import Sighting
from jostle.geometry.transforms import inverse
from jostle.recognition.view import View
from jostle.runtime.arrays import Transform
from jostle.runtime.errors import InputError
from jostle.segmentation.choice import ByDepth
from jostle.segmentation.method import Method
from jostle.segmentation.scene import frame_name
from jostle.sensing.frame import Frame

_STRAY = 0.02
"""In [m] of depth, beyond the points that a hypothesis rests on."""


@dataclass(frozen=True)
class TrackSettings:
    min_uncovered: float = 1.2
    """Growth of its mask at which an object that stood still is worth another view."""
    method: Method[Any] = field(default_factory=ByDepth)


@dataclass(eq=False)
class Track:
    """One object. Its frame is that of its first view."""

    sightings: list[Sighting] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
    viewed_area: int = 0
    """Pixels in the sighting that the last view was cut from."""


def track_moves(frames: Iterable[Frame], settings: TrackSettings, rng: np.random.Generator) -> list[Track]:
    """Every object that moved, from its first move on. No more than three frames are held at a time.

    What turns out to be a part of another is left out, unless it was once seen to move without that one.
    """
    recorders: dict[int, _Recorder] = {}
    names, distinct = [], set[frozenset[int]]()
    for step in steps(frames, settings.method, rng):
        names.append(frame_name(step.after.seen.frame))
        for part, whole in step.merged.items():
            if frozenset((part, whole)) not in distinct:
                recorders.pop(part, None)
        distinct |= _told_apart(step)
        for number in step.moved:
            if (place := step.before.places[number]).id not in recorders:
                recorders[place.id] = _Recorder(step.before, number)
        for number, place in step.after.places.items():
            if recorder := recorders.get(place.id):
                growth = 0 if number in step.moved else settings.min_uncovered
                recorder.record(step.after, number, growth * recorder.track.viewed_area)
        del step
    if not names:
        raise InputError("Learning from a move needs at least two frames, but got none.")
    if len(names) == 1:
        raise InputError(
            f"{names[0]} is the only frame. "
            "Learning from a move needs at least two: one before it and one after."
        )
    return [recorder.track for recorder in recorders.values()]


def _told_apart(step: Step[Any]) -> set[frozenset[int]]:
    """The pairs of ids that `step` followed, and saw to be two bodies."""
    before, after = ({place.id for place in sight.places.values()} for sight in (step.before, step.after))
    moved = {step.after.places[number].id for number in step.moved}
    return {frozenset((one, other)) for one in moved for other in before & after}


def view_of(sight: Sight[Any], *numbers: int) -> View:
    """An outline that was taken from colour holds some depth of what lies behind, which is left out."""
    frame, mask = sight.seen.frame, np.isin(sight.seen.labels, numbers)
    if not frame.has_own_depth and frame.depth is not None:
        own = frame.depth[np.isin(sight.seen.support, numbers) & np.isfinite(frame.depth)]
        if len(own):
            stray = mask & ((frame.depth < own.min() - _STRAY) | (frame.depth > own.max() + _STRAY))
            frame = Frame(frame.rgb, np.where(stray, np.nan, frame.depth), frame.camera)
    return View.from_frame(frame, mask)


class _Recorder:
    def __init__(self, sight: Sight[Any], number: int) -> None:
        self.track, self._first = Track(), sight.places[number]
        self._T_object_first = view_of(sight, number).T_object_view
        self.record(sight, number, min_area=0)

    def record(self, sight: Sight[Any], number: int, min_area: float) -> None:
        """Note a sighting, and take a view from it if it has more than `min_area` pixels."""
        frame, mask = sight.seen.frame, sight.mask(number)
        T_object_camera = self._pose(sight.places[number])
        T_camera_object = None if T_object_camera is None else inverse(T_object_camera)
        self.track.sightings.append(
            Sighting(frame.number, frame.source, mask, T_camera_object, frame.time, frame.T_world_camera)
        )
        if (area := int(np.count_nonzero(mask))) > min_area:
            self.track.views.append(replace(view_of(sight, number), T_object_view=T_object_camera))
            self.track.viewed_area = area

    def _pose(self, place: Place) -> Transform | None:
        """`T_object_camera`, unless the object has turned by an unknown angle since its first view."""
        if self._T_object_first is None or place.doubts > self._first.doubts:
            return None
        if place is self._first:
            return self._T_object_first
        return np.asarray(self._T_object_first @ self._first.T_now_start @ inverse(place.T_now_start))
