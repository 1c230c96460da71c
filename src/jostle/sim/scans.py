"""Scanned objects, from Wavefront OBJ files in [m] with one texture each."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jostle.formats.decoding import unreadable
from jostle.formats.pictures import read_picture
from jostle.runtime.arrays import Array, Rgb
from jostle.runtime.errors import InputError
from jostle.runtime.limits import MAX_MESH_BYTES
from jostle.sim.mesh import Mesh
from jostle.sim.shapes import plain

_LENGTHS = 0.005, 2.0
"""In [m]: a scan that is shorter or longer is in another unit."""


def load_scans(folder: Path) -> list[Mesh]:
    """Every `.obj` file in `folder`, by name."""
    if not (paths := sorted(folder.glob("*.obj"))):
        raise InputError(f"{folder} holds no .obj files. Name a folder of scans.")
    return list(map(load_scan, paths))


def load_scan(path: Path) -> Mesh:
    """The mesh, with its origin moved to the centre of its base. With no texture it is grey."""
    lines = _statements(path)
    try:
        vertices = np.array([rest.split()[:3] for key, rest in lines if key == "v"], float).reshape(-1, 3)
        places = np.array([rest.split()[:2] for key, rest in lines if key == "vt"], float).reshape(-1, 2)
        corners = np.array(list(_triangles(lines)), int).reshape(-1, 3, 2)
        faces = np.arange(len(vertices))[corners[..., 0]]
        uv = np.vstack([places, [0, 0]])[corners[..., 1]]
        length = np.ptp(vertices[faces.ravel()], axis=0).max()
    except (ValueError, IndexError, OverflowError):
        raise InputError(f"{path} has no faces, or damaged ones. Export it again as OBJ.") from None
    if not _LENGTHS[0] <= length <= _LENGTHS[1]:
        raise InputError(f"{path} is {length:g} long, which cannot be metres. Export it in metres.")
    return Mesh(path.stem, vertices, faces, _repeated(uv), _texture(path, lines)).turned(np.eye(3))


def _statements(path: Path) -> list[tuple[str, str]]:
    """The keyword of each line, and the rest."""
    try:
        if path.stat().st_size > MAX_MESH_BYTES:
            raise InputError(f"{path} is over {MAX_MESH_BYTES >> 20} MB. Decimate it to some thousand faces.")
        lines = [line.split(maxsplit=1) for line in path.read_text("utf-8", "replace").splitlines()]
    except OSError as error:
        raise unreadable(path, error) from error
    return [(line[0], line[1].strip()) for line in lines if len(line) == 2]


def _triangles(lines: list[tuple[str, str]]) -> Iterator[list[tuple[int, int]]]:
    """Each corner's vertex and place in the texture, from 0. A missing place is −1."""
    counts = {"v": 0, "vt": 0}
    for key, rest in lines:
        if key in counts:
            counts[key] += 1
        elif key == "f":
            fields = [f"{corner}/".split("/") for corner in rest.split()]
            corners = [(_index(v, counts["v"]), _index(vt or "0", counts["vt"])) for v, vt, *_ in fields]
            yield from ([corners[0], *corners[k : k + 2]] for k in range(1, len(corners) - 1))


def _index(text: str, count: int) -> int:
    """Negative numbers count back from the last one read."""
    return int(text) + (count if int(text) < 0 else -1)


def _repeated(uv: Array) -> Array:
    """Textures tile the plane, so each face is brought back to the first tile."""
    uv = np.nan_to_num(uv, posinf=0, neginf=0)
    return np.asarray(uv - np.floor(uv.mean(axis=1, keepdims=True)))


def _texture(path: Path, lines: list[tuple[str, str]]) -> Rgb:
    materials = [path.parent / rest for key, rest in lines if key == "mtllib"]
    pictures = {m.parent / rest for m in materials for key, rest in _statements(m) if key == "map_Kd"}
    if len(pictures) > 1:
        raise InputError(f"{path} has {len(pictures)} textures. Bake them into one.")
    if not pictures:
        return plain((170, 170, 170))
    rgb = read_picture(pictures.pop()).rgb
    return rgb if min(rgb.shape[:2]) > 1 else rgb.repeat(2, axis=0).repeat(2, axis=1)
