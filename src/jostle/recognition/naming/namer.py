"""What a way of naming must offer, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeAlias, TypeVar

from jostle.recognition.view import View
from jostle.runtime.arrays import Array

Model = TypeVar("Model")

Look: TypeAlias = Array
"""One dimension of float32: all that naming keeps of a view."""

PrintSearch: TypeAlias = Callable[[], Mapping[str, float]]
"""Runs `find` on the view, and gives the best score of each object that lies on its mask."""


class Match(NamedTuple):
    """An object that a segmented view may show."""

    name: str
    score: float
    """From 0 to 1."""


class Classifier(Protocol):
    def scores(self, view: View, search: PrintSearch) -> Array:
        """From 0 to 1 for each object, in the order in which they were given."""


class Namer(Protocol[Model]):
    """Looks are kept in the file, and an object's model until its views change."""

    @property
    def min_score(self) -> float:
        """Below it there is no match, unless the caller says otherwise."""

    @property
    def fingerprint(self) -> str:
        """Differs between namers whose looks cannot be mixed."""

    def describe(self, view: View) -> Look: ...

    def proves(self, view: View, score: float, found: bool) -> bool:
        """Whether `score` leaves no doubt of the object, given whether `find` surely `found` it too."""

    def model(self, looks: Sequence[Look]) -> Model: ...

    def classifier(self, models: Mapping[str, Model]) -> Classifier:
        """For one object or more."""
