"""Whether a library already knows an object that moved."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from jostle.discovery.contradiction import ContradictionSettings, contradicts
from jostle.discovery.tracks import Track
from jostle.geometry.transforms import inverse
from jostle.library import Library
from jostle.recognition.naming.namer import Match
from jostle.recognition.results import Detection
from jostle.recognition.silhouette import filled
from jostle.recognition.view import View
from jostle.runtime.arrays import Transform
from jostle.segmentation.pixels import overlap
from jostle.sensing.frame import Frame


@dataclass(frozen=True)
class IdentitySettings:
    """All are strict: a twin is easily merged later, but a wrong merge cannot be undone."""

    min_named: float = 0.8
    """Score of `classify` from which a view speaks for an object."""
    max_doubt: float = 0.5
    """What that score lacks of 1, as a share of what the next object's lacks."""
    min_found: float = 0.7
    """Score of `find`, well above what it reports."""
    min_overlap: float = 0.5
    """IoU of the outline and the mask, so that a logo that two packages share is not enough."""
    check: ContradictionSettings = field(default_factory=ContradictionSettings)
    copies: ContradictionSettings = field(default_factory=lambda: ContradictionSettings(min_difference=0.17))
    """For two things on one table: they have the same light, and are as likely two flavours as two copies."""


class Identity(NamedTuple):
    name: str
    T_track_object: Transform | None
    """From the known object's frame to the track's."""
    score: float


def identify(
    library: Library,
    track: Track,
    among: Collection[str],
    settings: IdentitySettings,
    beside: Collection[str] = (),
    own: str | None = None,
) -> Identity | None:
    """The object, of those named in `among`, that `track` surely is.

    All views that are clearly named must agree, and one must prove it, by its look or by its print.
    The objects named in `beside` were seen elsewhere at the same time, so `track` is at most a copy of one.
    Only print can show that. Where print gives poses, a view must also agree with the object patch by patch.
    `own` is an entry that was made of this very thing, and so is no rival.
    """
    named = [
        (view, match)
        for view in track.views
        if among and (match := _clear_match(library, view, own, settings))
    ]
    names = {match.name for _, match in named}
    if len(names) != 1 or (name := names.pop()) not in among:
        return None
    sights = [pair for view, _ in named for pair in _found(library, view, name, settings)]
    score = max(match.score for _, match in named)
    proves = library.settings.naming.proves
    by_look = any(proves(view, match.score, False) for view, match in named)
    by_print = not by_look and any(proves(view, match.score, bool(sights)) for view, match in named)
    if not (by_print or (by_look and name not in beside)):
        return None
    poses = [
        (view, found.T_camera_object)
        for found, view in sorted(sights, key=lambda pair: -pair[0].score)
        if found.T_camera_object is not None
    ]
    learned, check = library.views(name), settings.copies if name in beside else settings.check
    for view, T_camera_object in poses:
        if not contradicts(view, inverse(T_camera_object), learned, check):
            return Identity(
                name, None if view.T_object_view is None else view.T_object_view @ T_camera_object, score
            )
    unchecked = not poses and not _should_give_poses(learned, track)
    return Identity(name, None, score) if by_look or unchecked else None


def _should_give_poses(learned: Collection[View], track: Track) -> bool:
    """If so, a detection with no pose means that only a part agrees, as with another flavour."""
    registered = all(view.T_object_view is not None for view in learned)
    return registered and all(view.depth is not None for view in (*learned, *track.views))


def _clear_match(library: Library, view: View, own: str | None, settings: IdentitySettings) -> Match | None:
    """The best match, if it is good and no other comes near it."""
    matches = library.classify(Frame(view.rgb, view.depth, view.camera), view.mask, min_score=0)
    best, *others = (match for match in matches if match.name != own)
    rival = others[0].score if others else 0
    return (
        best
        if best.score >= settings.min_named and 1 - best.score <= settings.max_doubt * (1 - rival)
        else None
    )


def _found(
    library: Library, view: View, name: str, settings: IdentitySettings
) -> list[tuple[Detection, View]]:
    detections = library.find(Frame(view.rgb, view.depth, view.camera), settings.min_found, [name])
    return [
        (detection, view)
        for detection in detections
        if overlap(filled(detection.outline, view.mask.shape), view.mask) >= settings.min_overlap
    ]
