"""Corners on a surface, described as if seen squarely and from a fixed distance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Mask, Points, Rgb
from jostle.sensing.corners import Corners, find_corners, strongest
from jostle.sensing.descriptors import GradientHistograms
from jostle.sensing.patches import as_rows, sample_patches
from jostle.sensing.pyramid import Layers
from jostle.sensing.surface import Surface, window_around

_RUNG = 2**0.5
"""The ratio between the sizes of neighbouring layers, and of neighbouring patches."""

_MARGIN = 12
"""In cells: the reach of the largest patch."""

_TURN_SIDE = 12
"""Samples across the patch that gives a landmark its direction."""


@dataclass(frozen=True)
class LandmarkSettings:
    min_strength: float = 1.0
    """In [grey levels / px]: just above the noise of a camera."""
    budgets: tuple[int, ...] = (1500, 1000, 600, 350)
    """Most corners on each layer, from the largest."""
    step: float = 1.4
    """Between a patch's samples in [px], before it is rounded to a size in metres."""
    min_facing: float = 0.25
    """Cosine between the normal and the line of sight: print seen more steeply cannot be restored."""


class Landmarks(NamedTuple):
    cells: Array
    """(n, 2) row and column in the surface's grid."""
    points: Points
    axes: Array
    """(n, 3, 3) rotations whose columns are the print's two directions and the normal."""
    size: Array
    """The patch's rung on a ladder of sizes in metres. Only patches on one rung are comparable."""
    descriptors: Array


def find_landmarks(surface: Surface, settings: LandmarkSettings, wanted: Mask | None = None) -> Landmarks:
    """The corners that have depth, on the `wanted` cells if any are given.

    One match between two frames is enough to suggest a rigid motion.
    """
    wanted = surface.valid if wanted is None else wanted
    down, across = window_around(wanted, _MARGIN)
    picture = surface.picture[2 * down.start : 2 * down.stop, 2 * across.start : 2 * across.stop]
    layers, origin = half_octaves(picture, len(settings.budgets)), np.array([across.start, down.start])
    zoom = 2 * layers.layout[:, 1:] / picture.shape[1::-1]
    corners = find_corners(layers, settings.min_strength)
    rows, columns = ((corners.pixels + 0.5) / zoom[corners.layer] + origin).astype(int).T[::-1]
    points = surface.points[rows, columns]
    facing = -(surface.normals[rows, columns] * points).sum(axis=1) / np.linalg.norm(points, axis=1)
    usable = corners.take((facing > settings.min_facing) & wanted[rows, columns])
    corners = strongest(usable, np.array(settings.budgets), evenness=0.5)

    zoom = zoom[corners.layer]
    pixels = (corners.pixels + 0.5) / zoom + origin - 0.5
    cells = (pixels[:, ::-1] + 0.5).astype(int)
    points = surface.camera.backproject(pixels, surface.points[*cells.T, 2])
    focal = zoom * (surface.camera.fx, surface.camera.fy)
    size = np.rint(np.log(settings.step * points[:, 2] / focal[:, 0]) / np.log(_RUNG))
    to_pixels = _projection_slopes(points, focal) * (_RUNG**size)[:, None, None]

    axes = _tangent_axes(surface.normals[*cells.T])
    axes[..., :2] = axes[..., :2] @ _turns_to_brightness(layers, corners, to_pixels @ axes[..., :2])
    descriptors = GradientHistograms().describe(layers, corners, to_pixels @ axes[..., :2])
    return Landmarks(cells, points, axes, size.astype(int), descriptors)


def half_octaves(rgb: Rgb, count: int) -> Layers:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    sizes = [
        (max(1, round(grey.shape[1] / _RUNG**k)), max(1, round(grey.shape[0] / _RUNG**k)))
        for k in range(count)
    ]
    layers = Layers.blank(sizes)
    for number, size in enumerate(sizes):
        grey = cv2.GaussianBlur(cv2.resize(grey, size), (3, 3), 0.6, dst=layers.layer(number))
    return layers


def _projection_slopes(points: Points, focal: Array) -> Array:
    """(n, 2, 3): how far each point's pixel goes for a metre along each axis."""
    slopes = np.zeros((len(points), 2, 3))
    slopes[:, 0, 0] = slopes[:, 1, 1] = 1
    slopes[:, :, 2] = -points[:, :2] / points[:, 2:]
    return np.asarray(slopes * (focal / points[:, 2:])[..., None])


def _tangent_axes(normals: Array) -> Array:
    across = np.cross(normals, (0.0, 1.0, 0.0))
    across /= np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1e-9)
    return np.stack([across, np.cross(across, normals), -normals], axis=2)


def _turns_to_brightness(layers: Layers, corners: Corners, steps: Array) -> Array:
    """(n, 2, 2) rotations within each patch, which take its x axis to the centroid of its brightness."""
    patches = as_rows(sample_patches(layers, corners.layer, corners.pixels, steps, _TURN_SIDE), len(steps))
    offsets = np.stack(np.meshgrid(*2 * [np.linspace(-1, 1, _TURN_SIDE)]), axis=2).reshape(-1, 2)
    weights = offsets * np.maximum(1.2 - (offsets**2).sum(axis=1, keepdims=True), 0) ** 2
    x, y = (patches @ weights).T
    angle = np.arctan2(y, x)
    return np.stack([np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle)], axis=1).reshape(-1, 2, 2)
