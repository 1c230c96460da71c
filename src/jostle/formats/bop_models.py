"""The `models` folder of a BOP data set."""

import json
from pathlib import Path

import numpy as np

from jostle.formats.labels import ColouredMesh, ObjectShape
from jostle.geometry.normals import vertex_normals
from jostle.geometry.transforms import from_rotation_translation
from jostle.runtime.arrays import Points, Transform

MM = 1000.0
"""In a metre."""

_PROPERTIES = [f"float {axis}" for axis in ("x", "y", "z", "nx", "ny", "nz")] + [
    f"uchar {colour}" for colour in ("red", "green", "blue")
]


class BopModels:
    """A model has its object's axes. Its origin is the centre of its box, as BOP asks."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._infos: dict[int, dict[str, object]] = {}
        self._poses: dict[int, Transform] = {}

    def T_object_model(self, name: str, shape: ObjectShape) -> Transform:
        """In [m]. The model is written when it is first asked for."""
        if shape.number not in self._poses:
            mesh = shape.load()
            centre = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
            mesh = mesh._replace(vertices=((mesh.vertices - centre) * MM).round(3))
            _write_ply(self._folder / f"obj_{shape.number:06d}.ply", mesh)
            known = {"name": name, "centre_in_object": (centre * MM).round(3).tolist()}
            self._infos[shape.number] = {**_measures(mesh.vertices), **known}
            self._poses[shape.number] = from_rotation_translation(np.eye(3), centre)
        return self._poses[shape.number]

    def close(self) -> None:
        infos = dict(sorted(self._infos.items()))
        (self._folder / "models_info.json").write_text(json.dumps(infos, indent=1) + "\n")


def _measures(vertices: Points) -> dict[str, float]:
    from scipy.spatial import ConvexHull, distance  # Slow to import.

    # Joggled, since a flat picture has no volume.
    outer = vertices[ConvexHull(vertices, qhull_options="QJ").vertices] if len(vertices) > 4 else vertices
    low, size = vertices.min(axis=0).tolist(), np.ptp(vertices, axis=0).tolist()
    box = {
        f"{key}_{axis}": values[k]
        for key, values in (("min", low), ("size", size))
        for k, axis in enumerate("xyz")
    }
    return {"diameter": float(distance.pdist(outer).max(initial=0)), **box}


def _write_ply(path: Path, mesh: ColouredMesh) -> None:
    """As text and with normals, like BOP's own."""
    header = ["ply", "format ascii 1.0", f"element vertex {len(mesh.vertices)}"]
    header += [f"property {each}" for each in _PROPERTIES]
    header += [f"element face {len(mesh.faces)}", "property list uchar int vertex_indices", "end_header"]
    rows = np.hstack([mesh.vertices, vertex_normals(mesh.vertices, mesh.faces), mesh.colours])
    with path.open("w", newline="\n") as file:
        file.write("\n".join(header) + "\n")
        np.savetxt(file, rows, ["%.3f"] * 6 + ["%d"] * 3)
        np.savetxt(file, mesh.faces, "3 %d %d %d")
