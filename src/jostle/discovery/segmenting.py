"""The objects in some frames, with their masks, motions and names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from jostle.discovery.following import Place, Sight, Step, follow
from jostle.discovery.results import Segmentation, SegmentedFrame, SegmentedObject, State
from jostle.geometry.transforms import inverse
from jostle.runtime.arrays import Array
from jostle.runtime.errors import InputError
from jostle.segmentation.dense import DenseMethod
from jostle.segmentation.labels import members
from jostle.segmentation.method import Method, Shape
from jostle.sensing.frame import Frame

if TYPE_CHECKING:
    from jostle.library import Library
    from jostle.recognition.naming.namer import Match

_CENTRE_SAMPLES = 500


def segment(
    *frames: Frame | Iterable[Frame],
    library: Library | None = None,
    method: Method[Any] | None = None,
    seed: int = 0,
) -> Segmentation:
    """The object hypotheses of one frame. With more frames, also what moved, and how.

    Frames need depth and a camera. An iterable of them is read one by one. `library` names the objects that
    it knows, and `method` takes the place of `DenseMethod()`.
    """
    ledger = _Ledger(library)
    for step in follow(_flattened(frames), method or DenseMethod(), np.random.default_rng(seed)):
        ledger.enter(step)
        del step
    return ledger.result()


def _flattened(items: Iterable[Frame | Iterable[Frame]]) -> Iterator[Frame]:
    for item in items:
        for frame in (
            item if isinstance(item, Iterable) and not isinstance(item, np.ndarray | str) else [item]
        ):
            if not isinstance(frame, Frame):
                raise InputError(
                    f"Expected a Frame with depth and a camera, but got {type(frame).__name__}. "
                    "Make one with jostle.Frame, or read some with jostle.read_frames."
                )
            yield frame


@dataclass(frozen=True)
class _Entry:
    """One object in one frame."""

    place: Place
    shape: Shape
    box: tuple[int, int, int, int]
    centre: Array | None


class _Ledger:
    """Keeps what the result needs, and none of the frames."""

    def __init__(self, library: Library | None) -> None:
        self._library = library
        self._frames: dict[int, SegmentedFrame] = {}
        self._entries: dict[int, dict[int, _Entry]] = {}
        self._wholes: dict[int, int] = {}
        self._matches: dict[int, list[Match]] = {}

    def enter(self, step: Step[Any]) -> None:
        self._wholes |= step.merged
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
        flat = labels.ravel()
        starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
        ids = np.zeros(max(sight.places, default=0) + 1, np.int32)
        ids[list(sight.places)] = [place.id for place in sight.places.values()]
        runs = np.stack([ids[flat[starts]], np.diff(starts, append=flat.size)]).astype(np.int32)
        self._frames[sight.index] = SegmentedFrame(
            frame.source, frame.number, frame.time, inverse(sight.T_camera_first), labels.shape[::-1], runs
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


def _extent(frame: Frame, pixels: Array) -> tuple[tuple[int, int, int, int], Array | None]:
    """The box and the centre of the flat indices `pixels`."""
    rows, columns = np.divmod(pixels.astype(np.int32), np.int32(frame.rgb.shape[1]))
    box = int(columns.min()), int(rows[0]), int(columns.max()) + 1, int(rows[-1]) + 1
    if frame.depth is None or frame.camera is None:
        return box, None
    few = np.column_stack([each[:: len(pixels) // _CENTRE_SAMPLES + 1] for each in (columns, rows)])
    points = frame.camera.backproject(few, frame.depth[few[:, 1], few[:, 0]])
    points = points[np.isfinite(points[:, 2])]
    return box, points.mean(axis=0) if len(points) else None
