"""Video files, through OpenCV's FFmpeg."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

import cv2

from jostle.formats.calibration import Calibration
from jostle.formats.names import is_text
from jostle.formats.pictures import Picture
from jostle.formats.shots import Shot
from jostle.formats.video_sizes import size_changes
from jostle.runtime.errors import InputError, warn

_LONGEST_GAP = 300
"""Frames in a row that do not decode, after which the video has ended. OpenCV reports both alike."""


@dataclass(frozen=True)
class Video:
    path: Path
    calibration: Calibration | None
    numbers: range
    """The frames to take."""

    def shots(self) -> Iterator[Shot]:
        """The frames in order, upright and with their times.

        Damaged frames are left out, and a cut-off file ends early. Either gives an `InputWarning`.
        """
        with _opened(self.path) as capture:
            end, damaged = 0, []
            changes = size_changes(str(self.path.absolute()), round(capture.get(cv2.CAP_PROP_FOURCC)))
            for number in range(self.numbers.stop):
                if number > end + _LONGEST_GAP:
                    self._check_end(end, round(capture.get(cv2.CAP_PROP_FRAME_COUNT)))
                    break
                if not capture.grab():
                    continue
                damaged += [lost for lost in range(end, number) if lost in self.numbers]
                end, change = number + 1, next(changes, None)
                if number in self.numbers:
                    picture = Picture(cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB))
                    time = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                    flaw = change and f"{self.path} {change}. Take the frames before, or cut it there."
                    yield Shot(self.path, number, self.calibration, time=time, decoded=picture, flaw=flaw)
            else:
                self._check_end(end, 0)
        if damaged:
            warn(f"{self.path} is damaged at frame {damaged[0]}. Frames left out: {len(damaged)}.")

    def count(self, most: int) -> int:
        """How many frames there are to take, up to `most`. None is decoded, and no header is trusted."""
        with _opened(self.path) as capture:
            capture.set(cv2.CAP_PROP_FORMAT, -1)
            stored = takewhile(lambda _: capture.grab(), range(self.numbers.stop))
            return len(list(islice(filter(self.numbers.__contains__, stored), most)))

    def _check_end(self, count: int, promised: int) -> None:
        if count == 0:
            raise InputError(f"{self.path} is damaged, or not a video. Copy it again, or save it as MP4.")
        if count <= self.numbers.start:
            raise InputError(f"{self.path} has frames 0 to {count - 1}. Ask for some of those.")
        if count + 1 < promised:  # Some containers only give a duration, which is rounded.
            warn(
                f"{self.path} ends after {count} frames, though its header says {promised}: "
                "it was trimmed, cut off or damaged. It is used as far as it decodes."
            )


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
