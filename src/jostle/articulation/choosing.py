"""Which of the joints that fit pairs of links belong in the tree."""

from collections.abc import Mapping
from itertools import permutations

import numpy as np

from jostle.articulation.relations import Relation
from jostle.runtime.arrays import Array

_LOOSER, _ALIKE = 1.3, 2.0
"""Ratios of slack: above which one joint is looser than another, and below which two are alike."""

_HARDLY = 0.3
"""Share of a joint's motion below which two links hardly move on each other."""

_OVERLOOKED = 8.0
"""Multiple of a joint's error up to which it may hide the motion of a second joint."""

_GAP, _TRAVEL, _GROUND = 0.3, 0.1, 0.3
"""The costs of a gap of a link's size, of e times the travel and of a moving parent."""


def joining_costs(relations: Mapping[tuple[int, int], Relation], count: int) -> Array:
    """(count, count) of joining each two links; infinite where no joint does. Link 0 moves least.

    The best joint fits tightly, where its links meet, with little travel, on a still parent: two drawers
    slide on each other as well as on their chest.
    """
    costs, slack, motion = np.full((3, count, count), np.inf)
    grounded = np.zeros((count, count))
    for pair, relation in relations.items():
        if relation.chain:
            slack[pair], motion[pair], grounded[pair] = relation.slack, relation.motion, relation.chain.still
        if relation.jointed:
            costs[pair] = (
                np.log(relation.slack) + _GAP * min(relation.gap, 2) + _TRAVEL * np.log(relation.motion)
            )
    kept = costs - _GROUND * grounded
    for a, b, third in permutations(range(count), 3):
        # Any smooth path is nearly an arc. If both links of a joint seem hinged to a third about equally
        # well, they are being carried past it: had it held the one, it could not fit the other.
        alike = slack[third, a] <= slack[third, b] < _ALIKE * slack[third, a]
        loose = _LOOSER * slack[a, b] < slack[third, a]
        swinging = third == 0 and relations[a, b].kind == relations[third, b].kind == "revolute"
        if alike and (loose or (swinging and slack[a, b] < slack[third, b] and _both_large(relations, a, b))):
            kept[third, [a, b]] = kept[[a, b], third] = np.inf
        # A joint to one link also fits another that hardly moves on it, such as the room behind.
        if motion[a, b] < _HARDLY * motion[third, a] and costs[third, a] < costs[third, b]:
            kept[third, b] = kept[b, third] = np.inf
    return np.asarray(kept)


def _both_large(relations: Mapping[tuple[int, int], Relation], a: int, b: int) -> bool:
    """Whether a moves on link 0, and b on a, by too much for the joint from 0 to b to overlook either."""
    return min(relations[0, a].motion, relations[a, b].motion) > _OVERLOOKED * relations[0, b].error
