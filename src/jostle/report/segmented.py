"""What `segment` reports."""

from collections import Counter
from pathlib import Path

import numpy as np

from jostle.discovery.results import Segmentation
from jostle.discovery.segmenting import segment
from jostle.formats.frames import Inputs, read_frame
from jostle.formats.layout import VIDEO_SUFFIXES
from jostle.formats.pictures import encode_picture
from jostle.formats.shots import Shot
from jostle.library import Library
from jostle.report.masks import draw_masks, draw_motions
from jostle.report.page import Card, Page, Section
from jostle.report.records import Record
from jostle.report.segments import objects_table, segmentation_record
from jostle.report.tables import Table, counted
from jostle.runtime.arrays import Rgb
from jostle.runtime.batch import Batch
from jostle.runtime.errors import InputError
from jostle.sensing.frame import Frame


class Segmenter:
    """Turns inputs into a document. Given a page, it also saves their labels and illustrates them there."""

    def __init__(self, library: Library | None, page: Page | None, batch: Batch, seed: int) -> None:
        self._library, self._page, self._batch, self._seed = library, page, batch, seed
        self._motions: list[Section] = []
        self._cards: list[Card] = []

    def each(self, inputs: Inputs) -> Record:
        document: Record = {"objects": [], "frames": []}
        for frame, result in self._batch.map(self._alone, inputs, "Segmenting", inputs.total):
            record = segmentation_record(result, self._library is not None)
            document["objects"] += [
                {"image": frame.source, "frame": frame.number} | o for o in record["objects"]
            ]
            document["frames"] += record["frames"]
            if self._page is not None:
                self._add_frame(self._page, frame, result, 0, [_listing(record)])
        return document

    def together(self, inputs: Inputs) -> Record:
        # A frame that is skipped would change what "first" and "last" mean, so a bad one ends the run.
        frames = self._batch.map_all(read_frame, inputs, "Segmenting", inputs.total)
        result = segment(frames, library=self._library, seed=self._seed)
        record = segmentation_record(result, self._library is not None)
        if self._page is not None:
            self._illustrate(self._page, inputs, result, record)
        return record

    def sections(self) -> list[Section]:
        summary = (
            f"{counted(len(self._cards), 'frame')}. The folder labels/ has each object's id at its pixels."
        )
        return [*self._motions, Section("Masks", summary, self._cards)]

    def _alone(self, item: Shot | InputError) -> tuple[Frame, Segmentation]:
        frame = read_frame(item)
        return frame, segment(frame, library=self._library, seed=self._seed)

    def _illustrate(self, page: Page, inputs: Inputs, result: Segmentation, record: Record) -> None:
        """The frames are read again, since the masks are final only after the last."""
        last, cards = len(result.frames) - 1, []
        for index, frame in enumerate(self._batch.map_all(read_frame, inputs, "Drawing", inputs.total)):
            self._add_frame(page, frame, result, index, [] if last else [_listing(record)])
            if last and index == 0:
                picture = draw_masks(frame.rgb, segment(frame, seed=self._seed), 0)
                note = (
                    "From the first frame alone, before motion tested them. They have numbers of their own."
                )
                cards.append(Card("Hypotheses", [_saved(page, "hypotheses", picture)], [note]))
            elif last and index == last:
                link = _saved(page, "motions", draw_motions(frame.rgb, result))
                cards.append(Card("From the first frame to the last", [link], [_listing(record)]))
        if cards:
            states = Counter(thing.state for thing in result.objects)
            summary = ", ".join(f"{count} {state}" for state, count in states.items()) or "No objects"
            self._motions.append(Section("Motions", f"{summary}.", cards))

    def _add_frame(
        self, page: Page, frame: Frame, result: Segmentation, index: int, blocks: list[Table | str]
    ) -> None:
        title, stem = frame.source, Path(frame.source).stem
        if Path(title).suffix.lower() in VIDEO_SUFFIXES:
            title, stem = f"{title}, frame {frame.number}", f"{stem}_{frame.number:06d}"
        labels = result.frames[index].labels.astype(np.uint8 if len(result.objects) < 256 else np.uint16)
        page.add_labels(stem, encode_picture(labels, ".png"))
        link = _saved(page, f"{stem}_masks", draw_masks(frame.rgb, result, index))
        self._cards.append(Card(title, [link], blocks))


def _listing(record: Record) -> Table | str:
    return objects_table(record["objects"]) if record["objects"] else "No objects were found."


def _saved(page: Page, name: str, picture: Rgb) -> str:
    return page.add_picture(name, encode_picture(picture, ".jpg"))
