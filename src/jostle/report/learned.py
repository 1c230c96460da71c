"""What `learn` reports."""

from collections.abc import Sequence

from jostle.formats.frames import Inputs, read_frame
from jostle.formats.pictures import encode_picture
from jostle.formats.references import Reference
from jostle.library import Library
from jostle.library.learning import Hints, learn_references
from jostle.report.drawing import view_thumbnail
from jostle.report.page import Card, Page, Section
from jostle.report.records import Record, object_record, sighting_record
from jostle.report.tables import counted
from jostle.runtime.batch import Batch


class Lessons:
    """Keeps account of what a library learns."""

    def __init__(self, library: Library, batch: Batch) -> None:
        self._library = library
        self._batch = batch
        self._before = library.view_counts
        self._learned: dict[str, Record] = {}

    def from_references(self, references: Sequence[Reference], hints: Hints) -> None:
        for name in learn_references(self._library, references, hints, self._batch):
            self._learned[name] = {}

    def from_move(self, inputs: Inputs, name: str | None, seed: int) -> None:
        from jostle.discovery import learn_moved  # SciPy is slow to load.

        frames = self._batch.map(read_frame, inputs, "Watching", inputs.total)
        for learned in learn_moved(self._library, frames, name, seed):
            self._learned[learned.name] = {"sightings": list(map(sighting_record, learned.sightings))}

    def records(self) -> list[Record]:
        """How each object grew."""
        before, after = self._before, self._library.view_counts
        return [
            {"name": name, "new": name not in before, "added": count - before.get(name, 0), "views": count}
            | more
            for name, more in self._learned.items()
            if (count := after.get(name))
        ]

    def section(self, page: Page) -> Section:
        cards = [self._card(page, name) for name in self._learned]
        summary = f"{counted(len(cards), 'object')}. What is faded in a view is not part of the object."
        return Section("Learned", summary, cards, "small")

    def _card(self, page: Page, name: str) -> Card:
        views = self._library.views(name)
        pictures = [
            page.add_picture(f"{name}_view{number}", encode_picture(view_thumbnail(view), ".jpg"))
            for number, view in enumerate(views)
        ]
        poses = "gives poses" if object_record(name, views)["gives_poses"] else "no poses"
        return Card(name, pictures, [f"{counted(len(views), 'view')}, {poses}"])
