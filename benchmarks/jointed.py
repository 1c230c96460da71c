"""Trees and axes of simulated objects of two to five links, from their frames alone."""

import json
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.jointed_truth import score
from jostle import infer_joints
from jostle.sim.jointed import KINDS, desk_lamp, jointed_object
from jostle.sim.jointed_film import Film

FIRST_SEED = 220
"""The settings were chosen on lower seeds."""


def films(count: int):
    return [Film(jointed_object(seed), seed) for seed in range(FIRST_SEED, FIRST_SEED + count)]


def lamps(count: int):
    return [
        Film(desk_lamp(np.random.default_rng(seed)), seed) for seed in range(FIRST_SEED, FIRST_SEED + count)
    ]


def rgbd(film):
    return [film.rgbd(number) for number in range(film.length)]


def stereo(film):
    return [film.stereo(number) for number in range(film.length)]


RUNS = {
    "rgbd": (rgbd, lambda: films(2 * len(KINDS))),
    "stereo": (stereo, lambda: films(len(KINDS))),
    "lamp": (rgbd, lambda: lamps(5)),
}


def measure(data: Path, names=tuple(RUNS)) -> dict:
    return {name: _measured(RUNS[name][0], RUNS[name][1]()) for name in names}


def _measured(sensor, cases) -> dict:
    """A joint that is not found counts as infinitely far off."""
    scores, seconds = [], []
    for film in cases:
        frames, start = sensor(film), time.process_time()
        scores.append(score(film, infer_joints(frames)))
        seconds.append(time.process_time() - start)
    every = {
        key: np.concatenate([each[key] for each in scores]) for key in ("degrees", "millimetres", "sigmas")
    }
    return {
        "objects": len(cases),
        "right": sum(each["right"] for each in scores),
        "median_deg": round(float(np.median(every["degrees"])), 2),
        "median_mm": round(float(np.median(every["millimetres"])), 2),
        "within_two_std": round(float(np.mean(every["sigmas"] < 2)), 2),
        "median_cpu_s": round(float(np.median(seconds)), 1),
        "wrong": [film.seed for film, each in zip(cases, scores, strict=True) if not each["right"]],
    }


if __name__ == "__main__":
    print(json.dumps(measure(Path(), sys.argv[1:] or tuple(RUNS)), indent=2))
