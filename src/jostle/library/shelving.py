"""What becomes of a view that is given to an object: stored, skipped, or put in a twin's place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from jostle.library.alignment import locate, spread
from jostle.library.encoding import EncodedView, look_as_bytes
from jostle.library.index import Index
from jostle.library.novelty import adds_nothing
from jostle.library.store import Store, check_name
from jostle.recognition.recogniser import Recogniser
from jostle.recognition.settings import Settings
from jostle.recognition.view import View
from jostle.runtime.arrays import Transform


@dataclass(frozen=True, eq=False)
class PreparedView:
    """A view with the slow work done, so that storing it holds the file's lock for a moment only."""

    view: View
    encoded: EncodedView
    model: bytes
    look: bytes

    def placed(self, T_object_view: Transform | None) -> PreparedView:
        view = replace(self.view, T_object_view=T_object_view)
        return replace(self, view=view, encoded=self.encoded.placed(T_object_view))


class Shelver:
    """Each method that stores is atomic, and returns how many of the views it stored."""

    def __init__(self, store: Store, index: Index, settings: Settings) -> None:
        self._store = store
        self._index = index
        self._learner = Recogniser(settings)
        self._fingerprint = settings.fingerprint
        self._namer = settings.naming

    def prepare(self, view: View) -> PreparedView:
        model, look = self._learner.learn(view).as_bytes(), look_as_bytes(self._namer.describe(view))
        return PreparedView(view, EncodedView.from_view(view), model, look)

    def put(self, name: str, views: Sequence[PreparedView]) -> int:
        """Store the views that the object does not have yet, as they are."""
        check_name(name)
        with self._store.transaction(writes=True):
            before = len(self._store.view_ids(name))
            for view in views:
                if view.encoded.digest not in self._store.view_ids(name):
                    view_id = self._store.put_view(name, view.encoded, self._fingerprint, view.model)
                    self._store.cache("looks", view_id, self._namer.fingerprint, view.look)
            return len(self._store.view_ids(name)) - before

    def adopt(self, name: str, views: Sequence[PreparedView]) -> int:
        """Store views that share a frame of their own, moving them into the object's if it has one."""
        check_name(name)
        with self._store.transaction(writes=True):
            resized = sum(self._resize_twin(name, view) for view in views)
            stored, loose = resized, []
            for view in self._aligned(name, views):
                if _is_loose(view := self._linked(name, view)):
                    loose.append(view)
                else:
                    stored += self._put_if_new(name, view)
            # An object that was turned all the way round links up from the far end.
            return stored + sum(self._put_if_new(name, self._linked(name, view)) for view in reversed(loose))

    def _linked(self, name: str, new: PreparedView) -> PreparedView:
        """A view that has lost the object's frame may find it again in one that was stored just before."""
        return self._aligned(name, [new])[0] if _is_loose(new) else new

    def _put_if_new(self, name: str, new: PreparedView) -> int:
        stored = (self._store.view(view_id) for view_id in self._store.view_ids(name).values())
        return 0 if adds_nothing(new.view, stored) else self.put(name, [new])

    def _aligned(self, name: str, views: Sequence[PreparedView]) -> Sequence[PreparedView]:
        known = self._store.view_ids(name)
        if not known or not any(_has_size(view.view) for view in views):
            return views
        recogniser = self._index.recogniser_of(dict.fromkeys(known.values(), name))
        located = [
            self._store.view(known[view.encoded.digest]).T_object_view
            if view.encoded.digest in known
            else locate(recogniser, view.view)
            for view in views
        ]
        transforms = spread([view.view for view in views], located)
        return [view.placed(transform) for view, transform in zip(views, transforms, strict=True)]

    def _resize_twin(self, name: str, new: PreparedView) -> bool:
        """Put `new` in the place of the same picture with another size or none, if the object has that."""
        known = self._store.view_ids(name)
        twin = known.get(new.encoded.digest)
        if twin is None or not _has_size(new.view) or _same_size(self._store.view(twin), new.view):
            return False
        first, *later = known.values()
        # The first view carries the object's frame, so the later ones must be located in it afresh.
        displaced = [self.prepare(self._store.view(i)) for i in later] if twin == first else []
        for view_id in known.values() if twin == first else [twin]:
            self._store.delete_view(view_id)
        self.put(name, self._aligned(name, [new]))
        self.put(name, self._aligned(name, displaced))
        return True


def _is_loose(new: PreparedView) -> bool:
    return new.view.depth is not None and new.view.T_object_view is None


def _has_size(view: View) -> bool:
    return view.width_m is not None or view.depth is not None


def _same_size(a: View, b: View) -> bool:
    if a.depth is None or b.depth is None:
        return a.width_m == b.width_m
    return a.camera == b.camera and np.array_equal(a.depth, b.depth, equal_nan=True)
