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
from jostle.segmentation.plain.blobs import BlobSettings, plain_bodies
from jostle.segmentation.plain.bodies import BodySettings, moved_groups, printed_bodies, without_parts
from jostle.segmentation.plain.looks import Look
from jostle.segmentation.plain.sides import Body, Side, rim
from jostle.sensing.frame import Frame
from jostle.sensing.photo import Photo
from jostle.sensing.tracks import guessed_camera

_MOST = 0.5


@dataclass(frozen=True, eq=False)
class Outlines:
    """The objects that moves have shown in a frame."""

    frame: Frame
    look: Look
    objects: Array
    """The number at each pixel of the look's photo."""

    @cached_property
    def labels(self) -> Array:
        return cv2.resize(self.objects, self.frame.rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    @property
    def support(self) -> Array:
        return self.labels

    @cached_property
    def shapes(self) -> Mapping[int, None]:
        return dict.fromkeys((np.flatnonzero(np.bincount(self.labels.ravel())[1:]) + 1).tolist())


@dataclass(frozen=True)
class PlainMethod:
    """Matches grouped into motions and grown into masks, then what else changed, paired by colour."""

    bodies: BodySettings = field(default_factory=BodySettings)
    blobs: BlobSettings = field(default_factory=BlobSettings)
    max_cut_off: float = 0.25
    """Share of its outline on the picture's edge, above which a body is scenery that the camera passed."""

    def observe(self, frame: Frame, rng: np.random.Generator) -> Outlines:
        look = Look(Photo.of(frame.rgb))
        return Outlines(frame, look, np.zeros(look.photo.rgb.shape[:2], np.uint16))

    def compare(self, before: Outlines, after: Outlines, rng: np.random.Generator) -> Comparison[Outlines]:
        size, camera = before.look.photo.size, before.frame.camera
        camera = guessed_camera(*size) if camera is None else camera.resized(*size)
        first, second, groups = moved_groups(before.look, after.look, camera, self.bodies)
        bodies = printed_bodies(first, second, groups, self.bodies)
        taken = np.array([_painted(bodies, k, before.objects) > 0 for k in range(2)])
        bodies += plain_bodies(first, second, taken, self.blobs)
        bodies = [
            body
            for body in without_parts(bodies, self.bodies)
            if max(map(_cut_off, body.masks)) < self.max_cut_off
        ]
        old, new = (_painted(bodies, k, before.objects) for k in range(2))
        motions = {
            number: Motion(UNKNOWN, True, False, certain=first.backdrop.known)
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
