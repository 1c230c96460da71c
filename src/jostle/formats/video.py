"""Video files, through OpenCV's FFmpeg."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from jostle.formats.calibration import Calibration
from jostle.formats.pictures import Picture
from jostle.formats.shots import Shot
from jostle.runtime.errors import InputError

_COUNT_SLACK = 0.1
"""A container's count of frames is often an estimate. Missing more than this share, the file is cut off."""


@dataclass(frozen=True)
class Video:
    path: Path
    calibration: Calibration | None
    numbers: range
    """The frames to take."""

    def shots(self) -> Iterator[Shot]:
        """The frames in order, upright and with their times."""
        # An absolute path, which FFmpeg cannot take for one of its network protocols.
        capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        try:
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            promised = capture.get(cv2.CAP_PROP_FRAME_COUNT)
            for number in range(self.numbers.stop):
                if not capture.grab():
                    self._check_end(number, promised)
                    return
                if number in self.numbers:
                    picture = Picture(cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB))
                    time = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                    yield Shot(self.path, number, self.calibration, time=time, decoded=picture)
        finally:
            capture.release()

    def _check_end(self, count: int, promised: float) -> None:
        if count == 0:
            raise InputError(f"{self.path} is damaged, or not a video. Copy it again, or save it as MP4.")
        if count + 1 < (1 - _COUNT_SLACK) * promised:
            raise InputError(f"{self.path} breaks off after {count} of {promised:.0f} frames. Copy it again.")
        if count <= self.numbers.start:
            raise InputError(f"{self.path} has frames 0 to {count - 1}. Ask for some of those.")
