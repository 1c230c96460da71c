"""All that a command writes besides its result: the page, data sets and Rerun."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from jostle.formats.labels import Label
from jostle.library import Library
from jostle.library.searching import Search
from jostle.report.dataset import Dataset
from jostle.report.labelling import LibraryLabeller
from jostle.report.page import Page, Section
from jostle.report.viewer import Viewer
from jostle.sensing.frame import Frame


class Wanted(NamedTuple):
    out: Path | None = None
    """The folder for the page and the COCO data set."""
    bop: bool = False
    rerun: str | None = None


class Outputs:
    """Closing it completes the files, however the run ended. `tell` hears of each."""

    def __init__(
        self, wanted: Wanted, library: Library | None, inputs: Iterable[Path], tell: Callable[[str], None]
    ) -> None:
        out, spared = wanted.out, [*inputs, *([library.path] if library and library.path else [])]
        self._library, self._tell = library, tell
        with ExitStack() as closing:
            self.viewer = None if wanted.rerun is None else closing.enter_context(Viewer(wanted.rerun))
            self.page = None if out is None else Page(out, spared)
            self.dataset = (
                None
                if out is None
                else closing.enter_context(Dataset(out, library, bop=wanted.bop, inputs=spared))
            )
            self._closing = closing.pop_all()

    @property
    def wants_labels(self) -> bool:
        return self.viewer is not None or self.dataset is not None

    def add_labels(self, frame: Frame, labels: Sequence[Label]) -> None:
        for sink in (self.dataset, self.viewer):
            if sink is not None:
                sink.add_labels(frame, labels)

    def passing(self, searches: Iterable[Search]) -> Iterator[Search]:
        """`searches`, each of which is exported as it goes by."""
        labeller = LibraryLabeller(self._library)
        for search in searches:
            if self.wants_labels:
                self.add_labels(search.frame, labeller.labels(search.frame, search.detections))
            yield search

    def write_page(self, title: str, sections: Sequence[Section], problems: Sequence[str] = ()) -> None:
        if self.page is not None:
            self._tell(f"Wrote {self.page.write(title, sections, problems)}")

    def __enter__(self) -> Outputs:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.close()
        for path in self.dataset.written if self.dataset else ():
            self._tell(f"Wrote {path}")
