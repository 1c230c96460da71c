"""What `find` reports."""

from collections.abc import Iterator
from pathlib import Path

from jostle.formats.frames import Inputs
from jostle.formats.layout import VIDEO_SUFFIXES
from jostle.formats.pictures import encode_picture
from jostle.library import Library
from jostle.library.searching import Query, Search, search_inputs
from jostle.report.drawing import annotate, colours_for
from jostle.report.page import Card, Page, Section
from jostle.report.records import Record, search_record
from jostle.report.tables import Table, counted, detections_table, stages_table, verdict
from jostle.runtime.batch import Batch


class Findings:
    """Turns searches into records. Given a page, it also illustrates them there."""

    def __init__(self, library: Library, page: Page | None) -> None:
        self._library = library
        self._colours = colours_for(library.names)
        self._page = page
        self._cards: list[Card] = []
        self._detections = 0

    def search(self, inputs: Inputs, query: Query, batch: Batch) -> Iterator[Record]:
        for record, jpeg in search_inputs(self._library, inputs, query, self._finish, batch):
            yield self._file(record, jpeg)

    def section(self) -> Section:
        summary = f"{counted(self._detections, 'detection')} in {counted(len(self._cards), 'picture')}."
        return Section("Found", summary, self._cards)

    def _finish(self, search: Search) -> tuple[Record, bytes]:
        if self._page is None:
            return search_record(search), b""
        picture = annotate(search.frame, search.detections, self._colours)
        return search_record(search), encode_picture(picture, ".jpg")

    def _file(self, record: Record, jpeg: bytes) -> Record:
        if self._page is not None:
            title, stem = record["image"], Path(record["image"]).stem
            if Path(title).suffix.lower() in VIDEO_SUFFIXES:
                title, stem = f"{title}, frame {record['frame']}", f"{stem}_{record['frame']:06d}"
            self._cards.append(Card(title, [self._page.add_picture(f"{stem}_found", jpeg)], _blocks(record)))
            self._detections += len(record["detections"])
        return record


def _blocks(record: Record) -> list[Table | str]:
    blocks: list[Table | str] = [detections_table(record) if record["detections"] else "Nothing was found."]
    if explanation := record.get("explanation"):
        blocks += [verdict(explanation), stages_table(explanation)]
    return blocks
