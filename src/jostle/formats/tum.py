"""A sequence in the layout of the TUM RGB-D benchmark."""

import re
from collections.abc import Iterator
from heapq import merge
from math import isfinite
from operator import attrgetter
from pathlib import Path

from jostle.formats.calibration import Calibration
from jostle.formats.documents import read_text
from jostle.formats.pairing import MAX_OFFSET_S, Stamped, paired
from jostle.formats.shots import Shot
from jostle.formats.trajectory import Sample, Trajectory
from jostle.runtime.errors import InputError
from jostle.runtime.limits import MAX_POSES_BYTES
from jostle.sensing.camera import Camera

_KINECT = Calibration("TUM's default camera", Camera(640, 480, 525.0, 525.0, 319.5, 239.5), 5000)
"""What the benchmark recommends for all of its sequences, since their depth is registered by it."""

_PICTURE_LINE = "1305031102.175304 rgb/1305031102.175304.png"
_POSE_LINE = "1305031098.6659 1.3563 0.6305 1.6380 0.6132 0.5962 -0.3311 -0.3986"


def read_tum(folder: Path, given: Calibration | None) -> list[Shot]:
    """In the order of their times. Where there is depth, a picture with none of its own is left out."""
    calibration, trajectory = _KINECT.overridden_by(given), _trajectory(folder / "groundtruth.txt")
    colours, depths = _listing(folder / "rgb.txt", leads=True), _listing(folder / "depth.txt", leads=False)
    shots = [
        Shot(path, number, calibration, depth, time=time, T_world_camera=trajectory.at(time))
        for number, ((time, path, _), depth) in enumerate(
            paired(merge(colours, depths, key=attrgetter("time")), alone=not depths)
        )
        if depth or not depths
    ]
    if colours and not shots:
        raise InputError(
            f"No time in {folder / 'depth.txt'} is within {MAX_OFFSET_S} s of one in rgb.txt. "
            "Give both in seconds, on one clock."
        )
    return shots


def _listing(path: Path, leads: bool) -> list[Stamped[Path]]:
    rows = _rows(path, 1, _PICTURE_LINE)
    return sorted(Stamped(time, path.parent / name.replace("\\", "/"), leads) for (time,), name in rows)


def _trajectory(path: Path) -> Trajectory:
    trajectory = Trajectory()
    for numbers, _ in sorted(_rows(path, 8, _POSE_LINE)):
        trajectory.add(Sample(numbers[0], numbers[1:4], numbers[4:]))
    return trajectory


def _rows(path: Path, count: int, example: str) -> Iterator[tuple[tuple[float, ...], str]]:
    """The first `count` numbers of each line, and the rest of it. A missing file has no lines."""
    lines = read_text(path, MAX_POSES_BYTES).splitlines() if path.exists() else []
    for place, line in enumerate(lines, start=1):
        words = re.split(r"[\s,]+", line.partition("#")[0].strip())
        if words == [""]:
            continue
        try:
            numbers = tuple(map(float, words[:count]))
        except ValueError:
            numbers = ()
        if not numbers or not isfinite(numbers[0]) or len(words) != len(example.split()) or "\0" in line:
            raise InputError(f"{path}, line {place}, is {line[:80]!r}. Write it like {example}")
        yield numbers, "".join(words[count:])
