"""The table, shelves, the floor and the walls."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.geometry.plane import fit_plane, height_above
from jostle.geometry.ransac import ransac
from jostle.runtime.arrays import Array, Mask, Points
from jostle.runtime.kernels import kernel
from jostle.sensing.surface import Surface

_STRIDE = 4
"""In cells: planes are looked for on a grid this much coarser."""

_USUAL_UP = np.array([0.0, -0.75, -0.66])
"""In the frame of an upright camera that looks down at a slant."""


@dataclass(frozen=True)
class BackgroundSettings:
    max_planes: int = 7
    max_misses: int = 3
    """Planes that turn out to be objects' faces, after which no broad one is likely to be left."""
    tolerance: float = 0.005
    """Distance from a plane as a share of the depth, beyond the noise."""
    max_tilt: float = 0.4
    """In [rad]: between a plane's normal and that of a cell on it."""
    max_lean: float = 1.0
    """In [rad]: between a plane's normal and the usual upright, beyond which it is likely a wall."""
    broad: tuple[tuple[float, float], ...] = ((0.5, 0.3), (0.12, 0.45), (0.015, 0.6))
    """Shares of the cells with depth, each with the length in [m] from which a flat piece of that share is
    no object's face."""
    min_floor_drop: float = 0.5
    """In [m]: the lowest level is the floor if the next is this far above. Shelves are closer together."""
    trials: int = 24
    """For each plane."""


class Support(NamedTuple):
    """A level plane that things may stand on."""

    plane: Array
    across: Array
    """(3, 2): two directions along it."""
    outline: Array
    """The convex hull of what shows of it, in [m] along those."""

    def distance_outside(self, point: Array) -> float:
        """In [m], as seen from above; negative inside."""
        return -cv2.pointPolygonTest(self.outline, (point @ self.across).tolist(), True)


class Background(NamedTuple):
    cells: Mask
    skirting: Mask
    """Cells that are as near to a plane but face another way, as at the foot of an object."""
    planes: Array
    """(n, 4), in the form of `jostle.geometry.plane`."""
    supports: list[Support]
    """The table first."""
    roughness: float
    """In [rad]: the median tilt of the planes' cells, which shows how wavy the sensor makes a flat thing."""

    @property
    def ground(self) -> Array:
        """The table's plane. With no table, a guess at which way is up."""
        return self.supports[0].plane if self.supports else np.append(_USUAL_UP, 1.0)


class _Grid(NamedTuple):
    points: Array
    normals: Array
    tolerance: Array


def find_background(surface: Surface, settings: BackgroundSettings, rng: np.random.Generator) -> Background:
    """The broad planes, of which there may be none."""
    tolerance = np.float32(settings.tolerance) * surface.depth + surface.noise
    fine = _Grid(surface.points, surface.normals, tolerance)
    coarse = _Grid(*(np.ascontiguousarray(values[::_STRIDE, ::_STRIDE]) for values in fine))
    found = _broad_planes(coarse, settings, rng)
    planes = np.reshape([plane for plane, _ in found], (-1, 4))
    cells, near = _on_planes(*fine, planes.astype(np.float32), np.cos(settings.max_tilt))
    standing = np.isfinite(coarse.tolerance) & ~near[::_STRIDE, ::_STRIDE]
    cosines = np.concatenate([[1.0], *(coarse.normals[on_it] @ plane[:3] for plane, on_it in found[:1])])
    roughness = float(np.arccos(min(np.median(cosines), 1)))
    return Background(
        cells, near & ~cells, planes, _supports(found, coarse.points, standing, settings), roughness
    )


def _length(points: Points) -> float:
    """The longer side in [m] of the rectangle with the same spread."""
    offsets = points - points.mean(axis=0)
    return float(np.sqrt(12 * np.linalg.eigvalsh(offsets.T @ offsets / len(points))[-1]))


def _broad_planes(
    grid: _Grid, settings: BackgroundSettings, rng: np.random.Generator
) -> list[tuple[Array, Mask]]:
    """Each with its cells. A plane must be broad in one piece: the level tops of many boxes are no table."""
    untried = np.isfinite(grid.tolerance)
    total, found, has_table = untried.sum(), list[tuple[Array, Mask]](), False
    for tries in range(settings.max_planes):
        untried = _long_pieces(
            grid.points, untried, settings.broad[-1][0] * total, settings.broad[int(has_table)][1]
        )
        if (
            untried.sum() < max(settings.broad[-1][0] * total, 10)
            or tries - len(found) == settings.max_misses
        ):
            break
        chosen = rng.choice(np.flatnonzero(untried), 12 * settings.trials)
        plane = _likeliest_plane(_Grid(*(v.reshape(untried.size, -1)[chosen] for v in grid)), settings)
        if plane is None:
            break
        flat, near = _on_planes(*grid, plane[None].astype(np.float32), np.cos(settings.max_tilt))
        _, pieces = cv2.connectedComponents((flat & untried).view(np.uint8), connectivity=4)
        sizes = np.bincount(pieces[pieces > 0], minlength=1)
        cells, is_level = (
            (sizes > sizes.max() / 20)[pieces],
            plane[:3] @ _USUAL_UP > np.cos(settings.max_lean),
        )
        # With only walls so far, things stand on something that they may well cut into pieces.
        piece = cells if found and is_level and not has_table else cells & (pieces == sizes.argmax())
        length = _length(grid.points[piece]) if piece.any() else 0
        if any(piece.sum() >= share * total and length >= least for share, least in settings.broad):
            found.append((plane, cells))
            has_table |= is_level
            total -= 0 if has_table else (untried & near).sum()  # A wall in view does not shrink the table.
            untried &= ~near
        else:
            untried &= ~flat
    return found


