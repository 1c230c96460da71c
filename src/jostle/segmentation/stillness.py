"""One number for each object in two scenes: the bodies that moved, and then all that stood still."""

from dataclasses import dataclass

import cv2
import numpy as np

from jostle.motion.agreement import Agreement
from jostle.runtime.arrays import Array
from jostle.segmentation.bodies import Change
from jostle.segmentation.labels import cross_counts, members, nearest_labels
from jostle.segmentation.method import Motion


@dataclass(frozen=True)
class StillnessSettings:
    min_score: float = 0.3
    """Mean agreement, from −1 to 1, at which a hypothesis is where it was."""
    min_shared: float = 0.3
    """Share of the smaller of two hypotheses that must lie on the other."""


def link_objects(change: Change, settings: StillnessSettings) -> tuple[Array, Array, dict[int, Motion]]:
    """The objects of both scenes, numbered alike, and the motion of each that is in both."""
    first, second = change.before.objects.copy(), change.after.objects.copy()
    for body in change.bodies:
        first[body.before] = second[body.after] = 0
    second = _carried(first, second, change.backwards, settings)
    still = members(first).keys() & members(second).keys()
    motions = {number: Motion(change.T_after_before, False, True) for number in still}
    for number, body in enumerate(change.bodies, start=int(max(first.max(), second.max())) + 1):
        first[body.before] = second[body.after] = number
        motions[number] = Motion(body.T_after_before, True, body.rotation_known)
    return first, second, motions


def _carried(first: Array, second: Array, backwards: Agreement, settings: StillnessSettings) -> Array:
    """`second` with the numbers of `first`, whose borders hold: earlier moves may have drawn them."""
    was = cv2.remap(first.astype(np.uint16), backwards.target, None, cv2.INTER_NEAREST) * backwards.landed
    shared, agreed = cross_counts(second, was), cross_counts(second, was, backwards.score)
    smaller = np.minimum(shared.sum(axis=1, keepdims=True), np.bincount(first.ravel())[: shared.shape[1]])
    same = (shared > settings.min_shared * smaller) & (agreed > settings.min_score * shared)
    same[0] = same[:, 0] = False
    numbers = np.where(same.any(axis=1), same.argmax(axis=1), first.max() + np.arange(len(same)))
    numbers[0] = 0
    carried = numbers[second].astype(np.int32)
    for number in np.flatnonzero(same.sum(axis=1) > 1):
        carried[second == number] = nearest_labels(was * same[number, was], second == number)
    return np.asarray(carried)
