"""Search over quantised descriptors, with a vocabulary that is fixed beforehand.

Since no object changes the vocabulary, adding one costs the same in any library, and the order of
learning does not matter.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from jostle.recognition import nibbles
from jostle.recognition.matching import Matches
from jostle.recognition.vocabulary import Vocabulary
from jostle.runtime.arrays import Array

VOCABULARY = Path(__file__).with_name("vocabulary.npz")

_load = cache(Vocabulary.load)


@dataclass(frozen=True)
class QuantisedSearch:
    vocabulary: Path = VOCABULARY
    branches: int = 4
    leaves: int = 12
    """The most that are searched for one patch, under that many branches of the tree."""
    enough: int = 1600
    """Patches compared, after which no further leaf is opened: so time barely grows with the library."""
    neighbours: int = 7
    """The last of them does not vote: it tells how near an unrelated patch comes."""
    crowded: int = 500_000
    """Each doubling of the library past this many patches adds a neighbour, as strangers crowd in."""
    unrelated: float = 18.0
    """The distance that stands in for it in a small library. Two random patches lie 22 apart."""
    min_margin: float = 0.03
    """How much nearer than that a neighbour must be to vote, as a share."""
    alike: float = 13.0
    """The distance within which three in four patches of the same point lie."""

    @property
    def fingerprint(self) -> str:
        return f"{zlib.crc32(_load(self.vocabulary).tree.tobytes()):08x}"

    def encode(self, descriptors: Array) -> Array:
        """The packed descriptor, then its leaf in two bytes."""
        vocabulary = _load(self.vocabulary)
        packed = vocabulary.pack(descriptors)
        leaf = nibbles.nearest_leaves(vocabulary.tree, packed, 2, 1)
        return np.hstack([packed, leaf.astype("<u2").view(np.uint8)])

    def index(self, codes: Sequence[Array]) -> QuantisedIndex:
        rows = np.concatenate(codes)
        leaf = rows.view("<u2")[:, -1] % nibbles.LEAVES
        return QuantisedIndex(self, rows, nibbles.sort_into_lists(leaf, rows))


@dataclass(frozen=True, eq=False)
class QuantisedIndex:
    search: QuantisedSearch
    codes: Array
    lists: nibbles.Lists

    def project(self, descriptors: Array) -> Array:
        return _load(self.search.vocabulary).pack(descriptors)

    def likeness(self, projected: Array, seen: Array, learned: Array) -> Array:
        distance = nibbles.distances(projected, seen, self.codes, learned)
        return np.asarray(np.maximum(1 - distance / self.search.alike, 0))

    def match(self, projected: Array) -> Matches:
        search = self.search
        leaves = nibbles.nearest_leaves(
            _load(search.vocabulary).tree, projected, search.branches, search.leaves
        )
        count = search.neighbours + round(math.log2(max(len(self.codes) / search.crowded, 1)))
        learned, distance = nibbles.nearest_members(*self.lists, projected, leaves, search.enough, count)
        margin = 1 - distance[:, :-1] / np.clip(distance[:, -1:], 1, search.unrelated)
        seen, rank = np.nonzero(margin > search.min_margin)
        return Matches(seen, learned[seen, rank], margin[seen, rank])
