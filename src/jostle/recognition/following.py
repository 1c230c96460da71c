"""Finding in a sequence: a search now and then, and in between a check of the places that are known.

The check is the search's own last stage with the same bar, against the learned view and never the last frame,
so nothing drifts. Any doubt brings a search forward.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2

from jostle.recognition.candidate import Candidate
from jostle.recognition.detection import as_detection
from jostle.recognition.finding import search_frame
from jostle.recognition.gallery import Gallery
from jostle.recognition.rechecking import recheck
from jostle.recognition.recogniser import Recogniser
from jostle.recognition.results import Detection
from jostle.recognition.scene import Scene
from jostle.recognition.settings import Settings
from jostle.recognition.steadying import Steadying
from jostle.recognition.tracks import Track, Tracking, Tracks
from jostle.recognition.winners import Winner, choose_winners
from jostle.runtime.arrays import Grey
from jostle.sensing.frame import Frame


@dataclass(frozen=True)
class Following:
    frames: int = 8
    """The most from one search to the next. A new object waits half as many, on average."""
    seconds: float = 0.3
    """The same in time, for a slow camera."""
    doubt: float = 0.8
    """Log-odds that an object may lose after a search. A look-alike in its place loses more."""
    cut: float = 16.0
    """In [grey levels]: the mean change between two frames from which the second is a new scene."""
    period: float = 1 / 30
    """In [s], between frames that have no times."""
    tracking: Tracking = field(default_factory=Tracking)
    steadying: Steadying = field(default_factory=Steadying)


class _Seen(NamedTuple):
    time: float | None
    thumbnail: Grey
    gallery: Gallery


class Pursuit:
    """What is known from the frames so far."""

    def __init__(self, following: Following) -> None:
        self._following, self._tracks = following, Tracks(following.tracking)
        self._last: _Seen | None = None
        self._time, self._search_time, self._unsearched = 0.0, 0.0, 0

    def find(
        self, recogniser: Recogniser, frame: Frame, min_score: float | None, only: Collection[str] | None
    ) -> list[Detection]:
        if (gallery := recogniser.gallery()) is None:
            return []
        settings, bar = recogniser.settings, recogniser.bar(min_score)
        scene = Scene.glanced(frame, settings.looking)
        due = self._advance(scene, gallery)
        known = self._tracks.expected(self._time)
        winners = [] if due else choose_winners(recheck(known, scene, gallery, settings, bar), gallery.names)
        if searched := due or self._in_doubt(winners):
            scene, winners = self._search(frame, known, gallery, settings, bar)
        tracks = self._tracks.update(winners, self._time, searched)
        return [
            self._detection(winner, track, scene, gallery, settings)
            for winner, track in zip(winners, tracks, strict=True)
            if only is None or winner.name in only
        ]

    def _advance(self, scene: Scene, gallery: Gallery) -> bool:
        """Move on to the scene's time, and tell whether it must be searched."""
        following, before = self._following, self._last
        now = self._last = _Seen(scene.frame.time, scene.levels.layer(len(scene.levels.layout) - 1), gallery)
        if before is None:
            return True
        elapsed = 0.0 if now.time is None or before.time is None else now.time - before.time
        self._time += elapsed if elapsed > 0 else following.period
        self._unsearched += 1
        if now.thumbnail.shape != before.thumbnail.shape or elapsed < -following.seconds:
            self._tracks.forget()
            return True
        if gallery is not before.gallery:  # Its views have other numbers.
            self._tracks.let_go()
            return True
        return (
            self._unsearched >= following.frames
            or self._time - self._search_time >= following.seconds
            or cv2.absdiff(before.thumbnail, now.thumbnail).mean() > following.cut
        )

    def _in_doubt(self, winners: Sequence[Winner]) -> bool:
        """Whether an object has gone or come back, has changed its name, or fits worse than it did."""
        tracks = self._tracks.match(winners, self._time)
        return any(track.in_view and track not in tracks for track in self._tracks) or any(
            track is None or not track.in_view or winner.sides[0].odds < track.odds - self._following.doubt
            for winner, track in zip(winners, tracks, strict=True)
        )

    def _search(
        self, frame: Frame, known: Sequence[Candidate], gallery: Gallery, settings: Settings, bar: float
    ) -> tuple[Scene, list[Winner]]:
        """The known places compete with what the search finds, so a blurred frame does not lose them."""
        self._search_time, self._unsearched = self._time, 0
        finding = search_frame(frame, gallery, settings, bar)
        candidates = finding.candidates + recheck(known, finding.scene, gallery, settings, bar)
        return finding.scene, choose_winners(candidates, gallery.names)

    def _detection(
        self, winner: Winner, track: Track, scene: Scene, gallery: Gallery, settings: Settings
    ) -> Detection:
        frame, expected = scene.frame, None if track.pose is None else track.pose.at(self._time)
        detection = as_detection(winner, scene, gallery, settings.solids, expected)
        if (pose := detection.T_camera_object) is None:
            track.pose = None
            return replace(detection, track=track.id)
        view = gallery.entries[winner.sides[0].view].load_view()
        if view.T_object_view is None:  # The pose came from another view, which must be followed too.
            track.held += winner.runners_up
        track.pose = self._following.steadying.steadied(track.pose, pose, view.centroid, self._time)
        pose = track.pose.T_camera_object
        T_world_object = None if frame.T_world_camera is None else frame.T_world_camera @ pose
        return replace(detection, T_camera_object=pose, T_world_object=T_world_object, track=track.id)
