"""Video files, through OpenCV's FFmpeg."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2

from jostle.formats.calibration import Calibration
from jostle.formats.names import is_text
from jostle.formats.pictures import Picture
from jostle.formats.shots import Shot
from jostle.runtime.errors import InputError


@dataclass(frozen=True)
class Video:
    path: Path
    calibration: Calibration | None
    numbers: range
    """The frames to take."""

    def shots(self) -> Iterator[Shot]:
        """The frames in order, upright and with their times.

        A cut-off file just ends early. The header's count cannot tell: trimmed videos overstate it too.
        """
        with _opened(self.path) as capture:
            for number in range(self.numbers.stop):
                if not capture.grab():
                    self._check_end(number)
                    return
                if number in self.numbers:
                    picture = Picture(cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB))
                    time = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                    yield Shot(self.path, number, self.calibration, time=time, decoded=picture)

    def _check_end(self, count: int) -> None:
        if count == 0:
            raise InputError(f"{self.path} is damaged, or not a video. Copy it again, or save it as MP4.")
        if count <= self.numbers.start:
            raise InputError(f"{self.path} has frames 0 to {count - 1}. Ask for some of those.")


@contextmanager
def _opened(path: Path) -> Iterator[cv2.VideoCapture]:
    name = str(path.absolute())  # Absolute, so that FFmpeg cannot take it for one of its network protocols.
    if not is_text(name):  # OpenCV would crash.
        raise InputError(f"{path} has a name or a folder that is not UTF-8. Rename it.")
    capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    try:
        yield capture
    finally:
        capture.release()
