"""Some frames of a sequence, kept small as it goes by, to be drawn on once the result is known."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from jostle.formats.pictures import encode_picture
from jostle.report.drawing import reduced
from jostle.runtime.arrays import Rgb
from jostle.sensing.frame import Frame

_MOST = 64
"""Frames kept. A longer sequence keeps between half as many and as many, evenly spaced."""

_SIDE = 800
"""In [px]."""


class Still(NamedTuple):
    place: int
    """In the sequence, from 0."""
    time: float | None
    jpeg: bytes

    @property
    def rgb(self) -> Rgb:
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))


class Reel:
    """It takes a few megabytes however long the sequence is, and a live camera need not be read twice."""

    def __init__(self) -> None:
        self.stills: list[Still] = []
        self._stride = 1

    def watching(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for place, frame in enumerate(frames):
            if len(self.stills) == _MOST and place % self._stride == 0:
                self.stills, self._stride = self.stills[::2], 2 * self._stride
            if place % self._stride == 0:
                self.stills.append(
                    Still(place, frame.time, encode_picture(reduced(frame.rgb, _SIDE), ".jpg"))
                )
            yield frame

    def nearest(self, place: int) -> Still:
        return min(self.stills, key=lambda still: abs(still.place - place))
