"""A recogniser that follows the file."""

import threading
from collections.abc import Mapping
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
        for view_id, name in owners.items():
            if (model := self._load(view_id)) is not None:
                recogniser.add(name, model, partial(self._store.view, view_id))
        return recogniser

    def _follow(self, owners: dict[int, str]) -> None:
        self._models = {i: self._models[i] if i in self._models else self._load(i) for i in owners}
        if not self._owners.items() <= owners.items():
            self._recogniser, self._owners = Recogniser(self._settings), {}
        for view_id, name in owners.items():
            if view_id not in self._owners and (model := self._models[view_id]) is not None:
                self._recogniser.add(name, model, partial(self._view, view_id))
            self._owners[view_id] = name

    def _load(self, view_id: int) -> ViewModel | None:
        """None for a view that was just removed, or in which these settings find nothing to learn."""
        with suppress(ValueError, LibraryError):
            return ViewModel.from_bytes(self._store.model(view_id, self._settings.fingerprint))
        try:
            model = self._recogniser.learn(self._store.view(view_id))
        except (ViewRemovedError, InputError):
            return None
        with suppress(LibraryError):  # A read-only library is searched all the same.
            self._store.put_model(view_id, self._settings.fingerprint, model.as_bytes())
        return model
