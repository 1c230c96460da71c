"""Motions and masks from photos with no depth: `python -m benchmarks.plain [DATA]`."""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

import jostle
from benchmarks import plain_peers
from benchmarks.hypotheses import osd_scene, report, timed
from benchmarks.moved import MIN_IOU
from benchmarks.verification import turned_pairs
from jostle.discovery import learn_moved
from jostle.motion.epipolar import group_matches
from jostle.recognition.silhouette import filled
from jostle.runtime.threads import use_single_threaded_libraries
from jostle.segmentation.labels import cross_counts
from jostle.segmentation.pixels import overlap


def measure(data: Path) -> dict:
    use_single_threaded_libraries()
    groupers = {"jostle": group_matches, "sequential_ransac": plain_peers.sequential_ransac}
    maskers = {"jostle": moved_masks, "differencing": plain_peers.differencing}
    real, fixed, held = list(push_like(data)), list(rendered(data, 0.0)), list(rendered(data, 1.0))
    return {
        "adelaide": {name: misclassified(data, grouper) for name, grouper in groupers.items()},
        "arrigoni": {scene: found_later(data, scene) for scene in ("pen", "pouch", "needlecraft")},
        "push_like": {name: masked(real, masker) for name, masker in maskers.items()},
        "rendered_fixed": {name: masked(fixed, masker) for name, masker in maskers.items()},
        "rendered_hand_held": {name: masked(held, masker) for name, masker in maskers.items()},
    }


def misclassified(data: Path, grouper) -> dict:
    """Motions are paired one to one with the true ones. Wrong matches are class 0 in both."""
    folder, errors, times = data / "adelaide_rmf", [], []
    for pair in json.loads((folder / "index.json").read_text()):
        truth = np.load(folder / pair / "truth.npz")
        labels, ms = timed(partial(grouper, np.hstack([truth["xy1"], truth["xy2"]])))
        counts = cross_counts(truth["label"].astype(int), labels)
        right = counts[0, 0] + counts[1:, 1:][linear_sum_assignment(-counts[1:, 1:])].sum()
        errors.append(100 - 100 * right / len(labels))
        times.append(ms)
    return {"mean_percent": np.mean(errors), "worst_percent": max(errors), "median_ms": np.median(times)}


def found_later(data: Path, scene: str) -> dict:
    """The worst of four photos. The entry that is scored has most of the moved keypoints of the first."""
    folder = data / "arrigoni_multiview" / scene
    truth, frames = np.load(folder / "truth.npz"), list(jostle.read_frames(folder))
    library = jostle.Library()
    learned = learn_moved(library, frames[:2])

    def share(mask, number, label):
        x, y = np.rint(truth[f"xy{number}"][truth[f"label{number}"].ravel() == label]).astype(int).T
        return 100 * mask[y, x].mean()

    name = max(learned, key=lambda thing: share(thing.sightings[0].mask, 0, 2)).name
    shares = []
    for number in range(2, 6):
        mask = np.zeros(frames[number].rgb.shape[:2], bool)
        for detection in library.find(frames[number], only=[name]):
            mask |= filled(detection.outline, mask.shape)
        shares.append([share(mask, number, label) for label in (2, 1)])
    moved, still = np.transpose(shares)
    return {"learned": len(learned), "moved_percent": moved.min(), "still_percent": still.max()}


def moved_masks(before, after) -> list:
    result = jostle.segment(jostle.Frame(before), jostle.Frame(after))
    moved = [thing.id for thing in result.objects if thing.state in ("moved", "shifted")]
    return [(result.mask(id, 0), result.mask(id, 1)) for id in moved]


def masked(pairs, masker) -> dict:
    """As in `benchmarks.moved`: found is an IoU of a half in both photos, over the pixels with a label."""
    ious, false_moves, times = [], 0, []
    for photos, labelled, moved, static in pairs:
        bodies, ms = timed(partial(masker, *photos))
        times.append(ms)
        for truths in moved:
            scores = [
                [overlap(m & k, t) for m, k, t in zip(b, labelled, truths, strict=True)] for b in bodies
            ]
            ious.append(max(scores, key=min, default=[0, 0]))
        false_moves += sum(any((body[0] & t).sum() > t.sum() / 4 for body in bodies) for t in static)
    found = [np.mean(both) for both in ious if min(both) >= MIN_IOU]
    return {
        "moved": len(ious),
        "found": len(found),
        "mean_iou": np.mean(found or [0.0]),
        "static": sum(len(static) for *_, static in pairs),
        "static_called_moved": int(false_moves),
        "median_ms": np.median(times),
    }


def push_like(data: Path):
    """Two photos, their labelled pixels, both masks of each moved object, and one of each static one."""
    for pair in json.loads((data / "osd_tabletop" / "pairs.json").read_text()):
        if pair["push_like"]:
            (before, old), (after, new) = osd_scene(data, pair["before"]), osd_scene(data, pair["after"])
            moved = [
                (old == o["before"], new == o["after"]) for o in pair["objects"] if o["state"] == "moved"
            ]
            static = [old == o["before"] for o in pair["objects"] if o["state"] == "static"]
            yield (before.rgb, after.rgb), (old > 0, new > 0), moved, static


def rendered(data: Path, shake: float):
    """The same for each scan, turned by 25° and shifted by 5 cm among five others."""
    for _, before, after in turned_pairs(data, 25, shake=shake):
        old, new = before.labels, after.labels
        static = [old == label for label in np.unique(old) if label > 1]
        yield (before.frame.rgb, after.frame.rgb), (True, True), [(old == 1, new == 1)], static


if __name__ == "__main__":
    report(measure(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")))
