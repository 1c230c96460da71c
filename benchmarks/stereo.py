"""Sparse and dense stereo on middlebury_stereo, beside SGBM: `python -m benchmarks.stereo [DATA]`."""

import json
import re
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from jostle import Camera, Frame, Rig
from jostle.formats.pictures import read_picture
from jostle.runtime.threads import use_single_threaded_libraries
from jostle.sensing.features.extraction import find_features


class Pair:
    def __init__(self, folder: Path) -> None:
        self.left, self.right = (read_picture(folder / f"im{k}.png").rgb for k in (0, 1))
        lines = (line.split("=") for line in (folder / "calib.txt").read_text().splitlines() if "=" in line)
        values = {name.strip(): [float(v) for v in re.findall(r"[\d.]+", text)] for name, text in lines}
        height, width = self.left.shape[:2]
        self.camera, right = (
            Camera(width, height, *np.take(values[k], [0, 4, 2, 5])) for k in ("cam0", "cam1")
        )
        self.rig = Rig.from_baseline(right, values["baseline"][0] / 1000)
        self.most_disparity = values["ndisp"][0]
        # The header's scale is not 1, and OpenCV would apply it.
        floats = (folder / "disp0GT.pfm").read_bytes()[-4 * height * width :]
        self.truth = np.frombuffer(floats, "<f4").reshape(height, width)[::-1]
        self.seen_by_both = cv2.imread(str(folder / "mask0nocc.png"), cv2.IMREAD_GRAYSCALE) == 255

    def frame(self) -> Frame:
        return Frame(self.left, camera=self.camera, right=self.right, rig=self.rig)

    def disparity(self, depth):
        return self.camera.fx * self.rig.baseline_m / depth + self.camera.cx - self.rig.right.cx

    def bad_percent(self, disparities) -> float:
        """Of the pixels that both eyes see, those that are holes or over 1 px wrong."""
        return _percent(~(abs(disparities - self.truth) <= 1)[self.seen_by_both])


def measure(data: Path) -> dict:
    use_single_threaded_libraries()
    return {
        folder.name: measure_pair(Pair(folder)) for folder in sorted((data / "middlebury_stereo").glob("*/"))
    }


def measure_pair(pair: Pair) -> dict:
    """jostle finds the range of disparities itself, and SGBM is told it."""
    depth, dense_ms = _timed(lambda: pair.frame().depth)
    features, sparse_ms = _timed(lambda: find_features(pair.frame()))
    peer, peer_ms = _timed(lambda: sgbm(pair.left, pair.right, pair.most_disparity))
    columns, rows = np.rint(features.pixels).astype(int).T
    errors = abs(pair.disparity(features.points[:, 2]) - pair.truth[rows, columns])
    errors = errors[np.isfinite(errors)]
    return {
        "sparse": {
            "points": len(errors),
            "within_1px_percent": _percent(errors <= 1),
            "median_px": round(float(np.median(errors)), 2),
            "ms": sparse_ms,
        },
        "dense": {"bad_percent": pair.bad_percent(pair.disparity(depth)), "ms": dense_ms},
        "sgbm": {"bad_percent": pair.bad_percent(peer), "ms": peer_ms},
    }


def sgbm(left, right, most_disparity):
    """Padded, since SGBM leaves as many columns empty as it has disparities."""
    count = 16 * int(np.ceil(most_disparity / 16))
    matcher = cv2.StereoSGBM.create(0, count, 5, P1=600, P2=2400, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    padded = (cv2.copyMakeBorder(rgb, 0, 0, count, 0, cv2.BORDER_REPLICATE) for rgb in (left, right))
    return matcher.compute(*padded)[:, count:] / 16


def _timed(work):
    """The result, and the least of three times in [ms]."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, round(1000 * min(seconds))


def _percent(flags) -> float:
    return round(100 * float(np.mean(flags)), 1)


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")), indent=2))
