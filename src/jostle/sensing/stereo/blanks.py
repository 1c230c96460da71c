"""Bare walls and tables, on which each match is mostly noise but all together fix a plane."""

import cv2
import numpy as np

from jostle.geometry.plane import fit_plane_robust
from jostle.runtime.arrays import Array, Rgb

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

_FLAT = 0.2
"""In [px] of disparity: a scatter under this hides no shape."""

_SAMPLES = 500


def blank_patches(rgb: Rgb) -> Array:
    """At half the size, a number for each patch of one colour, and 0 on edges and print."""
    small = cv2.resize(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2), interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small.astype(np.float32), (3, 3), 0)
    red, green, blue = cv2.split(abs(cv2.Sobel(small, -1, 1, 0)) + abs(cv2.Sobel(small, -1, 0, 1)))
    blank = cv2.max(cv2.max(red, green), blue) < 16 * _MAX_GRADIENT
    return cv2.connectedComponents(blank.view(np.uint8), connectivity=4)[1]


def with_blanks_flattened(disparities: Array, patches: Array) -> Array:
    """Each broad one of `patches` that is a plane within its noise becomes that plane exactly."""
    out, rng = disparities.copy(), np.random.default_rng(0)
    for patch in np.flatnonzero(np.bincount(patches.ravel())[1:] > _MIN_AREA * patches.size) + 1:
        inside = (patches == patch).view(np.uint8)
        rows, columns = 2 * np.array(np.divmod(rng.choice(np.flatnonzero(inside), _SAMPLES), inside.shape[1]))
        if (plane := plane_through(disparities, rows, columns, _TOLERANCE, 0.5)) is None:
            continue
        misses = disparities - plane
        scatter = 1.4826 * np.nanmedian(abs(misses[rows, columns]))
        if scatter > _FLAT and _is_curved(
            rows, columns, misses[rows, columns].clip(-2 * scatter, 2 * scatter)
        ):
            continue
        # Up to its edges, and over the specks in it.
        inside = cv2.erode(cv2.dilate(inside, np.ones((9, 9), np.uint8)), np.ones((7, 7), np.uint8))
        inside = cv2.resize(inside, plane.shape[::-1], interpolation=cv2.INTER_NEAREST)
        np.copyto(out, plane, where=inside.view(bool) & (abs(misses) < _SCATTERS * scatter))
    return out


def plane_through(
    disparities: Array, rows: Array, columns: Array, tolerance: float, share: float
) -> Array | None:
    """At every pixel, the disparity of a plane within `tolerance` [px] of that `share` of the given ones."""
    points = np.column_stack([columns, rows, disparities[rows, columns]])
    fit = fit_plane_robust(points[np.isfinite(points[:, 2])], tolerance, np.random.default_rng(0))
    if fit is None or fit.inliers.mean() < share or np.hypot(*fit.model[:2]) > _MAX_SLANT * abs(fit.model[2]):
        return None
    across, down, level = (-fit.model[[0, 1, 3]] / fit.model[2]).astype(np.float32)
    y, x = (np.arange(side, dtype=np.float32) for side in disparities.shape)
    return np.asarray(across * x + (down * y + level)[:, None])


def _is_curved(rows: Array, columns: Array, misses: Array) -> bool:
    """Whether a quadric explains a good part of what a plane leaves, as on a plain jug."""
    known = np.isfinite(misses)
    x, y, misses = columns[known], rows[known], misses[known]
    terms = np.column_stack([np.ones(len(x)), x, y, x * x, x * y, y * y])
    return bool(np.var(misses - terms @ np.linalg.lstsq(terms, misses)[0]) < 0.6 * np.var(misses))
