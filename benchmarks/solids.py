"""Finding solid objects that were learned by moves, on rendered scans."""

from pathlib import Path

import numpy as np

from benchmarks import rendered
from benchmarks.contenders import timed
from jostle import Library, learn_moved
from jostle.geometry.transforms import inverse, rotation_angle
from jostle.recognition.settings import Settings
from jostle.segmentation.pixels import overlap
from jostle.sim.tabletop import Tabletop

MOVES = 8
"""Each turns the object by an eighth of a circle, and shifts it by 5 cm."""

SCENES = 4
"""For each object, with other neighbours, places and light than it was learned in."""


def measure(data: Path) -> dict:
    scans, library = rendered.load(data), Library()
    truths = dict(
        filter(None, (_learn(library, name, scans, seed) for seed, name in enumerate(rendered.PRINTED)))
    )
    flat = Library(settings=Settings(marking=None))
    for name in library.names:
        flat.add_views(name, library.views(name))
    tables = [
        rendered.table_with(scans[name], scans, 100 + SCENES * n + k)
        for n, name in enumerate(rendered.PRINTED)
        for k in range(SCENES)
    ]
    photographs = [(table, table.photograph(1000 + seed)) for seed, table in enumerate(tables)]
    return {
        "objects": len(rendered.PRINTED),
        "learned": len(truths),
        "median_views": np.median(list(library.view_counts.values())),
        "default": _search(library, truths, photographs),
        "as_flat_pictures": _search(flat, truths, photographs),
    }


def _turned(table: Tabletop) -> list[Tabletop]:
    return [table.pushed(0, x=0.05 * (k % 2), yaw=2 * np.pi * k / MOVES) for k in range(1, MOVES + 1)]


def _learn(library: Library, name: str, scans: dict, seed: int) -> tuple[str, np.ndarray] | None:
    """The name, and the true transform from the learned frame to the scan's. None if it was not learned."""
    table = rendered.table_with(scans[name], scans, seed, later=_turned)
    shots = [t.photograph(seed, number) for number, t in enumerate([table, *_turned(table)])]
    scratch = Library()
    things = learn_moved(scratch, [shot.frame for shot in shots])
    for thing in sorted(things, key=lambda thing: -len(thing.sightings)):
        first = thing.sightings[0]
        if overlap(first.mask, shots[first.frame].labels == 1) >= 0.5:
            library.add_views(name, scratch.views(thing.name))
            return name, inverse(shots[first.frame].T_camera_objects[0]) @ first.T_camera_object
    return None


def _search(library: Library, truths: dict, photographs: list) -> dict:
    """Errors are those of each table's first object, and infinite where it is missed or has no pose."""
    errors, found, false, times = np.full((len(photographs), 2), np.inf), 0, 0, []
    for row, (table, shot) in zip(errors, photographs, strict=True):
        detections, ms = timed(library.find, shot.frame)
        times.append(ms)
        names = [body.mesh.name for body in table.objects]
        for detection in detections:
            index = names.index(detection.name) if detection.name in names else None
            x0, y0, x1, y1 = np.rint(detection.box).astype(int)
            if index is None or not (shot.labels[y0:y1, x0:x1] == index + 1).any():
                false += 1
                continue
            names[index], found = None, found + (index == 0)
            if index == 0 and detection.T_camera_object is not None:
                error = inverse(shot.T_camera_objects[0] @ truths[detection.name]) @ detection.T_camera_object
                row[:] = np.degrees(rotation_angle(error)), 1000 * np.linalg.norm(error[:3, 3])
    posed = errors[np.isfinite(errors[:, 0]), 0]
    return {
        "found": found / len(errors),
        "posed": len(posed) / len(errors),
        "false": false,
        "median_deg": np.median(errors[:, 0]),
        "median_mm": np.median(errors[:, 1]),
        "poses_over_10_deg": np.mean(posed > 10),
        "find_ms": np.median(times),
    }
