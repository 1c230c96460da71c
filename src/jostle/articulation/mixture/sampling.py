"""From a picture and its foreground to a cloud: of pixels for a photo, and of points where there is depth."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from jostle.articulation.mixture.cloud import Cloud, Keypoints, Samples, thinned
from jostle.runtime.arrays import Array, Mask, Rgb
from jostle.sensing.landmarks import LandmarkSettings, find_landmarks
from jostle.sensing.surface import LOG_LEVELS, Surface, window_around

_PIXELS_A_UNIT = 5
"""In the picture from which a photo's samples are taken."""

_MOST_UNITS = 250
"""Across a photo's object, so that a thin or scattered mask is not enlarged without end."""

_COLOUR_NOISE = 0.45
"""Of the logarithm of a colour between views. It is large, as a part that turns catches other light."""

_KINDS_APART = 2.0
"""In standard deviations, between an outline, an inner edge and a surface."""

_CONTRAST = 40
"""Sobel's response at which an inner edge is followed: a step of about 20 grey levels."""


def edges(rgb: Rgb, mask: Mask) -> Samples:
    """The mask's outline and the picture's edges inside it, in [px]."""
    smooth = cv2.GaussianBlur(rgb, (0, 0), 1.0)
    solid = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.2)
    inside = cv2.erode(mask.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    outline = _steepest(-255 * solid, np.ones_like(mask))
    inner = _steepest(smooth.astype(np.float32), inside)
    points, normals = (np.vstack(pair) for pair in zip(outline, inner, strict=True))
    kinds = np.repeat([0, 1], [len(outline[0]), len(inner[0])])
    behind = np.rint(points - 2 * normals).astype(int).clip(0, np.array(mask.shape[::-1]) - 1)
    return Samples(points, normals, _looks(smooth[behind[:, 1], behind[:, 0]], kinds))


def pixels(rgb: Rgb, mask: Mask) -> Samples:
    """The paper's data: the places of the foreground's pixels, and nothing else of them."""
    points = np.argwhere(mask)[:, ::-1].astype(float)
    return Samples(points, np.zeros_like(points), np.zeros((len(points), 0)))


@dataclass(frozen=True)
class SamplingSettings:
    samples: Callable[[Rgb, Mask], Samples] = edges
    photo_units: float = 25.0
    """Units along a square of the mask's area. So photos from any distance give clouds of one size."""
    depth_units: float = 40.0
    """The same for the surface that views with depth show."""
    spacing: float = 0.4
    """In [unit], between the samples of an edge. Those of a surface are twice as far apart."""
    keypoints: int = 1500
    """The most in a photo."""


def photo_cloud(rgb: Rgb, mask: Mask, settings: SamplingSettings) -> Cloud:
    extent = max(cv2.boundingRect(mask.view(np.uint8))[2:])
    unit = max(np.count_nonzero(mask) ** 0.5 / settings.photo_units, extent / _MOST_UNITS)
    zoom = _PIXELS_A_UNIT / unit
    window = window_around(mask, round(4 * unit) + 1)
    blend = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    picture, cover = (
        cv2.resize(layer, None, fx=zoom, fy=zoom, interpolation=blend)
        for layer in (rgb[window], mask[window] * np.uint8(255))
    )

    def placed(points: Array) -> Array:
        return np.asarray(((points + 0.5) / zoom - 0.5 + (window[1].start, window[0].start)) / unit)

    samples, keypoints = settings.samples(picture, cover > 127), _sift(picture, cover, settings.keypoints)
    samples = samples._replace(points=placed(samples.points))
    keypoints = keypoints._replace(points=placed(keypoints.points))
    return Cloud(samples.take(thinned(samples, settings.spacing)), keypoints, unit)


def depth_unit(surface: Surface, cells: Mask, settings: SamplingSettings) -> float:
    """In [m]. It is no finer than the sensor resolves."""
    cell = float(np.median(surface.depth[cells])) / surface.camera.fx
    noise = float(np.median(surface.noise[cells]))
    return max(cell * np.count_nonzero(cells) ** 0.5 / settings.depth_units, 1.5 * cell, 2 * noise)


def depth_cloud(surface: Surface, cells: Mask, unit: float, settings: SamplingSettings) -> Cloud:
    """The surface of `cells`, and the edges on it, which keep a flat part from sliding along itself."""
    colours = cv2.blur(surface.picture, (3, 3))[::2, ::2][cells]
    faces = Samples(
        surface.points[cells] / unit, surface.normals[cells], _looks(colours, np.full(len(colours), 2))
    )
    lines = _lifted(edges(surface.picture, cells.repeat(2, axis=0).repeat(2, axis=1)), surface, cells)
    lines = lines._replace(points=lines.points / unit)
    parts = faces.take(thinned(faces, 2 * settings.spacing)), lines.take(thinned(lines, settings.spacing))
    marks = find_landmarks(surface, LandmarkSettings(), cells)
    keypoints = Keypoints(marks.points / unit, marks.axes, marks.descriptors)
    return Cloud(Samples(*map(np.concatenate, zip(*parts, strict=True))), keypoints, unit, surface)


def _lifted(flat: Samples, surface: Surface, cells: Mask) -> Samples:
    """Edges of `surface.picture`, each on the nearest surface around it, with its normal along that."""
    around = np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1], [-1, -1], [1, 1], [-1, 1], [1, -1]])
    places = (flat.points + 0.5) / 2 - 0.5
    near = (np.rint(places[:, None, ::-1]).astype(int) + around).clip(0, np.array(cells.shape) - 1)
    depths = np.where(cells, surface.points[..., 2], np.inf)[near[..., 0], near[..., 1]]
    owners = near[np.arange(len(near)), depths.argmin(axis=1)]
    anchors, facing = surface.points[*owners.T], surface.normals[*owners.T]
    rays = surface.camera.backproject(places)
    slants = (rays * facing).sum(axis=1)
    usable = np.isfinite(depths.min(axis=1)) & (slants < -0.25)
    rays, facing, flat = rays[usable], facing[usable], flat.take(usable)
    points = rays * ((anchors[usable] * facing).sum(axis=1) / slants[usable])[:, None]
    along = np.column_stack([-flat.normals[:, 1], flat.normals[:, 0], np.zeros(len(rays))])
    normals = np.cross(facing, np.cross(np.cross(along, rays), facing))
    return Samples(points, normals / np.linalg.norm(normals, axis=1, keepdims=True), flat.looks)


