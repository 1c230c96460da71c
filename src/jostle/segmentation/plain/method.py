"""The method for frames with no depth. It knows no object until one has moved."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from jostle.runtime.arrays import Array
from jostle.segmentation.labels import cross_counts
from jostle.segmentation.method import UNKNOWN, Comparison, Motion
from jostle.segmentation.plain.bodies import matched, moved_groups
from jostle.segmentation.plain.finders import ByMotion, Finder
from jostle.segmentation.plain.looks import Look
from jostle.segmentation.plain.sides import Body, Side, rim
from jostle.sensing.frame import Frame
from jostle.sensing.lens import bent, straightened
from jostle.sensing.photo import Photo

_MOST = 0.5


@dataclass(frozen=True, eq=False)
class Outlines:
    """The objects that moves have shown in a frame."""

    frame: Frame
    look: Look
    objects: Array
    """The number at each pixel of the look's photo, which is without the lens's distortion."""

    @cached_property
    def labels(self) -> Array:
        camera = self.frame.camera
        size = (
            self.frame.rgb.shape[1::-1] if camera is None else (camera.pinhole.width, camera.pinhole.height)
        )
        labels = cv2.resize(self.objects, size, interpolation=cv2.INTER_NEAREST_EXACT)
        return labels if camera is None else bent(labels, camera)

    @property
    def support(self) -> Array:
        return self.labels

    @cached_property
    def shapes(self) -> Mapping[int, None]:
        return dict.fromkeys((np.flatnonzero(np.bincount(self.labels.ravel())[1:]) + 1).tolist())


@dataclass(frozen=True)
class PlainMethod:
    """Matches grouped into motions and grown into masks, then what else changed, paired by colour."""

    finder: Finder = field(default_factory=ByMotion)
    max_cut_off: float = 0.25
    """Share of its outline on the picture's edge, above which a body is scenery that the camera passed."""

    def observe(self, frame: Frame, rng: np.random.Generator) -> Outlines:
        look = Look(Photo.of(frame.rgb if frame.camera is None else straightened(frame.rgb, frame.camera)))
        return Outlines(frame, look, np.zeros(look.photo.rgb.shape[:2], np.uint16))

    def compare(self, before: Outlines, after: Outlines, rng: np.random.Generator) -> Comparison[Outlines]:
        camera = None if before.frame.camera is None else before.frame.camera.pinhole
        matches, backdrop = matched(before.look, after.look, camera, self.finder.bodies)
        first, second = (
            Side(before.look, after.look, backdrop),
            Side(after.look, before.look, backdrop.inverse()),
        )
        bodies = self.finder.find(first, second, moved_groups(matches, backdrop, self.finder.bodies))
        bodies = [body for body in bodies if max(map(_cut_off, body.masks)) < self.max_cut_off]
        old, new = (_painted(bodies, k, before.objects) for k in range(2))
        motions = {
            number: Motion(UNKNOWN, True, False, certain=backdrop.known)
            for number, body in enumerate(bodies, start=1)
            if body.before.any() and body.after.any()
        }
        motions |= dict.fromkeys(_carry_over(before.objects, old, new, second), Motion(UNKNOWN, False, False))
        return Comparison(
            Outlines(before.frame, before.look, old), Outlines(after.frame, after.look, new), UNKNOWN, motions
        )


def _painted(bodies: Sequence[Body], side: int, like: Array) -> Array:
    labels = np.zeros_like(like)
    for number, body in enumerate(bodies, start=1):
        labels[body.masks[side]] = number
    return labels


def _cut_off(mask: Array) -> float:
    inner, outer = int(np.count_nonzero(rim(mask))), int(mask[[0, -1]].sum() + mask[:, [0, -1]].sum())
    return outer / max(inner + outer, 1)


def _carry_over(known: Array, old: Array, new: Array, second: Side) -> list[int]:
    """Paint into `old` the `known` objects that no body has become, and into `new` those that stood still.

    Returns the numbers of the latter.
    """
    shared, still = cross_counts(known[::2, ::2], old[::2, ::2]), []
    changed = cv2.resize(second.change, new.shape[::-1]) > _MOST
    first_free = int(max(old.max(), new.max())) + 1
    for number, was in enumerate(
        np.flatnonzero(shared[1:, 0] > _MOST * shared[1:].sum(axis=1)) + 1, first_free
    ):
        old[(known == was) & (old == 0)] = number
        now = second.fetched(old == number) & (new == 0)
        if now.any() and changed[now].mean() < _MOST:
            new[now] = number
            still.append(number)
    return still
