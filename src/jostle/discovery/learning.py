"""Learning whatever moved between frames."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from jostle.discovery.identity import IdentitySettings, identify
from jostle.discovery.results import LearnedObject, Sighting
from jostle.discovery.tracks import Track, TrackSettings, track_moves
from jostle.library import Library
from jostle.library.shelving import PreparedView
from jostle.library.store import check_name
from jostle.runtime.arrays import Transform
from jostle.runtime.errors import InputError
from jostle.segmentation.choice import ByDepth
from jostle.segmentation.method import Method
from jostle.sensing.frame import Frame


def learn_moved(
    library: Library,
    frames: Iterable[Frame],
    name: str | None = None,
    seed: int = 0,
    method: Method[Any] | None = None,
) -> list[LearnedObject]:
    """Add to `library` every rigid body that moved between `frames`; none if nothing did.

    An object that the library surely knows joins its entry, and the others are `object-1`, `object-2`, ...
    With `name`, one object goes under that name whatever the library knows, and several are `name-1`,
    `name-2`, ... The library is not touched until every frame has been read. `method` is as in `segment`.
    If a video, a bag or a camera breaks, what moved before that is learned, and then its error is raised.
    """
    if name is not None:
        check_name(name)
    settings, breaks = TrackSettings(method=method or ByDepth()), list[InputError]()
    try:
        tracks = track_moves(_until_broken(frames, breaks), settings, np.random.default_rng(seed))
        return _learn_tracks(library, tracks, name)
    finally:
        if breaks:
            raise breaks[0]


def _until_broken(frames: Iterable[Frame], breaks: list[InputError]) -> Iterator[Frame]:
    """The error that ends a film goes into `breaks`. A picture file can be mended, so its error is raised."""
    filmed = False
    try:
        for frame in frames:
            filmed = frame.filmed
            yield frame
    except InputError as error:
        if not filmed:
            raise
        breaks.append(error)


def _learn_tracks(library: Library, tracks: Sequence[Track], name: str | None) -> list[LearnedObject]:
    old_names = set(library.names)
    sightings: dict[str, list[Sighting]] = {}
    for track in tracks:
        if views := _prepared(library, track):
            entry, seen = _entry(library, track, name, len(tracks) == 1, _seen_beside(track, sightings))
            library.add_prepared(entry, views)
            sightings.setdefault(entry, []).extend(seen)
    return [
        LearnedObject(entry, entry not in old_names, tuple(sorted(seen, key=lambda sighting: sighting.frame)))
        for entry, seen in sightings.items()
    ]


def _prepared(library: Library, track: Track) -> list[PreparedView]:
    """The views with something to learn in them: one that is too small must not cost the others."""
    prepared = []
    for view in track.views:
        with suppress(InputError):
            prepared.append(library.prepare(view))
    return prepared


def _seen_beside(track: Track, sightings: Mapping[str, Sequence[Sighting]]) -> list[str]:
    """The entries that show in a frame of `track` too."""
    frames = {(seen.source, seen.frame) for seen in track.sightings}
    return [
        entry for entry, others in sightings.items() if any((s.source, s.frame) in frames for s in others)
    ]


def _entry(
    library: Library, track: Track, name: str | None, alone: bool, beside: Collection[str]
) -> tuple[str, Sequence[Sighting]]:
    """The name that `track` goes under, and its sightings with poses in the frame of that object."""
    names = library.names
    if name is None:
        among, fresh = names, next_free("object", names)
    elif alone:
        among, fresh = [known for known in names if known == name], name
    else:
        among, fresh = [known for known in names if known.rpartition("-")[0] == name], next_free(name, names)
    if identity := identify(library, track, among, IdentitySettings(), beside):
        return identity.name, _reframed(track.sightings, identity.T_track_object)
    return fresh, _reframed(track.sightings, None) if fresh in names else track.sightings


def next_free(stem: str, names: Collection[str]) -> str:
    return next(name for number in count(1) if (name := f"{stem}-{number}") not in names)


def _reframed(sightings: Sequence[Sighting], T_track_object: Transform | None) -> list[Sighting]:
    return [
        replace(sighting, T_camera_object=None)
        if sighting.T_camera_object is None or T_track_object is None
        else replace(sighting, T_camera_object=sighting.T_camera_object @ T_track_object)
        for sighting in sightings
    ]
