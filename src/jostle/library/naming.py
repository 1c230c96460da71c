"""A classifier that follows the file."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from jostle.library.encoding import look_as_bytes, look_from_bytes
from jostle.library.store import Store, ViewRemovedError
from jostle.recognition.naming.namer import Classifier, Look, Match, Namer, PrintSearch
from jostle.recognition.view import View
from jostle.runtime.errors import LibraryError


class NameIndex:
    """Loads looks when they are first needed, and models again only the objects whose views changed."""

    def __init__(self, store: Store, namer: Namer[Any]) -> None:
        self._store = store
        self._namer = namer
        self._lock = threading.Lock()
        self._revision: tuple[int, int] | None = None
        self._objects: dict[str, tuple[int, ...]] = {}
        self._models: dict[tuple[int, ...], Any] = {}
        self._classifier: Classifier | None = None

    def classify(self, view: View, search: PrintSearch, min_score: float | None) -> list[Match]:
        names, classifier = self._current()
        if classifier is None:
            return []
        scores = classifier.scores(view, search)
        bar = self._namer.min_score if min_score is None else min_score
        return [
            Match(names[i], float(scores[i])) for i in np.argsort(-scores, kind="stable") if scores[i] >= bar
        ]

    def _current(self) -> tuple[list[str], Classifier | None]:
        with self._lock:
            while (revision := self._store.revision()) != self._revision:
                try:
                    self._follow(self._view_ids())
                    self._revision = revision
                    break
                except ViewRemovedError:  # By another writer: follow what is left.
                    if self._store.revision() == revision:
                        raise
            return list(self._objects), self._classifier

    def _view_ids(self) -> dict[str, tuple[int, ...]]:
        objects: dict[str, list[int]] = {}
        for view_id, name in self._store.owners().items():
            objects.setdefault(name, []).append(view_id)
        return {name: tuple(view_ids) for name, view_ids in objects.items()}

    def _follow(self, objects: dict[str, tuple[int, ...]]) -> None:
        if objects == self._objects:
            return
        changed = [ids for ids in objects.values() if ids not in self._models]
        looks = self._load(view_id for ids in changed for view_id in ids)
        models = self._models | {ids: self._namer.model([looks[i] for i in ids]) for ids in changed}
        by_name = {name: models[ids] for name, ids in objects.items()}
        self._classifier = self._namer.classifier(by_name) if objects else None
        self._objects, self._models = objects, {ids: models[ids] for ids in objects.values()}

    def _load(self, view_ids: Iterable[int]) -> dict[int, Look]:
        fingerprint = self._namer.fingerprint
        with self._store.transaction():  # One for all, so that a busy writer is waited for only once.
            stored = {i: look_from_bytes(self._store.cached("looks", i, fingerprint)) for i in view_ids}
        rebuilt = {i: self._namer.describe(self._store.view(i)) for i, look in stored.items() if look is None}
        if rebuilt:  # A read-only library names all the same.
            with suppress(LibraryError), self._store.transaction(writes=True):
                for view_id, look in rebuilt.items():
                    self._store.cache("looks", view_id, fingerprint, look_as_bytes(look))
        return {i: rebuilt[i] if look is None else look for i, look in stored.items()}
