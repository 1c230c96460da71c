"""Recall, pose and the paper's baseline on generated pictures, where the truth is exact."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.contenders import CONTENDERS, learn_paper, records, timed
from benchmarks.score_find import overlap
from benchmarks.sets import Reference
from jostle import Library
from jostle.demo.scenes import PACKAGE_WIDTH_M, Placed
from jostle.demo.trials import CAMERA, Conditions, plane_depth, trial
from jostle.geometry.transforms import inverse, rotation_angle
from jostle.recognition.paper import PAPER
from jostle.recognition.scene import Looking
from jostle.recognition.settings import Settings
from jostle.sim.artwork import printed_package

PACKAGES = 20
TRIALS = 30

SWEEPS = {
    "Rotation [°]": ((0, 15, 30, 45, 90, 135, 180), lambda x: Conditions(turn=np.radians(x))),
    "Tilt [°]": ((0, 20, 40, 50, 60, 70, 75), lambda x: Conditions(tilt=np.radians(x))),
    "Size [px]": ((30, 45, 70, 110, 220, 450, 900), lambda x: Conditions(size=x)),
    "Hidden [%]": ((0, 20, 40, 60, 70, 80, 90), lambda x: Conditions(hidden=x / 100)),
    "Light [×]": ((0.03, 0.06, 0.12, 0.25, 1, 2, 4), lambda x: Conditions(light=x)),
}


def measure(data: Path) -> dict:
    rng = np.random.default_rng(1)  # The vocabulary's pictures come from seed 0.
    packages = {f"package-{n}": printed_package(rng) for n in range(PACKAGES)}
    finders = {name: learn(whole(packages)) for name, learn in CONTENDERS.items()}
    library = _sized_library(packages, Settings())
    return {
        "paper_within_its_range": paper_within_its_range(rng, packages, 300),
        "pose": {
            "tilted": _pose_errors(rng, packages, library, tilts=(10, 60)),
            "square_on": _pose_errors(rng, packages, library, tilts=(0, 0)),
            "depth_half_holes": _pose_errors(rng, packages, library, tilts=(0, 60), holes=0.5),
        },
        "sized_by_depth": _sized_by_depth(rng, packages),
        "recall": {title: _sweep(rng, packages, finders, *sweep) for title, sweep in SWEEPS.items()},
    }


def plot(results: dict) -> Figure:
    figure = Figure(figsize=(13, 2.9), layout="constrained")
    for axes, (title, curves) in zip(
        figure.subplots(1, 5, sharey=True), results["recall"].items(), strict=True
    ):
        for name, recall in curves.items():
            axes.plot(recall, "o-", label=name)
        axes.set_xticks(range(len(recall)), SWEEPS[title][0])
        axes.set(xlabel=title)
        axes.grid(alpha=0.3)
    figure.axes[0].set(ylabel="Share found")
    figure.axes[0].legend()
    return figure


def whole(packages: dict) -> list[Reference]:
    return [Reference(name, front, np.ones(front.shape[:2], np.uint8)) for name, front in packages.items()]


def paper_within_its_range(rng: np.random.Generator, packages: dict, trials: int) -> dict:
    """Sizes of 0.4 to 0.8 of the training picture, turns of up to 25° and tilts of up to 33°."""
    find, found, detections = learn_paper(whole(packages)), 0, 0
    for _ in range(trials):
        size, turn = (
            PAPER.warps.scale * rng.uniform(*PAPER.warps.sizes),
            PAPER.warps.turn * rng.uniform(-1, 1),
        )
        frame, placed = trial(rng, packages, Conditions(size, turn, np.radians(rng.uniform(0, 33))))
        results = find(frame.rgb)
        found, detections = found + (_hit(results, placed) is not None), detections + len(results)
    return {"found": found / trials, "false": detections - found}


def _hit(detections: list[dict], placed: Placed) -> dict | None:
    size = CAMERA.width, CAMERA.height
    box = np.clip([placed.outline.min(axis=0), placed.outline.max(axis=0)], 0, size).ravel()
    return next(
        (d for d in detections if d["name"] == placed.name and overlap(d["box"], box, size) > 0.5), None
    )


def _sweep(rng, packages, finders, values, conditions) -> dict:
    recall = {name: [] for name in finders}
    for value in values:
        trials = [trial(rng, packages, conditions(value)) for _ in range(TRIALS)]
        for name, find in finders.items():
            recall[name].append(
                np.mean([_hit(find(frame.rgb), placed) is not None for frame, placed in trials])
            )
    return recall


def _sized_library(packages: dict, settings: Settings) -> Library:
    library = Library(settings=settings)
    for reference in whole(packages):
        library.add(*reference, width=PACKAGE_WIDTH_M)
    return library


def _pose_errors(rng, packages, library, tilts, holes=None, trials=100) -> dict:
    """A package that is missed, or has no pose, counts as infinitely wrong."""
    errors = np.full((trials, 2), np.inf)
    for row in errors:
        conditions = Conditions(
            rng.uniform(110, 300), rng.uniform(0, 2 * np.pi), np.radians(rng.uniform(*tilts))
        )
        frame, placed = trial(rng, packages, conditions)
        if holes is not None:
            frame = replace(frame, depth=plane_depth(rng, placed.T_camera_object, holes))
        if (hit := _hit(records(library.find(frame)), placed)) and hit["T_camera_object"] is not None:
            error = inverse(placed.T_camera_object) @ hit["T_camera_object"]
            distance = np.linalg.norm(placed.T_camera_object[:3, 3])
            row[:] = np.degrees(rotation_angle(error)), 100 * np.linalg.norm(error[:3, 3]) / distance
    degrees, percent = np.median(errors, axis=0)
    return {"median_deg": degrees, "median_percent": percent, "within_2_deg": np.mean(errors[:, 0] < 2)}


def _sized_by_depth(rng, packages, trials=200) -> dict:
    """Small, tilted and half hidden, where a gain can show; and copies at 2.5 times the learned size."""
    hard = [
        trial(
            rng, packages, Conditions(rng.uniform(45, 90), rng.uniform(0, 6.3), rng.uniform(0, 1), hidden=0.4)
        )
        for _ in range(trials)
    ]
    hard = [(replace(frame, depth=plane_depth(rng, p.T_camera_object, 0.1)), p) for frame, p in hard]
    results = {}
    for key, looking in (("on", Looking()), ("off", Looking(sized_by_depth=False))):
        library = _sized_library(packages, Settings(looking=looking))
        runs = [timed(library.find, frame) for frame, _ in hard]
        giants = [library.find(replace(frame, depth=2.5 * frame.depth)) for frame, _ in hard]
        results[key] = {
            "found": np.mean(
                [bool(_hit(records(run[0]), p)) for run, (_, p) in zip(runs, hard, strict=True)]
            ),
            "wrong_size_found": np.mean([bool(found) for found in giants]),
            "find_ms": np.median([ms for _, ms in runs]),
        }
    return results
