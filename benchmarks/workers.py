"""The command `find` with two workers, and on a long recording: `python -m benchmarks.workers`."""

import json
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from benchmarks.shelf_video import CAMERA, RATE, SECONDS, prepared

PICTURES = 1000
SHORT = 300
"""Frames. The long recording has ten times as many."""

_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"""
"""A small parent, since a process's peak starts at its parent's."""


def measure(data: Path, folder: Path = Path("out/benchmarks/shelf")) -> dict:
    prepared(data, folder)
    return {"pictures": speed_up(folder), "video": video(folder), "memory": memory(folder)}


def speed_up(folder: Path) -> dict:
    """The whole command, from its start to its end, on frames of the video that are saved as JPEG files."""
    with TemporaryDirectory() as pictures:
        for number, frame in enumerate(islice(_looped(folder), PICTURES)):
            cv2.imwrite(f"{pictures}/{number}.jpg", frame)
        _find(folder, f"{pictures}/0.jpg")
        (one, _, serial), (two, _, parallel) = (
            _find(folder, pictures, "--json", "--jobs", n) for n in (1, 2)
        )
    return {"one_s": one, "two_s": two, "speed_up": one / two, "same": serial == parallel}


def video(folder: Path) -> dict:
    """Frames a second of the whole command, which follows the objects and gives their poses."""
    command = folder / "shelf.mp4", "--camera", folder / "camera.json", "--json", "--jobs"
    return {f"jobs_{jobs}": RATE * SECONDS / _find(folder, *command, jobs)[0] for jobs in (1, 2)}


def memory(folder: Path) -> dict:
    with TemporaryDirectory() as scratch:
        long_video = f"{scratch}/long.mp4"
        writer = cv2.VideoWriter(
            long_video, cv2.VideoWriter.fourcc(*"mp4v"), RATE, (CAMERA.width, CAMERA.height)
        )
        for frame in islice(_looped(folder), 10 * SHORT):
            writer.write(frame)
        writer.release()
        results = {}
        for name, options in {"table": (), "out": ("--json", "--out", scratch)}.items():
            common = long_video, "--camera", folder / "camera.json", *options, "--frames"
            short, long = (_find(folder, *common, f":{frames - 1}")[1] for frames in (SHORT, 10 * SHORT))
            results[name] = {"short_mb": short, "long_mb": long, "ratio": long / short}
    return results


def _looped(folder: Path):
    for path in cycle([str(folder / "shelf.mp4")]):
        capture = cv2.VideoCapture(path)
        while capture.grab():
            yield capture.retrieve()[1]


def _find(folder: Path, *arguments) -> tuple[float, float, bytes]:
    """Seconds, peak memory in [MB], and the output."""
    command = [
        sys.executable,
        "-c",
        _WATCHER,
        sys.executable,
        "-m",
        "jostle",
        "find",
        folder / "shelf.jostle",
    ]
    result = subprocess.run(list(map(str, [*command, *arguments])), capture_output=True, check=True)
    seconds, peak = map(float, result.stderr.split()[-2:])
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), result.stdout


if __name__ == "__main__":
    print(json.dumps(measure(Path("../shared/data")), indent=1))
