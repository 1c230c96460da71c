"""Things that left one place and things that came to another, paired by their shape and colour.

This finds what landmarks cannot: plain objects, and those that turned far or tipped over.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from jostle.geometry.transforms import apply, from_rotation_translation
from jostle.motion.region import Region
from jostle.motion.sweep import Slide, Sweep, SweepSettings
from jostle.runtime.arrays import Array, Mask, Points, Transform
from jostle.segmentation.pieces import Pieces
from jostle.segmentation.stillness import Stillness
from jostle.segmentation.verifier import MovedBody


@dataclass(frozen=True)
class PairingSettings:
    min_cells: int = 30
    """Of a region."""
    min_likeness: float = 0.5
    """Of the colours of two views, which may show different faces."""
    max_rise: float = 0.025
    """In [m]: between the tops of two views of a thing that slid."""
    min_contradicted: float = 0.05
    """Share of a pair that cannot have stood still. One thing hidden and another uncovered is no move."""
    max_sweeps: int = 16
    """Pairs tried for two frames, at about 2 ms each."""
    good_shape: float = 0.15
    """The misfit at which a pair is taken at once."""
    max_shape: tuple[float, float] = (0.33, 0.42)
    """Up to which it is taken if nothing fits better; the second if the two look just the same."""
    max_looks: float = 0.85
    min_painted: float = 0.3
    """As in `Slide`. After a quarter turn, a thin box shows too little in both views to judge its looks."""
    same_colours: float = 0.82
    """The likeness that stands in for a comparison of print, or for a motion that fits."""
    max_tipped_growth: float = 1.35
    """Between the lengths of two views of such a thing."""
    sweep: SweepSettings = field(default_factory=SweepSettings)


class Suspects(NamedTuple):
    """Regions of one scene that may each be an object that moved. They overlap."""

    stillness: Stillness
    parts: Array
    """Numbers: each hypothesis is cut into what standing still does not explain, and what it does."""
    holds: Array
    """Whether each region has each part."""
    pieces: Pieces
    """Of the regions."""

    def mask(self, region: int) -> Mask:
        return np.asarray(self.holds[region].take(self.parts))

    def shares(self, cells: Mask) -> Array:
        """Of each region."""
        counts = np.bincount(self.parts[cells], minlength=self.holds.shape[1])
        return np.asarray(self.holds @ counts / self.pieces.cells)


def find_suspects(stillness: Stillness, free: Mask, settings: PairingSettings) -> Suspects:
    """Each hypothesis, each group of neighbouring ones, and the changed part of any that half stood still."""
    scene, count = stillness.scene, len(stillness.scene.pieces.cells)
    parts = (2 * scene.objects + (stillness.found.score > 0.5)) * free
    sizes = np.bincount(parts[free], minlength=2 * count).reshape(count, 2)
    present = sizes.any(axis=1)
    groups = np.eye(count, dtype=bool)[present]
    joined = groups
    for _ in range(3):
        joined = joined | (joined @ scene.neighbours & present)
    holds = np.unique(np.vstack([groups, joined]), axis=0).repeat(2, axis=1)
    halves = np.eye(2 * count, dtype=bool)[::2][sizes.min(axis=1) > sizes.sum(axis=1) / 4]
    holds = np.vstack([holds, halves])
    holds = holds[holds @ sizes.ravel() >= settings.min_cells]
    pieces = Pieces.measure(scene.surface, parts.astype(np.int32), scene.background.ground)
    return Suspects(stillness, parts, holds, pieces.gathered(holds[:, : len(pieces.cells)]))


def find_slides(
    ours: Suspects,
    theirs: Suspects,
    T_still: Transform,
    has_moved: Callable[[Transform, Points], bool],
    settings: PairingSettings,
) -> Iterator[MovedBody]:
    """The pairs that a turn and a shift along the table bring together."""
    sides, up = (ours, theirs), theirs.stillness.scene.background.ground[:3]
    region = cache(lambda side, n: Region.cut(sides[side].stillness.scene.surface, sides[side].mask(n), 400))
    likeness = ours.pieces.likeness(theirs.pieces)
    promise = (
        likeness**2
        * (likeness > settings.min_likeness)
        * _promise(ours.pieces, theirs.pieces, T_still, settings)
    )
    promise *= (_contradicted(ours)[:, None] + _contradicted(theirs)) > settings.min_contradicted
    fair: dict[tuple[int, int], Slide] = {}
    for sweeps in range(settings.max_sweeps + promise.size):
        if sweeps < settings.max_sweeps and promise.max(initial=0) > 0:
            i, j = divmod(int(promise.argmax()), promise.shape[1])
            slide, promise[i, j] = Sweep(region(0, i), region(1, j), T_still, up, settings.sweep).best(), 0
            if _is_fair(slide, likeness[i, j], settings):
                fair[i, j] = slide
            if (i, j) not in fair or slide.shape > settings.good_shape:
                continue
        elif not fair:
            return
        (i, j), slide = min(fair.items(), key=lambda item: item[1].shape)
        rows, columns = ours.holds @ ours.holds[i], theirs.holds @ theirs.holds[j]
        promise[rows] = promise[:, columns] = 0
        fair = {(a, b): other for (a, b), other in fair.items() if not (rows[a] or columns[b])}
        if has_moved(slide.T_after_before, region(0, i).points):
            yield MovedBody(ours.mask(i), theirs.mask(j), slide.T_after_before, slide.rotation_known)


def find_tipped(
    ours: Suspects, theirs: Suspects, T_still: Transform, settings: PairingSettings
) -> Iterator[MovedBody]:
    """The pairs that are alike in colour and length but not in height, and like nothing else."""
    a, b = ours.pieces, theirs.pieces
    likeness, growth = a.likeness(b), a.sides[:, 2:] / b.sides[:, 2]
    alike = (likeness > settings.same_colours) & (np.maximum(growth, 1 / growth) < settings.max_tipped_growth)
    alike &= _is_one_and_gone(ours)[:, None] & _is_one_and_gone(theirs)
    tipped = alike & (np.abs(a.top[:, None] - b.top) > settings.max_rise)
    for i, j in sorted(np.argwhere(tipped).tolist(), key=lambda pair: -a.cells[pair[0]] - b.cells[pair[1]]):
        rows, columns = ours.holds @ ours.holds[i], theirs.holds @ theirs.holds[j]
        if tipped[i, j] and not alike[i, ~columns].any() and not alike[~rows, j].any():
            tipped[rows] = tipped[:, columns] = False
            rotation = T_still[:3, :3]
            T = from_rotation_translation(rotation, b.centre[j] - rotation @ a.centre[i])
            yield MovedBody(ours.mask(i), theirs.mask(j), T, False)


def _is_fair(slide: Slide, likeness: float, settings: PairingSettings) -> bool:
    alike = likeness > settings.same_colours
    if slide.looks > settings.max_looks:
        return alike and slide.painted < settings.min_painted and slide.shape < settings.good_shape
    return slide.shape < settings.max_shape[int(alike and slide.looks < settings.max_looks / 3)]


def _promise(a: Pieces, b: Pieces, T_still: Transform, settings: PairingSettings) -> Array:
    """The order in which pairs are tried: large ones first, and of two twins the nearer. 0 is never."""
    possible = np.abs(a.top[:, None] - b.top) < settings.max_rise
    distance = np.linalg.norm(apply(T_still, a.centre)[:, None] - b.centre, axis=2)
    return np.asarray(possible * np.sqrt(np.minimum(a.area[:, None], b.area)) / (0.3 + distance))


def _contradicted(suspects: Suspects) -> Array:
    return suspects.shares(suspects.stillness.found.score < 0)


def _is_one_and_gone(suspects: Suspects) -> Array:
    """Whether each region is one whole hypothesis, a good part of which the other scene sees through."""
    return np.asarray(
        (suspects.holds.sum(axis=1) == 2) & (suspects.shares(suspects.stillness.found.floating) > 0.2)
    )
