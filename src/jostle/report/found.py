"""What `find` reports."""

from collections.abc import Iterable, Iterator

from jostle.formats.pictures import encode_picture
from jostle.formats.streams import label
from jostle.library import Library
from jostle.library.searching import Search
from jostle.report.drawing import annotate, colours_for
from jostle.report.page import Card, Page, Section
from jostle.report.records import Record, search_record
from jostle.report.tables import Table, counted, detections_table, stages_table, verdict
from jostle.runtime.parallel import ordered_map

_MOST_CARDS = 400
"""Of frames with times. Past this the page shows every second of them, then every fourth, and so on."""


class Findings:
    """Turns searches into records. Given a page, it also illustrates them there."""

    def __init__(self, library: Library, page: Page | None) -> None:
        self._colours = colours_for(library.names)
        self._page = page
        self._cards: list[tuple[int, Card]] = []
        """Each with its place among the frames with times, or 0."""
        self._detections = self._frames = self._timed = 0
        self._stride = 1

    def records(self, searches: Iterable[Search], jobs: int) -> Iterator[Record]:
        if self._page is None:
            yield from map(search_record, searches)
            return
        for record, jpeg in ordered_map(self._drawn, searches, jobs):
            title, stem = label(record["image"], record["frame"])
            self._keep(record, Card(title, [self._page.add_picture(f"{stem}_found", jpeg)], _blocks(record)))
            yield record

    def section(self) -> Section:
        summary = f"{counted(self._detections, 'detection')} in {counted(self._frames, 'picture')}."
        thinned = f" One frame in {self._stride} is shown here, and the folder has them all." * (
            self._stride > 1
        )
        return Section("Found", summary + thinned, [card for _, card in self._cards])

    def _drawn(self, search: Search) -> tuple[Record, bytes]:
        picture = annotate(search.frame, search.detections, self._colours)
        return search_record(search), encode_picture(picture, ".jpg")

    def _keep(self, record: Record, card: Card) -> None:
        place = self._timed if "time" in record else 0
        self._detections += len(record["detections"])
        self._frames += 1
        self._timed += "time" in record
        if place % self._stride == 0:
            self._cards.append((place, card))
        if self._timed > _MOST_CARDS * self._stride:
            self._stride *= 2
            self._cards = [pair for pair in self._cards if pair[0] % self._stride == 0]


def _blocks(record: Record) -> list[Table | str]:
    blocks: list[Table | str] = [detections_table(record) if record["detections"] else "Nothing was found."]
    if explanation := record.get("explanation"):
        blocks += [verdict(explanation), stages_table(explanation)]
    return blocks
