"""`segment` on rendered stereo pairs, beside RGB-D: `python -m benchmarks.stereo_tables [DATA]`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import rendered
from benchmarks.hypotheses import report, score
from benchmarks.stereo import sgbm
from benchmarks.verification import SHIFT, found_again
from jostle import Frame, Rig
from jostle.runtime.threads import use_single_threaded_libraries
from jostle.segmentation.dense import DenseMethod
from jostle.segmentation.sparse import SparseMethod
from jostle.sim.rendering import render
from jostle.sim.tabletop import Photograph, Tabletop

BASELINE_M = 0.065
TURN = np.radians(40)


def measure(data: Path, step: int = 2) -> dict:
    """Every `step`th scan is turned and shifted on a table with five others."""
    use_single_threaded_libraries()
    scans, pairs = rendered.load(data), []
    for seed, mesh in list(enumerate(scans.values()))[::step]:
        table = rendered.table_with(mesh, scans, seed, later=lambda table: [_pushed(table)])
        pairs.append((mesh.name, both_ways(table, seed, 0), both_ways(_pushed(table), seed, 1)))
    senses = {
        "rgbd": (lambda frame: Frame(frame.rgb, frame.depth, frame.camera), DenseMethod()),
        "stereo": (_eyes_only, DenseMethod()),
        "sgbm": (_by_sgbm, DenseMethod()),
        "paper": (_eyes_only, SparseMethod()),
    }
    return {name: _measured(pairs, sense, method) for name, (sense, method) in senses.items()}


def both_ways(table: Tabletop, seed: int, number: int) -> Photograph:
    """A frame with the depth sensor's depth and a right eye too."""
    shot, rng = table.photograph(seed, number), np.random.default_rng([seed, number])
    rig, gain = Rig.from_baseline(table.camera, BASELINE_M), table.sensor.gain(rng)
    poses = table.T_world_camera, table.T_world_camera @ rig.T_left_right
    exact = (render(table.objects + table.furniture, table.camera, T, table.light).rgb for T in poses)
    left, right = (table.sensor.colour(rgb, gain, rng) for rgb in exact)
    return shot._replace(frame=replace(shot.frame, rgb=left, right=right, rig=rig))


def _measured(pairs, sense, method) -> dict:
    def sensed(shot):
        return shot._replace(frame=sense(shot.frame))

    return {
        "one_frame": score([(sense(before.frame), before.labels + 1) for _, before, _ in pairs], method),
        "turn_40": found_again(((name, sensed(a), sensed(b)) for name, a, b in pairs), method),
    }


def _pushed(table: Tabletop) -> Tabletop:
    return table.pushed(0, x=SHIFT, yaw=TURN)


def _eyes_only(frame: Frame) -> Frame:
    return replace(frame, depth=None, rgb=frame.rgb.copy())  # A copy, so that its matching is timed anew.


def _by_sgbm(frame: Frame) -> Frame:
    disparities = sgbm(frame.rgb, frame.right, 96)
    return Frame(
        frame.rgb, frame.camera.fx * BASELINE_M / np.where(disparities > 4, disparities, np.nan), frame.camera
    )


if __name__ == "__main__":
    report(measure(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")))
