"""Pictures, folders, recordings and videos as one stream of frames."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TypeAlias

from jostle.formats.companions import Companions
from jostle.formats.layout import VIDEO_SUFFIXES
from jostle.formats.shots import Shot
from jostle.formats.video import Video
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_ALL = range(sys.maxsize)


@dataclass(frozen=True)
class Inputs:
    """What some paths hold. Iterating gives each shot, and the error in place of an input that is bad."""

    parts: Sequence[Shot | Video | InputError]

    def __iter__(self) -> Iterator[Shot | InputError]:
        for part in self.parts:
            try:
                yield from part.shots() if isinstance(part, Video) else [part]
            except InputError as error:
                yield error

    @property
    def total(self) -> int | None:
        """How many items there are, unless a video hides it."""
        return None if any(isinstance(part, Video) for part in self.parts) else len(self.parts)

    def complete(self) -> Inputs:
        """These inputs, or the error of the first that is missing or empty."""
        for part in self.parts:
            if isinstance(part, InputError):
                raise part
        return self

    @property
    def files(self) -> list[Path]:
        return [part.path for part in self.parts if not isinstance(part, InputError)]


def read_frames(
    inputs: Paths,
    *,
    camera: Camera | str | Path | None = None,
    depth: Paths = (),
    right: Paths = (),
    baseline: float | None = None,
    frames: range | None = None,
) -> Iterator[Frame]:
    """The frames of a picture, a folder, a recording or a video, or of a list of them, read one by one.

    `camera` (also a file, or the text `fx,fy,cx,cy`), `baseline` [m], `depth` and `right` (each a folder, or
    a file for each picture) take the place of what the layout gives. `frames` chooses frames by number, and
    they keep their numbers.
    """
    opened = open_inputs(inputs, camera=camera, depth=depth, right=right, baseline=baseline, frames=frames)
    return map(read_frame, opened)


def read_frame(item: Shot | InputError) -> Frame:
    """The frame of one item of `Inputs`."""
    if isinstance(item, InputError):
        raise item
    return item.read()


def open_inputs(
    inputs: Paths,
    *,
    camera: Camera | str | Path | None = None,
    depth: Paths = (),
    right: Paths = (),
    baseline: float | None = None,
    frames: range | None = None,
) -> Inputs:
    """List what `read_frames` would read. Each folder and video counts from 0, as do the loose pictures."""
    companions, numbers, loose = Companions(camera, baseline), _ALL if frames is None else frames, count()
    parts: list[Shot | Video | InputError] = []
    for path in as_paths(inputs):
        if path.is_dir():
            pictures = companions.pictures_in(path)
            parts += map(companions.shot, pictures, count()) if pictures else [no_pictures(path)]
        elif not path.exists():
            parts.append(missing(path))
        elif path.suffix.lower() in VIDEO_SUFFIXES:
            parts.append(Video(path, companions.calibration, numbers))
        elif not companions.folder(path.parent).is_companion(path):
            parts.append(companions.shot(path, next(loose)))
    if not parts:
        raise only_companions()
    pictured = [part for part in parts if isinstance(part, Shot)]
    shots = iter(companions.with_named(pictured, as_paths(depth), as_paths(right)))
    parts = [next(shots) if isinstance(part, Shot) else part for part in parts]
    chosen = [part for part in parts if not isinstance(part, Shot) or part.number in numbers]
    if not chosen:
        raise InputError(f"No frame has a number that was asked for. There are {len(parts)}, counted from 0.")
    return Inputs(chosen)


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def missing(path: Path) -> InputError:
    return InputError(f"{path} does not exist. Check the path.")


def no_pictures(folder: Path) -> InputError:
    return InputError(f"{folder} holds no pictures. Name a folder that does, or the files themselves.")


def only_companions() -> InputError:
    return InputError("No picture was given. STEM_mask.png and N-depth files only go along with a picture.")
