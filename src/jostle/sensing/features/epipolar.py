"""Corners and regions of the left picture, found again in the same row of the right one."""

from dataclasses import dataclass

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Grey, Pixels, Rgb
from jostle.sensing.features.harris import HarrisSettings, describe_sift, find_harris
from jostle.sensing.features.matching import clear_matches, distances_between
from jostle.sensing.features.regions import Regions, RegionSettings, describe_regions, find_regions
from jostle.sensing.stereo.survey import Survey

_STEPS = 4
"""Of Lucas-Kanade, from within a pixel or two."""

_BAND = 200
"""Features that are compared at once, with those in their rows only."""

_WINDOW = np.indices((7, 7)).reshape(2, -1).T[:, ::-1] - 3
_DIAGONALS = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])


@dataclass(frozen=True)
class EpipolarSettings:
    row_tolerance: float = 2.0
    """In [px]: corners lie on whole pixels. A region gets a tenth of its shorter axis more."""
    max_distance: float = 0.5
    """Between descriptors."""
    ratio: float = 0.9
    """Of the best distance in a row to the next."""
    max_roughness: float = 1.1
    """In [px]: of the surface around a corner. One where two surfaces cross belongs to neither."""
    max_residual: float = 0.5
    """What is left between aligned windows, as a share of their contrast."""


def match_corners(survey: Survey, harris: HarrisSettings, settings: EpipolarSettings) -> tuple[Pixels, Array]:
    """Corners of the rectified left picture, and their disparities to a fraction of a pixel."""
    left, right = (cv2.cvtColor(eye.rgb, cv2.COLOR_RGB2GRAY) for eye in (survey.pair.left, survey.pair.right))
    own, other = _upright_corners(left, harris), _upright_corners(right, harris)
    found, rough = _along_rows(own, other, np.zeros(len(own[0])), survey, settings)
    pixels = own[0][found]
    disparities, residuals = _aligned(left, right, pixels[:, None] + _WINDOW, rough)
    good = (residuals < settings.max_residual) & (abs(disparities - rough) < settings.row_tolerance + 1)
    good &= _roughness(left, right, pixels, disparities) < settings.max_roughness
    return pixels[good], disparities[good]


def match_regions(
    survey: Survey, regions: RegionSettings, settings: EpipolarSettings
) -> tuple[Regions, Array]:
    """Regions of the rectified left picture, and the disparities of their outlines."""
    left, right = survey.pair.left.rgb, survey.pair.right.rgb
    own, other = find_regions(left, regions), find_regions(right, regions)
    described = [(each.pixels, describe_regions(each)) for each in (own, other)]
    found, rough = _along_rows(described[0], described[1], own.axes[:, 1] / 10, survey, settings)
    # A centroid moves with the threshold that cut the region out, but the edges themselves do not.
    around = (own.outlines[found, :, None] + _WINDOW).reshape(
        len(found), own.outlines.shape[1] * len(_WINDOW), 2
    )
    disparities, residuals = _aligned(left, right, around, rough)
    good = (residuals < settings.max_residual) & (abs(disparities - rough) < settings.row_tolerance + 1)
    return Regions(*(column[found[good]] for column in own)), disparities[good]


def _upright_corners(grey: Grey, settings: HarrisSettings) -> tuple[Pixels, Array]:
    pixels = find_harris(grey, settings)
    return pixels, describe_sift(grey, pixels, np.zeros(len(pixels)), settings)


def _along_rows(
    left: tuple[Pixels, Array],
    right: tuple[Pixels, Array],
    slack: Array,
    survey: Survey,
    settings: EpipolarSettings,
) -> tuple[Array, Array]:
    """Which of the `left` pixels and descriptors have a match, and its disparity."""
    (own, described), (other, others), searched = left, right, survey.disparities
    reach, found, partners = settings.row_tolerance + slack, [np.empty(0, int)], [np.empty(0, int)]
    for band in np.array_split(np.argsort(own[:, 1]), len(own) // _BAND + 1) if len(own) else ():
        rows, margin = own[band, 1:], reach[band].max()
        near = np.flatnonzero((rows[0] - margin <= other[:, 1]) & (other[:, 1] <= rows[-1] + margin))
        across = own[band, :1] - other[near, 0]
        possible = abs(rows - other[near, 1]) <= reach[band, None]
        possible &= (searched.start <= across) & (across < searched.stop)
        distances = np.where(possible, distances_between(described[band], others[near]), np.inf)
        first, second = clear_matches(distances, settings.max_distance, settings.ratio)
        found.append(band[first])
        partners.append(near[second])
    matched = np.concatenate(found)
    return matched, own[matched, 0] - other[np.concatenate(partners), 0]


def _roughness(left: Grey, right: Grey, pixels: Pixels, disparities: Array) -> Array:
    """How far the windows beside each corner disagree with it, bend, and fail to match at all."""
    windows = pixels[:, None] + _WINDOW
    near = np.array([_aligned(left, right, windows + 3 * way, disparities) for way in _DIAGONALS])
    far = np.array([_aligned(left, right, windows + 5 * way, disparities)[0] for way in _DIAGONALS])
    bends = abs((far + far[::-1]) / 2 - disparities)
    return np.asarray(
        abs(near[:, 0] - disparities).max(axis=0) + bends.max(axis=0) + near[:, 1].max(axis=0) / 2
    )


def _aligned(left: Grey | Rgb, right: Grey | Rgb, windows: Array, disparities: Array) -> tuple[Array, Array]:
    """The disparity that best aligns each of `windows` (n, pixels, 2), and the share of contrast left."""
    if len(windows) == 0:
        return disparities, disparities
    left, right = left.astype(np.float32), right.astype(np.float32)
    x, y = windows[..., 0].astype(np.float32), windows[..., 1].astype(np.float32)

    def sampled(picture: Array, shifts: Array | float) -> Array:
        columns = x - np.reshape(shifts, (-1, 1)).astype(np.float32)
        values = cv2.remap(picture, columns, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(values - values.mean(axis=1, keepdims=True)).reshape(len(x), -1)

    own, slope = sampled(left, 0), sampled(left, -0.5) - sampled(left, 0.5)
    energy = (slope * slope).sum(axis=1) + 4 * slope.shape[1]
    for _ in range(_STEPS):
        difference = sampled(right, disparities) - own
        disparities = disparities + np.clip((difference * slope).sum(axis=1) / energy, -1, 1)
    return disparities, np.linalg.norm(difference, axis=1) / (np.linalg.norm(own, axis=1) + 1)
