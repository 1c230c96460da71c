"""Which copy of an object is which, from frame to frame."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

import cv2
import numpy as np

from jostle.recognition.candidate import Candidate
from jostle.recognition.steadying import MovingPose
from jostle.recognition.winners import Winner
from jostle.runtime.arrays import Array


@dataclass(frozen=True)
class Tracking:
    patience: float = 5.0
    """In [s]: how long an object that is out of sight keeps its id."""
    reach: float = 0.9
    """In its own sizes: how far from where it was expected an object may be. A copy beside it is further."""
    speed: float = 4.0
    """In [sizes / s]: how that grows with the time since it was seen."""
    foresight: float = 0.2
    """In [s]: no velocity is trusted for longer."""
    fading: float = 0.9
    """What is left of a lost object's corners after each frame. With them, a glimpse brings a search."""
    rivals: int = 3
    """Look-alikes that also fit in an object's place, and go on competing for it."""
    lead: float = 3.0
    """In log-odds. One that is further behind is so unlike the object that a swap would raise a doubt."""


@dataclass(eq=False)
class Track:
    id: int
    name: str
    seen: float
    """When it last was, in [s]."""
    centre: Array
    """In [px], at the time of the last frame, also while it is out of sight."""
    size: float = 1.0
    velocity: Array = field(default_factory=lambda: np.zeros(2))
    """In [px / s]."""
    in_view: bool = True
    odds: float = 0.0
    """At the last search that found it."""
    held: list[Candidate] = field(default_factory=list)
    """The places to check for it."""
    pose: MovingPose | None = None


class Tracks:
    def __init__(self, tracking: Tracking) -> None:
        self._tracking, self._ids, self._time = tracking, count(1), 0.0
        self._tracks: list[Track] = []

    def __iter__(self) -> Iterator[Track]:
        return iter(self._tracks)

    def forget(self) -> None:
        """Ids are not used again."""
        self._tracks = []

    def let_go(self) -> None:
        """Keep the ids, but check no place."""
        for track in self._tracks:
            track.held = []

    def expected(self, time: float) -> list[Candidate]:
        """The places to check at `time`."""
        return [_shifted(held, self._shift(track, time)) for track in self._tracks for held in track.held]

    def match(self, winners: Sequence[Winner], time: float) -> list[Track | None]:
        """The track of each winner, if it has one: nearest first, and those in view before the others."""
        pairs = []
        for number, winner in enumerate(winners):
            for track in self._tracks:
                if track.name == winner.name and (unseen := time - track.seen) <= self._tracking.patience:
                    distance = math.dist(_centre(winner), track.centre + self._shift(track, time))
                    if distance < track.size * (self._tracking.reach + self._tracking.speed * unseen):
                        pairs.append((distance / track.size + 0.5 * (not track.in_view), number, track))
        matched: list[Track | None] = [None] * len(winners)
        for _, number, track in sorted(pairs, key=lambda pair: pair[:2]):
            if matched[number] is None and track not in matched:
                matched[number] = track
        return matched

    def update(self, winners: Sequence[Winner], time: float, searched: bool) -> list[Track]:
        """The track of each winner, new if need be."""
        tracks = [
            track or Track(next(self._ids), winner.name, time, _centre(winner))
            for winner, track in zip(winners, self.match(winners, time), strict=True)
        ]
        shifts = [self._see(track, winner, time) for winner, track in zip(winners, tracks, strict=True)]
        for winner, track in zip(winners, tracks, strict=True):
            track.odds = winner.sides[0].odds if searched else track.odds
        hidden = [t for t in self._tracks if t not in tracks and time - t.seen <= self._tracking.patience]
        for track in hidden:
            self._carry(track, [shift for shift in shifts if shift is not None])
        self._tracks, self._time = tracks + hidden, time
        return tracks

    def _shift(self, track: Track, time: float) -> Array:
        return track.velocity * min(time - self._time, self._tracking.foresight)

    def _see(self, track: Track, winner: Winner, time: float) -> Array | None:
        """Returns how far it went since the last frame, where one view shows that."""
        side, shift = winner.sides[0], None
        before = next((held for held in track.held if held.view == side.view), None)
        if track.in_view and before is not None and before.outline.shape == side.outline.shape:
            shift = (side.outline - before.outline).mean(axis=0)
            track.velocity = shift / (time - self._time)
        if not track.in_view:
            track.pose = None
        track.seen, track.in_view = time, True
        track.centre, track.size = _centre(winner), math.sqrt(cv2.contourArea(winner.hull)) + 1
        close = [rival for rival in winner.rivals if rival.odds > side.odds - self._tracking.lead]
        track.held = [*winner.sides, *close[: self._tracking.rivals]]
        return shift

    def _carry(self, track: Track, shifts: Sequence[Array]) -> None:
        """What is out of sight goes along with the rest, as it does when the camera moves."""
        shift = np.median(shifts, axis=0) if shifts else np.zeros(2)
        track.centre, track.velocity, track.in_view = track.centre + shift, np.zeros(2), False
        flat = [held for held in track.held[:1] if held.homography is not None]
        track.held = [
            _shifted(held, shift)._replace(corners=self._tracking.fading * held.corners) for held in flat
        ]


def _centre(winner: Winner) -> Array:
    x, y, width, height = cv2.boundingRect(winner.hull)
    return np.array([x + width / 2, y + height / 2])


def _shifted(candidate: Candidate, shift: Array) -> Candidate:
    if candidate.homography is None:
        return candidate
    homography = candidate.homography.copy()
    homography[:2] += shift[:, None] * homography[2]
    return candidate._replace(homography=homography)
