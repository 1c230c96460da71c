"""A library's detections as labels."""

from collections.abc import Sequence

from jostle.formats.labels import Label, ObjectShape
from jostle.library import Library
from jostle.recognition.meshing import mesh_of
from jostle.recognition.results import Detection
from jostle.recognition.silhouette import filled
from jostle.sensing.frame import Frame


class LibraryLabeller:
    """Gives labels the shapes of a library's objects, numbered in its order."""

    def __init__(self, library: Library | None) -> None:
        self._library = library
        self._numbers = {name: n for n, name in enumerate(library.names if library else (), start=1)}

    def shape(self, name: str) -> ObjectShape | None:
        if (library := self._library) is None:
            return None
        number = self._numbers.setdefault(name, len(self._numbers) + 1)
        return ObjectShape(number, lambda: mesh_of(library.views(name)))

    def labels(self, frame: Frame, detections: Sequence[Detection]) -> list[Label]:
        size = frame.rgb.shape[:2]
        return [
            Label(
                d.name, filled(d.outline, size), True, d.track, d.score, d.T_camera_object, self.shape(d.name)
            )
            for d in detections
        ]
