"""The pictures to learn from, and the names that their places give them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from jostle.formats.calibration import CameraSource
from jostle.formats.companions import Companions
from jostle.formats.frames import Inputs, missing, no_pictures, only_companions, open_inputs
from jostle.formats.layout import Folder
from jostle.formats.names import object_name
from jostle.formats.shots import Shot
from jostle.formats.streams import is_stream
from jostle.runtime.errors import InputError

_MAX_VIEWS = 100
"""From one stream. They are held at once, and neighbouring frames add little."""


@dataclass(frozen=True)
class Reference:
    name: str
    shot: Shot


def list_references(
    paths: Sequence[Path],
    camera: CameraSource | None = None,
    depth: Sequence[Path] = (),
    right: Sequence[Path] = (),
    baseline: float | None = None,
    frames: range | None = None,
) -> list[Reference | InputError]:
    """The references under the paths, and an error for each path that gives none.

    A picture is an object named by its stem. So is each picture in a folder, where each sub-folder
    is the views of one object. So are the chosen `frames` of a video, a bag, a camera or a recording.
    """
    companions = Companions(camera, baseline)
    named: list[tuple[str, Shot]] = []
    others: list[Reference | InputError] = []
    for path in paths:
        if is_stream(path) or (frames and has_frames(path)):
            try:
                inputs = open_inputs(
                    path, camera=camera, depth=depth, right=right, baseline=baseline, frames=frames
                )
                others += _views_in(path, inputs, _MAX_VIEWS if frames else 1)
            except InputError as error:
                others.append(error)
        elif path.is_dir():
            found = list(_named_shots(path, companions))
            named += found
            others += [] if found else [no_pictures(path)]
        elif not path.exists():
            others.append(missing(path))
        elif not companions.folder(path.parent).is_companion(path):
            named.append((path.stem, companions.shot(path)))
    if not named:
        return others or [only_companions()]
    shots = companions.with_named([shot for _, shot in named], depth, right)
    return others + [Reference(object_name(name), shot) for (name, _), shot in zip(named, shots, strict=True)]


def has_frames(path: Path) -> bool:
    """Whether its pictures are one camera's, of which some can be chosen."""
    return is_stream(path) or Folder(path).colour_folder is not None


def _views_in(path: Path, inputs: Inputs, most: int) -> list[Reference | InputError]:
    """Of a stream that breaks, those before the break."""
    items = list(islice(inputs, most + 1))
    if sum(isinstance(item, Shot) for item in items) > most:
        raise InputError(
            f"{path} has many frames. Add --moved to learn what moves in it, "
            f"or choose up to {_MAX_VIEWS} views of one object with --frames A:B."
        )
    return [
        Reference(object_name(item.path.stem if is_stream(path) else path.resolve().name), item)
        if isinstance(item, Shot)
        else item
        for item in items
    ]


def _named_shots(path: Path, companions: Companions) -> Iterator[tuple[str, Shot]]:
    folder = companions.folder(path)
    # A sub-folder named `left` or `color` may well be an object, so that alone makes no recording here.
    if folder.colour_folder and (
        folder.camera_file
        or folder.scene_camera_file
        or companions.baseline_m
        or path / "depth" in folder.subfolders
    ):
        yield from ((shot.path.stem, shot) for shot in companions.shots_in(path))
        return
    yield from ((picture.stem, companions.shot(picture)) for picture in folder.pictures)
    for subfolder in folder.subfolders:
        yield from ((subfolder.name, shot) for shot in companions.shots_in(subfolder))
