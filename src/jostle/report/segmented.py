"""What `segment` reports."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from jostle.discovery.results import Segmentation
from jostle.discovery.segmenting import segment
from jostle.formats.frames import Inputs, read_frame
from jostle.formats.pictures import encode_picture
from jostle.formats.shots import Shot
from jostle.formats.streams import label
from jostle.library import Library
from jostle.report.masks import draw_masks, draw_motions
from jostle.report.outputs import Outputs
from jostle.report.page import Card, Page, Section
from jostle.report.records import Record
from jostle.report.segment_labels import SegmentLabeller
from jostle.report.segments import objects_table, segmentation_record
from jostle.report.tables import Table, counted
from jostle.runtime.arrays import Rgb
from jostle.runtime.batch import Batch
from jostle.runtime.errors import InputError
from jostle.sensing.frame import Frame


class Segmenter:
    """Turns inputs into a document. It also hands their labels and illustrations to `outputs`."""

    def __init__(self, library: Library | None, outputs: Outputs, batch: Batch, seed: int) -> None:
        self._library, self._outputs, self._batch, self._seed = library, outputs, batch, seed
        self._labeller = SegmentLabeller()
        self._motions: list[Section] = []
        self._cards: list[Card] = []

    def each(self, inputs: Inputs) -> Record:
        work = self._batch.workers.running(partial(segment, library=self._library, seed=self._seed))

        def alone(item: Shot | InputError) -> tuple[Frame, Segmentation]:
            frame = read_frame(item)
            return frame, work(frame)

        document: Record = {"objects": [], "frames": []}
        for frame, result in self._batch.map(alone, inputs, "Segmenting", inputs.total):
            record = segmentation_record(result, self._library is not None)
            document["objects"] += [
                {"image": frame.source, "frame": frame.number} | o for o in record["objects"]
            ]
            document["frames"] += record["frames"]
            self._add_frame(frame, result, 0, [_listing(record)])
        return document

    def together(self, inputs: Inputs, all_frames: bool = False) -> Record:
        # A frame that is skipped would change what "first" and "last" mean, so a bad one ends the run.
        frames = self._batch.map_all(read_frame, inputs, "Segmenting", inputs.total)
        if all_frames:
            frames = (frame.changed(filmed=False) for frame in frames)
        # The masks are final only after the last frame. Files are read again then, which a camera cannot be.
        kept: deque[Frame] = deque(maxlen=None if inputs.live and self._outputs.wants_labels else 0)
        again = kept if inputs.live else self._batch.map_all(read_frame, inputs, "Drawing", inputs.total)
        result = segment(frames, library=self._library, seed=self._seed, used=kept.append)
        record = segmentation_record(result, self._library is not None)
        if self._outputs.wants_labels:
            self._illustrate(again, result, record)
        return record

    def sections(self) -> list[Section]:
        summary = (
            f"{counted(len(self._cards), 'frame')}. The folder labels/ has each object's id at its pixels."
        )
        return [*self._motions, Section("Masks", summary, self._cards)]

    def _illustrate(self, frames: Iterable[Frame], result: Segmentation, record: Record) -> None:
        page, last, cards = self._outputs.page, len(result.frames) - 1, []
        for index, frame in enumerate(_among(frames, result)):
            self._add_frame(frame, result, index, [] if last else [_listing(record)])
            if page is None or not last:
                continue
            if index == 0 and frame.depth is not None:
                picture = draw_masks(frame.rgb, segment(frame, seed=self._seed), 0)
                note = (
                    "From the first frame alone, before motion tested them. They have numbers of their own."
                )
                cards.append(Card("Hypotheses", [_saved(page, "hypotheses", picture)], [note]))
            elif index == last:
                link = _saved(page, "motions", draw_motions(frame.rgb, result))
                cards.append(Card("From the first frame to the last", [link], [_listing(record)]))
        if cards:
            states = Counter(thing.state for thing in result.objects)
            summary = ", ".join(f"{count} {state}" for state, count in states.items()) or "No objects"
            self._motions.append(Section("Motions", f"{summary}.", cards))

    def _add_frame(self, frame: Frame, result: Segmentation, index: int, blocks: list[Table | str]) -> None:
        if self._outputs.wants_labels:
            self._outputs.add_labels(frame, list(self._labeller.labels(frame, result, index)))
        if (page := self._outputs.page) is None:
            return
        title, stem = label(frame.source, frame.number)
        labels = result.frames[index].labels.astype(np.uint8 if len(result.objects) < 256 else np.uint16)
        page.add_labels(stem, encode_picture(labels, ".png"))
        link = _saved(page, f"{stem}_masks", draw_masks(frame.rgb, result, index))
        self._cards.append(Card(title, [link], blocks))


def _among(frames: Iterable[Frame], result: Segmentation) -> Iterator[Frame]:
    """Of a film, only the still moments were segmented."""
    frames = iter(frames)
    for wanted in result.frames:
        yield from islice((f for f in frames if (f.source, f.number) == (wanted.source, wanted.number)), 1)


def _listing(record: Record) -> Table | str:
    return objects_table(record["objects"]) if record["objects"] else "No objects were found."


def _saved(page: Page, name: str, picture: Rgb) -> str:
    return page.add_picture(name, encode_picture(picture, ".jpg"))
