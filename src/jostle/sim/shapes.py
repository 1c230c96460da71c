"""Generated meshes, in [m], with the origin at the centre of their base."""

from collections.abc import Sequence

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Rgb
from jostle.sim.mesh import Mesh

_SIDES = 40
"""Of a round thing."""


def box(size: Sequence[float], texture: Rgb, name: str = "box") -> Mesh:
    """Each of the six faces shows its own sixth of `texture`, which is three faces wide and two high."""
    square = np.array([[[0, 0], [0, 1]], [[1, 0], [1, 1]]], float)
    sheets = []
    for axis in range(3):
        for side in (0, 1):
            across = square[..., 0] if side else 1 - square[..., 0]
            corners = np.roll(np.dstack([np.full((2, 2), side), across, square[..., 1]]), axis, axis=2)
            sheets.append(((corners - (0.5, 0.5, 0)) * size, (square + np.array([axis, side])) / (3, 2)))
    return _from_sheets(name, sheets, texture)


def can(radius: float, height: float, texture: Rgb, name: str = "can") -> Mesh:
    rims = np.array([(0, 0), (radius, 0), (radius, height), (0, height)])
    return lathed([rims[:2], rims[1:3], rims[2:]], texture, name)


def ball(radius: float, texture: Rgb, name: str = "ball") -> Mesh:
    angles = np.linspace(0, np.pi, _SIDES // 2 + 1)
    return lathed([radius * np.column_stack([np.sin(angles), 1 - np.cos(angles)])], texture, name)


def slab(width: float, length: float, thickness: float, texture: Rgb, name: str = "table") -> Mesh:
    """A board with all of `texture` on its top, which is at z = 0."""
    board = box((width, length, thickness), texture)
    uv = board.vertices[board.faces, :2] / (width, length) + 0.5
    return Mesh(name, board.vertices - (0, 0, thickness), board.faces, uv, texture)


def plain(colour: Sequence[int]) -> Rgb:
    return np.full((2, 2, 3), colour, np.uint8)


def printed(seed: int) -> Rgb:
    """Coloured triangles, unlike those of any other seed."""
    rng = np.random.default_rng(seed)
    sheet = np.full((320, 480, 3), rng.integers(40, 230, 3), np.uint8)
    for _ in range(700):
        corners = rng.uniform(0, (480, 320)) + rng.normal(0, 13, (3, 2))
        cv2.fillPoly(sheet, [corners.astype(np.int32)], rng.integers(20, 240, 3).tolist(), cv2.LINE_AA)
    return sheet


def wood(seed: int, contrast: float = 0.06) -> Rgb:
    """Streaks and specks, whose standard deviation is `contrast` times the brightness."""
    rng = np.random.default_rng(seed)
    streaks, specks = (
        cv2.resize(rng.normal(size=shape), (1024, 1024), interpolation=cv2.INTER_CUBIC)
        for shape in ((200, 16), (340, 200))
    )
    colour = np.array([185, 150, 115]) + rng.uniform(-20, 20)
    return np.asarray(
        (colour * (1 + contrast * (0.8 * streaks + 0.6 * specks)[..., None])).clip(0, 255), np.uint8
    )


def lathed(profiles: Sequence[Array], texture: Rgb, name: str) -> Mesh:
    """A round thing. Each profile is a smooth run of (radius, height) from the end of the one before."""
    lengths = [np.linalg.norm(np.diff(p, axis=0, prepend=p[:1]), axis=1) for p in profiles]
    along = np.cumsum(np.concatenate(lengths))
    heights = np.split(along / along[-1], np.cumsum([len(p) for p in profiles])[:-1])
    sheets = []
    for profile, height in zip(profiles, heights, strict=True):
        u, v = np.meshgrid(np.linspace(0, 1, _SIDES + 1), height, indexing="ij")
        radius, z = profile.T
        points = np.dstack([radius * np.cos(2 * np.pi * u), radius * np.sin(2 * np.pi * u), z + 0 * u])
        sheets.append((points, np.dstack([u, v])))
    return _from_sheets(name, sheets, texture)


def _from_sheets(name: str, sheets: Sequence[tuple[Array, Array]], texture: Rgb) -> Mesh:
    """Each sheet is a grid of points, with a grid of their places in the texture."""
    triangles, start = [], 0
    for points, _ in sheets:
        grid = start + np.arange(points[..., 0].size).reshape(points.shape[:2])
        a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
        triangles.append(np.dstack([a, b, c, a, c, d]).reshape(-1, 3))
        start += grid.size
    faces = np.concatenate(triangles)
    vertices = np.concatenate([points.reshape(-1, 3) for points, _ in sheets])
    return Mesh(
        name, vertices, faces, np.concatenate([uv.reshape(-1, 2) for _, uv in sheets])[faces], texture
    )
