"""What every way of matching patches to a library provides."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from jostle.runtime.arrays import Array


class Matches(NamedTuple):
    """Pairs of patches, in the order of the picture's."""

    seen: Array
    """Number of the picture's patch."""
    learned: Array
    """Number of the library's patch, counted over all views."""
    weight: Array


class Index(Protocol):
    def project(self, descriptors: Array) -> Array:
        """The short form in which the other two methods take a picture's descriptors."""

    def match(self, projected: Array) -> Matches: ...

    def likeness(self, projected: Array, seen: Array, learned: Array) -> Array:
        """Of pairs of patches: 1 if they are the same, and 0 from a distance that chance often gives."""


class Search(Protocol):
    @property
    def fingerprint(self) -> str:
        """Differs between searches whose codes cannot be mixed."""

    def encode(self, descriptors: Array) -> Array:
        """A row of bytes to keep for each patch. It depends on no other view."""

    def index(self, codes: Sequence[Array]) -> Index:
        """An index over the codes of every view."""
