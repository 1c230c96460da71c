"""Objects followed from frame to frame, with any method of segmentation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Generic, NamedTuple

import numpy as np

from jostle.runtime.arrays import Array, Mask, Transform
from jostle.runtime.errors import InputError
from jostle.segmentation.labels import cross_counts
from jostle.segmentation.method import Method, Motion, Seen
from jostle.segmentation.scene import frame_name
from jostle.sensing.frame import Frame


@dataclass(frozen=True, eq=False)
class Place:
    """One object at one moment."""

    id: int
    start: int
    """The index of the frame that first showed it."""
    T_now_start: Transform
    """Takes its points in that camera's frame to where they are in this one's."""
    moves: int = 0
    doubts: int = 0
    """Those of its moves whose rotation is not known."""
    rotation_known: bool = False
    """Whether its looks fixed its rotation when it was last compared."""
    unsure: int = 0
    """Those of its moves that may have been the camera's."""

    def after(self, motion: Motion) -> Place:
        return replace(
            self,
            T_now_start=motion.T_after_before @ self.T_now_start,
            moves=self.moves + motion.moved,
            doubts=self.doubts + (motion.moved and not motion.rotation_known),
            rotation_known=motion.rotation_known,
            unsure=self.unsure + (motion.moved and not motion.certain),
        )


@dataclass(frozen=True, eq=False)
class Sight(Generic[Seen]):
    """One frame's hypotheses, and which object each is."""

    index: int
    seen: Seen
    places: dict[int, Place]
    """By the numbers in `seen.labels`."""
    T_camera_first: Transform

    def mask(self, number: int) -> Mask:
        return np.asarray(self.seen.labels == number)


class Step(NamedTuple, Generic[Seen]):
    before: Sight[Seen]
    """An earlier frame, with its hypotheses as this step revised them. For the first frame, that frame."""
    after: Sight[Seen]
    moved: list[int]
    """Numbers, which are the same in both."""
    merged: dict[int, int]
    """The ids that turned out to be parts, and the id of the whole."""
    split: dict[int, int]
    """The new ids of pieces, and the id of the hypothesis that each was cut from."""
    arms: frozenset[int] = frozenset()
    """The ids that are no objects, but reached into a film."""


def follow(
    frames: Iterable[Frame], method: Method[Seen], rng: np.random.Generator, slow_moves: bool = True
) -> Iterator[Step[Seen]]:
    """A step for each frame. No more than three frames are held at a time.

    Without `slow_moves`, each step is from the frame just before.
    """
    follower, rest, previous = _Follower(method, rng), None, None
    for index, frame in enumerate(frames):
        if previous is None or rest is None:
            step = follower.start(method.observe(frame, rng))
        else:
            _check_sizes(previous.seen.frame, frame)
            seen = method.observe(frame, rng)
            step = follower.step(previous, seen, index)
            # A slow move is too small between neighbouring frames, but adds up since the last one seen.
            if slow_moves and not step.moved and rest is not previous:
                since_rest = follower.step(rest, seen, index)
                step = _completed(since_rest, step) if since_rest.moved else _completed(step, since_rest)
                del since_rest
        previous = step.after
        rest = previous if step.moved or rest is None else rest
        yield step
        del step


class _Follower(Generic[Seen]):
    def __init__(self, method: Method[Seen], rng: np.random.Generator) -> None:
        self._method, self._rng, self._ids = method, rng, count(1)

    def start(self, seen: Seen) -> Step[Seen]:
        sight = Sight(0, seen, {number: self._new(0) for number in seen.shapes}, np.eye(4))
        return Step(sight, sight, [], {}, {})

    def step(self, before: Sight[Seen], seen: Seen, index: int) -> Step[Seen]:
        compared = self._method.compare(before.seen, seen, self._rng)
        before, merged, split = self._revised(before, compared.before)
        motions = {
            n: m for n, m in compared.motions.items() if n in before.places and n in compared.after.shapes
        }
        places = {
            number: before.places[number].after(motions[number]) if number in motions else self._new(index)
            for number in compared.after.shapes
        }
        after = Sight(index, compared.after, places, compared.T_after_before @ before.T_camera_first)
        return Step(
            before, after, [number for number, motion in motions.items() if motion.moved], merged, split
        )

    def _revised(self, old: Sight[Seen], seen: Seen) -> tuple[Sight[Seen], dict[int, int], dict[int, int]]:
        """The largest piece of a hypothesis that split keeps its id, and every piece has its past."""
        shared = _shared(seen.labels, old.seen.labels)
        places: dict[int, Place] = {}
        split: dict[int, int] = {}
        for number in sorted(seen.shapes, key=lambda n: -shared[n : n + 1, 1:].max(initial=0)):
            place = old.places.get(_main(shared, number)) or self._new(old.index)
            if any(place.id == other.id for other in places.values()):
                split[piece := next(self._ids)] = place.id
                place = replace(place, id=piece)
            places[number] = place
        kept = {place.id for place in places.values()}
        wholes = {p.id: places.get(_main(shared.T, n)) for n, p in old.places.items() if p.id not in kept}
        merged = {part: whole.id for part, whole in wholes.items() if whole is not None}
        return replace(old, seen=seen, places=places), merged, split

    def _new(self, index: int) -> Place:
        return Place(next(self._ids), index, np.eye(4))


def _completed(step: Step[Seen], other: Step[Seen]) -> Step[Seen]:
    """`step`, in which what seems new is known after all if another step to the same frame knew it."""
    shared, places = _shared(step.after.seen.labels, other.after.seen.labels), dict(step.after.places)
    for number, place in step.after.places.items():
        known = other.after.places.get(_main(shared, number))
        is_new = place.start == step.after.index
        if (
            is_new
            and known
            and known.id not in other.split
            and all(known.id != p.id for p in places.values())
        ):
            places[number] = known
    return step._replace(after=replace(step.after, places=places))


def _shared(first: Array, second: Array) -> Array:
    return cross_counts(first[::2, ::2], second[::2, ::2])


def _main(shared: Array, number: int) -> int:
    """The other picture's number, but for 0, that has most of the pixels of `number`; 0 if none has any."""
    row = shared[number : number + 1, 1:]
    return int(row.argmax()) + 1 if row.any() else 0


def _check_sizes(before: Frame, after: Frame) -> None:
    if before.rgb.shape != after.rgb.shape:
        (height, width, _), (first_height, first_width, _) = after.rgb.shape, before.rgb.shape
        raise InputError(
            f"{frame_name(after)} is {width}×{height}, but {frame_name(before)} is "
            f"{first_width}×{first_height}. Give frames of one size, from one camera."
        )
