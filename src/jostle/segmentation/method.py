"""What `jostle.segment` asks of a method: hypotheses from one frame, and their test against the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeAlias, TypeVar

import numpy as np

from jostle.runtime.arrays import Array, Transform
from jostle.sensing.frame import Frame

Shape: TypeAlias = Literal["plane", "sphere", "cylinder", "other"]

UNKNOWN: Transform = np.full((4, 4), np.nan)
"""A motion that cannot be measured for lack of depth. All that is made of it is NaN too."""


class Observation(Protocol):
    """The object hypotheses of one frame, numbered from 1. Numbers may be skipped."""

    @property
    def frame(self) -> Frame: ...

    @property
    def labels(self) -> Array:
        """The number at each pixel of the frame; 0 is the background."""

    @property
    def support(self) -> Array:
        """Like `labels`, but only at the pixels that a hypothesis rests on, such as its corners."""

    @property
    def shapes(self) -> Mapping[int, Shape | None]:
        """Of every hypothesis that has a pixel in `labels`; None with no depth."""


Seen = TypeVar("Seen", bound=Observation)


@dataclass(frozen=True, eq=False)
class Motion:
    """What an object that shows in two frames did between them."""

    T_after_before: Transform
    """From the first camera's frame to the second's, so that it includes the camera's own motion."""
    moved: bool
    rotation_known: bool
    """False for a body that may look the same after turning, such as a plain can."""
    certain: bool = True
    """False if nothing shows what stood still, so that it may be the camera that moved."""


@dataclass(frozen=True, eq=False)
class Comparison(Generic[Seen]):
    """Two frames' hypotheses, split and merged as motion showed. One object has one number in both."""

    before: Seen
    after: Seen
    T_after_before: Transform
    """Of all that stood still."""
    motions: Mapping[int, Motion]
    """For each number that is in both frames."""


class Method(Protocol[Seen]):
    def observe(self, frame: Frame, rng: np.random.Generator) -> Seen: ...

    def compare(self, before: Seen, after: Seen, rng: np.random.Generator) -> Comparison[Seen]:
        """`before` may be the `after` of an earlier comparison."""
