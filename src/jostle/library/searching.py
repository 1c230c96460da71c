"""Searching a batch of frames."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from jostle.formats.frames import Inputs, read_frame
from jostle.formats.shots import Shot
from jostle.library.library import Library
from jostle.recognition.results import Detection, Explanation
from jostle.runtime.batch import Batch
from jostle.runtime.errors import InputError
from jostle.sensing.frame import Frame

R = TypeVar("R")


@dataclass(frozen=True)
class Query:
    min_score: float | None = None
    only: Sequence[str] | None = None
    explain: str | None = None
    """The name of an object to follow through the stages."""


@dataclass(frozen=True, eq=False)
class Search:
    """One frame, and what was found in it."""

    frame: Frame
    detections: Sequence[Detection]
    explanation: Explanation | None = None


def search_inputs(
    library: Library, inputs: Inputs, query: Query, finish: Callable[[Search], R], batch: Batch
) -> Iterator[R]:
    """Search each frame, giving what `finish` makes of it, in order.

    `finish` runs on the worker's thread, so drawing is parallel too and pictures do not pile up.
    """
    library.require(*query.only or (), *([] if query.explain is None else [query.explain]))

    def search(item: Shot | InputError) -> R:
        frame = read_frame(item)
        detections = library.find(frame, query.min_score, query.only)
        explanation = (
            None if query.explain is None else library.explain(frame, query.explain, query.min_score)
        )
        return finish(Search(frame, detections, explanation))

    return batch.map(search, inputs, "Finding", inputs.total)
