"""The landmarks of views with depth, and the poses that they suggest in a frame with depth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from jostle.motion.proposals import Proposal, ProposalSettings, group_matches
from jostle.recognition.matching import Index
from jostle.recognition.quantised import QuantisedSearch
from jostle.recognition.view import View
from jostle.runtime.arrays import Array
from jostle.sensing.landmarks import Landmarks, LandmarkSettings, find_landmarks

MARK_VALUES, MARK_CODE = 13, 18
"""Numbers in a landmark's row (point, axes and size), and bytes in its code."""

_LEARNED_AREA = 90 * 90
"""In cells: a view is learned at no more than this size, with two pixels to a cell."""


class Marks(NamedTuple):
    """The landmarks of one view."""

    rows: Array = np.zeros((0, MARK_VALUES), np.float16)
    codes: Array = np.zeros((0, MARK_CODE), np.uint8)


@dataclass(frozen=True)
class Marking:
    learned: LandmarkSettings = field(
        default_factory=lambda: LandmarkSettings(budgets=(300, 250, 200, 120, 70))
    )
    seen: LandmarkSettings = field(default_factory=LandmarkSettings)
    search: QuantisedSearch = field(
        default_factory=lambda: QuantisedSearch(branches=8, leaves=48, neighbours=9)
    )
    proposals: ProposalSettings = field(default_factory=lambda: ProposalSettings(max_tries=6))
    views: int = 16
    """The most whose matches are grouped in one frame."""
    copies: int = 3
    """The most poses from one view."""

    def learn(self, view: View) -> Marks:
        if view.depth is None:
            return Marks()
        surface, mask = view.surface(min((_LEARNED_AREA / np.count_nonzero(view.mask)) ** 0.5, 0.7))
        marks = find_landmarks(surface, self.learned, mask)
        rows = np.column_stack([marks.points, marks.axes.reshape(-1, 9), marks.size])
        return Marks(rows.astype(np.float16), self.search.encode(marks.descriptors))

    def index(self, marks: Sequence[Marks]) -> MarkIndex | None:
        """None if no view has a landmark."""
        view = np.repeat(np.arange(len(marks)), [len(m.rows) for m in marks])
        if len(view) == 0:
            return None
        rows = np.vstack([m.rows for m in marks]).astype(float)
        unused = np.zeros((len(rows), 0))
        landmarks = Landmarks(unused, rows[:, :3], rows[:, 3:12].reshape(-1, 3, 3), rows[:, 12], unused)
        return MarkIndex(self, landmarks, view, self.search.index([m.codes for m in marks]))


@dataclass(frozen=True, eq=False)
class MarkIndex:
    settings: Marking
    landmarks: Landmarks
    view: Array
    """Of each landmark."""
    index: Index

    def propose(self, seen: Landmarks) -> list[tuple[int, Proposal]]:
        """Views and their poses in the frame that shows `seen`, the best supported first."""
        settings, rng = self.settings, np.random.default_rng(0)
        second, first, weight = self.index.match(self.index.project(seen.descriptors))
        order = np.argsort(-weight, kind="stable")
        order = order[self.landmarks.size[first[order]] == seen.size[second[order]]]
        views, proposals = self.view[first[order]], []
        for view in np.argsort(-np.bincount(views, weight[order] ** 2), kind="stable")[: settings.views]:
            mine = order[views == view][: settings.proposals.max_matches]
            grouped = group_matches(self.landmarks, seen, first[mine], second[mine], settings.proposals, rng)
            proposals += [(int(view), proposal) for proposal in islice(grouped, settings.copies)]
        return sorted(proposals, key=lambda pair: -len(pair[1].cells_after))
