"""Searching a batch of frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from jostle.formats.frames import Inputs, read_frame
from jostle.formats.shots import Shot
from jostle.library.following import Follower
from jostle.library.library import Library
from jostle.recognition.results import Detection, Explanation
from jostle.runtime.batch import Batch
from jostle.runtime.errors import InputError
from jostle.sensing.frame import Frame


@dataclass(frozen=True)
class Query:
    min_score: float | None = None
    only: Sequence[str] | None = None
    explain: str | None = None
    """The name of an object to follow through the stages."""
    each: bool = False
    """Whether frames with times are searched one by one too, like the others."""


@dataclass(frozen=True, eq=False)
class Search:
    """One frame, and what was found in it."""

    frame: Frame
    detections: Sequence[Detection]
    explanation: Explanation | None = None


def search_inputs(library: Library, inputs: Inputs, query: Query, batch: Batch) -> Iterator[Search]:
    """In order. The workers search the frames that have no times, and those that have are followed here."""
    library.require(*query.only or (), *([] if query.explain is None else [query.explain]))
    search, follower = batch.workers.running(partial(_search, library, library, query)), Follower(library)

    def read_or_search(item: Shot | InputError) -> Frame | Search:
        frame = read_frame(item)
        return Search(frame, *search(frame)) if query.each or frame.time is None else frame

    for done in batch.map(read_or_search, inputs, "Finding", inputs.total):
        yield done if isinstance(done, Search) else Search(done, *_search(library, follower, query, done))


def _search(
    library: Library, finder: Library | Follower, query: Query, frame: Frame
) -> tuple[list[Detection], Explanation | None]:
    explanation = None if query.explain is None else library.explain(frame, query.explain, query.min_score)
    return finder.find(frame, query.min_score, query.only), explanation
