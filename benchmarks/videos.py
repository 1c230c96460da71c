"""Joints in twelve real videos: `python -m benchmarks.videos [CONDITION...]`."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import jostle
from jostle.articulation.results import Articulation, Joint
from jostle.formats.pictures import read_labels
from jostle.runtime.threads import use_single_threaded_libraries


@dataclass(frozen=True)
class Clip:
    name: str
    path: Path
    truth: dict
    hint: dict
    hints: Path

    def frames(self, first: int = 0, last: int = 10**6) -> Iterator[jostle.Frame]:
        return jostle.read_frames(self.path, frames=range(first, last + 1))


def clips(data: Path) -> list[Clip]:
    found = []
    for name, hint in json.loads((data / "joint_hints/hints.json").read_text()).items():
        path = data / hint["video"]
        truth = json.loads((path.parent / "truth.json").read_text())[path.name]
        found.append(Clip(name, path, truth, hint, data / "joint_hints"))
    return found


def _swapped(clip: Clip) -> Articulation:
    return jostle.infer_joints(replace(frame, rgb=frame.rgb[..., ::-1]) for frame in clip.frames())


CONDITIONS: dict[str, Callable[[Clip], Articulation]] = {
    "unaided": lambda clip: jostle.infer_joints(clip.frames()),
    "box": lambda clip: jostle.infer_joints(clip.frames(clip.hint["frame"]), box=clip.hint["box"]),
    "outlines": lambda clip: jostle.infer_joints(
        clip.frames(clip.hint["frame"]), links=read_labels(clip.hints / clip.hint["links"])
    ),
    "swapped": _swapped,
}


def place_error(found: Articulation, joint: Joint, label: dict) -> float:
    """Median distance in [px] from the labelled pivots, or from the labelled hinge to the axis."""
    place = {str(number): n for n, number in enumerate(found.frames)}
    pivots, lines, errors = found.pivot_px(joint), found.axis_line_px(joint), []
    for frame in place.keys() & label.get("pivot_px", {}).keys():
        errors.append(np.linalg.norm(pivots[place[frame]] - label["pivot_px"][frame]))
    for frame in place.keys() & label.get("axis_line_px", {}).keys():
        errors += list(np.abs(_sides(lines[place[frame]], label["axis_line_px"][frame])))
    return float(np.median(errors)) if errors else np.nan


def _sides(line: np.ndarray, pixels: list) -> np.ndarray:
    """Signed distances from a line through two points."""
    dx, dy = line[1] - line[0]
    return (np.array(pixels) - line[0]) @ (dy, -dx) / np.hypot(dx, dy)


def _crosses_box(found: Articulation, joint: Joint, clip: Clip) -> bool:
    x0, y0, x1, y1 = clip.hint["box"]
    line = found.axis_line_px(joint)[np.searchsorted(found.frames, clip.hint["frame"])]
    sides = _sides(line, [(x0, y0), (x1, y0), (x0, y1), (x1, y1)])
    return bool(sides.min() <= 0 <= sides.max())


def score(found: Articulation, clip: Clip) -> dict:
    """Right means that the joints' number and types are, and that each is sure and lies on the object."""
    labels, others = clip.truth["joints"], list(found.joints)
    right = sorted(joint.type for joint in others) == sorted(label["type"] for label in labels)
    result = {"joints": len(others), "sure": sum(joint.sure for joint in others)}
    for label in labels:
        if "tolerance_px" in label and others:
            errors = [place_error(found, joint, label) for joint in others]
            result["error_px"] = min(errors)
            others.pop(int(np.argmin(errors)))
            right &= not min(errors) > 3 * label["tolerance_px"]
    right &= result["sure"] == len(labels) and all(_crosses_box(found, joint, clip) for joint in others)
    return {"right": int(right), **result}


def _condition(name: str, videos: list[Clip]) -> dict:
    scores = {clip.name: score(CONDITIONS[name](clip), clip) for clip in videos}
    return {"right": sum(each["right"] for each in scores.values()), **scores}


def _still(videos: list[Clip]) -> dict:
    found = [jostle.infer_joints(clip.frames(*clip.hint["still"])) for clip in videos if "still" in clip.hint]
    return {
        "stretches": len(found),
        "with_joint": sum(bool(each.joints) for each in found),
        "sure": sum(any(joint.sure for joint in each.joints) for each in found),
    }


def _timing(videos: list[Clip]) -> dict:
    """Wall-clock seconds for 300 frames, decoding included, once the kernels are compiled."""
    long = [clip for clip in videos if clip.truth["frames"] >= 300]
    jostle.infer_joints(long[0].frames(0, 80))
    seconds = {}
    for clip in long:
        start = time.perf_counter()
        jostle.infer_joints(clip.frames(0, 299))
        seconds[clip.name] = time.perf_counter() - start
    return seconds


def measure(data: Path, names: tuple[str, ...] = (*CONDITIONS, "still", "timing")) -> dict:
    videos, others = clips(data), {"still": _still, "timing": _timing}
    return {name: others[name](videos) if name in others else _condition(name, videos) for name in names}


if __name__ == "__main__":
    use_single_threaded_libraries()
    print(json.dumps(measure(Path("../shared/data"), *[tuple(sys.argv[1:])][: len(sys.argv) - 1]), indent=1))
