"""Following a library's objects through a video."""

from collections.abc import Collection

from jostle.library.library import Library
from jostle.recognition.following import Following, Pursuit
from jostle.recognition.results import Detection
from jostle.runtime.arrays import Rgb
from jostle.sensing.frame import Frame


class Follower:
    """Stands in for `library` over the frames of one camera, in order and on one thread."""

    def __init__(self, library: Library, following: Following | None = None) -> None:
        self._library, self._pursuit = library, Pursuit(following or Following())

    def find(
        self, rgb: Rgb | Frame, min_score: float | None = None, only: Collection[str] | None = None
    ) -> list[Detection]:
        """As `Library.find`, but faster, with steadier poses, and with each detection's `track`."""
        return self._library.find_by(self._pursuit.find, rgb, min_score, only)
