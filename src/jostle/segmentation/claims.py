"""Sharing out the cells of one scene among standing still, the motions found, and no explanation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from jostle.geometry.plane import height_above
from jostle.motion.agreement import AgreementSettings, agreement
from jostle.runtime.arrays import Array, Mask, Transform
from jostle.segmentation.cut import CutSettings, Cutter
from jostle.segmentation.gaps import Gaps, GapSettings
from jostle.segmentation.scene import Scene
from jostle.segmentation.stillness import Stillness


@dataclass(frozen=True)
class ClaimSettings:
    doubt: float = 0.04
    """Evidence against a cell that the other frame says nothing about, so that hidden is never cheap."""
    burial: float = 0.015
    """In [m]: a cell that would lie this deep in the table or a wall is not hidden, but impossible."""
    min_part_score: float = 0.25
    """Mean advantage that another hypothesis needs to join the body."""
    part_reach: float = 3.0
    """How far from the body's centre, in RMS radii, it may lie."""
    min_far_print: float = 80.0
    """Cells of print with which it joins from any distance, as the far end of a long box does."""
    min_split_cells: int = 50
    min_split_score: float = 0.35
    """The rest of a hypothesis is another object if it is that large, and this far from moving along."""
    max_scrap: float = 0.1
    """Share of the body, up to which an unexplained neighbour is a part that came into sight."""
    agreement: AgreementSettings = field(default_factory=AgreementSettings)
    cut: CutSettings = field(default_factory=CutSettings)
    gaps: GapSettings = field(default_factory=GapSettings)


class Claim(NamedTuple):
    """What one motion explains. Arrays have an entry for each restless cell."""

    cells: Array
    anchor: Array
    """The hypotheses that suggested the motion."""
    score: Array
    print: Array
    """As `score` and `printed` of an `Agreement`."""
    printed: float
    """Cells of print that it explains better than its rivals and standing still do."""
    agreed: float
    """Mean score of those of its cells that should be in sight."""


class Claims:
    """Claims on the restless cells of one scene, each checked against `other`."""

    def __init__(self, stillness: Stillness, other: Scene, settings: ClaimSettings) -> None:
        self.scene, self._other, self._settings = stillness.scene, other, settings
        self._restless, self._cells = stillness.restless, np.flatnonzero(stillness.restless)
        self.still, self.labels = self.listed(stillness.found.score), self.listed(self.scene.objects)
        self.points = self.scene.surface.points.reshape(-1, 3)[self._cells]
        self._cutter = Cutter(self.scene.segments, self._cells, settings.cut)
        self._gaps = Gaps(self.scene, settings.gaps)

    def listed(self, grid: Array) -> Array:
        return np.asarray(grid.take(self._cells))

    def as_mask(self, chosen: Array) -> Mask:
        mask = np.zeros_like(self._restless)
        mask.ravel()[self._cells[chosen]] = True
        return mask

    def are_apart(self, first: Array, second: Array) -> bool:
        """Whether empty space is seen between two sets of cells."""
        ours, theirs = (np.unique(self.labels[cells]).tolist() for cells in (first, second))
        return bool(ours and theirs) and set(theirs).isdisjoint(self._gaps.attached(theirs, ours))

    def claim(self, T_other_scene: Transform, anchor: Array, rivals: Sequence[Claim]) -> Claim:
        """The cells that follow a motion better than they follow `rivals`."""
        found = agreement(
            self.scene.surface, self._other.surface, T_other_scene, self._settings.agreement, self._restless
        )
        score, print_, in_sight = map(
            self.listed, (found.score, found.printed, found.landed | found.floating)
        )
        heights = height_above(self._other.background.planes @ T_other_scene, self.points)
        score[~in_sight & (heights < -self._settings.burial).any(axis=0)] = -1
        advantage = self._advantage(score, rivals)
        cells = self._body(advantage, print_, anchor)
        seen = score[cells & in_sight]
        return Claim(
            cells,
            anchor,
            score,
            print_,
            float(advantage[cells] @ print_[cells]),
            float(seen.sum() / max(len(seen), 1)),
        )

    def settle(self, claims: Sequence[Claim]) -> list[Array]:
        """The cells of each claim, once it has to beat all of the others. No cell is in two."""
        free, bodies = np.ones(len(self._cells), bool), []
        for claim in claims:
            rivals = [other for other in claims if other is not claim and (other.cells & claim.cells).any()]
            cells = (
                self._body(self._advantage(claim.score, rivals), claim.print, claim.anchor)
                if rivals
                else claim.cells
            )
            bodies.append(cells & free)
            free &= ~cells
        for claim, body in zip(claims, bodies, strict=True):
            body |= self._remainders(claim, body, free)
            free &= ~body
        return bodies

    def _advantage(self, score: Array, rivals: Sequence[Claim]) -> Array:
        return np.asarray(
            score - np.max([np.maximum(self.still, 0), *(r.score * r.cells for r in rivals)], axis=0)
        )

    def _body(self, advantage: Array, printed: Array, anchor: Array) -> Array:
        """The cut, less its far, doubtful or separate hypotheses: they may follow a motion by chance."""
        cells = self._cutter.cut_out(advantage - self._settings.doubt)
        points, labels, anchored = self.points[cells], self.labels[cells], anchor[cells]
        if anchored.all() or not anchored.any():
            return np.asarray(cells & anchor)
        distance = np.linalg.norm(points - points[anchored].mean(axis=0), axis=1)
        reach = self._settings.part_reach * np.sqrt(np.mean(distance[anchored] ** 2))
        near = np.bincount(labels, distance - reach) < 0
        proven = np.bincount(labels, (advantage * printed)[cells]) >= self._settings.min_far_print
        agreeing = np.bincount(labels, advantage[cells] - self._settings.min_part_score) > 0
        parts = np.flatnonzero(agreeing & (near | proven)).tolist()
        attached = self._gaps.attached(parts, np.unique(labels[anchored]).tolist())
        cells[cells] = anchored | np.isin(labels, [part for part in parts if part in attached])
        return cells

    def _remainders(self, claim: Claim, body: Array, free: Array) -> Array:
        """What the cut left for want of evidence, as a face that turned out of sight."""
        settings = self._settings

        def total(values: Array) -> Array:
            return np.bincount(self.labels, values, len(self.scene.pieces.cells))

        left, taken = total(free), total(body)
        moving, still = (total(free * score) / np.maximum(left, 1) for score in (claim.score, self.still))
        apart = np.maximum(still - np.maximum(moving, 0), -moving) > settings.min_split_score
        own = (total(claim.anchor) > 0) | (taken > left)
        beside = self.scene.neighbours[own].any(axis=0) & (left < settings.max_scrap * body.sum())
        scrap = beside & (still < -settings.doubt) & (moving > -settings.doubt)
        return np.asarray(free & (scrap | (own & ~(apart & (left >= settings.min_split_cells))))[self.labels])