def _long_pieces(points: Array, cells: Mask, min_cells: float, min_length: float) -> Mask:
    """The connected pieces of `cells` that have room for a broad plane. Most objects have none."""
    pieces: Array = cv2.connectedComponents(cells.view(np.uint8), connectivity=4)[1]
    roomy = np.bincount(pieces[cells], minlength=1) > min_cells
    roomy[roomy] = [_length(points[pieces == piece]) >= min_length for piece in np.flatnonzero(roomy)]
    return np.asarray(roomy[pieces])


def _likeliest_plane(sample: _Grid, settings: BackgroundSettings) -> Array | None:
    """A trial is a cell and two near its tangent plane, so that even a small plane is soon hit upon."""
    points, normals, tolerance = sample
    seeds, min_cosine = np.arange(settings.trials), np.cos(settings.max_tilt)
    offsets = points - points[seeds, None]
    rise = (offsets @ normals[seeds, :, None])[..., 0]
    along = rise**2 < (settings.max_tilt / 2) ** 2 * np.einsum("ijk,ijk->ij", offsets, offsets)
    along &= normals[seeds] @ normals.T > min_cosine
    # The sample is in random order, so the first two past a different place for each trial are a fair draw.
    turn = (np.arange(len(points)) - seeds[:, None] * (len(points) // len(seeds))) % len(points)
    others = np.argpartition(np.where(along, turn, len(points) + turn), 2, axis=1)[:, :2]
    found = ransac(
        np.column_stack([seeds, others]),
        fit=lambda chosen: _through(points[chosen]) if chosen.shape[1] == 3 else fit_plane(points[chosen]),
        errors=lambda planes: np.where(
            planes[:, :3] @ normals.T > min_cosine, np.abs(height_above(planes, points)), np.inf
        ),
        tolerance=tolerance[:, 0],
    )
    return None if found is None else found.model


def _through(corners: Array) -> Array:
    """The planes of (n, 3, 3) triangles, which face the origin. Far quicker than `fit_plane`."""
    a, b, c = corners.transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    planes = np.column_stack([normals, -(normals * a).sum(axis=1)])
    return np.asarray(planes / np.copysign(np.linalg.norm(normals, axis=1) + 1e-12, planes[:, 3])[:, None])


def _supports(
    found: list[tuple[Array, Mask]], points: Array, standing: Mask, settings: BackgroundSettings
) -> list[Support]:
    """The planes parallel to the one that most things rise from, but for a floor under a table."""
    if not found:
        return []
    beside = cv2.dilate(standing.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    votes = [(1 + (cells & beside).sum()) * (1.1 + plane[:3] @ _USUAL_UP) ** 2 for plane, cells in found]
    found = [found[number] for number in np.argsort(votes)[::-1]]
    up = found[0][0][:3]
    level = [(plane, points[cells]) for plane, cells in found if plane[:3] @ up > np.cos(settings.max_tilt)]
    heights = np.array([(on_it @ up).mean() for _, on_it in level])
    rungs = np.sort(heights)
    lowest = rungs[1:][np.diff(rungs) > settings.min_floor_drop].min(initial=np.inf)
    level = [
        each for each, height in zip(level, heights, strict=True) if height >= lowest or np.isinf(lowest)
    ]
    across = np.linalg.svd(up[None])[2][1:].T
    return [
        Support(plane, across, cv2.convexHull((on_it @ across).astype(np.float32))) for plane, on_it in level
    ]


@kernel
def _on_planes(
    points: Array, normals: Array, tolerance: Array, planes: Array, min_cosine: float
) -> tuple[Mask, Mask]:
    """The cells that lie on a plane and face its way, and all that lie on one."""
    flat, near = np.zeros(tolerance.size, np.bool_), np.zeros(tolerance.size, np.bool_)
    p, n, reach = points.reshape(-1), normals.reshape(-1), tolerance.reshape(-1)
    for plane in planes:
        a, b, c, d = plane[0], plane[1], plane[2], plane[3]
        for i in range(len(reach)):
            close = abs(a * p[3 * i] + b * p[3 * i + 1] + c * p[3 * i + 2] + d) < reach[i]
            near[i] |= close
            flat[i] |= close & (a * n[3 * i] + b * n[3 * i + 1] + c * n[3 * i + 2] > np.float32(min_cosine))
    return flat.reshape(tolerance.shape), near.reshape(tolerance.shape)
