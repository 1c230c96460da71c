"""Joints from a few photos and from two states, with the paper's configuration beside the default."""

import json
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks import drawn
from jostle import infer_joints, read_frames
from jostle.articulation.mixture.linking import MixtureSettings
from jostle.sim.jointed import KINDS, jointed_object
from jostle.sim.jointed_film import Film

CONFIGURATIONS = {
    "default": MixtureSettings(),
    "paper, 2": MixtureSettings.paper(2),
    "paper, 3": MixtureSettings.paper(3),
}

_TRUTH = {"scissors2": ("rsrd_videos", "scissors2.mp4"), "pliers01": ("rbo_videos", "pliers01.avi")}
_TYPES = {"turn": "revolute", "slide": "prismatic"}


def masked_photos(data: Path, name: str):
    """The frames, and the labelled pivot of each."""
    folder, video = _TRUTH[name]
    pivots = json.loads((data / folder / "truth.json").read_text())[video]["joints"][0]["pivot_px"]
    frames = list(read_frames(data / "joint_hints" / "photos" / name))
    return frames, np.array([pivots[str(int(Path(frame.source).stem))] for frame in frames])


def pivot_error(found, pivots) -> float:
    """The median over the frames in [px], for the nearest hinge; infinite with none."""
    hinges = [joint for joint in found.joints if joint.type == "revolute"]
    errors = [np.median(np.linalg.norm(found.pivot_px(joint) - pivots, axis=1)) for joint in hinges]
    return float(min(errors, default=np.inf))


def real_photos(data: Path, name: str, settings: MixtureSettings, subsets: int = 8) -> dict:
    """All the photos, and then every 5 in a row, which move least, and 5 to 8 in any order."""
    frames, pivots = masked_photos(data, name)
    orders = [np.random.default_rng(n).permutation(len(frames))[: 5 + n % 4] for n in range(subsets)]
    orders += [np.arange(first, first + 5) for first in range(len(frames) - 4)]
    runs = []
    for seed, order in enumerate([np.arange(len(frames)), *orders]):
        start = time.process_time()
        found = infer_joints([frames[n] for n in order], mixture=settings, seed=seed)
        right = [(joint.type, joint.sure) for joint in found.joints] == [("revolute", True)]
        runs.append((pivot_error(found, pivots[order]), right, time.process_time() - start))
    errors, right, seconds = np.transpose(runs)
    return {
        "all_px": errors[0],
        "subsets_median_px": np.median(errors[1:]),
        "subsets_worst_px": errors[1:].max(),
        "one_sure_hinge": right.sum(),
        "runs": len(runs),
        "seconds": np.median(seconds),
    }


def drawn_photos(settings: MixtureSettings, seeds: int = 4) -> dict:
    """Half of them are plain, with next to no keypoints."""
    right, errors = dict.fromkeys(drawn.KINDS, 0), []
    for kind, joints in drawn.KINDS.items():
        for seed in range(seeds):
            frames, pivots = drawn.photos(kind, seed, printed=seed % 2 == 1)
            found = infer_joints(frames, mixture=settings)
            types = sorted(_TYPES[joint] for joint in joints if joint in _TYPES)
            own = [pivot_error(found, p) for joint, p in zip(joints, pivots, strict=True) if joint == "turn"]
            right[kind] += sorted(j.type for j in found.joints) == types and max(own, default=0) < 10
            errors += own
    total = {"right": sum(right.values()), "runs": seeds * len(right), "median_px": np.median(errors)}
    return total | {"kinds": right}


def plain(thing):
    """The same object with one flat colour on each box."""
    thing.parts = [
        (
            link,
            body._replace(
                mesh=replace(body.mesh, texture=np.full_like(body.mesh.texture, body.mesh.texture[0, 0]))
            ),
        )
        for link, body in thing.parts
    ]
    return thing


def two_states(sensor: str, settings: MixtureSettings, seeds: range, printed: bool = True) -> dict:
    """A joint that is not found counts as 90° off."""
    right, angles, offsets, seconds = 0, [], [], []
    for seed in seeds:
        film = Film(jointed_object(seed) if printed else plain(jointed_object(seed)), seed, 2)
        frames, start = [getattr(film, sensor)(number) for number in (0, 1)], time.process_time()
        found = infer_joints(frames, mixture=settings)
        seconds.append(time.process_time() - start)
        errors = axis_errors(found, film)
        right += len(found.joints) == len(errors) and bool((errors < (10, 20)).all())
        angles += errors[:, 0].tolist()
        offsets += [
            error[1] for error, axis in zip(errors, film.axes, strict=True) if axis.type == "revolute"
        ]
    medians = {
        "median_deg": np.median(angles),
        "median_mm": np.median(offsets),
        "seconds": np.median(seconds),
    }
    return {"right": right, "runs": len(seeds)} | medians


def axis_errors(found, film: Film) -> np.ndarray:
    """For each true joint, the degrees and millimetres to the found joint that is paired with it."""
    errors = np.full((len(film.axes), len(found.joints) + len(film.axes), 2), (90.0, 1000.0))
    for row, axis in enumerate(film.axes):
        for column, joint in enumerate(found.joints):
            if joint.type == axis.type:
                angle = np.degrees(np.arccos(min(1, abs(joint.axis @ axis.direction))))
                errors[row, column] = angle, 1000 * axis.distance(joint.origin) * (axis.type == "revolute")
    return errors[linear_sum_assignment(errors.sum(axis=2))]


def measure(data: Path) -> dict:
    default, seeds = CONFIGURATIONS["default"], range(2 * len(KINDS))
    results = {name: {k: real_photos(data, name, s) for k, s in CONFIGURATIONS.items()} for name in _TRUTH}
    results["drawn"] = {name: drawn_photos(settings) for name, settings in CONFIGURATIONS.items()}
    results["two states"] = {
        "rgbd": two_states("rgbd", default, seeds),
        "rgbd, plain": two_states("rgbd", default, seeds, printed=False),
        "stereo": two_states("stereo", default, seeds),
        "rgbd, paper, 3": two_states("rgbd", CONFIGURATIONS["paper, 3"], seeds),
    }
    return results


if __name__ == "__main__":
    print(
        json.dumps(measure(Path(sys.argv[1] if sys.argv[1:] else "../shared/data")), indent=1, default=float)
    )