def _steepest(values: Array, wanted: Mask) -> tuple[Array, Array]:
    """Canny's edges to a fraction of a pixel, and the direction in which the steepest channel rises."""
    slopes = np.array([np.atleast_3d(cv2.Sobel(values, cv2.CV_32F, *way)) for way in ((1, 0), (0, 1))])
    steepest = (slopes**2).sum(axis=0, keepdims=True).argmax(axis=3, keepdims=True)
    dx, dy = np.take_along_axis(slopes, steepest, axis=3)[..., 0]
    found = cv2.Canny(dx.astype(np.int16), dy.astype(np.int16), _CONTRAST, 2 * _CONTRAST, L2gradient=True)
    rows, columns = np.nonzero(found.astype(bool) & wanted)
    slope, points = np.hypot(dx, dy), np.column_stack([columns, rows]).astype(float)
    normals = np.column_stack([dx[rows, columns], dy[rows, columns]]) / slope[rows, columns, None]
    before, at, after = (
        map_coordinates(slope, (points + step * normals).T[::-1], order=1, mode="nearest")
        for step in (-1, 0, 1)
    )
    shifts = (after - before) / np.maximum(4 * at - 2 * (before + after), 1e-6)
    return points + shifts.clip(-0.6, 0.6)[:, None] * normals, normals.astype(float)


def _looks(colours: Array, kinds: Array) -> Array:
    return np.column_stack([LOG_LEVELS[colours] / (3**0.5 * _COLOUR_NOISE), _KINDS_APART * kinds])


def _sift(rgb: Rgb, cover: Array, most: int) -> Keypoints:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    blend = cover / np.float32(255)  # What lies behind a part changes as it moves, so it is left out.
    grey = (grey * blend + 128 * (1 - blend)).astype(np.uint8)
    found, histograms = cv2.SIFT.create(most, contrastThreshold=0.02).detectAndCompute(grey, cover)
    histograms = histograms if found else np.zeros((0, 128), np.float32)
    turns = np.radians([keypoint.angle for keypoint in found])
    axes = np.stack([np.cos(turns), -np.sin(turns), np.sin(turns), np.cos(turns)], axis=-1).reshape(-1, 2, 2)
    points = np.reshape([keypoint.pt for keypoint in found], (-1, 2))
    return Keypoints(points, axes, np.sqrt(histograms / np.maximum(histograms.sum(axis=1, keepdims=True), 1)))
