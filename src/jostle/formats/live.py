"""Live cameras, of which only the newest frame is taken."""

from __future__ import annotations

import atexit
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import cv2

from jostle.formats.calibration import Calibration
from jostle.formats.names import is_text
from jostle.formats.pictures import Picture
from jostle.formats.shots import Parts, Shot
from jostle.runtime.arrays import Array
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera

PATIENCE_S = 10.0
"""For one frame. A camera takes a few seconds to start, and one that is silent for longer is gone."""

Device: TypeAlias = Callable[[Path, Calibration | None], Generator[Shot, None, None]]
"""Gives every frame as it comes. It ends if it plays a file, and raises `InputError` if it fails."""


@dataclass(frozen=True)
class Live:
    path: Path
    """Such as `camera:0`."""
    device: Device
    calibration: Calibration | None
    numbers: range
    """The frames to take. Those that came while the reader was busy are not counted."""
    stop: threading.Event = field(default_factory=threading.Event)
    """Set it to end the stream as a file would end."""

    def shots(self) -> Iterator[Shot]:
        with closing(_Newest(self.device(self.path, self.calibration), self.path)) as newest:
            for number in range(self.numbers.stop):
                if self.stop.is_set() or (shot := newest.take()) is None:
                    return
                if number in self.numbers:
                    yield replace(shot, number=number)


class _Newest:
    """Empties the device's queue on a thread of its own, and keeps the last frame."""

    def __init__(self, shots: Generator[Shot, None, None], path: Path) -> None:
        self._path = path
        self._shot: Shot | None = None
        self._error: Exception | None = None
        self._ended = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._drain, args=[shots], daemon=True)
        self._thread.start()
        atexit.register(self.close)  # A thread that is inside a driver when Python ends aborts the process.

    def take(self) -> Shot | None:
        """A frame that was not taken before; None at the end."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._shot or self._ended, PATIENCE_S):
                raise unplugged(self._path)
            shot, self._shot = self._shot, None
        if shot is None and self._error is not None:
            raise self._error
        return shot

    def close(self) -> None:
        atexit.unregister(self.close)
        self._ended = True
        self._thread.join(PATIENCE_S / 5)  # So that the device can be opened again.

    def _drain(self, shots: Generator[Shot, None, None]) -> None:
        try:
            with closing(shots):
                for shot in shots:
                    with self._changed:
                        if self._ended:
                            return
                        self._shot = shot
                        self._changed.notify()
        except Exception as error:
            self._error = error
        with self._changed:
            self._ended = True
            self._changed.notify()


def device_name(path: Path) -> str:
    """What follows the colon."""
    return str(path).partition(":")[2]


def unplugged(path: Path) -> InputError:
    return InputError(f"{path} stopped sending frames. Check its cable and its power, and start again.")


def webcam(path: Path, calibration: Calibration | None) -> Generator[Shot, None, None]:
    """A `Device` for OpenCV's cameras, by number or by device file, or for a video played at its own pace."""
    name = device_name(path) or "0"
    playing = Path(name).is_file() and not name.isdecimal()
    capture = _opened(path, name)
    try:
        if calibration is not None and isinstance(camera := calibration.intrinsics, Camera):
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, camera.width)
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, camera.height)
        # A wall clock may be set back, and times must rise.
        start, epoch = time.monotonic(), time.time()
        while (read := capture.read())[0]:
            elapsed = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 if playing else time.monotonic() - start
            time.sleep(max(0.0, start + elapsed - time.monotonic()))
            yield Shot(
                path, calibration=calibration, time=epoch + elapsed, parts=Parts(partial(_picture, read[1]))
            )
        if not playing:
            raise unplugged(path)
    finally:
        capture.release()


def _opened(path: Path, name: str) -> cv2.VideoCapture:
    if name.isdecimal() and len(name) < 4:
        capture = cv2.VideoCapture(int(name))
    elif Path(name).exists() and is_text(file := str(Path(name).absolute())):
        capture = cv2.VideoCapture(file)
    else:
        raise InputError(f"{path} names no camera. Give its number, as in camera:0, or its device file.")
    if not capture.isOpened():
        raise InputError(
            f"{path} cannot be opened. Check that it is plugged in, that no other program has it, "
            "and that you may use it. The next camera is camera:1, and on Linux often camera:2."
        )
    return capture


def _picture(bgr: Array) -> Picture:
    return Picture(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
