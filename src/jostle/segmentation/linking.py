"""One number for each object in two scenes: the bodies that moved, and all that stood still."""

from dataclasses import dataclass, field

import numpy as np

from jostle.motion.region import Region
from jostle.motion.sweep import SweepSettings, is_rotation_fixed
from jostle.runtime.arrays import Array, Mask
from jostle.segmentation.bodies import Change
from jostle.segmentation.cut import CutSettings, Cutter
from jostle.segmentation.labels import cross_counts, members, nearest_labels, without_crumbs
from jostle.segmentation.method import Motion
from jostle.segmentation.stillness import Stillness


@dataclass(frozen=True)
class LinkSettings:
    min_score: float = 0.2
    """Mean agreement, from −1 to 1, at which a hypothesis is where it was."""
    min_shared: float = 0.3
    """Share of the smaller of two hypotheses that must lie on the other."""
    min_piece: int = 100
    """In cells: a piece that came or went is split off if it and the rest are both this large."""
    cut: CutSettings = field(default_factory=CutSettings)
    sweep: SweepSettings = field(default_factory=SweepSettings)


def link_objects(change: Change, settings: LinkSettings) -> tuple[Array, Array, dict[int, Motion]]:
    """The objects of both scenes, numbered alike, and the motion of each that is in both."""
    first, second = change.before.scene.objects.copy(), change.after.scene.objects.copy()
    for body in change.bodies:
        first[body.before] = second[body.after] = 0
    first, second = _split(change.before, first, settings), _split(change.after, second, settings)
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
    # Else the numbers would grow through a video, and with them every table that they index.
    used = np.zeros(max(first.max(), second.max()) + 1, bool)
    used[[*members(first), *members(second)]] = True
    numbers = np.cumsum(used, dtype=np.int32)
    return (
        numbers.take(first),
        numbers.take(second),
        {int(numbers[n]): motion for n, motion in motions.items()},
    )


def _split(stillness: Stillness, objects: Array, settings: LinkSettings) -> Array:
    """`objects`, with a new number for a piece that the other scene sees through while the rest stays."""
    found = stillness.found
    if np.count_nonzero(found.floating & (objects > 0)) >= settings.min_piece:
        cells = np.flatnonzero(stillness.restless & (objects > 0))
        labels, score = objects.take(cells), found.score.take(cells)
        gone = Cutter(stillness.scene.segments, cells, settings.cut).cut_out(
            found.floating.take(cells) - score.clip(0)
        )
        split = np.minimum(np.bincount(labels, gone), np.bincount(labels, ~gone)) >= settings.min_piece
        split &= np.bincount(labels, ~gone * (score - 2 * settings.min_score)) > 0
        objects = objects.copy()
        objects.ravel()[cells] += (gone & split[labels]) * stillness.scene.objects.max()
    return without_crumbs(objects)


def _carried(change: Change, first: Array, second: Array, settings: LinkSettings) -> Array:
    """`second` with the numbers of `first`, whose borders hold: earlier moves may have drawn them."""
    was, cells = change.after.landing, second > 0
    now, then = second[cells], was[cells]
    shared, agreed = cross_counts(now, then), cross_counts(now, then, change.after.found.score[cells])
    sizes = np.bincount(first[first > 0], minlength=shared.shape[1])[: shared.shape[1]]
    smaller = np.minimum(shared.sum(axis=1, keepdims=True), sizes)
    same = (sizes > 0) & (shared > settings.min_shared * smaller) & (agreed > settings.min_score * shared)
    numbers = np.where(
        same.any(axis=1), same.argmax(axis=1), max(first.max(), was.max()) + np.arange(len(same))
    )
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
