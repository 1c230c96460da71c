"""Which of the joints that fit pairs of links belong in the tree."""

from collections.abc import Mapping
from itertools import permutations

import numpy as np

from jostle.articulation.relations import Relation
from jostle.runtime.arrays import Array

_LOOSER, _ALIKE = 1.3, 2.0
"""Ratios of slack: above which one joint is looser than another, and below which two are alike."""

_HARDLY = 0.3
"""Share of a joint's travel below which two links hardly move on each other."""

_OVERLOOKED = 8.0
"""Multiple of a joint's error up to which it may hide the motion of a second joint."""

_ANOTHER_TURN = np.radians(8)
"""Two hinges whose sweeps differ by more are not the same."""

_GAP, _TRAVEL, _ROOT = 1.0, 0.1, 0.1
"""The costs of a gap of a link's size, of e times the travel, and of a parent that is not the root."""

Relations = Mapping[tuple[int, int], Relation]


def joining_costs(relations: Relations, count: int) -> Array:
    """(count, count) of joining each two links; infinite where no joint does. Link 0 is the best root."""
    costs = np.full((count, count), np.inf)
    for pair, relation in relations.items():
        costs[pair] = _cost(relation, on_root=0 in pair)
    kept = costs.copy()
    for a, b, third in permutations(range(count), 3):
        if third == 0 and _carried(relations[0, a], relations[0, b], relations[a, b]):
            kept[0, [a, b]] = kept[[a, b], 0] = np.inf
        # A joint to one link also fits another that only wavers about it, such as the room behind.
        wavers = (
            not relations[a, b].sure and 0 < relations[a, b].travel < _HARDLY * relations[third, a].travel
        )
        if wavers and costs[third, a] < costs[third, b]:
            kept[third, b] = kept[b, third] = np.inf
    return kept


def _cost(relation: Relation, on_root: bool) -> float:
    """Least for a joint that fits tightly, where its links meet, with little travel.

    Two drawers slide on each other as well as on their chest, so a slide prefers the root most.
    """
    if not relation.jointed:
        return np.inf
    aloft = 0 if on_root else 2.5 if relation.kind == "prismatic" else 1
    costs = np.log(relation.slack), min(relation.gap, 2), np.log1p(relation.travel), aloft
    return float(np.dot((1, _GAP, _TRAVEL, _ROOT), costs))


def _carried(better: Relation, worse: Relation, between: Relation) -> bool:
    """Whether two jointed links only seem jointed to the root, as any smooth path is nearly an arc.

    If the root held one of them, no joint to it would fit the other nearly as well.
    """
    if not worse.chain or len(worse.chain.roots) == 2:  # Any two turns on a table differ by a turn.
        return False
    if not (between.jointed and better.slack <= worse.slack < _ALIKE * better.slack):
        return False
    sweeps = [np.ptp(r.chain.values) for r in (between, better, worse) if r.chain and r.kind == "revolute"]
    # Or else one of the two rested while both were seen, and the joint between them is just the other's.
    distinct = len(sweeps) == 3 and min(abs(sweeps[0] - other) for other in sweeps[1:]) > _ANOTHER_TURN
    swinging = distinct and between.slack < _LOOSER * better.slack
    large = min(better.motion, between.motion) > _OVERLOOKED * worse.error
    return (swinging and large) or _LOOSER * between.slack < better.slack
