"""Rectifying, registering and recording: `python -m benchmarks.inputs [DATA]`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from jostle import read_frames
from jostle.formats.frames import open_inputs
from jostle.runtime.threads import use_single_threaded_libraries
from jostle.sensing.stereo.rectification import Rectified

_REALSENSE_BAG = "ros_bags/single_depth_color_640x480.bag"


def measure(data: Path) -> dict:
    use_single_threaded_libraries()
    return {
        "chessboard": chessboard_rows(data),
        "registration": registration(data),
        "record": recording(data),
    }


def chessboard_rows(data: Path) -> dict:
    """The mean distance between the rows of each corner, beside OpenCV with the files' own R and P."""
    import yaml

    folder = data / "calibration_files" / "ros_stereo_with_images"
    files = [folder / "left.yaml", folder / "right.yaml"]
    [frame] = read_frames(folder / "left-0010.png", right=folder / "right-0010.png", camera=files)
    pair = Rectified.of(frame.rgb, frame.right, frame.camera, frame.rig, most_pixels=frame.rgb.size)
    theirs = []
    for rgb, file in zip((frame.rgb, frame.right), files, strict=True):
        fields = [m for m in yaml.safe_load(file.read_text()).values() if isinstance(m, dict)]
        matrices = [np.reshape(m["data"], (m["rows"], m["cols"])) for m in fields]
        maps = cv2.initUndistortRectifyMap(*matrices, rgb.shape[1::-1], cv2.CV_32FC1)
        theirs.append(cv2.remap(rgb, *maps, cv2.INTER_LINEAR))
    return {
        "raw_px": _rows_apart(frame.rgb, frame.right),
        "jostle_px": _rows_apart(pair.left.rgb, pair.right.rgb),
        "opencv_px": _rows_apart(*theirs),
    }


def _rows_apart(*pictures) -> float:
    rows = []
    for rgb in pictures:
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        corners = cv2.findChessboardCorners(grey, (9, 8))[1]
        # The detector leaves a few corners 14 px off, so the window must reach that far.
        exact = cv2.cornerSubPix(grey, corners, (17, 17), (-1, -1), (cv2.TERM_CRITERIA_COUNT, 30, 0))
        rows.append(exact.reshape(-1, 2)[:, 1])
    return float(min(np.abs(rows[0] - other).mean() for other in (rows[1], rows[1][::-1])))


def registration(data: Path) -> dict:
    """Of the frame that the RealSense SDK plays from its bag, beside the SDK's own alignment."""
    import pyrealsense2 as rs

    [shot] = open_inputs(f"realsense:{data / _REALSENSE_BAG}")
    ours, ours_ms = _timed(lambda: shot.read().depth)
    config, pipeline, align = rs.config(), rs.pipeline(), rs.align(rs.stream.color)
    config.enable_device_from_file(str(data / _REALSENSE_BAG), repeat_playback=False)
    pipeline.start(config)
    frames = pipeline.wait_for_frames()
    theirs, theirs_ms = _timed(lambda: np.array(align.process(frames).get_depth_frame().get_data()) / 1000)
    pipeline.stop()
    both = np.isfinite(ours) & (theirs > 0)
    return {
        "within_2_percent": float((np.abs(ours - theirs) < 0.02 * theirs)[both].mean()),
        "jostle": {"covered": float(np.isfinite(ours).mean()), "ms": ours_ms},
        "sdk": {"covered": float((theirs > 0).mean()), "ms": theirs_ms},
    }


def _timed(function):
    result, start = function(), time.process_time()
    for _ in range(10):
        function()
    return result, 100 * (time.process_time() - start)


def recording(data: Path, lengths: tuple[int, int] = (40, 400)) -> dict:
    """`jostle record` on each kind of input, made of one real RGB-D frame of 640×480 again and again."""
    from benchmarks.bags import rgbd_messages, write_bag

    [frame] = read_frames(data / "osd_tabletop" / "color" / "test00.jpg")
    runs = defaultdict(list)
    for length in lengths:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            sources = {
                kind: write_bag(folder / f"run.{kind}", rgbd_messages(frame, length))
                for kind in ("bag", "mcap")
            }
            sources |= {"recording": folder / "bag", "video": _video(folder / "run.avi", frame.rgb, length)}
            for kind, source in sources.items():
                runs[kind].append(_peak_and_cpu("record", source, folder / kind))
    return {
        kind: {
            "short_mb": mb,
            "long_mb": long_mb,
            "growth": long_mb / mb,
            "ms": 1000 * (long_s - s) / np.ptp(lengths),
        }
        for kind, ((mb, s), (long_mb, long_s)) in runs.items()
    }


def _video(path: Path, rgb, length: int) -> Path:
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, rgb.shape[1::-1])
    for _ in range(length):
        writer.write(rgb)
    writer.release()
    return path


def _peak_and_cpu(*arguments) -> tuple[float, float]:
    """In [MB] and [s]. A small process starts the command, since a child's peak includes its parent's."""
    starter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_maxrss, used.ru_utime + used.ru_stime)"
    )
    command = [sys.executable, "-c", starter, sys.executable, "-m", "jostle", *map(os.fspath, arguments)]
    kilobytes, seconds = map(float, subprocess.run(command, check=True, capture_output=True).stdout.split())
    return kilobytes / 1024, seconds


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")), indent=1))
