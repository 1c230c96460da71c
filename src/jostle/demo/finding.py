"""The main job, from files to report, on generated pictures."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from jostle.demo.scenes import PACKAGE_WIDTH_M, Placed, table_scene
from jostle.demo.scoring import Score, score_searches
from jostle.formats.frames import open_inputs
from jostle.formats.pictures import encode_picture
from jostle.formats.references import list_references
from jostle.library import Library
from jostle.library.learning import Hints
from jostle.library.searching import Query, search_inputs
from jostle.report.found import Findings
from jostle.report.learned import Lessons
from jostle.report.page import Page
from jostle.runtime.arrays import Rgb
from jostle.runtime.batch import Batch
from jostle.runtime.errors import InputError
from jostle.sim.artwork import printed_package

_NAMES = ("biscuits", "cocoa", "coffee", "crackers", "muesli", "pasta", "rice", "tea")
_SCENES = 4
_IN_A_SCENE = 6


def run_demo(out: Path, seed: int, batch: Batch) -> tuple[Score, Path]:
    """Write the inputs, the library and the report under `out`. Returns the score and the report's path."""
    _claim(out)
    rng = np.random.default_rng(seed)
    packages = {name: printed_package(rng) for name in _NAMES}
    reference_files = [_write_reference(out / "objects" / f"{name}.png", packages[name]) for name in _NAMES]
    scenes = dict(
        _write_scene(out / "scenes" / "color" / f"table{n}.jpg", rng, packages) for n in range(_SCENES)
    )
    page = Page(out)
    with Library(out / "demo.jostle") as library:
        library.remove(*library.names)
        lessons = Lessons(library, batch)
        references = list(batch.sift(list_references(reference_files)))
        lessons.from_references(references, Hints(width_m=PACKAGE_WIDTH_M))
        findings = Findings(library, page)
        searches = list(
            findings.records(search_inputs(library, open_inputs(scenes), Query(), batch), batch.workers.jobs)
        )
        score = score_searches(searches, list(scenes.values()))
        sections = [lessons.section(page), replace(findings.section(), summary=score.summary)]
    return score, page.write("jostle demo: learn from one picture, find with a pose", sections)


def _claim(out: Path) -> None:
    """The demo writes `objects` and `scenes`, which are likely names for a user's own pictures."""
    library = out / "demo.jostle"
    if not library.exists() and any((out / name).exists() for name in ("objects", "scenes")):
        raise InputError(f"{out} holds objects or scenes that are not the demo's. Choose another folder.")
    out.mkdir(parents=True, exist_ok=True)
    Library(library).close()


def _write_reference(path: Path, front: Rgb) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode_picture(front, ".png"))
    path.with_stem(f"{path.stem}_mask").write_bytes(encode_picture(np.full_like(front, 255), ".png"))
    return path


def _write_scene(
    path: Path, rng: np.random.Generator, packages: Mapping[str, Rgb]
) -> tuple[Path, list[Placed]]:
    """A picture in a recording's `color` folder, and the recording's camera."""
    names = rng.choice(list(packages), _IN_A_SCENE, replace=False).tolist()
    frame, placed = table_scene(rng, {name: packages[name] for name in names})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_picture(frame.rgb, ".jpg"))
    (path.parents[1] / "camera.json").write_text(json.dumps(frame.camera, default=asdict), encoding="utf-8")
    return path, placed
