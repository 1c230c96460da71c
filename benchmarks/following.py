"""Following against searching every frame, on a rendered video: `python -m benchmarks.following`."""

import json
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import jostle
from benchmarks.score_find import overlap
from benchmarks.shelf_video import CAMERA, prepared
from jostle.geometry.transforms import inverse, rotation_angle
from jostle.runtime.threads import use_single_threaded_libraries

IN_VIEW = 0.5
"""Share of an object's box that must lie in the picture for it to count as missed."""

REAL = {
    "rbo_videos/book01.avi": (322, 132, 450, 255),
    "rbo_videos/globe01.avi": (205, 115, 360, 275),
    "rbo_videos/ikeasmall01.avi": (215, 275, 435, 400),
    "rbo_videos/laptop01.avi": (280, 262, 455, 355),
    "rsrd_videos/buddha_empty_close.mp4": (410, 290, 760, 550),
    "rsrd_videos/nerfgun_final.mp4": (560, 100, 1200, 320),
    "rsrd_videos/stapler_fold.mp4": (0, 0, 370, 440),
}
"""Model-labelled boxes in the first frames. Hands hide these things, and turn, open or move them."""


def measure(data: Path, folder: Path = Path("out/benchmarks/shelf")) -> dict:
    truth = json.loads((prepared(data, folder) / "truth.json").read_text())
    with jostle.Library(folder / "shelf.jostle") as library:
        return {"real videos": real_videos(data)} | {
            f"{name}, {kind}": run(finder(library), library, folder / "shelf.mp4", camera, truth)
            for name, finder in (("following", jostle.Follower), ("searching", lambda library: library))
            for kind, camera in (("with poses", CAMERA), ("no calibration", None))
        }


def real_videos(data: Path) -> dict:
    """Each object is learned from its video's first frame. Any other name is false, as is a second copy."""
    library, results = jostle.Library(), {}
    for name, (x0, y0, x1, y1) in REAL.items():
        frame = next(jostle.read_frames(data / name))
        mask = np.zeros(frame.rgb.shape[:2], bool)
        mask[y0:y1, x0:x1] = True
        library.add(name, frame, mask)
    for poster in jostle.read_frames(sorted((data / "posters1000").rglob("*.jpg"))[: 100 - len(REAL)]):
        library.add(poster.source, poster, np.ones(poster.rgb.shape[:2], bool))
    for name in REAL:
        finders, rows = {"following": jostle.Follower(library), "searching": library}, defaultdict(list)
        for frame in jostle.read_frames(data / name):
            for key, finder in finders.items():
                start = time.process_time()
                found = finder.find(frame)
                right = [detection.track for detection in found if detection.name == name][:1]
                rows[key].append((time.process_time() - start, len(found) - len(right), right))
        results[name] = {key: _real_figures(*zip(*each, strict=True)) for key, each in rows.items()}
    return results


def _real_figures(seconds, false, tracks) -> dict:
    ids = {track for frame in tracks for track in frame} - {None}
    found = sum(map(len, tracks))
    return {
        "frames": len(tracks),
        "found": found,
        "false": sum(false),
        "ids": len(ids),
        "seconds": sum(seconds),
    }


def run(finder, library, video: Path, camera, truth: list[dict]) -> dict:
    """The time includes decoding, but not loading the library and the kernels."""
    warming = jostle.Follower(library)
    for frame in jostle.read_frames(video, camera=camera, frames=range(2)):
        warming.find(frame)
    start = time.process_time()
    found = [
        finder.find(frame) for frame in jostle.read_frames(video, camera=camera, frames=range(len(truth)))
    ]
    return {"frames_a_second": len(found) / (time.process_time() - start)} | score(found, truth)


def score(found: list[list[jostle.Detection]], truth: list[dict]) -> dict:
    hits, false, ids, errors = [], 0, defaultdict(set), defaultdict(dict)
    for number, (detections, objects) in enumerate(zip(found, truth, strict=True)):
        right = {d.name: d for d in detections if d.name in objects and _overlap(d, objects) > 0.2}
        false += len(detections) - len(right)
        for name, true in objects.items():
            if true["share"] >= IN_VIEW:
                hits.append(name in right and _overlap(right[name], objects) > 0.5)
        for name, detection in right.items():
            ids[name].add(detection.track)
            if detection.T_camera_object is not None and objects[name]["share"] >= IN_VIEW:
                errors[name][number] = (
                    inverse(np.array(objects[name]["T_camera_object"])) @ detection.T_camera_object
                )
    figures = {"recall": np.mean(hits), "false": false, "objects": len(ids)}
    return figures | {"ids": sum(len(each - {None}) for each in ids.values())} | _pose_figures(errors)


def _overlap(detection: jostle.Detection, objects: dict) -> float:
    return overlap(detection.box, objects[detection.name]["box"], (CAMERA.width, CAMERA.height))


def _pose_figures(errors: dict) -> dict:
    """Jitter is how the error changes from one frame to the next."""
    wrong = [error for track in errors.values() for error in track.values()]
    steps = [inverse(track[n - 1]) @ track[n] for track in errors.values() for n in track if n - 1 in track]
    figures = {}
    for key, poses in (("error", wrong), ("jitter", steps)) if wrong else ():
        sizes = np.array([(np.degrees(rotation_angle(T)), 1000 * np.linalg.norm(T[:3, 3])) for T in poses])
        for name, share in (("median", 50), ("p95", 95)):
            figures[f"{key}_{name}_deg"], figures[f"{key}_{name}_mm"] = np.percentile(sizes, share, axis=0)
    return figures


if __name__ == "__main__":
    use_single_threaded_libraries()
    print(json.dumps(measure(Path("../shared/data")), indent=1, default=float))
