"""A recogniser that follows the file."""

import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache, partial

from jostle.library.store import Store, ViewRemovedError
from jostle.recognition.model import ViewModel
from jostle.recognition.recogniser import Recogniser
from jostle.recognition.settings import Settings
from jostle.runtime.errors import InputError, LibraryError

_DECODED_VIEWS = 64
"""How many views stay decoded for poses. One takes at most 8 MB."""


class Index:
    """Loads models when they are first needed, and rebuilds those that are stale or damaged."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._settings = settings
        self._view = lru_cache(_DECODED_VIEWS)(store.view)
        self._lock = threading.Lock()
        self._revision: tuple[int, int] | None = None
        self._owners: dict[int, str] = {}
        self._models: dict[int, ViewModel | None] = {}
        self._recogniser = Recogniser(settings)

    def current(self) -> Recogniser:
        """The recogniser of all that the file holds now."""
        with self._lock:
            if (revision := self._store.revision()) != self._revision:
                self._follow(self._store.owners())
                self._revision = revision
            return self._recogniser

    def recogniser_of(self, owners: Mapping[int, str]) -> Recogniser:
        """A recogniser of only these views, for use inside a write: nothing of it is kept."""
        recogniser = Recogniser(self._settings)
        for view_id, model in self._load(owners).items():
            if model is not None:
                recogniser.add(owners[view_id], model, partial(self._store.view, view_id))
        return recogniser

    def _follow(self, owners: dict[int, str]) -> None:
        kept = {view_id: model for view_id, model in self._models.items() if view_id in owners}
        self._models = kept | self._load(view_id for view_id in owners if view_id not in kept)
        if not self._owners.items() <= owners.items():
            self._recogniser, self._owners = Recogniser(self._settings), {}
        for view_id, name in owners.items():
            if view_id not in self._owners and (model := self._models[view_id]) is not None:
                self._recogniser.add(name, model, partial(self._view, view_id))
            self._owners[view_id] = name

    def _load(self, view_ids: Iterable[int]) -> dict[int, ViewModel | None]:
        with self._store.transaction():  # One for all, so that a busy writer is waited for only once.
            stored = {view_id: self._stored(view_id) for view_id in view_ids}
        return {i: self._rebuilt(i) if model is None else model for i, model in stored.items()}

    def _stored(self, view_id: int) -> ViewModel | None:
        try:
            return ViewModel.from_bytes(self._store.cached("models", view_id, self._settings.fingerprint))
        except (ValueError, LibraryError):
            return None

    def _rebuilt(self, view_id: int) -> ViewModel | None:
        """None for a view that was just removed, or in which these settings find nothing to learn."""
        try:
            model = self._recogniser.learn(self._store.view(view_id))
        except (ViewRemovedError, InputError):
            return None
        with suppress(LibraryError):  # A read-only library is searched all the same.
            self._store.cache("models", view_id, self._settings.fingerprint, model.as_bytes())
        return model
