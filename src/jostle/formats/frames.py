"""Pictures, folders, recordings, videos, bags and cameras as one stream of frames."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import TypeAlias

from jostle.formats.calibration import CameraSource
from jostle.formats.companions import Companions
from jostle.formats.live import Live
from jostle.formats.shots import Shot
from jostle.formats.streams import Stream, bag_in, is_stream, open_stream
from jostle.formats.video import Video
from jostle.runtime.errors import InputError
from jostle.sensing.frame import Frame

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_ALL = range(sys.maxsize)


@dataclass(frozen=True)
class Inputs:
    """What some paths hold. Iterating gives each shot, and the error in place of an input that is bad."""

    parts: Sequence[Shot | Stream | InputError]
    on_break: Callable[[str], None] | None = None
    """If given, it is told of a stream that breaks after its first frame, which then just ends."""

    def __iter__(self) -> Iterator[Shot | InputError]:
        for part in self.parts:
            item = None
            try:
                for item in [part] if isinstance(part, Shot | InputError) else part.shots():
                    yield item
            except InputError as error:
                if item is None or self.on_break is None:
                    yield error
                else:
                    self.on_break(str(error))

    @property
    def total(self) -> int | None:
        """How many items there are, unless a stream hides it."""
        return len(self.parts) if all(isinstance(part, Shot | InputError) for part in self.parts) else None

    def at_least(self, most: int) -> int:
        """So many items there surely are. A video is counted up to `most`, and a bag or camera as one."""
        return sum(part.count(most) if isinstance(part, Video) else 1 for part in self.parts)

    @property
    def live(self) -> list[Live]:
        """The cameras among them. Reading ahead of one falls behind it, and no frame comes twice."""
        return [part for part in self.parts if isinstance(part, Live)]

    def complete(self, on_break: Callable[[str], None] | None = None) -> Inputs:
        """These inputs, or the error of the first that is missing or empty. Each break is told once."""
        for part in self.parts:
            if isinstance(part, InputError):
                raise part
        return replace(self, on_break=None if on_break is None else cache(on_break))

    @property
    def files(self) -> list[Path]:
        return [part.path for part in self.parts if not isinstance(part, InputError)]


def read_frames(
    inputs: Paths,
    *,
    camera: CameraSource | None = None,
    depth: Paths = (),
    right: Paths = (),
    baseline: float | None = None,
    frames: range | None = None,
) -> Iterator[Frame]:
    """The frames of a picture, folder, recording, video, bag or camera, or of a list of them, one by one.

    `camera` (also one or two files, or the text `fx,fy,cx,cy`), `baseline` [m], `depth` and `right` (each a
    folder, a file for each picture, or a bag's topic) take the place of what the input gives. `frames`
    chooses frames by number, and they keep their numbers.
    """
    opened = open_inputs(inputs, camera=camera, depth=depth, right=right, baseline=baseline, frames=frames)
    return map(read_masked_frame, opened)


def read_frame(item: Shot | InputError) -> Frame:
    """The frame of one item of `Inputs`."""
    if isinstance(item, InputError):
        raise item
    return item.read()


def read_masked_frame(item: Shot | InputError) -> Frame:
    """The same, with its mask if it has one. A bad mask is the frame's `flaw`, as few callers need it."""
    if isinstance(item, InputError):
        raise item
    try:
        frame, mask = item.read_with_mask()
    except InputError as error:
        return item.read().changed(flaw=str(error))  # Any other fault is raised again.
    return frame if mask is None else frame.changed(mask=mask)


def open_inputs(
    inputs: Paths,
    *,
    camera: CameraSource | None = None,
    depth: Paths = (),
    right: Paths = (),
    baseline: float | None = None,
    frames: range | None = None,
) -> Inputs:
    """List what `read_frames` would read. Each folder and stream counts from 0, as do the loose pictures."""
    companions, numbers, loose = Companions(camera, baseline), _ALL if frames is None else frames, count()
    parts: list[Shot | Stream | InputError] = []
    paths, named = as_paths(inputs), (as_paths(depth), as_paths(right))
    for path in paths:
        if is_stream(path):
            parts.append(stream_or_error(path, companions, numbers, *named))
        elif path.is_dir():
            parts += companions.shots_in(path) or [no_pictures(path)]
        elif not path.exists():
            parts.append(missing(path))
        elif not companions.folder(path.parent).is_companion(path):
            parts.append(companions.shot(path, next(loose)))
    if not parts:
        raise only_companions()
    pictured = [part for part in parts if isinstance(part, Shot)]
    are_topics = not pictured and any(map(bag_in, paths))
    shots = iter([] if are_topics else companions.with_named(pictured, *named))
    parts = [next(shots) if isinstance(part, Shot) else part for part in parts]
    chosen = [part for part in parts if not isinstance(part, Shot) or part.number in numbers]
    if not chosen:
        raise InputError(f"No frame has a number that was asked for. There are {len(parts)}, counted from 0.")
    return Inputs(chosen)


def stream_or_error(
    path: Path, companions: Companions, numbers: range, depth: Sequence[Path], right: Sequence[Path]
) -> Stream | InputError:
    try:
        return open_stream(path, companions, numbers, depth, right)
    except InputError as error:
        return error


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def missing(path: Path) -> InputError:
    return InputError(f"{path} does not exist. Check the path.")


def no_pictures(folder: Path) -> InputError:
    return InputError(f"{folder} holds no pictures. Name a folder that does, or the files themselves.")


def only_companions() -> InputError:
    return InputError("No picture was given. STEM_mask.png and N-depth files only go along with a picture.")
