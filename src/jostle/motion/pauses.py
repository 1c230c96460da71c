"""The frames of a film at which all has come to rest. The camera may be hand-held."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from jostle.motion.backdrop import fit_homography
from jostle.runtime.arrays import Array, Rgb
from jostle.sensing.frame import Frame
from jostle.sensing.photo import to_area

_AREA = 160 * 120
"""In pixels. At this size a frame costs about a millisecond, and noise has averaged out."""

_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class PauseSettings:
    hold: float = 0.4
    """In [s], for which nothing must move. A hand that turns round is at rest for less."""
    apart: float = 2.0
    """In [s]. Frames that are further apart, or have no times, are photographs: each is a pause."""
    contrast: int = 14
    """In [grey levels], outside the range of a pixel's neighbours, at which it has changed."""
    max_changed: float = 0.001
    """Share of the picture: a fingertip."""


def pauses(frames: Iterable[Frame], settings: PauseSettings) -> Iterator[tuple[Frame, bool]]:
    """One frame of each pause, with True. A film that starts or ends in motion gives that end, with False."""
    anchor, previous, told = None, None, False
    for frame in frames:
        small = to_area(frame.rgb, _AREA)
        if anchor is None or not anchor.is_like(small, settings):
            if anchor is not None and anchor.first is not None and not told:
                yield anchor.first, False
            anchor, told = _Anchor(small, frame.time, frame if anchor is None else None), False
        if not told and _has_rested(frame.time, anchor.time, previous.time if previous else None, settings):
            told = True
            yield frame, True
        previous = frame
    if previous is not None and not told:
        yield previous, False


def _has_rested(now: float | None, since: float | None, last: float | None, settings: PauseSettings) -> bool:
    if now is None or since is None:
        return True
    return now - since >= settings.hold or (last is not None and not 0 <= now - last < settings.apart)


@dataclass(frozen=True, eq=False)
class _Anchor:
    """What the frames of a pause are compared with, so that a slow move adds up."""

    rgb: Rgb
    time: float | None
    first: Frame | None
    """Its frame, if the film starts with it."""

    def is_like(self, rgb: Rgb, settings: PauseSettings) -> bool:
        if rgb.shape != self.rgb.shape:
            return False
        if self._changed(rgb, settings) <= settings.max_changed:
            return True
        steadied = self._steadied(rgb)
        return steadied is not None and self._changed(steadied, settings) <= settings.max_changed

    @cached_property
    def _range(self) -> tuple[Rgb, Rgb]:
        return cv2.erode(self.rgb, _SQUARE), cv2.dilate(self.rgb, _SQUARE)

    @cached_property
    def _corners(self) -> Array | None:
        return cv2.goodFeaturesToTrack(cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY), 60, 0.002, 12)

    def _changed(self, rgb: Rgb, settings: PauseSettings) -> float:
        """The share of the picture, whatever the exposure."""
        gain = np.median((self.rgb[::8, ::8] + 1.0) / (rgb[::8, ::8] + 1.0), axis=(0, 1))
        relit, (low, high) = cv2.transform(rgb, np.diag(gain)), self._range
        beyond = cv2.max(cv2.subtract(relit, high), cv2.subtract(low, relit))
        return 1 - cv2.countNonZero(cv2.inRange(beyond, (0, 0, 0), (settings.contrast,) * 3)) / (rgb.size / 3)

    def _steadied(self, rgb: Rgb) -> Rgb | None:
        """`rgb` without the camera's own motion. What it does not show is taken to be as it was."""
        if (corners := self._corners) is None:
            return None
        ours, theirs = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (self.rgb, rgb))
        ends, found, _ = cv2.calcOpticalFlowPyrLK(ours, theirs, corners, corners.copy(), winSize=(11, 11))
        matches = np.hstack([ends.reshape(-1, 2), corners.reshape(-1, 2)])[found.ravel() > 0]
        if (H := fit_homography(matches, 0.7)) is None:
            return None
        return cv2.warpPerspective(
            rgb, H, rgb.shape[1::-1], self.rgb.copy(), borderMode=cv2.BORDER_TRANSPARENT
        )
