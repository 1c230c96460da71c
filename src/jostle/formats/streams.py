"""Inputs whose frames have no files of their own: videos, bags and live cameras."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from jostle.formats.companions import Companions
from jostle.formats.layout import BAG_SUFFIXES, VIDEO_SUFFIXES, Folder
from jostle.formats.live import Live, webcam
from jostle.formats.realsense import realsense
from jostle.formats.shots import Shot
from jostle.formats.video import Video
from jostle.runtime.errors import InputError
from jostle.runtime.extras import import_extra

_DEVICES = {"camera": webcam, "realsense": realsense}


class Stream(Protocol):
    @property
    def path(self) -> Path: ...

    def shots(self) -> Iterator[Shot]:
        """In order. If it breaks, it raises `InputError` after the last good frame."""


def is_stream(path: Path) -> bool:
    return (
        (path.suffix.lower() in VIDEO_SUFFIXES and path.is_file())
        or _is_live(path)
        or bag_in(path) is not None
    )


def open_stream(
    path: Path, companions: Companions, numbers: range, depth: Sequence[Path] = (), right: Sequence[Path] = ()
) -> Stream:
    """For a bag, `depth` and `right` may each name a topic."""
    if _is_live(path):
        return Live(path, _DEVICES[str(path).partition(":")[0]], companions.calibration, numbers)
    if (named := bag_in(path)) is None:
        return Video(path, companions.calibration, numbers)
    for package in ("rosbags", "mcap"):
        import_extra(package, "ros", f"Reading {path}")
    from jostle.formats.ros.bag import Bag
    from jostle.formats.ros.topics import Wishes

    if len(depth) > 1 or len(right) > 1:
        raise InputError(f"{path} is a bag, so give --depth and --right once at most, each with a topic.")
    bag, colour, world = named
    wishes = Wishes(colour, depth[0].as_posix() if depth else "", right[0].as_posix() if right else "", world)
    return Bag.open(bag, wishes, companions.calibration, companions.baseline_m, numbers)


def bag_in(path: Path) -> tuple[Path, str, str] | None:
    """Of `BAG`, `BAG:TOPIC`, `BAG@FRAME` or `BAG:TOPIC@FRAME`: the bag, the topic and the frame."""
    text = path.as_posix()
    ends = [len(text)] if path.exists() else [mark.start() for mark in re.finditer("[:@]", text)]
    for end in ends:
        bag = Path(text[:end])
        if Folder(bag).is_bag if bag.is_dir() else bag.suffix.lower() in BAG_SUFFIXES and bag.exists():
            topic, _, frame = text[end:].removeprefix(":").partition("@")
            return bag, topic, frame.lstrip("/")
    return None


def label(source: str, number: int) -> tuple[str, str]:
    """A frame's title, and a stem for files that are made from it."""
    path = Path(source)
    if not is_stream(path):
        return source, path.stem
    return f"{source}, frame {number}", f"{path.stem}_{number:06d}"


def _is_live(path: Path) -> bool:
    kind, colon, _ = str(path).partition(":")
    return bool(colon) and kind in _DEVICES and not path.exists()
