"""The views of one object that a person shows, and the side that it still lacks."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from jostle.discovery.results import Sighting
from jostle.geometry.plane import fit_plane_robust
from jostle.geometry.transforms import inverse, rotation_from_vector
from jostle.library import Library
from jostle.library.novelty import adds_nothing
from jostle.recognition.view import View
from jostle.robot.coverage import coverage, turned
from jostle.robot.events import ExploredObject, Side
from jostle.robot.hand.handling import Showing
from jostle.robot.hand.settings import HandSettings
from jostle.runtime.arrays import Array, Transform
from jostle.runtime.errors import InputError

_TURN = math.radians(55)
"""What a view counts for if there is no depth: a little less than is asked for."""

_SIDES: dict[int, Side] = {60: "right", -60: "left", 120: "right", -120: "left", 180: "back"}
"""By the degrees that the camera would go round the thing, anticlockwise from above. The nearest is first."""

_NEAR, _FLAT = 0.25, 0.01
"""In [m]: how far from a thing its table is sought, and how flat that is."""

_THUMBNAIL = 20


@dataclass(eq=False)
class Entry:
    name: str
    new: bool
    thing: int
    views: list[View]
    """All that the library has."""
    latest: Showing
    sightings: list[Sighting] = field(default_factory=list)
    T_object_camera: Transform | None = None
    """At the latest moment."""
    repeats: int = 0
    """Moves in a row that showed nothing new."""
    was_covered: bool = False
    """Before its latest move, which then was to show its underside."""

    @property
    def coverage(self) -> float:
        if any(view.depth is not None for view in self.views):
            return coverage(self.views)
        return turned([k * _TURN for k in range(min(len(self.views), 6))])

    def as_object(self) -> ExploredObject:
        return ExploredObject(
            self.name, self.new, tuple(self.sightings), self.thing, len(self.views), self.coverage
        )

    def follow(self, T_after_before: Transform | None) -> None:
        pose, T = self.T_object_camera, T_after_before
        self.T_object_camera = None if pose is None or T is None else pose @ inverse(T)

    def add(self, library: Library, showing: Showing, settings: HandSettings) -> bool:
        """Store a view, unless it is cut off or shows nothing new. A lost pose is sought in the others."""
        self.latest, view, pose, added = showing, showing.view, self.T_object_camera, 0
        with suppress(InputError):  # There is nothing to learn in a view that is too small.
            if showing.is_cut:
                return False
            if pose is not None:
                view = replace(view, T_object_view=pose)
                added = not adds_nothing(view, self.views) and library.add_views(self.name, [view])
            elif all(_correlation(view, old) < settings.same_look for old in self.views):
                added = library.add_prepared(self.name, [library.prepare(view)])
        if added:
            self.views = library.views(self.name)
            self.T_object_camera = pose = self.views[-1].T_object_view
        frame = showing.sight.seen.frame
        if self.views and all(seen.frame != frame.number for seen in self.sightings[-1:]):
            T = None if pose is None else inverse(pose)
            self.sightings.append(
                Sighting(frame.number, frame.source, showing.mask, T, frame.time, frame.T_world_camera)
            )
        return bool(added)

    def is_covered(self, settings: HandSettings) -> bool:
        return self.coverage >= 1 or self.repeats >= settings.patience

    def next_side(self, settings: HandSettings) -> Side | None:
        """As the camera sees the thing now. None once it has been all the way round, and turned over."""
        if self.is_covered(settings):
            return None if self.was_covered else "underside"
        if (pose := self.T_object_camera) is None or (up := _up(self.latest)) is None:
            return "next"
        now = pose[:3, 3] / np.linalg.norm(pose[:3, 3])
        seen = np.array([view.T_object_view[:3, 3] for view in self.views if view.T_object_view is not None])
        for degrees, side in _SIDES.items():
            eye = rotation_from_vector(math.radians(degrees) * pose[:3, :3] @ up) @ now
            if (seen @ eye < math.cos(settings.seen_within) * np.linalg.norm(seen, axis=1)).all():
                return side
        return "next"


def _up(showing: Showing) -> Array | None:
    """In the camera's frame: the normal of the background near the thing, which is the table."""
    seen = showing.sight.seen
    points = seen.frame.points_at(8 * np.argwhere(seen.labels[::8, ::8] == 0)[:, ::-1])
    near = points[np.linalg.norm(points - showing.view.cloud(100)[0].mean(axis=0), axis=1) < _NEAR]
    table = fit_plane_robust(near, _FLAT, np.random.default_rng(0))
    return None if table is None else table.model[:3]


def _correlation(first: View, second: View) -> float:
    return float(_thumbnail(first) @ _thumbnail(second))


def _thumbnail(view: View) -> Array:
    """Of unit length. It is square and black around the thing, so that the outline counts too."""
    x, y, width, height = cv2.boundingRect(view.mask.view(np.uint8))
    side, inside = max(width, height), view.mask[y : y + height, x : x + width, None]
    colours = view.rgb[y : y + height, x : x + width].astype(np.float32)
    mean = colours[inside[..., 0]].mean(axis=0)
    square = np.zeros((side, side, 3), np.float32)
    top, left = (side - height) // 2, (side - width) // 2
    square[top : top + height, left : left + width] = inside * (colours - 0.9 * mean)
    small = cv2.resize(square, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA).ravel()
    return np.asarray(small / max(float(np.linalg.norm(small)), 1e-9))
