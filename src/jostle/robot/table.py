"""The table as the eyes see it, and what it tells of their own pose."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.geometry.plane import fit_plane_robust
from jostle.geometry.transforms import apply, from_rotation_translation, rotation_from_vector
from jostle.runtime.arrays import Array, Points, Transform
from jostle.runtime.errors import JostleError
from jostle.sensing.frame import Frame

_SAMPLES = 5000
"""Pixels that stand for a frame."""


@dataclass(frozen=True)
class TableSettings:
    tolerance: float = 0.006
    """In [m]: how far a point of the table may be from its plane."""
    min_tilt: float = math.radians(0.4)
    """A table that seems to lean less is level: correcting noise would make still eyes seem to move."""
    max_tilt: float = math.radians(8)
    """A plane that leans more is no table, or the camera's pose is wrong and not merely offset."""
    beyond_reach: float = 0.3
    """In [m]: how far outside the workspace the table is looked for."""
    min_points: int = 100
    blind: tuple[int, float] = (25, 0.03)
    """A frame with fewer of its samples within these [m] of a known table's height does not show it."""


@dataclass(frozen=True, eq=False)
class Table:
    height: float
    """In [m] of the world's z."""
    outline: Array
    """The convex hull of all that was seen of it, in the world's x and y."""

    def inside(self, places: Array) -> Array:
        """The distance in [m] from each (x, y) to the nearest edge; negative off the table."""
        inwards = (np.roll(self.outline, -1, axis=0) - self.outline)[:, ::-1] * (-1, 1)
        inwards /= np.linalg.norm(inwards, axis=1, keepdims=True)
        return np.asarray((places @ inwards.T - (self.outline * inwards).sum(axis=1)).min(axis=-1))


def find_table(
    frame: Frame, workspace: Array, known: Table | None, settings: TableSettings, rng: np.random.Generator
) -> tuple[Table, Transform]:
    """The table, and the turn of the camera about itself that makes it level.

    Joint angles give a camera's pose only up to the offsets of its mounting. A level table shows them.
    """
    assert frame.T_world_camera is not None
    low, high = workspace + np.array([[-1], [1]]) * settings.beyond_reach
    points = _cloud(frame)
    world = apply(frame.T_world_camera, points)
    near = ((world > low) & (world < high)).all(axis=1)
    points, world, up = points[near], world[near], frame.T_world_camera[2, :3]
    plane = _level_plane(points, world[:, 2], up, settings, rng)
    if plane is None:
        if known is None:
            raise JostleError(
                "The robot sees no level table in its workspace. Check that the camera looks at the table, "
                "and that T_world_camera is in metres, with z up and the camera's optical axes."
            )
        return known, np.eye(4)
    axis = np.cross(plane[:3], up)
    turn = rotation_from_vector(axis) if np.linalg.norm(axis) > settings.min_tilt else np.eye(3)
    T_level_camera = from_rotation_translation(turn, np.zeros(3))
    on_it = points[np.abs(points @ plane[:3] + plane[3]) < settings.tolerance]
    world = apply(frame.T_world_camera @ T_level_camera, on_it)
    places = world[:, :2] if known is None else np.vstack([world[:, :2], known.outline])
    outline = cv2.convexHull(places.astype(np.float32))[:, 0].astype(float)
    return Table(float(np.median(world[:, 2])), outline), T_level_camera


def shows_table(frame: Frame, table: Table, settings: TableSettings) -> bool:
    assert frame.T_world_camera is not None
    count, tolerance = settings.blind
    heights = apply(frame.T_world_camera, _cloud(frame))[:, 2]
    return bool(np.count_nonzero(np.abs(heights - table.height) < tolerance) >= count)


def _cloud(frame: Frame) -> Points:
    assert frame.depth is not None
    step = max(1, round(math.sqrt(frame.depth.size / _SAMPLES)))
    rows, columns = step * np.array(np.nonzero(np.isfinite(frame.depth[::step, ::step])))
    return frame.points_at(np.column_stack([columns, rows]))


def _level_plane(
    points: Points, heights: Array, up: Array, settings: TableSettings, rng: np.random.Generator
) -> Array | None:
    """Among the lower points, so that the top of a large box is not taken for it."""
    if len(points) < settings.min_points:
        return None
    lower = points[heights <= np.quantile(heights, 0.7)]
    found = fit_plane_robust(lower[:: len(lower) // 1000 + 1], settings.tolerance / 2, rng, trials=40)
    if found is None or found.model[:3] @ up < math.cos(settings.max_tilt):
        return None
    return found.model
