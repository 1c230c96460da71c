"""Normals of a cloud with no grid, and of a mesh."""

import numpy as np

from jostle.geometry.plane import fit_plane
from jostle.runtime.arrays import Array, Points


def estimate_normals(points: Points, neighbours: int, at: Points | None = None) -> Array:
    """Unit normals that face the origin, each of the plane through that many nearest `points`.

    There is one for each of `at`, by default for each of `points`.
    """
    from scipy.spatial import cKDTree  # Slow to import.

    at = points if at is None else at
    if len(points) == 0:
        return np.empty((0, 3))
    points = np.unique(points, axis=0)  # Else a point's neighbours could all be copies of it.
    nearest = cKDTree(points).query(at, min(neighbours, len(points)))[1]
    return fit_plane(points[nearest.reshape(len(at), -1)])[:, :3]


def vertex_normals(vertices: Points, faces: Array) -> Array:
    """The mean over each vertex's triangles, by area. They run anticlockwise from outside."""
    a, b, c = vertices[faces.T]
    normals = np.zeros(vertices.shape)
    np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
    return np.asarray(normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30))
