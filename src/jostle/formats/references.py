"""The pictures to learn from, and the names that their places give them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from jostle.formats.companions import Companions
from jostle.formats.frames import missing, no_pictures, only_companions
from jostle.formats.layout import VIDEO_SUFFIXES
from jostle.formats.names import object_name
from jostle.formats.shots import Shot
from jostle.runtime.errors import InputError


@dataclass(frozen=True)
class Reference:
    name: str
    shot: Shot


def list_references(
    paths: Sequence[Path],
    camera: str | None = None,
    depth: Sequence[Path] = (),
    right: Sequence[Path] = (),
    baseline: float | None = None,
) -> list[Reference | InputError]:
    """An error for each path that gives no reference, and then the references under the others.

    A picture is an object named by its stem. So is each picture in a folder, where each sub-folder
    is the views of one object.
    """
    companions = Companions(camera, baseline)
    named: list[tuple[str, Path]] = []
    errors: list[Reference | InputError] = []
    for path in paths:
        if path.is_dir():
            found = list(_named_pictures(path, companions))
            named += found
            errors += [] if found else [no_pictures(path)]
        elif not path.exists():
            errors.append(missing(path))
        elif path.suffix.lower() in VIDEO_SUFFIXES:
            errors.append(InputError(f"{path} is a video. Add --moved to learn what moves in it."))
        elif not companions.folder(path.parent).is_companion(path):
            named.append((path.stem, path))
    if not named:
        return errors or [only_companions()]
    shots = companions.with_named([companions.shot(path) for _, path in named], depth, right)
    return errors + [Reference(object_name(name), shot) for (name, _), shot in zip(named, shots, strict=True)]


def _named_pictures(path: Path, companions: Companions) -> Iterator[tuple[str, Path]]:
    folder = companions.folder(path)
    # A sub-folder named `left` or `color` may well be an object, so that alone makes no recording here.
    if folder.colour_folder and (
        folder.camera_file or companions.baseline_m or path / "depth" in folder.subfolders
    ):
        yield from ((picture.stem, picture) for picture in companions.pictures_in(path))
        return
    yield from ((picture.stem, picture) for picture in folder.pictures)
    for subfolder in folder.subfolders:
        yield from ((subfolder.name, picture) for picture in companions.pictures_in(subfolder))
