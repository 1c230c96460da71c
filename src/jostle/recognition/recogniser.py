"""Learning views, and finding them in pictures."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection

from jostle.recognition.detection import as_detection
from jostle.recognition.explanation import explain_finding
from jostle.recognition.finding import search_frame
from jostle.recognition.gallery import Entry, Gallery
from jostle.recognition.learning import learn_view
from jostle.recognition.model import ViewModel
from jostle.recognition.results import Detection, Explanation
from jostle.recognition.settings import Settings
from jostle.recognition.view import View
from jostle.runtime.errors import UnknownObjectError
from jostle.sensing.frame import Frame


class Recogniser:
    """The models of a library in memory. Any number of threads may search at once."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._entries: list[Entry] = []
        self._gallery: Gallery | None = None
        self._lock = threading.Lock()

    def learn(self, view: View) -> ViewModel:
        return learn_view(view, self.settings)

    def add(self, name: str, model: ViewModel, load_view: Callable[[], View]) -> None:
        with self._lock:
            self._entries.append(Entry(name, model, load_view))
            self._gallery = None

    def find(
        self, frame: Frame, min_score: float | None = None, only: Collection[str] | None = None
    ) -> list[Detection]:
        """The best first. Objects outside `only` still compete, so that a look-alike is not mistaken."""
        if not self._entries:
            return []
        gallery = self._current_gallery()
        finding = search_frame(frame, gallery, self.settings, self.bar(min_score))
        wanted = [winner for winner in finding.winners if only is None or winner.name in only]
        return [as_detection(winner, finding.scene, gallery, self.settings.solids) for winner in wanted]

    def explain(self, frame: Frame, name: str, min_score: float | None = None) -> Explanation:
        names = {entry.name for entry in self._entries}
        if name not in names:
            raise UnknownObjectError(name, names)
        gallery = self._current_gallery()
        return explain_finding(
            search_frame(frame, gallery, self.settings, 0.0), gallery, name, self.bar(min_score)
        )

    def gallery(self) -> Gallery | None:
        """The models as a search takes them; None if there are none."""
        return self._current_gallery() if self._entries else None

    def bar(self, min_score: float | None) -> float:
        return self.settings.min_score if min_score is None else min_score

    def _current_gallery(self) -> Gallery:
        with self._lock:
            self._gallery = self._gallery or Gallery.of(
                self._entries, self.settings.search, self.settings.marking
            )
            return self._gallery
