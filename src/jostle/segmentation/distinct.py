"""Objects that were seen to move apart from each other stay two, also when one later shoves the other."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from typing import TypeAlias

import numpy as np

from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Array
from jostle.segmentation.bodies import Change
from jostle.segmentation.gaps import Gaps, GapSettings
from jostle.segmentation.labels import cross_counts, members, nearest_labels
from jostle.segmentation.method import Motion
from jostle.segmentation.scene import Scene
from jostle.segmentation.verifier import MovedBody

Pairs: TypeAlias = frozenset[frozenset[int]]
"""Of the numbers of a scene's objects."""


def told_apart(before: Scene, after: Scene, motions: Mapping[int, Motion], settings: GapSettings) -> Pairs:
    """Those with a gap between them in either scene, of which at least one moved."""
    gaps = Gaps(before, settings), Gaps(after, settings)
    return frozenset(
        frozenset((a, b))
        for a, b in combinations(motions, 2)
        if (motions[a].moved or motions[b].moved) and any(side.are_apart(a, b) for side in gaps)
    )


def renumbered(pairs: Pairs, old: Array, new: Array) -> Pairs:
    """`pairs` of the objects `old`, for another labelling of the same cells."""
    if not pairs:
        return pairs
    numbers = cross_counts(old, new).argmax(axis=1)
    moved = (frozenset(int(numbers[n]) for n in pair if n < len(numbers)) - {0} for pair in pairs)
    return frozenset(pair for pair in moved if len(pair) == 2)


def kept_apart(change: Change, pairs: Pairs) -> Change:
    """`change`, with every body divided that holds both of a pair."""
    if not pairs:
        return change
    return replace(
        change, bodies=tuple(part for body in change.bodies for part in _divided(change, body, pairs))
    )


def _divided(change: Change, body: MovedBody, pairs: Pairs) -> Iterator[MovedBody]:
    scene, grid = change.before.scene, change.after.scene.surface.camera
    sizes = scene.pieces.cells
    held = set(np.flatnonzero(2 * np.bincount(scene.objects[body.before], minlength=len(sizes)) > sizes))
    seeds = scene.objects * body.before
    seeds *= np.isin(seeds, [number for pair in pairs if pair <= held for number in pair])
    landed = np.zeros_like(seeds)
    pixels = np.nan_to_num(grid.project(apply(body.T_after_before, scene.surface.points[seeds > 0])))
    columns, rows = np.rint(pixels.clip(0, (grid.width - 1, grid.height - 1))).astype(int).T
    landed[rows, columns] = seeds[seeds > 0]
    numbers = members(landed * body.after).keys()
    if len(numbers) < 2:
        yield body
        return
    first, second = np.zeros_like(seeds), np.zeros_like(seeds)
    first[body.before] = nearest_labels(seeds * np.isin(seeds, list(numbers)), body.before)
    second[body.after] = nearest_labels(landed * body.after, body.after)
    for number in numbers:
        yield body._replace(before=first == number, after=second == number)
