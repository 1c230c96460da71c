"""Bare walls and tables, on which each match is mostly noise but all together fix a plane."""

import cv2
import numpy as np

from jostle.geometry.plane import fit_plane_robust
from jostle.runtime.arrays import Array, Grey, Rgb

_MAX_GRADIENT = 2.5
"""In [levels / px] of any colour, after a blur: more than noise or a faint grain, and less than an edge."""

_MIN_AREA = 0.02
"""Share of the picture. A smaller patch has its edges near enough."""

_TOLERANCE = 1.0
"""In [px] of disparity, for half of a patch's matches."""

_MAX_SLANT = 1.0
"""In [px] of disparity per pixel. No steeper surface can be matched."""

_SCATTERS = 4
"""How far from the plane noise reaches. What is further stays: it may be an object of the table's colour."""

_SAMPLES = 500


def with_blanks_flattened(disparities: Array, rgb: Rgb) -> Array:
    """Each broad patch of one colour that is a plane within its noise becomes that plane exactly."""
    out, rng, (height, width) = disparities.copy(), np.random.default_rng(0), disparities.shape
    _, patches, statistics, _ = cv2.connectedComponentsWithStats(_blank_at_half_size(rgb), connectivity=4)
    for patch in np.flatnonzero(statistics[1:, cv2.CC_STAT_AREA] > _MIN_AREA * patches.size) + 1:
        inside = (patches == patch).view(np.uint8)
        rows, columns = 2 * rng.choice(np.argwhere(inside), _SAMPLES).T
        points = np.column_stack([columns, rows, disparities[rows, columns]])
        if (fit := _plane(points[np.isfinite(points[:, 2])], rng)) is None:
            continue
        across, down, level, scatter = fit
        plane = (
            across * np.arange(width, dtype="f4") + (down * np.arange(height, dtype="f4") + level)[:, None]
        )
        # Up to its edges, and over the specks in it.
        inside = cv2.erode(cv2.dilate(inside, np.ones((9, 9), np.uint8)), np.ones((7, 7), np.uint8))
        inside = cv2.resize(inside, (width, height), interpolation=cv2.INTER_NEAREST)
        np.copyto(out, plane, where=inside.view(bool) & (abs(disparities - plane) < _SCATTERS * scatter))
    return out


def _blank_at_half_size(rgb: Rgb) -> Grey:
    small = cv2.resize(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2), interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small.astype(np.float32), (3, 3), 0)
    red, green, blue = cv2.split(abs(cv2.Sobel(small, -1, 1, 0)) + abs(cv2.Sobel(small, -1, 0, 1)))
    return np.asarray(cv2.max(cv2.max(red, green), blue) < 16 * _MAX_GRADIENT).view(np.uint8)


def _plane(points: Array, rng: np.random.Generator) -> Array | None:
    """Its slopes across and down, its disparity at the origin, and the standard deviation of `points`."""
    fit = fit_plane_robust(points, _TOLERANCE, rng, 50)
    if fit is None or fit.inliers.mean() < 0.5 or np.hypot(*fit.model[:2]) > _MAX_SLANT * abs(fit.model[2]):
        return None
    across, down, level = -fit.model[[0, 1, 3]] / fit.model[2]
    scatter = 1.4826 * np.median(abs(points @ (across, down, -1) + level))
    return np.array([across, down, level, scatter], np.float32)
