"""A frame's features with their 3-D points, from its two eyes or from its depth."""

from __future__ import annotations

from dataclasses import dataclass, field, fields

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Depth, Pixels, Points
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera
from jostle.sensing.features.epipolar import EpipolarSettings, match_corners, match_regions
from jostle.sensing.features.harris import HarrisSettings, describe_sift, find_harris, main_directions
from jostle.sensing.features.regions import (
    OUTLINE_POINTS,
    Regions,
    RegionSettings,
    describe_regions,
    find_regions,
)
from jostle.sensing.frame import Frame
from jostle.sensing.stereo.survey import Survey

DESCRIPTOR_LENGTH = 128 + 5
"""SIFT, then a region's five numbers. Each kind leaves the other's at 0, which keeps the kinds far apart."""


@dataclass(frozen=True)
class FeatureSettings:
    harris: HarrisSettings = field(default_factory=HarrisSettings)
    regions: RegionSettings = field(default_factory=RegionSettings)
    epipolar: EpipolarSettings = field(default_factory=EpipolarSettings)
    max_step: float = 0.03
    """Of depth within 5×5 pixels, as a share of it. At a greater step, a corner may be on either side."""


@dataclass(frozen=True, eq=False)
class Features:
    """One row a feature. Pixels are those of the frame's own picture."""

    pixels: Pixels
    points: Points
    descriptors: Array
    outlines: Array
    """(n, `OUTLINE_POINTS`, 2). A corner's is its pixel, repeated."""
    areas: Array
    """Of a region as it faces the camera, in [m²]; 0 for a corner."""

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, chosen: Array) -> Features:
        return Features(*(getattr(self, column.name)[chosen] for column in fields(self)))


def find_features(frame: Frame, settings: FeatureSettings | None = None) -> Features:
    """Corners, then regions. Those of a stereo frame are matched between its eyes, with no dense depth."""
    settings = settings or FeatureSettings()
    if frame.camera is None or (frame.pair is None and frame.depth is None):
        raise InputError(f"{frame.source or 'The frame'} needs a camera, and depth or a right picture.")
    grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
    if frame.pair is not None and not frame.has_own_depth:
        corners, regions, centres = _by_stereo(frame.pair.survey(), frame.camera, settings)
    else:
        assert frame.depth is not None
        regions, pixels = find_regions(frame.rgb, settings.regions), find_harris(grey, settings.harris)
        steady = _steady(frame.depth, settings.max_step)
        corners, centres = (_by_depth(p, steady, frame.camera) for p in (pixels, regions.pixels))
    points = np.vstack([corners, centres])
    pixels, is_region = frame.camera.project(points), np.arange(len(points)) >= len(corners)
    kept = ((pixels > -0.5) & (pixels < np.array(grey.shape[::-1]) - 0.5)).all(axis=1)
    descriptors = np.zeros((len(points), DESCRIPTOR_LENGTH), np.float32)
    described = pixels[kept & ~is_region]
    descriptors[kept & ~is_region, :128] = describe_sift(
        grey, described, main_directions(grey, described), settings.harris
    )
    pixel_m = centres[:, 2] / frame.camera.fx
    descriptors[is_region, 128:] = describe_regions(regions, pixel_m)
    outlines = np.vstack([np.repeat(pixels[~is_region, None], OUTLINE_POINTS, axis=1), regions.outlines])
    areas = np.append(np.zeros(len(corners)), np.pi / 4 * regions.axes.prod(axis=1) * pixel_m**2)
    return Features(pixels, points, descriptors, outlines, areas)[kept]


def _by_stereo(survey: Survey, camera: Camera, settings: FeatureSettings) -> tuple[Points, Regions, Points]:
    """The corners' points, the regions as `camera` sees them, and their centres."""
    pair = survey.pair
    corners = pair.triangulate(*match_corners(survey, settings.harris, settings.epipolar))
    regions, disparities = match_regions(survey, settings.regions, settings.epipolar)
    rims = pair.triangulate(regions.outlines.reshape(-1, 2), np.repeat(disparities, OUTLINE_POINTS))
    seen = regions._replace(
        outlines=camera.project(rims).reshape(regions.outlines.shape),
        axes=regions.axes * camera.fx / pair.left.camera.fx,
    )
    return corners, seen, pair.triangulate(regions.pixels, disparities)


def _steady(depth: Depth, max_step: float) -> Depth:
    """Smoothed, with NaN at holes and around steps."""
    square, known = np.ones((5, 5), np.uint8), np.isfinite(depth).astype(np.float32)
    filled = np.nan_to_num(depth)
    step = cv2.dilate(filled, square) - cv2.erode(np.nan_to_num(depth, nan=np.inf), square)
    mean = cv2.blur(filled, (3, 3)) / np.maximum(cv2.blur(known, (3, 3)), 0.1)
    return np.where(step < max_step * depth, mean, np.nan)


def _by_depth(pixels: Pixels, depth: Depth, camera: Camera) -> Points:
    columns, rows = np.rint(pixels).astype(int).T
    return camera.backproject(pixels, depth[rows, columns])
