"""The paper's figure 10: recognition from eight directions, against the pushes that were learned from."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import jostle
from benchmarks.explore_episodes import Configuration, scans
from jostle.sim.mesh import Body
from jostle.sim.rendering import look_at
from jostle.sim.tabletop import Tabletop, room, standing

PUSHES = (1, 2, 3, 4, 6, 8, 10, 12, 15, 20)


def measure_sides(data: Path, configuration: Configuration, entries: dict) -> dict:
    """`entries` has for each name the true object, and each view with the pushes that it took."""
    library, shots = jostle.Library(settings=configuration.settings), list(_shots(data, configuration))
    rates, needed, learned = {}, {}, -1
    for pushes in PUSHES:
        added = [
            library.add_views(name, [view for after, view in views if learned < after <= pushes])
            for name, (_, views) in entries.items()
        ]
        learned = pushes
        if not any(added):
            continue
        right = {}
        for name, frame, mask in shots:
            best = library.classify(frame, mask, min_score=0)[0].name if mask.any() else None
            right.setdefault(name, []).append(best is not None and entries[best][0] == name)
        rates[pushes] = 100 * np.mean(list(right.values()))
        needed = {name: pushes for name, sides in right.items() if all(sides)} | needed
    median = np.median([needed.get(mesh.name, np.inf) for mesh in scans(data)])
    return {
        "percent_by_pushes": rates,
        "median_pushes": median if np.isfinite(median) else None,
        "objects_never": len(scans(data)) - len(needed),
    }


def _shots(data: Path, configuration: Configuration):
    """Each scan alone in steps of 45°, in RGB-D, with the mask of its largest hypothesis."""
    table = Tabletop((), room(5), T_world_camera=look_at((0, -0.45, 0.48), (0, 0, 0.05)))
    for seed, mesh in enumerate(scans(data)):
        for side in range(8):
            body = Body(mesh, standing(0, 0, side * np.pi / 4))
            frame = replace(table, objects=(body,)).photograph(seed, side).frame
            labels = configuration.stages.method.observe(frame, np.random.default_rng(0)).labels
            mask = labels == 1 + np.bincount(labels.ravel(), minlength=2)[1:].argmax()
            view = jostle.View.from_frame(frame, mask) if mask.any() else None
            yield (
                (mesh.name, frame, mask)
                if view is None
                else (mesh.name, jostle.Frame(view.rgb, view.depth, view.camera), view.mask)
            )
