"""The `Library` that users hold."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from jostle.library.encoding import EncodedView
from jostle.library.index import Index
from jostle.library.naming import NameIndex
from jostle.library.shelving import PreparedView, Shelver
from jostle.library.store import Store, ViewRemovedError, check_name
from jostle.recognition.cutout import cut_out
from jostle.recognition.naming.namer import Match
from jostle.recognition.naming.prints import print_scores
from jostle.recognition.recogniser import Recogniser
from jostle.recognition.results import Detection, Explanation
from jostle.recognition.settings import Settings
from jostle.recognition.straightening import in_pixels_of, straight
from jostle.recognition.view import View
from jostle.runtime.arrays import Mask, Rgb
from jostle.runtime.errors import InputError
from jostle.sensing.frame import Frame, as_frame

Finder: TypeAlias = Callable[[Recogniser, Frame, float | None, Collection[str] | None], list[Detection]]

if TYPE_CHECKING:
    from jostle.articulation.results import Articulation


class Library:
    """Named objects in one file, or in memory if there is no `path`.

    Every change is written at once, wholly or not at all. Threads may share a library, and processes its
    file: each search sees all that has been written by then.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        settings: Settings | None = None,
        *,
        create: bool = True,
    ) -> None:
        self.path = None if path is None else Path(path)
        self.settings = settings or Settings()
        self._store = Store(self.path, create)
        self._index = Index(self._store, self.settings)
        self._name_index = NameIndex(self._store, self.settings.naming)
        self._shelver = Shelver(self._store, self._index, self.settings)

    @property
    def names(self) -> list[str]:
        """In the order in which they were learned."""
        return self._store.names()

    @property
    def view_counts(self) -> dict[str, int]:
        """How many views each object has, by name."""
        return self._store.view_counts()

    def views(self, name: str) -> list[View]:
        """An object's views, oldest first."""
        with self._store.transaction():
            self._store.require(name)
            return [self._store.view(view_id) for view_id in self._store.view_ids(name).values()]

    def add(self, name: str, rgb: Rgb | Frame, mask: Mask | None = None, width: float | None = None) -> bool:
        """Learn a view of an object, and return whether it was new to it.

        With no `mask`, the object is cut out of a plain background, or is the whole picture. `width` in [m],
        or a frame's depth and camera, gives it the size that poses need.
        """
        return bool(self.add_prepared(name, [self.prepare(reference_view(as_frame(rgb), mask, width))]))

    def add_views(self, name: str, views: Sequence[View]) -> int:
        """Learn views whose `T_object_view` is already right for the object; return how many were new."""
        return self._shelver.put(name, [self.prepare(view) for view in views])

    def prepare(self, view: View) -> PreparedView:
        """The slow half of learning a view. It changes nothing, so a batch can do it on many threads."""
        return self._shelver.prepare(view)

    def add_prepared(self, name: str, views: Sequence[PreparedView]) -> int:
        """Store views that share a frame of their own, and return how many were new.

        A known object keeps its frame: it is looked for in the views, which give no pose if that fails.
        """
        return self._shelver.adopt(name, views)

    def find(
        self, rgb: Rgb | Frame, min_score: float | None = None, only: Collection[str] | None = None
    ) -> list[Detection]:
        """Every copy of every object, or of those named in `only`, best first."""
        return self.find_by(Recogniser.find, rgb, min_score, only)

    def find_by(
        self, finder: Finder, rgb: Rgb | Frame, min_score: float | None, only: Collection[str] | None
    ) -> list[Detection]:
        """What `finder` makes of the recogniser of all that the library holds now."""
        frame, names = as_frame(rgb), [only] if isinstance(only, str) else only
        self.require(*names or ())
        _check_score(min_score)
        while True:
            revision = self._store.revision()
            try:
                return in_pixels_of(frame, finder(self._index.current(), straight(frame), min_score, names))
            except ViewRemovedError:  # By another writer, during the search: search what is left.
                if self._store.revision() == revision:
                    raise

    def classify(
        self, rgb: Rgb | Frame, mask: Mask | None = None, min_score: float | None = None
    ) -> list[Match]:
        """The objects that the thing in `mask` may be, best first; none if it was not learned.

        With no `mask`, the thing is cut out as in `add`. A frame's depth lets its size count.
        """
        _check_score(min_score)
        view = reference_view(as_frame(rgb), mask, None)
        return self._name_index.classify(view, lambda: print_scores(view, self._index.current()), min_score)

    def explain(self, rgb: Rgb | Frame, name: str, min_score: float | None = None) -> Explanation:
        """How one object fares in each stage of a search."""
        self.require(name)
        _check_score(min_score)
        return self._index.current().explain(straight(as_frame(rgb)), name, min_score)

    def articulation(self, name: str) -> Articulation | None:
        """An object's links and joints, if it has any."""
        self.require(name)
        if (text := self._store.joints(name)) is None:
            return None
        from jostle.library.joints_file import parse_joints  # pydantic is slow to load.

        return parse_joints(text, f"{self._store.label}: the record of the joints of {name!r}")

    def set_articulation(self, name: str, articulation: Articulation) -> None:
        """Keep links and joints with an object, in place of any that it had."""
        from jostle.library.joints_file import joints_text, parse_joints

        if not articulation.joints:
            raise InputError(
                f"There are no joints to keep with {name!r}. {articulation.reason or ''}".strip()
            )
        text = joints_text(articulation)
        parse_joints(text, f"The articulation of {name!r}")  # What cannot be read back must not get in.
        self._store.put_joints(name, text)

    def require(self, *names: str) -> None:
        """Raise `UnknownObjectError` unless there is an object of each name."""
        for name in names:
            self._store.require(name)

    def require_writable(self) -> None:
        """Raise `LibraryError` unless it can be changed."""
        self._store.require_writable()

    def rename(self, old: str, new: str) -> None:
        check_name(new)
        with self._store.transaction(writes=True):
            self.require(old)
            if new != old and self._store.view_ids(new):
                raise InputError(f"The library already has {new!r}. Choose another name, or merge the two.")
            self._store.rename(old, new)

    def merge(self, source: str, into: str) -> None:
        """Make the views of `source` views of `into`, which keeps its name, its frame and any joints."""
        if source == into:
            raise InputError(f"{source!r} cannot be merged into itself. Name two objects.")
        with self._store.transaction(writes=True):
            self.require(into)
            self.add_prepared(into, [self.prepare(view) for view in self.views(source)])
            if (joints := self._store.joints(source)) and not self._store.joints(into):
                self._store.put_joints(into, joints)
            self._store.delete_object(source)

    def remove(self, *names: str) -> None:
        """Remove all of these objects, or none if a name is unknown."""
        with self._store.transaction(writes=True):
            self.require(*names)
            for name in names:
                self._store.delete_object(name)

    def remove_views(self, name: str, views: Sequence[View]) -> None:
        """Remove those of `views` that the object has, but not its first, which carries its frame."""
        digests = {EncodedView.from_view(view).digest for view in views}
        with self._store.transaction(writes=True):
            self.require(name)
            for digest, view_id in list(self._store.view_ids(name).items())[1:]:
                if digest in digests:
                    self._store.delete_view(view_id)

    def as_bytes(self) -> bytes:
        """The content of its file, also if it has none."""
        return self._store.as_bytes()

    @classmethod
    def from_bytes(cls, content: bytes, settings: Settings | None = None) -> Library:
        """A library in memory that starts as a copy."""
        library = cls(settings=settings)
        library._store.load(content)
        return library

    def __reduce__(self) -> tuple[object, ...]:
        """Another process gets a copy, and needs no way to the file."""
        return Library.from_bytes, (self.as_bytes(), self.settings)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Library:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def reference_view(frame: Frame, mask: Mask | None, width_m: float | None) -> View:
    """The view of the object in `mask`, or else of the one that can be cut out."""
    return View.from_frame(frame, cut_out(frame.rgb) if mask is None else mask, width_m)


def _check_score(min_score: float | None) -> None:
    if min_score is not None and not 0 <= min_score <= 1:
        raise InputError(f"Expected a least score from 0 to 1, but got {min_score}.")
