"""Learning from a move, on the pairs of osd_tabletop: `python -m benchmarks.moved [DATA]`."""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.contenders import timed
from jostle.discovery import learn_moved
from jostle.discovery.tracks import TrackSettings, track_moves
from jostle.formats import read_frames
from jostle.geometry.transforms import displacement, inverse, rotation_angle
from jostle.library import Library
from jostle.segmentation.pixels import overlap

LABELS = Path(__file__).parent / "labels" / "osd_next_scene.json"

MIN_IOU = 0.5
"""Of a learned mask with the true one, and of a detection's box with the true box."""


def measure(data: Path) -> dict:
    """The summary, and under "objects" a row for each object that is marked as moved."""
    folder = data / "osd_tabletop"
    later = {(row["before"], row["label"]): row for row in json.loads(LABELS.read_text())["objects"]}
    pairs = json.loads((folder / "pairs.json").read_text())
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        _run_pair(folder, pairs[0], later)  # Compiles the kernels.
        runs = [_run_pair(folder, pair, later) for pair in pairs]
    rows = [row for run in runs for row in run["objects"]]
    learned = [row for row in rows if row["learned"]]
    posed = [row for row in learned if "error_mm" in row]
    still_there = [row for row in rows if "found" in row]
    face_shown = [row for row in still_there if row["face_shown"]]
    return {
        "moved": len(rows),
        "learned": len(learned),
        "still_there": len(still_there),
        "learned_and_found": sum(row["found"] for row in still_there),
        "share_learned_and_found": float(np.mean([row["found"] for row in still_there])),
        "face_shown": len(face_shown),
        "found_with_face_shown": sum(row["found"] for row in face_shown),
        "mean_mask_iou": float(np.mean([row["iou"] for row in learned])),
        "static_called_moved": sum(run["static_called_moved"] for run in runs),
        "median_motion_error_mm": float(np.median([row["error_mm"] for row in posed])),
        "median_motion_error_deg": float(np.median([row["error_deg"] for row in posed])),
        "median_pair_ms": float(np.median([run["pair_ms"] for run in runs])),
        "median_learn_moved_ms": float(np.median([run["learn_ms"] for run in runs])),
        "objects": rows,
    }


def _run_pair(folder, pair, later):
    (before, labels_before), (after, labels_after) = (
        _scene(folder, pair[key]) for key in ("before", "after")
    )
    library = Library()
    _, pair_ms = timed(lambda: track_moves([before, after], TrackSettings(), np.random.default_rng(0)))
    learned, learn_ms = timed(lambda: learn_moved(library, [before, after]))
    rows, static_called_moved = [], 0
    for truth in pair["objects"]:
        on_object = labels_before == truth["before"]
        if truth["state"] == "static":
            masks = [
                seen.mask for thing in learned for seen in thing.sightings if seen.source == before.source
            ]
            static_called_moved += any((mask & on_object).sum() > on_object.sum() / 4 for mask in masks)
        if truth["state"] != "moved":
            continue
        views = (before, labels_before, truth["before"]), (after, labels_after, truth["after"])
        row = {
            "pair": pair["before"],
            "label": truth["before"],
            **_score_learning(learned, views, truth["T"]),
        }
        following = later[pair["before"], truth["before"]]
        if following["next_label"] is not None:
            row["face_shown"] = following["face_shown"]
            row["found"] = row["learned"] and _is_found(library, row["name"], folder, following)
        rows.append(row)
    return {
        "objects": rows,
        "static_called_moved": static_called_moved,
        "pair_ms": pair_ms,
        "learn_ms": learn_ms,
    }


def _score_learning(learned, views, T_true):
    """The learned object that matches the true masks in both frames, and the error of its motion."""
    for thing in learned:
        matches = [_best_sighting(thing, *view) for view in views]
        if min(iou for iou, _ in matches) < MIN_IOU:
            continue
        row = {"learned": True, "name": thing.name, "iou": float(np.mean([iou for iou, _ in matches]))}
        first, second = (seen.T_camera_object for _, seen in matches)
        if first is not None and second is not None:
            frame, labels, label = views[0]
            rows, columns = np.nonzero((labels == label) & np.isfinite(frame.depth))
            points = frame.camera.backproject(np.c_[columns, rows], frame.depth[rows, columns])
            error = inverse(np.array(T_true)) @ second @ inverse(first)
            row |= {
                "error_mm": 1000 * displacement(error, points),
                "error_deg": np.degrees(rotation_angle(error)),
            }
        return row
    return {"learned": False}


def _best_sighting(thing, frame, labels, label):
    """Pixels with no depth have no label, and are left out of the IoU."""
    here = [seen for seen in thing.sightings if seen.source == frame.source]
    return max(
        ((overlap(seen.mask & (labels > 0), labels == label), seen) for seen in here), key=lambda x: x[0]
    )


def _is_found(library, name, folder, following):
    frame, labels = _scene(folder, following["next"])
    x, y, width, height = cv2.boundingRect((labels == following["next_label"]).astype(np.uint8))
    truth = _filled(labels.shape, (x, y, x + width, y + height))
    boxes = [detection.box for detection in library.find(frame) if detection.name == name]
    return any(overlap(_filled(labels.shape, box), truth) >= MIN_IOU for box in boxes)


def _filled(shape, box):
    x0, y0, x1, y1 = np.rint(box).astype(int).clip(0)
    mask = np.zeros(shape, bool)
    mask[y0:y1, x0:x1] = True
    return mask


def _scene(folder, name):
    (frame,) = read_frames(folder / "color" / f"{name}.jpg")
    return frame, cv2.imread(str(folder / "label" / f"{name}.png"), cv2.IMREAD_UNCHANGED)


if __name__ == "__main__":
    results = measure(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
    for row in results.pop("objects"):
        print(
            *(
                f"{key}={value:.2f}" if isinstance(value, float) else f"{key}={value}"
                for key, value in row.items()
            )
        )
    print(json.dumps(results, indent=2))
