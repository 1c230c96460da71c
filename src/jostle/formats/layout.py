"""Which files in a folder are pictures, and which belong to them."""

import os
import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from jostle.formats.decoding import unreadable

PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".heic", ".heif", ".hif", ".avif", ".webp"}
    | {".tif", ".tiff", ".bmp", ".gif", ".jp2", ".ppm", ".pgm", ".pnm"}
)
VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv"})
BAG_SUFFIXES = frozenset({".bag", ".active", ".mcap", ".db3"})
SCENE_CAMERA = "scene_camera"

_DEPTH_SUFFIXES = (".png", ".tif", ".tiff", ".npy")
_CAMERA_SUFFIXES = (".json", ".yaml", ".yml", ".xml", ".txt")
_COLOUR_FOLDERS = ("color", "rgb", "left", "gray")
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir")


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts `2.jpg` before `10.jpg`."""
    parts = re.split(r"([0-9]+)", Path(name).stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


class Folder:
    """A folder, listed once however many of its files are asked about. A missing one is empty."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def pictures(self) -> list[Path]:
        """In natural order, without masks and depth."""
        files = (path for path in self._entries if path.suffix.lower() in PICTURE_SUFFIXES)
        return [path for path in files if not path.is_dir() and not self.is_companion(path)]

    @property
    def subfolders(self) -> list[Path]:
        return [path for path in self._entries if path.is_dir()]

    @property
    def colour_folder(self) -> Path | None:
        """Where the pictures are, if this is laid out as a recording."""
        by_name = {path.name: path for path in self.subfolders}
        return next((by_name[name] for name in _COLOUR_FOLDERS if name in by_name), None)

    @property
    def recording(self) -> Path | None:
        """The recording whose colour pictures this holds, if it is named so."""
        if self.path.name in _COLOUR_FOLDERS:
            return self.path.parent
        return self.path / ".." if self.path.resolve().name in _COLOUR_FOLDERS else None

    @property
    def camera_file(self) -> Path | None:
        return self.file("camera", _CAMERA_SUFFIXES)

    @property
    def scene_camera_file(self) -> Path | None:
        """It makes this a scene of BOP's."""
        return self.file(SCENE_CAMERA, [".json"])

    @property
    def is_tum(self) -> bool:
        return self.file("rgb", [".txt"]) is not None and (self.path / "rgb").is_dir()

    @property
    def middlebury_files(self) -> tuple[Path, Path, Path] | None:
        """The left picture, the right one and the calibration, if this is a scene of Middlebury's."""
        left, right = (self.file(stem, [".png"]) for stem in ("im0", "im1"))
        calibration = self.file("calib", [".txt"])
        return (left, right, calibration) if left and right and calibration else None

    @property
    def bag_files(self) -> list[Path]:
        """Of a ROS 2 bag."""
        return [path for path in self._entries if path.name.endswith((".mcap", ".db3", ".zstd"))]

    @property
    def is_bag(self) -> bool:
        """A recorder that died leaves no `metadata.yaml`."""
        if not self.bag_files:
            return False
        return self.file("metadata", [".yaml"]) is not None or not (self.pictures or self.subfolders)

    def is_companion(self, path: Path) -> bool:
        """Whether `path` is the mask or the depth of a picture, and so no picture itself."""
        if path.name.lower().endswith("_mask.png"):
            return True
        colour = path.stem.removesuffix("-depth") + "-color"
        return path.stem.endswith("-depth") and self.file(colour, PICTURE_SUFFIXES) is not None

    def mask_of(self, picture: Path) -> Path | None:
        return self.file(f"{picture.stem}_mask", [".png"])

    def paired_depth_of(self, picture: Path) -> Path | None:
        """`N-depth` for `N-color`."""
        if not picture.stem.endswith("-color"):
            return None
        return self.file(picture.stem.removesuffix("-color") + "-depth", _DEPTH_SUFFIXES)

    def right_of(self, picture: Path) -> Path | None:
        """In a folder of right pictures, the one for `picture`."""
        return self.file(picture.stem, [picture.suffix.lower(), *sorted(PICTURE_SUFFIXES)])

    def depth_of(self, picture: Path) -> Path | None:
        """In a folder of depth files, the one for `picture`. One in a wrong format counts, to be refused."""
        found = self.paired_depth_of(picture) or self.file(picture.stem, _DEPTH_SUFFIXES)
        return found or self.file(picture.stem, sorted(PICTURE_SUFFIXES))

    def file(self, stem: str, suffixes: Collection[str]) -> Path | None:
        """The file with the first of `suffixes` that there is, in upper or lower case."""
        keys = ((stem, suffix) for suffix in suffixes)
        return next((self._by_name[key] for key in keys if key in self._by_name), None)

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], Path]:
        return {(path.stem, path.suffix.lower()): path for path in self._entries}

    @cached_property
    def _entries(self) -> list[Path]:
        try:
            names = [entry.name for entry in os.scandir(self.path)]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise unreadable(self.path, error) from error
        shown = (name for name in names if not name.startswith(".") and name not in _SYSTEM_FOLDERS)
        return [self.path / name for name in sorted(shown, key=natural_order)]
