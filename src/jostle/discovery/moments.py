"""The moments of a film at which the scene is still and no hand is in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

import cv2
import numpy as np

from jostle.discovery.following import Step, follow
from jostle.motion.pauses import PauseSettings, pauses
from jostle.runtime.arrays import Array, Mask
from jostle.runtime.errors import InputError, warn
from jostle.segmentation.method import Method
from jostle.segmentation.plain.arms import Arms, ArmSettings, find_arms
from jostle.segmentation.plain.bodies import BodySettings, matched
from jostle.segmentation.plain.looks import Look
from jostle.segmentation.plain.sides import Side, distances
from jostle.segmentation.scene import frame_name
from jostle.sensing.frame import Frame
from jostle.sensing.photo import Photo

_FEW = 6
"""Frames. So few cannot show a rest, a move and a rest, so they are snapshots, whatever holds them."""


@dataclass(frozen=True)
class MomentSettings:
    pauses: PauseSettings = field(default_factory=PauseSettings)
    arms: ArmSettings = field(default_factory=ArmSettings)
    bodies: BodySettings = field(default_factory=BodySettings)
    new_scene: float = 0.6
    """Share of a picture that has changed, above which the light or the camera has, and all starts afresh."""
    min_moved: float = 0.002
    """Share of a picture that changes when a small thing is moved."""


@dataclass(frozen=True, eq=False)
class Moment:
    frame: Frame
    look: Look
    since: Side | None = None
    """This moment against the one before; None if it is the first, or they cannot be compared."""
    arms: Arms | None = None
    """Those that have left, and those that have lain still or aside while other things were moved."""

    def cells(self, mask: Mask) -> Mask:
        """Of a mask of the frame's pixels."""
        return _resized(mask, self.look.bins)

    def cells_of_earlier(self, mask: Mask) -> Mask:
        """The same for the moment before."""
        assert self.since is not None
        return self.since.fetched(_resized(mask, self.look.grey))[::2, ::2]

    def is_arm(self, cells: Mask) -> bool:
        return self.arms is not None and self.arms.hold(cells)


class Watched(NamedTuple):
    moment: Moment
    step: Step[Any]


def moments(
    frames: Iterable[Frame], settings: MomentSettings, waiting: Callable[[Frame], None] = lambda frame: None
) -> Iterator[Moment]:
    """`waiting` is told of a pause that is passed over, because something reaches in."""
    last, held = None, None
    for frame, rested in pauses(frames, settings.pauses):
        look = Look(Photo.of(frame.rgb))
        if last is None or last.look.photo.size != look.photo.size:
            yield (last := Moment(frame, look))
            continue
        since = _against(look, last.look, frame, settings)
        if rested and 1 - since.calm.mean() > settings.new_scene:
            last = Moment(frame, look)
        elif (
            not (arms := find_arms(since, settings.arms)).here.any()
            or (rested and _is_bystander(since, arms, settings))
            or (rested and held and _went_on(_against(look, held, frame, settings), arms.here, settings))
        ):
            last = Moment(frame, look, since, arms)
        else:
            if rested and held is None:
                waiting(frame)
            held = look
            continue
        held = None
        yield last


def watch(
    stills: Iterable[Moment], method: Method[Any], rng: np.random.Generator, slow_moves: bool = True
) -> Iterator[Watched]:
    """The step to each moment. An arm is never among what moved, and nothing is in a new scene."""
    latest: list[Moment] = []

    def frames() -> Iterator[Frame]:
        for moment in stills:
            latest[:] = [moment]
            yield moment.frame

    for step in follow(frames(), method, rng, slow_moves):
        (moment,) = latest
        moved = [
            n for n in step.moved if moment.since and not moment.is_arm(moment.cells(step.after.mask(n)))
        ]
        yield Watched(moment, step._replace(moved=moved, arms=frozenset(_arm_ids(moment, step))))


def steps(frames: Iterable[Frame], method: Method[Any], rng: np.random.Generator) -> Iterator[Step[Any]]:
    """To each of `frames`, or to the still moments if they are a film."""
    frames = iter(frames)
    head = list(islice(frames, 2))
    if len(head) == 2 and _is_film(*head):
        head += islice(frames, _FEW - 1)
    is_film = len(head) > _FEW
    frames = chain((head.pop(0) for _ in range(len(head))), frames)  # So that they are not held.
    if not is_film:
        yield from follow(frames, method, rng)
        return
    count = 0
    for watched in watch(moments(frames, MomentSettings()), method, rng):
        count += watched.moment.since is not None
        yield watched.step
    if count == 0:
        problem = (
            f"{frame_name(watched.moment.frame)} shows no move between two still scenes with no hand in "
            "them. Move the object clear of the picture's edge, take the hand out of the picture, and film "
            "for half a second more."
        )
        if watched.moment.frame.depth is None:
            raise InputError(problem)
        warn(problem)  # With depth, one moment still has hypotheses.


def _is_film(first: Frame, second: Frame) -> bool:
    """Times alone make none of frames with depth: each of those has its own hypotheses."""
    timed = first.time is not None and second.time is not None
    return timed and (first.filmed or (first.pair is None and not first.has_own_depth))


def _arm_ids(moment: Moment, step: Step[Any]) -> Iterator[int]:
    """What left with an arm, or came or moved with one that is still there, unless it moved earlier."""
    if moment.arms is None:
        return
    before, after = step.before, step.after
    for number in before.places.keys() - after.places.keys():
        if not before.places[number].moves and moment.is_arm(moment.cells_of_earlier(before.mask(number))):
            yield before.places[number].id
    for number, place in after.places.items():
        is_new = number not in before.places or (number in step.moved and place.moves == 1)
        if is_new and moment.arms.are(moment.cells(after.mask(number))):
            yield place.id


def _resized(mask: Mask, like: Array) -> Mask:
    return cv2.resize(mask.view(np.uint8), like.shape[::-1], interpolation=cv2.INTER_NEAREST).view(bool)


def _against(look: Look, earlier: Look, frame: Frame, settings: MomentSettings) -> Side:
    return Side(look, earlier, matched(look, earlier, frame.camera, settings.bodies)[1])


def _is_bystander(since: Side, arms: Arms, settings: MomentSettings) -> bool:
    """Whether what reaches in keeps to the edge, and something far from it has moved."""
    far = distances(arms.here) > settings.arms.near
    return arms.aside and bool((~since.calm & far).mean() > settings.min_moved)


def _went_on(since_held: Side, arms: Mask, settings: MomentSettings) -> bool:
    """Whether what reaches in lay still, while something apart from it moved. It may then stay for good."""
    changed, near = ~since_held.calm, distances(arms) < 8
    beside, apart = ((changed & part).mean() for part in (near, ~near))
    return bool(beside < settings.min_moved < apart) and not find_arms(since_held, settings.arms).here.any()
