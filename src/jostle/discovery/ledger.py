"""The account of followed objects that becomes a `Segmentation`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from jostle.discovery.following import Place, Sight, Step
from jostle.discovery.results import Segmentation, SegmentedFrame, SegmentedObject, State
from jostle.geometry.transforms import apply, inverse
from jostle.runtime.arrays import Array, Points, Transform
from jostle.runtime.errors import InputError
from jostle.segmentation.labels import members, nearest_labels
from jostle.segmentation.method import Shape

if TYPE_CHECKING:
    from jostle.library import Library
    from jostle.recognition.naming.namer import Match

_SAMPLES = 20_000
"""Pixels of a frame that give the points of its objects."""


@dataclass(frozen=True)
class _Entry:
    """One object in one frame."""

    place: Place
    shape: Shape | None
    centre: Array | None


class Ledger:
    """Keeps what the result needs, and none of the frames."""

    def __init__(self, library: Library | None) -> None:
        self._library = library
        self._frames: dict[int, SegmentedFrame] = {}
        self._entries: dict[int, dict[int, _Entry]] = {}
        self._wholes: dict[int, int] = {}
        self._matches: dict[int, list[Match]] = {}
        self._arms: set[int] = set()

    def enter(self, step: Step[Any]) -> None:
        self._wholes |= step.merged
        # What lay at the picture's edge like an arm is an object after all, once it is moved into view.
        self._arms = (self._arms | step.arms) - {step.after.places[number].id for number in step.moved}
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
        seen = {self._whole(id) for entries in self._entries.values() for id in entries}
        final = {id: number for number, id in enumerate(sorted(seen - self._arms), start=1)}
        most = max([*seen, *self._wholes], default=0)
        table = np.array([final.get(self._whole(id), 0) for id in range(most + 1)], np.int32)
        frames = (replace(f, runs=np.stack([table[f.runs[0]], f.runs[1]])) for f in self._frames.values())
        return Segmentation(tuple(self._object(*ids) for ids in final.items()), tuple(frames))

    def _whole(self, id: int) -> int:
        """A part that shows by itself in the last frame is no part after all."""
        parts = set(self._entries[len(self._entries) - 1])
        while id in self._wholes and id not in parts:
            parts.add(id)
            id = self._wholes[id]
        return id

    def _note(self, sight: Sight[Any]) -> None:
        frame, size = sight.seen.frame, sight.seen.labels.shape[::-1]
        runs = _runs(sight.seen.labels, _ids(sight))
        pose = None if frame.depth is None else inverse(sight.T_camera_first)
        self._frames[sight.index] = SegmentedFrame(frame.source, frame.number, frame.time, pose, size, runs)
        centres = {id: points.mean(axis=0) for id, points in _clouds(sight).items()}
        self._entries[sight.index] = {
            place.id: _Entry(place, sight.seen.shapes[number], centres.get(place.id))
            for number, place in sight.places.items()
            if place.id in runs[0]
        }

    def _split_earlier(self, sight: Sight[Any], whole: int, pieces: set[int]) -> None:
        """Divide an object in the other frames too, by carrying the points of its pieces to where it was."""
        frame, places = sight.seen.frame, {place.id: place for place in sight.places.values()}
        earlier = [n for n, entries in self._entries.items() if whole in entries and n != sight.index]
        if not earlier or frame.camera is None:
            return
        clouds = {id: points for id, points in _clouds(sight).items() if id in pieces}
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
        shifted = 0 < place.moves == place.unsure
        moved = place.moves > 0 if (throughout or place.moves) and not shifted else None
        T, T_first_last = None, self._frames[end].T_first_camera
        if throughout and T_first_last is not None:
            T = T_first_last @ place.T_now_start if moved else np.eye(4)
        match = max(self._matches.get(id, ()), key=lambda match: match.score, default=None)
        return SegmentedObject(
            final_id,
            _box(self._frames[end], id) if last else None,
            entries[-1].shape,
            "shifted" if shifted and last else _state(end, moved, last is not None),
            moved,
            T,
            throughout and place.rotation_known and place.doubts == 0,
            entries[0].centre,
            match.name if match else None,
            match.score if match else None,
            self._path(id),
        )

    def _path(self, id: int) -> dict[int, Transform]:
        places = {index: entries[id].place for index, entries in self._entries.items() if id in entries}
        T_first_start = self._frames[start := min(places)].T_first_camera
        if T_first_start is None:
            return {}
        T_start_first = inverse(T_first_start @ places[start].T_now_start)
        return {
            index: T_first_now @ place.T_now_start @ T_start_first if place.moves else np.eye(4)
            for index, place in places.items()
            if place.doubts == 0 and (T_first_now := self._frames[index].T_first_camera) is not None
        }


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


def _box(frame: SegmentedFrame, id: int) -> tuple[int, int, int, int]:
    own, ends, width = frame.runs[0] == id, np.cumsum(frame.runs[1]), frame.size[0]
    top, left = np.divmod((ends - frame.runs[1])[own], width)
    bottom, right = np.divmod(ends[own] - 1, width)
    x0, x1 = (left.min(), right.max() + 1) if (top == bottom).all() else (0, width)
    return int(x0), int(top[0]), int(x1), int(bottom[-1]) + 1


def _clouds(sight: Sight[Any]) -> dict[int, Points]:
    """Some points of each id that has depth."""
    frame, clouds = sight.seen.frame, {}
    if frame.depth is not None and frame.camera is not None:
        stride = max(1, round((frame.depth.size / _SAMPLES) ** 0.5))
        depth = np.ascontiguousarray(frame.depth[::stride, ::stride])
        for number, cells in members(sight.seen.labels[::stride, ::stride] * np.isfinite(depth)).items():
            pixels = stride * np.column_stack(np.divmod(cells, depth.shape[1])[::-1])
            clouds[sight.places[number].id] = frame.points_at(pixels)
    return clouds
