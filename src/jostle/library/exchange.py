"""Views as ordinary files, which `learn` reads back without loss."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from jostle.formats.depth import read_depth
from jostle.formats.outputs import OutputFolder
from jostle.formats.pictures import Picture, encode_picture
from jostle.formats.ply import write_ply
from jostle.formats.shots import Shot
from jostle.geometry.transforms import apply
from jostle.library.encoding import view_facts
from jostle.library.library import Library
from jostle.recognition.view import View
from jostle.runtime.errors import InputError
from jostle.runtime.limits import MAX_MESH_BYTES
from jostle.sensing.frame import Frame

if TYPE_CHECKING:
    from jostle.articulation.results import Articulation

_FACTS = ".view.json"
_JOINTS = "links.json"
_DEPTH = ".depth.npy"

_POINTS_A_VIEW = 50_000
"""More than a depth camera resolves on one object."""


def export_objects(library: Library, names: Sequence[str], out: Path) -> dict[str, Path]:
    """Write each object's views into a new folder under `out`, and return the folders by name."""
    library.require(*names)
    output = OutputFolder(out)
    folders = {name: output.claim(name) for name in dict.fromkeys(names)}
    if taken := [folder for folder in folders.values() if folder.exists()]:
        raise InputError(f"{taken[0]} already exists. Remove it, or export to another folder.")
    for name, folder in folders.items():
        views = library.views(name)
        folder.mkdir()
        for number, view in enumerate(views):
            _write_view(folder / f"{number}.png", name, view)
        _write_points(folder / "points.ply", views)
        if articulation := library.articulation(name):
            _write_joints(folder, name, articulation)
    return folders


def is_exported(shot: Shot) -> bool:
    return shot.path.with_suffix(_FACTS).exists()


def read_exported(shot: Shot) -> tuple[str, View]:
    """The object's name, and the view as it was in its library."""
    from jostle.formats.view_file import read_view_file  # pydantic is slow to load.

    facts = read_view_file(shot.path.with_suffix(_FACTS))
    frame, mask = shot.read_with_mask()
    if mask is None or not mask.any():
        raise InputError(f"{shot.path} has lost its mask. Export it again, or delete its {_FACTS} file.")
    depth = read_depth(shot.path.with_suffix(_DEPTH), Picture(frame.rgb)) if facts.camera else None
    transform = None if facts.T_object_view is None else np.array(facts.T_object_view)
    try:
        frame = Frame(frame.rgb, depth, facts.camera.as_camera() if facts.camera else None)
    except InputError as error:
        raise InputError(f"{shot.path}: {error}") from error
    return facts.name, View(frame.rgb, mask, frame.depth, frame.camera, facts.width_m, transform)


def read_exported_joints(folder: Path) -> Articulation | None:
    from jostle.formats.documents import read_text
    from jostle.library.joints_file import parse_joints

    path = folder / _JOINTS
    return parse_joints(read_text(path, MAX_MESH_BYTES), str(path)) if path.exists() else None


def _write_joints(folder: Path, name: str, articulation: Articulation) -> None:
    from jostle.library.joints_file import joints_text

    (folder / _JOINTS).write_text(joints_text(articulation) + "\n", encoding="utf-8")
    articulation.write_urdf(folder / "model.urdf", name)
    articulation.write_mjcf(folder / "model.xml", name)


def _write_view(picture: Path, name: str, view: View) -> None:
    picture.write_bytes(encode_picture(view.rgb, ".png"))
    mask = view.mask.view(np.uint8) * np.uint8(255)
    picture.with_stem(f"{picture.stem}_mask").write_bytes(encode_picture(mask, ".png"))
    if view.depth is not None:
        np.save(picture.with_suffix(_DEPTH), view.depth)
    facts = json.dumps({"name": name, **view_facts(view)}, ensure_ascii=False)
    picture.with_suffix(_FACTS).write_text(facts + "\n", encoding="utf-8")


def _write_points(path: Path, views: Sequence[View]) -> None:
    """All views that are registered, in the object's frame. No file if there is none."""
    clouds = [
        (view.T_object_view, *view.cloud(_POINTS_A_VIEW)) for view in views if view.T_object_view is not None
    ]
    if clouds:
        points = np.vstack([apply(T_object_view, points) for T_object_view, points, _ in clouds])
        write_ply(path, points, np.vstack([colours for _, _, colours in clouds]))
