"""One number for each object in two scenes: the bodies that moved, and all that stood still."""

from dataclasses import dataclass, field

import numpy as np

from jostle.motion.region import Region
from jostle.motion.sweep import SweepSettings, is_rotation_fixed
from jostle.runtime.arrays import Array, Mask
from jostle.segmentation.bodies import Change
from jostle.segmentation.labels import cross_counts, members, nearest_labels
from jostle.segmentation.method import Motion


@dataclass(frozen=True)
class LinkSettings:
    min_score: float = 0.2
    """Mean agreement, from −1 to 1, at which a hypothesis is where it was."""
    min_shared: float = 0.3
    """Share of the smaller of two hypotheses that must lie on the other."""
    min_cells: int = 20
    """A smaller rest of a hypothesis is dropped."""
    sweep: SweepSettings = field(default_factory=SweepSettings)


def link_objects(change: Change, settings: LinkSettings) -> tuple[Array, Array, dict[int, Motion]]:
    """The objects of both scenes, numbered alike, and the motion of each that is in both."""
    first, second = change.before.scene.objects.copy(), change.after.scene.objects.copy()
    for body in change.bodies:
        first[body.before] = second[body.after] = 0
    first, second = (_without_crumbs(objects, settings) for objects in (first, second))
    second, T_still = _carried(change, first, second, settings), change.T_after_before
    motions = {
        number: Motion(T_still, False, _is_fixed(change, first == number, second == number, settings.sweep))
        for number in members(first).keys() & members(second).keys()
    }
    for number, (before, after, T, known) in enumerate(
        change.bodies, int(max(first.max(), second.max())) + 1
    ):
        first[before] = second[after] = number
        motions[number] = Motion(T, True, known)
    return first, second, motions


def _without_crumbs(objects: Array, settings: LinkSettings) -> Array:
    return np.asarray(
        objects * (np.bincount(objects[objects > 0], minlength=1) >= settings.min_cells).take(objects)
    )


def _carried(change: Change, first: Array, second: Array, settings: LinkSettings) -> Array:
    """`second` with the numbers of `first`, whose borders hold: earlier moves may have drawn them."""
    was, cells = change.after.landing, second > 0
    now, then = second[cells], was[cells]
    shared, agreed = cross_counts(now, then), cross_counts(now, then, change.after.found.score[cells])
    sizes = np.bincount(first[first > 0], minlength=shared.shape[1])[: shared.shape[1]]
    smaller = np.minimum(shared.sum(axis=1, keepdims=True), sizes)
    same = (sizes > 0) & (shared > settings.min_shared * smaller) & (agreed > settings.min_score * shared)
    numbers = np.where(same.any(axis=1), same.argmax(axis=1), first.max() + np.arange(len(same)))
    numbers[0] = 0
    carried = numbers.astype(np.int32).take(second)
    for number in np.flatnonzero(same.sum(axis=1) > 1):
        seeds = was * same[number].take(was, mode="clip")
        carried[second == number] = nearest_labels(seeds, second == number)
    return np.asarray(carried)


def _is_fixed(change: Change, before: Mask, after: Mask, settings: SweepSettings) -> bool:
    """A plain ball that seems still may have spun."""
    ours, theirs = (
        Region.cut(side.scene.surface, cells, settings.samples // 2)
        for side, cells in ((change.before, before), (change.after, after))
    )
    return is_rotation_fixed(ours, theirs, change.T_after_before, settings)
