"""Search over quantised descriptors, with a vocabulary that is fixed beforehand.

Since no object changes the vocabulary, adding one costs the same in any library, and the order of
learning does not matter.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import faiss
import numpy as np

from jostle.recognition.matching import Matches
from jostle.recognition.projection import Projection
from jostle.runtime.arrays import Array

VOCABULARY = Path(__file__).with_name("vocabulary.npz")

_BITS = 4
"""For each part of a descriptor: sixteen distances fit one vector register."""


class Vocabulary(NamedTuple):
    mean: Array
    matrix: Array
    classes: Array
    """(classes, dimensions): k-means centres of projected descriptors."""
    parts: Array
    """(parts, 16, dimensions / parts): the product quantiser."""

    def project(self, descriptors: Array) -> Array:
        return Projection(self.mean, self.matrix).apply(descriptors)


@dataclass(frozen=True)
class QuantisedSearch:
    vocabulary: Path | None = None
    """None is the one that comes with jostle."""
    neighbours: int = 8
    """The last of them does not vote: it tells how near an unrelated patch comes."""
    probes: int = 8
    """The most classes searched for one patch."""
    scanned: int = 2500
    """Library patches compared with one of the picture's, on average, so that time barely grows."""

    @property
    def fingerprint(self) -> str:
        return _checksum(self.vocabulary or VOCABULARY)

    def encode(self, descriptors: Array) -> Array:
        faiss.omp_set_num_threads(1)
        vocabulary, empty = _load(self.vocabulary or VOCABULARY)
        return np.asarray(empty.sa_encode(vocabulary.project(descriptors)))

    def index(self, codes: Sequence[Array]) -> QuantisedIndex:
        faiss.omp_set_num_threads(1)
        vocabulary, empty = _load(self.vocabulary or VOCABULARY)
        lists = _inverted_lists(vocabulary, empty.quantizer)
        lists.add_sa_codes(np.concatenate(codes))
        scanner = faiss.IndexIVFPQFastScan(lists)
        scanner.nprobe = int(np.clip(self.scanned * lists.nlist // max(lists.ntotal, 1), 2, self.probes))
        return QuantisedIndex(vocabulary, scanner, lists, self.neighbours)


@dataclass(frozen=True, eq=False)
class QuantisedIndex:
    vocabulary: Vocabulary
    scanner: Any
    lists: Any
    """Kept alive, since the scanner points into it."""
    neighbours: int

    def match(self, descriptors: Array) -> Matches:
        faiss.omp_set_num_threads(1)
        squared, learned = self.scanner.search(self.vocabulary.project(descriptors), self.neighbours)
        distance = np.sqrt(np.clip(squared, 1e-6, _UNRELATED**2))
        margin = 1 - distance[:, :-1] / distance[:, -1:]
        seen, rank = np.nonzero(margin > 0.01)
        return Matches(seen, learned[seen, rank], margin[seen, rank] + np.float32(0.02))


_UNRELATED = 12.0


@cache
def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


@cache
def _load(path: Path) -> tuple[Vocabulary, Any]:
    """The vocabulary, and empty lists that encode with it."""
    with np.load(path) as arrays:
        vocabulary = Vocabulary(*(arrays[field].astype(np.float32) for field in Vocabulary._fields))
    classes = faiss.IndexPQ(vocabulary.classes.shape[1], len(vocabulary.parts), _BITS)
    _set_parts(classes, vocabulary)
    classes.add(vocabulary.classes)
    return vocabulary, _inverted_lists(vocabulary, faiss.IndexPQFastScan(classes))


def _inverted_lists(vocabulary: Vocabulary, classes: Any) -> Any:
    lists = faiss.IndexIVFPQ(classes, classes.d, classes.ntotal, len(vocabulary.parts), _BITS)
    lists.by_residual = False
    _set_parts(lists, vocabulary)
    return lists


def _set_parts(index: Any, vocabulary: Vocabulary) -> None:
    faiss.copy_array_to_vector(vocabulary.parts.ravel(), index.pq.centroids)
    index.is_trained = True
