"""Sharing out the cells of one scene among standing still, the motions found, and no explanation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from jostle.geometry.plane import height_above
from jostle.motion.agreement import Agreement, AgreementSettings, agreement
from jostle.runtime.arrays import Array, Mask, Transform
from jostle.segmentation.cut import CutSettings, cut_out
from jostle.segmentation.scene import Scene


@dataclass(frozen=True)
class ClaimSettings:
    doubt: float = 0.04
    """Evidence against a cell that the other frame says nothing about, so that hidden is never cheap."""
    burial: float = 0.015
    """In [m]: a cell that would lie this deep in the table or a wall is not hidden, but impossible."""
    min_score: float = 0.38
    """Mean agreement, from −1 to 1, of those of a body's cells that should be in sight."""
    min_part_score: float = 0.25
    """Mean advantage that a segment with few of the motion's landmarks needs to join the body."""
    part_reach: float = 3.0
    """How far from the body's centre, in RMS radii, such a segment may lie."""
    min_far_print: float = 80.0
    """Cells of print with which it joins from any distance, as the far end of a long box does."""
    agreement: AgreementSettings = field(default_factory=AgreementSettings)
    cut: CutSettings = field(default_factory=CutSettings)


class Claim(NamedTuple):
    """What one motion explains."""

    cells: Mask
    anchor: Mask
    """The segment that holds most of its landmarks."""
    found: Agreement
    printed: float
    """Cells of print that it explains better than its rivals and standing still do."""


class Claims:
    """Claims on the cells of `scene`, each checked against `other`."""

    def __init__(self, scene: Scene, other: Scene, T_still: Transform, settings: ClaimSettings) -> None:
        self._scene, self._other, self._settings = scene, other, settings
        self._still = np.maximum(self._agreement(T_still).score, 0)

    def claim(self, T_other_scene: Transform, landmark_cells: Array, rivals: Sequence[Claim]) -> Claim | None:
        """The cells that follow a motion better than they follow `rivals`; None unless they agree well."""
        found, anchor = self._agreement(T_other_scene), self._scene.segments.holding(landmark_cells)
        in_sight = found.landed | found.floating
        found.score[~in_sight & self._buried(T_other_scene)] = -1
        advantage = self._advantage(found.score, rivals)
        cells = self._body(advantage, found.printed, anchor)
        seen = found.score[cells & in_sight]
        if len(seen) == 0 or seen.mean() < self._settings.min_score:
            return None
        return Claim(cells, anchor, found, float(advantage[cells] @ found.printed[cells]))

    def settle(self, claims: Sequence[Claim]) -> list[Mask]:
        """The cells of each claim, once it has to beat all of the others. No cell is in two."""
        free, bodies = np.ones(self._still.shape, bool), []
        for claim in claims:
            rivals = [other for other in claims if other is not claim and (other.cells & claim.cells).any()]
            cells = claim.cells
            if rivals:
                cells = self._body(
                    self._advantage(claim.found.score, rivals), claim.found.printed, claim.anchor
                )
            bodies.append(cells & free)
            free &= ~cells
        return bodies

    def _agreement(self, T_other_scene: Transform) -> Agreement:
        return agreement(self._scene.surface, self._other.surface, T_other_scene, self._settings.agreement)

    def _buried(self, T_other_scene: Transform) -> Mask:
        planes = (self._other.background.planes @ T_other_scene).astype(np.float32)
        heights = height_above(planes, self._scene.surface.points.reshape(-1, 3))
        return np.asarray((heights < -self._settings.burial).any(axis=0).reshape(self._still.shape))

    def _advantage(self, score: Array, rivals: Sequence[Claim]) -> Array:
        return np.asarray(
            score - np.max([self._still, *(rival.found.score * rival.cells for rival in rivals)], axis=0)
        )

    def _body(self, advantage: Array, printed: Array, anchor: Mask) -> Mask:
        """The cut, less its far or doubtful segments: plain things agree with many a motion by chance."""
        cells = cut_out(self._scene.segments, advantage - self._settings.doubt, self._settings.cut)
        points, labels = self._scene.surface.points[cells], self._scene.segments.labels[cells]
        anchored = anchor[cells]
        if not anchored.any():
            return cells & anchor
        distance = np.linalg.norm(points - points[anchored].mean(axis=0), axis=1)
        reach = self._settings.part_reach * np.sqrt(np.mean(distance[anchored] ** 2))
        near = np.bincount(labels, distance - reach) < 0
        proven = np.bincount(labels, (advantage * printed)[cells]) >= self._settings.min_far_print
        agreeing = np.bincount(labels, advantage[cells] - self._settings.min_part_score) > 0
        cells[cells] = anchored | (agreeing & (near | proven))[labels]
        return cells
