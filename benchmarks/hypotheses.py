"""Objects from one frame, on osd_tabletop and rendered tables: `python -m benchmarks.hypotheses [DATA]`."""

import json
import sys
import time
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

import jostle
from benchmarks import rendered
from jostle.runtime.threads import use_single_threaded_libraries
from jostle.segmentation.dense import DenseMethod
from jostle.segmentation.labels import cross_counts

IMPURE = 0.1
"""Share of a hypothesis's points on a second object."""

ADDED_NOISE = 0.004
"""In [m]."""


def measure(data: Path, method=None) -> dict:
    """`method` is any that `jostle.segment` takes. Open3D is measured where it is installed."""
    use_single_threaded_libraries()
    method = method or DenseMethod()
    real = osd_scenes(data)
    results = {
        "osd": score(real, method),
        "osd_4mm": score(with_noise(real), method),
        "rendered": score(rendered_scenes(data), method),
    }
    if find_spec("open3d"):
        results["open3d_osd"] = score_labels(real, open3d_labels)
        results["open3d_osd_every_third_pixel"] = score_labels(real, partial(open3d_labels, stride=3))
        results["open3d_osd_4mm"] = score_labels(with_noise(real), open3d_labels)
    return results


def osd_scenes(data: Path) -> list:
    """Each frame with its labels: 0 is not scored, 1 is the table, and the rest are objects."""
    return [osd_scene(data, path.stem) for path in sorted((data / "osd_tabletop" / "color").glob("*.jpg"))]


def osd_scene(data: Path, name: str) -> tuple:
    (frame,) = jostle.read_frames(data / "osd_tabletop" / "color" / f"{name}.jpg")
    return frame, cv2.imread(str(data / "osd_tabletop" / "label" / f"{name}.png"), cv2.IMREAD_UNCHANGED)


def with_noise(scenes: list) -> list:
    rng = np.random.default_rng(0)
    return [(replace(f, depth=f.depth + rng.normal(0, ADDED_NOISE, f.depth.shape)), t) for f, t in scenes]


def rendered_scenes(data: Path, count: int = 30) -> list:
    """Eight scans on each table, labelled like `osd_scenes`. The floor and the wall count as table."""
    scans = rendered.load(data)
    tables = (
        rendered.table_with(mesh, scans, seed, 7) for seed, mesh in enumerate(list(scans.values())[:count])
    )
    return [(shot.frame, shot.labels + 1) for shot in (t.photograph(seed) for seed, t in enumerate(tables))]


def score(scenes: list, method) -> dict:
    """Overlap and time through `jostle.segment`, and purity of the points that the hypotheses rest on."""
    results = score_labels(scenes, lambda frame: jostle.segment(frame, method=method).frames[0].labels)
    supports = (method.observe(frame, np.random.default_rng(0)).support for frame, _ in scenes)
    return results | purity(supports, [truth for _, truth in scenes])


def score_labels(scenes: list, label) -> dict:
    label(scenes[0][0])  # Compiles the kernels.
    found, times = zip(*(timed(partial(label, frame)) for frame, _ in scenes), strict=True)
    truths = [truth for _, truth in scenes]
    overlaps = list(map(overlap_f, found, truths))
    return {"overlap_f": 100 * np.mean(overlaps), "median_ms": np.median(times)} | purity(found, truths)


def overlap_f(labels, truth) -> float:
    """F of the pixels of objects, with hypotheses matched to them one to one (Xie et al.'s measure)."""
    counts = cross_counts(labels * (truth > 0), truth)
    shared, ours, theirs = counts[1:, 2:], counts[1:].sum(axis=1), counts[:, 2:].sum(axis=0)
    matched = linear_sum_assignment(shared / np.maximum(ours[:, None] + theirs, 1), maximize=True)
    return 2 * shared[matched].sum() / (ours.sum() + theirs.sum())


def purity(supports, truths) -> dict:
    """An object gets a hypothesis if one has most of its points on that object."""
    hypotheses = impure = phantoms = objects = covered = 0
    for support, truth in zip(supports, truths, strict=True):
        counts = cross_counts(support * (truth > 0), truth)[1:]
        counts = counts[counts.any(axis=1)]
        shares = counts[:, 2:] / counts.sum(axis=1, keepdims=True)
        hypotheses += len(shares)
        impure += int(((shares > IMPURE).sum(axis=1) > 1).sum())
        phantoms += int((shares.sum(axis=1) < 0.5).sum())
        objects += len(np.unique(truth[truth > 1]))
        covered += (shares > 0.5).any(axis=0).sum()
    return {
        "hypotheses": hypotheses,
        "impure_percent": 100 * impure / max(hypotheses, 1),
        "on_no_object_percent": 100 * phantoms / max(hypotheses, 1),
        "objects": objects,
        "objects_with_one_percent": 100 * covered / objects,
    }


def open3d_labels(frame, stride: int = 2):
    """The usual recipe: a RANSAC plane, then DBSCAN, on as many points as jostle's grid has."""
    import open3d

    open3d.utility.random.seed(0)
    depth = frame.depth[stride // 2 :: stride, stride // 2 :: stride]
    rows, columns = np.nonzero(np.isfinite(depth))
    points = frame.camera.backproject(np.c_[columns, rows] * stride + stride // 2, depth[rows, columns])
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    plane, _ = cloud.segment_plane(0.008, 3, 200)
    above = np.flatnonzero(np.abs(points @ plane[:3] + plane[3]) > 0.008)
    clusters = cloud.select_by_index(above).cluster_dbscan(0.012, 5)
    labels = np.zeros(depth.shape, np.int32)
    labels[rows[above], columns[above]] = np.asarray(clusters) + 1
    return (
        labels.repeat(stride, axis=0)
        .repeat(stride, axis=1)[: frame.camera.height]
        .take(np.arange(frame.camera.width), axis=1, mode="clip")
    )


def timed(job) -> tuple:
    """Its result, and the processor time of all threads in [ms]."""
    start = time.process_time()
    return job(), 1000 * (time.process_time() - start)


def report(results: dict) -> None:
    print(
        json.dumps(json.loads(json.dumps(results), parse_float=lambda text: round(float(text), 3)), indent=2)
    )


if __name__ == "__main__":
    report(measure(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")))
