"""A simulated person shows scans to `explore`: `python -m benchmarks.hand [DATA]`."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import jostle
from benchmarks import rendered
from benchmarks.hypotheses import report, timed
from jostle.runtime.threads import use_single_threaded_libraries
from jostle.segmentation.pixels import overlap
from jostle.sim.person import Person

SKINS = (240, 200, 170), (200, 150, 110), (90, 60, 40), (70, 120, 210)
"""The second is the table's colour, and the last is a glove."""

FILMS = 12


def measure(data: Path) -> dict:
    use_single_threaded_libraries()
    rows = {"depth": [], "colour": []}
    for seed in range(FILMS):
        shots = list(film(data, seed))
        rows["depth"].append(score(shots, [shot.frame for shot in shots]))
        rows["colour"].append(score(shots, [replace(shot.frame, depth=None, camera=None) for shot in shots]))
    return {kind: summary(own) for kind, own in rows.items()}


def film(data: Path, seed: int):
    """One scan among three others: turned by 60° three times, with one rest of the hand, then turned over."""
    scans = rendered.load(data)
    mesh = list(scans.values())[seed * len(scans) // FILMS]

    def acts(table):
        person = Person(table, SKINS[seed // 2 % len(SKINS)], rate=5).wait()
        person.push(0, x=0.02, yaw=1.05).leave().push(0, yaw=1.05).wait(1.0).leave()
        return person.push(0, x=-0.02, yaw=1.05).leave().turn_over(0).leave()

    table = rendered.table_with(mesh, scans, seed, 3, lambda t: [scene for scene, _ in acts(t).script[9::8]])
    return acts(table).film(seed, shake=seed % 2)


def score(shots, frames) -> dict:
    result, ms = timed(partial(jostle.explore, jostle.Hand(frames), jostle.Library()))
    ious = [
        [overlap(seen.mask, shots[seen.frame].labels == 1) for seen in entry.sightings]
        for entry in result.objects
    ]
    own = [row for row in ious if np.mean(row) >= 0.5]
    return {
        "discovered": len(own) == 1,
        "whole": len(own) == 1 and len(own[0]) == 5,
        "phantoms": len(ious) - (len(own) == 1),
        "ious": [iou for row in own for iou in row],
        "move_ms": ms / 4,
    }


def summary(rows) -> dict:
    counts = {key: int(sum(row[key] for row in rows)) for key in ("discovered", "whole", "phantoms")}
    ious, times = np.concatenate([row["ious"] for row in rows]), [row["move_ms"] for row in rows]
    return {"films": len(rows), **counts, "mask_iou": ious.mean(), "median_move_ms": np.median(times)}


if __name__ == "__main__":
    report(measure(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")))
