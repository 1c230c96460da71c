"""Objects through a move, on real and rendered pairs: `python -m benchmarks.verification [DATA]`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

import jostle
from benchmarks import rendered
from benchmarks.hypotheses import osd_scene, report, timed
from jostle.geometry.transforms import (
    from_rotation_translation,
    inverse,
    rotation_angle,
    rotation_from_vector,
)
from jostle.runtime.threads import use_single_threaded_libraries
from jostle.segmentation.labels import cross_counts
from jostle.sim.rendering import look_at
from jostle.sim.tabletop import Tabletop

MIN_IOU = 0.5
SHIFT = 0.05
"""In [m], with each turn."""
WRONG = np.radians(10)
TURNS = (40, 50, 60, 90)
SCALE = 1.6


def measure(data: Path, method=None, repeats: int = 2) -> dict:
    """`method` is any that `jostle.segment` takes. Each scan is moved on `repeats` tables in each way."""
    use_single_threaded_libraries()
    results = {"push_like": pushed_objects(data, method)}
    for degrees in TURNS:
        results[f"turn_{degrees}"] = found_again(turned_pairs(data, degrees, repeats), method)
    return results | {"scale_1.6": found_again(scaled_pairs(data, repeats), method)}


def pushed_objects(data: Path, method=None) -> dict:
    """The push-like pairs of osd_tabletop, scored on their first frames."""
    pairs = [p for p in json.loads((data / "osd_tabletop" / "pairs.json").read_text()) if p["push_like"]]
    ious, false_moves, times = [], 0, []
    for pair in [pairs[0], *pairs]:
        (before, truth), (after, _) = osd_scene(data, pair["before"]), osd_scene(data, pair["after"])
        result, ms = timed(partial(jostle.segment, before, after, method=method))
        times.append(ms)
        if len(times) == 1:  # That compiled the kernels.
            continue
        labels, moved = result.frames[0].labels * (truth > 0), [o.id for o in result.objects if o.moved]
        for thing in pair["objects"]:
            mask = truth == thing["before"]
            if thing["state"] == "moved":
                ious.append(_best(labels * np.isin(labels, moved), mask)[1])
            false_moves += thing["state"] == "static" and bool(np.isin(labels[mask], moved).mean() > 0.25)
    found = [iou for iou in ious if iou >= MIN_IOU]
    return {
        "moved": len(ious),
        "found_percent": 100 * len(found) / len(ious),
        "mean_iou": np.mean(found) if found else 0.0,
        "static_called_moved": false_moves,
        "median_ms": np.median(times[1:]),
    }


def turned_pairs(data: Path, degrees: float, repeats: int = 1, shake: float = 0.0) -> Iterator[tuple]:
    """The name of each scan, and photographs before and after it is turned and shifted.

    With a `shake` of 1 the camera is hand-held: it goes about 4 cm and 3° between the two.
    """
    for seed, mesh, scans in _trials(data, degrees, repeats):
        rng = np.random.default_rng(seed)
        heading, yaw = rng.uniform(0, 2 * np.pi), rng.choice([-1, 1]) * np.radians(degrees)
        push = partial(
            Tabletop.pushed, index=0, x=SHIFT * np.cos(heading), y=SHIFT * np.sin(heading), yaw=yaw
        )
        table = rendered.table_with(mesh, scans, seed, later=lambda table, push=push: [push(table)])
        turn, shift = shake * rng.normal(0, [[0.03], [0.025]], (2, 3))
        pose = table.T_world_camera @ from_rotation_translation(rotation_from_vector(turn), shift)
        yield mesh.name, table.photograph(seed), replace(push(table), T_world_camera=pose).photograph(seed, 1)


def scaled_pairs(data: Path, repeats: int = 1) -> Iterator[tuple]:
    """Like `turned_pairs`, for a slide along the table to `SCALE` times the distance, or back from there."""
    for seed, mesh, scans in _trials(data, 1, repeats):
        table = rendered.table_with(mesh, scans, seed, later=_near_and_far)
        before, after = _near_and_far(table)[:: 1 if seed % 2 else -1]
        yield mesh.name, before.photograph(seed), after.photograph(seed, 1)


def found_again(pairs, method=None) -> dict:
    """Of the first object of each pair, by whether it is printed."""
    rows = [_score_pair(*pair, method) for pair in pairs]
    results = {}
    for kind, printed in (("printed", True), ("plain", False)):
        chosen = [row for row in rows if (row["name"] in rendered.PRINTED) == printed]
        found = [row for row in chosen if row["found"]]
        results[kind] = {
            "trials": len(chosen),
            "found_percent": 100 * len(found) / max(len(chosen), 1),
            "rotation_known_percent": 100 * sum("error" in row for row in found) / max(len(found), 1),
            "mean_iou": np.mean([row["iou"] for row in found] or [0.0]),
        }
    errors = [row["error"] for row in rows if "error" in row]
    return results | {
        "known_rotations_wrong_percent": 100 * np.mean([error > WRONG for error in errors] or [0.0]),
        "median_error_deg": np.degrees(np.median(errors or [np.nan])),
        "static_called_moved": sum(row["false_moves"] for row in rows),
        "median_ms": np.median([row["ms"] for row in rows]),
    }


def _score_pair(name, before, after, method) -> dict:
    result, ms = timed(partial(jostle.segment, before.frame, after.frame, method=method))
    first, last = (frame.labels for frame in result.frames)
    (id, iou), (last_id, last_iou) = _best(first, before.labels == 1), _best(last, after.labels == 1)
    moved = np.isin(first, [thing.id for thing in result.objects if thing.moved])
    shares = [moved[before.labels == label].mean() for label in np.unique(before.labels[before.labels > 1])]
    row = {
        "name": name,
        "ms": ms,
        "iou": (iou + last_iou) / 2,
        "false_moves": sum(int(s > 0.5) for s in shares),
    }
    row["found"] = bool(id == last_id and min(iou, last_iou) >= MIN_IOU)
    if row["found"] and (thing := result.objects[id - 1]).rotation_known:
        T_true = after.T_camera_objects[0] @ inverse(before.T_camera_objects[0])
        row["error"] = rotation_angle(inverse(T_true) @ thing.T_after_before)
    return row


def _best(labels, mask) -> tuple[int, float]:
    """The id whose pixels overlap `mask` best, and their IoU."""
    counts = cross_counts(labels, mask)
    ious = counts[:, 1] / (counts[:, 0] + counts[:, 1].sum())
    ious[0] = 0
    return int(ious.argmax()), float(ious.max())


def _trials(data, series, repeats):
    scans = rendered.load(data)
    return ((1000 * series + n, mesh, scans) for n, mesh in enumerate([*scans.values()] * repeats))


def _near_and_far(table: Tabletop) -> list[Tabletop]:
    """The camera is lower than usual, or the table would be too short for it."""
    table = replace(table, T_world_camera=look_at((0, -0.7, 0.38), (0, -0.1, 0.06)))
    mesh, T = table.objects[0]
    near = table.pushed(0, -0.6 * T[0, 3], -0.25 - T[1, 3])
    offset = (
        near.objects[0].T_world_body[:3, 3]
        + (0, 0, mesh.vertices[:, 2].max() / 2)
        - table.T_world_camera[:3, 3]
    )
    slide = brentq(
        lambda y: np.linalg.norm(offset + np.array([0, y, 0])) - SCALE * np.linalg.norm(offset), 0, 1
    )
    return [near, near.pushed(0, y=slide)]


if __name__ == "__main__":
    report(measure(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")))
