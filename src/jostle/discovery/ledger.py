"""The account of followed objects that becomes a `Segmentation`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from jostle.discovery.following import Place, Sight, Step
from jostle.discovery.results import Segmentation, SegmentedFrame, SegmentedObject, State
from jostle.geometry.transforms import apply, inverse
from jostle.runtime.arrays import Array, Points
from jostle.runtime.errors import InputError
from jostle.segmentation.labels import members, nearest_labels
from jostle.segmentation.method import Shape
from jostle.sensing.frame import Frame

if TYPE_CHECKING:
    from jostle.library import Library
    from jostle.recognition.naming.namer import Match

_SAMPLES = 1000
"""Pixels of an object that stand for its points."""


@dataclass(frozen=True)
class _Entry:
    """One object in one frame."""

    place: Place
    shape: Shape
    box: tuple[int, int, int, int]
    centre: Array | None


class Ledger:
    """Keeps what the result needs, and none of the frames."""

    def __init__(self, library: Library | None) -> None:
        self._library = library
        self._frames: dict[int, SegmentedFrame] = {}
        self._entries: dict[int, dict[int, _Entry]] = {}
        self._wholes: dict[int, int] = {}
        self._matches: dict[int, list[Match]] = {}

    def enter(self, step: Step[Any]) -> None:
        self._wholes |= step.merged
        for whole in set(step.split.values()):
            self._split_earlier(
                step.before, whole, {whole, *(p for p, w in step.split.items() if w == whole)}
            )
        for sight in (step.after,) if step.before is step.after else (step.before, step.after):
            self._note(sight)
            for number, place in sight.places.items():
                if self._library is not None and (place.id not in self._matches or number in step.moved):
                    found = self._library.classify(sight.seen.frame, sight.mask(number))
                    self._matches.setdefault(place.id, []).extend(found[:1])

    def result(self) -> Segmentation:
        if not self._frames:
            raise InputError("Segmenting needs at least one frame, but got none.")
        ids = sorted({self._whole(id) for entries in self._entries.values() for id in entries})
        final = {id: number for number, id in enumerate(ids, start=1)}
        most = max([*ids, *self._wholes], default=0)
        table = np.array([final.get(self._whole(id), 0) for id in range(most + 1)], np.int32)
        frames = (replace(f, runs=np.stack([table[f.runs[0]], f.runs[1]])) for f in self._frames.values())
        return Segmentation(tuple(self._object(id, final[id]) for id in ids), tuple(frames))

    def _whole(self, id: int) -> int:
        """A part that shows by itself in the last frame is no part after all."""
        parts = set(self._entries[len(self._entries) - 1])
        while id in self._wholes and id not in parts:
            parts.add(id)
            id = self._wholes[id]
        return id

    def _note(self, sight: Sight[Any]) -> None:
        frame, labels = sight.seen.frame, sight.seen.labels
        self._entries[sight.index] = {
            place.id: _Entry(place, sight.seen.shapes[number], *_extent(frame, pixels))
            for number, pixels in members(labels).items()
            for place in [sight.places[number]]
        }
        self._frames[sight.index] = SegmentedFrame(
            frame.source,
            frame.number,
            frame.time,
            inverse(sight.T_camera_first),
            labels.shape[::-1],
            _runs(labels, _ids(sight)),
        )

    def _split_earlier(self, sight: Sight[Any], whole: int, pieces: set[int]) -> None:
        """Divide an object in the other frames too, by carrying the points of its pieces to where it was."""
        frame, places = sight.seen.frame, {place.id: place for place in sight.places.values()}
        earlier = [n for n, entries in self._entries.items() if whole in entries and n != sight.index]
        if not earlier or frame.camera is None:
            return
        pixels = members(_ids(sight).take(sight.seen.labels))
        clouds = {id: points for id in pieces & pixels.keys() if len(points := _points(frame, pixels[id]))}
        for index in earlier:
            entry, labels = self._entries[index][whole], self._frames[index].labels
            T, seeds = entry.place.T_now_start @ inverse(places[whole].T_now_start), np.zeros_like(labels)
            for id, points in clouds.items():
                at = np.nan_to_num(frame.camera.project(apply(T, points))).clip(
                    0, np.array(labels.shape[::-1]) - 1
                )
                seeds[*np.rint(at[:, ::-1]).astype(int).T] = id
                self._entries[index][id] = replace(
                    entry, place=replace(entry.place, id=id), centre=apply(T, points).mean(axis=0)
                )
            if seeds[labels == whole].any():
                labels[labels == whole] = nearest_labels(seeds, labels == whole)
                self._frames[index] = replace(
                    self._frames[index], runs=_runs(labels, np.arange(labels.max() + 1))
                )

    def _object(self, id: int, final_id: int) -> SegmentedObject:
        end = len(self._frames) - 1
        entries = [entries[id] for entries in self._entries.values() if id in entries]
        place, last = entries[-1].place, self._entries[end].get(id)
        throughout = end > 0 and place.start == 0 and last is not None
        moved = place.moves > 0 if throughout or place.moves else None
        T = None
        if throughout:
            T = self._frames[end].T_first_camera @ place.T_now_start if moved else np.eye(4)
        match = max(self._matches.get(id, ()), key=lambda match: match.score, default=None)
        return SegmentedObject(
            final_id,
            last.box if last else None,
            entries[-1].shape,
            _state(end, moved, last is not None),
            moved,
            T,
            throughout and place.rotation_known and place.doubts == 0,
            entries[0].centre,
            *(match or ()),
        )


def _state(end: int, moved: bool | None, in_last: bool) -> State:
    if end == 0:
        return "seen"
    if not in_last:
        return "disappeared"
    return "appeared" if moved is None else "moved" if moved else "still"


def _ids(sight: Sight[Any]) -> Array:
    """The id of each number."""
    ids = np.zeros(max(sight.places, default=0) + 1, np.int32)
    ids[list(sight.places)] = [place.id for place in sight.places.values()]
    return ids


def _runs(labels: Array, ids: Array) -> Array:
    flat = labels.ravel()
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    return np.stack([ids[flat[starts]], np.diff(starts, append=flat.size)]).astype(np.int32)


def _extent(frame: Frame, pixels: Array) -> tuple[tuple[int, int, int, int], Array | None]:
    """The box and the centre of the flat indices `pixels`."""
    rows, columns = np.divmod(pixels.astype(np.int32), np.int32(frame.rgb.shape[1]))
    box = int(columns.min()), int(rows[0]), int(columns.max()) + 1, int(rows[-1]) + 1
    points = _points(frame, pixels)
    return box, points.mean(axis=0) if len(points) else None


def _points(frame: Frame, pixels: Array) -> Points:
    """At some of the flat indices `pixels`."""
    if frame.depth is None or frame.camera is None:
        return np.empty((0, 3))
    rows, columns = np.divmod(pixels[:: len(pixels) // _SAMPLES + 1], frame.rgb.shape[1])
    points = frame.camera.backproject(np.column_stack([columns, rows]), frame.depth[rows, columns])
    return np.asarray(points[np.isfinite(points[:, 2])])
