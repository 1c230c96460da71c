"""Moved bodies joined into objects over a sequence of frames."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from jostle.discovery.results import Sighting
from jostle.geometry.transforms import inverse
from jostle.recognition.view import View
from jostle.runtime.arrays import Mask, Transform
from jostle.runtime.errors import InputError
from jostle.segmentation.bodies import Change, MovedBody, MoveSettings, find_change
from jostle.segmentation.pixels import overlap, pixel_mask
from jostle.segmentation.scene import Scene, SceneSettings, frame_name
from jostle.segmentation.stillness import follow_still
from jostle.sensing.frame import Frame


@dataclass(frozen=True)
class TrackSettings:
    min_overlap: float = 0.5
    """IoU at which a body that moves is an object that moved earlier. Two bodies cannot both exceed it."""
    min_uncovered: float = 1.2
    """Growth of its mask at which an object that stood still is worth another view."""
    scene: SceneSettings = field(default_factory=SceneSettings)
    moves: MoveSettings = field(default_factory=MoveSettings)


@dataclass(eq=False)
class Track:
    """One object. Its frame is that of its first view."""

    sightings: list[Sighting] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
    viewed_area: int = 0
    """Pixels in the sighting that the last view was cut from."""


class _Place(NamedTuple):
    cells: Mask
    T_camera_object: Transform | None

    def moved(self, cells: Mask, T_after_before: Transform | None) -> _Place:
        if self.T_camera_object is None or T_after_before is None:
            return _Place(cells, None)
        return _Place(cells, T_after_before @ self.T_camera_object)


def track_moves(frames: Iterable[Frame], settings: TrackSettings, rng: np.random.Generator) -> list[Track]:
    """Every object that moved, from its first move on. No more than three frames are held at a time."""
    scenes = (Scene.from_frame(frame, settings.scene, rng) for frame in frames)
    previous = next(scenes, None)
    if previous is None:
        raise InputError("Learning from a move needs at least two frames, but got none.")
    tracker, rest, change = _Tracker(settings), previous, None
    for scene in scenes:
        _check_sizes(previous.frame, scene.frame)
        change = find_change(previous, scene, settings.moves, rng)
        # A slow move is too small between neighbouring frames, but adds up since the last one seen.
        if not change.bodies and rest is not previous:
            since_rest = find_change(rest, scene, settings.moves, rng)
            change = since_rest if since_rest.bodies else change
        tracker.advance(change)
        previous, rest = scene, scene if change.bodies else rest
        tracker.keep_only(previous, rest)
    if change is None:
        raise InputError(
            f"{frame_name(previous.frame)} is the only frame. "
            "Learning from a move needs at least two: one before it and one after."
        )
    return tracker.tracks


def _check_sizes(before: Frame, after: Frame) -> None:
    if before.rgb.shape != after.rgb.shape:
        (height, width, _), (first_height, first_width, _) = after.rgb.shape, before.rgb.shape
        raise InputError(
            f"{frame_name(after)} is {width}×{height}, but {frame_name(before)} is "
            f"{first_width}×{first_height}. Give frames of one size, from one camera."
        )


class _Tracker:
    def __init__(self, settings: TrackSettings) -> None:
        self.tracks: list[Track] = []
        self._settings = settings
        self._places: dict[Scene, dict[Track, _Place]] = {}

    def advance(self, change: Change) -> None:
        """Carry every object from the change's first scene into its second."""
        waiting, places = dict(self._places.get(change.before, {})), {}
        for body in change.bodies:
            track, place = self._claim(waiting, body) or self._start(change.before, body.before)
            places[track] = place.moved(body.after, body.T_after_before if body.rotation_known else None)
            self._record(track, change.after, places[track], min_area=0)
        followed = follow_still(
            change, [place.cells for place in waiting.values()], self._settings.moves.claims
        )
        for (track, place), cells in zip(waiting.items(), followed, strict=True):
            if cells is not None:
                places[track] = place.moved(cells, change.T_after_before)
                self._record(
                    track, change.after, places[track], self._settings.min_uncovered * track.viewed_area
                )
        self._places[change.after] = places

    def keep_only(self, *scenes: Scene) -> None:
        self._places = {scene: self._places.get(scene, {}) for scene in scenes}

    def _claim(self, waiting: dict[Track, _Place], body: MovedBody) -> tuple[Track, _Place] | None:
        """Take the object that `body` is out of `waiting`, if it is there."""
        for track, place in waiting.items():
            if overlap(place.cells, body.before) > self._settings.min_overlap:
                return track, waiting.pop(track)
        return None

    def _start(self, scene: Scene, cells: Mask) -> tuple[Track, _Place]:
        mask = pixel_mask(scene, cells)
        view = View.from_frame(scene.frame, mask)
        place = _Place(cells, _inverse_if_known(view.T_object_view))
        sighting = Sighting(scene.frame.number, scene.frame.source, mask, place.T_camera_object)
        self.tracks.append(Track([sighting], [view], int(mask.sum())))
        return self.tracks[-1], place

    def _record(self, track: Track, scene: Scene, place: _Place, min_area: float) -> None:
        """Note a sighting, and take a view from it if it has more than `min_area` pixels."""
        mask = pixel_mask(scene, place.cells)
        track.sightings.append(Sighting(scene.frame.number, scene.frame.source, mask, place.T_camera_object))
        if mask.sum() > min_area:
            view = View.from_frame(scene.frame, mask)
            track.views.append(replace(view, T_object_view=_inverse_if_known(place.T_camera_object)))
            track.viewed_area = int(mask.sum())


def _inverse_if_known(T: Transform | None) -> Transform | None:
    return None if T is None else inverse(T)
