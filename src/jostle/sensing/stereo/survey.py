"""A first, coarse look at a pair: whether it is one, how near and far things are, and how the eyes differ."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from jostle.geometry.ransac import draw_samples, ransac
from jostle.runtime.arrays import Array, Pixels, Rgb
from jostle.runtime.errors import InputError
from jostle.sensing.stereo.disparity import from_right, match_both_ways, without_specks
from jostle.sensing.stereo.rectification import Rectified

_REDUCTION = 4

_MIN_AREA = 25
"""In coarse pixels. A smaller thing that is nearer or further than all else is not searched for."""

_UNBACKED = 0.1
"""In widths of the picture. A speck with no corner that is so much nearer than all else is a mismatch."""

_MIN_CORNERS = 30
"""With fewer, a picture is too plain to tell what is wrong with it."""

_MIN_AGREEING = 0.15
"""Share of the corners. Sound pairs reach 0.5 and more, and unrelated pictures 0.05."""

_ROW_TOLERANCE = 0.5
"""In [px]."""

_DARK = 20
"""In [levels]: added before a ratio, which would blow up the noise in black."""


@dataclass(frozen=True, eq=False)
class Survey:
    pair: Rectified
    """With the left picture in the right one's light, and the right one's rows on the left one's."""
    disparities: range
    """Those that occur, with a margin. Empty if nothing matches."""

    @classmethod
    def of(cls, pair: Rectified) -> Survey:
        if min(pair.left.seen.shape) < 8 * _REDUCTION:
            return cls(pair, range(0))
        left, right = _reduced(pair.left.rgb), _reduced(pair.right.rgb)
        reach = left.shape[1] // 2  # Both ways, for swapped eyes.
        coarse = without_specks(match_both_ways(left, right, range(-reach, reach), 0), _MIN_AREA)
        pair = replace(pair, left=replace(pair.left, rgb=_relit(pair.left.rgb, left, right, coarse)))
        corners, matches = _followed_corners(pair, _REDUCTION * coarse)
        if len(corners) >= _MIN_CORNERS:
            pair = _with_rows_aligned(pair, corners, matches)
        found = _REDUCTION * coarse[np.isfinite(coarse)]
        found = found[found > pair.infinity - _REDUCTION]
        if len(found) == 0 or np.isnan(matches).all():  # With no corner, only noise was matched.
            return cls(pair, range(0))
        nearest = max(np.quantile(found, 0.98), np.nanmax((corners - matches)[:, 0]))
        found = found[found < nearest + _UNBACKED * coarse.shape[1] * _REDUCTION]
        lowest = max(found.min() - _REDUCTION, pair.infinity - 1)
        return cls(pair, range(math.floor(lowest), math.ceil(found.max()) + _REDUCTION + 1))


def _reduced(rgb: Rgb) -> Rgb:
    return cv2.resize(rgb, None, fx=1 / _REDUCTION, fy=1 / _REDUCTION, interpolation=cv2.INTER_AREA)


def _relit(rgb: Rgb, left: Rgb, right: Rgb, coarse: Array) -> Rgb:
    """Exposure, white balance and vignetting differ between eyes, but only smoothly."""
    known = np.isfinite(coarse)
    if not known.any():
        return rgb
    ratios = np.log(
        (from_right(right, coarse, cv2.INTER_LINEAR) + np.float32(_DARK)) / (left + np.float32(_DARK))
    )
    overall, weights = np.median(ratios[known][::7], axis=0), known.astype(np.float32)
    local = cv2.blur(np.clip(ratios - overall, -0.1, 0.1) * weights[..., None], (27, 27))
    gain = np.exp(overall + local / (cv2.blur(weights, (27, 27))[..., None] + 0.05))
    lifted = cv2.multiply(rgb + np.float32(_DARK), cv2.resize(gain, (rgb.shape[1], rgb.shape[0])))
    return cv2.convertScaleAbs(np.maximum(lifted, _DARK), beta=-_DARK)


def _with_rows_aligned(pair: Rectified, corners: Pixels, matches: Pixels) -> Rectified:
    """No calibration is exact. What it leaves of pitch, roll and zoom between the eyes shifts the rows."""
    followed = np.isfinite(matches[:, 0])
    places = np.column_stack([matches[followed, 0], corners[followed, 1], np.ones(followed.sum())])
    shifts = (matches - corners)[followed]
    fit = ransac(
        draw_samples(len(places), 3, 60, np.random.default_rng(0)),
        fit=lambda chosen: (np.linalg.pinv(places[chosen]) @ shifts[chosen, 1:])[..., 0],
        errors=lambda models: np.abs(models @ places.T - shifts[:, 1]),
        tolerance=_ROW_TOLERANCE,
    )
    if fit is None or fit.inliers.sum() < max(_MIN_AGREEING * len(corners), _MIN_CORNERS / 3):
        raise InputError(
            "The two pictures do not match along their rows. Check that they were taken together and are not "
            "swapped. A baseline alone is for rectified pictures: others need T_left_right in camera.json."
        )
    _check_parallax(-shifts[fit.inliers, 0] - pair.infinity)
    if np.abs(places @ fit.model).max() < _ROW_TOLERANCE / 2:
        return pair
    warp, size = np.array([[1, 0, 0], np.add(fit.model, (0, 1, 0))]), pair.right.seen.shape[::-1]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    rgb = cv2.warpAffine(pair.right.rgb, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return replace(pair, right=replace(pair.right, rgb=rgb))


def _followed_corners(pair: Rectified, coarse: Array) -> tuple[Pixels, Pixels]:
    """Corners of the left picture, and where they are in the right one; NaN for those that are not found."""
    left, right = (cv2.cvtColor(eye.rgb, cv2.COLOR_RGB2GRAY) for eye in (pair.left, pair.right))
    small = _reduced(left)
    textured = cv2.cornerMinEigenVal(small, 3) > 2e-4  # Well above noise, which reducing has quartered.
    cells = cv2.goodFeaturesToTrack(small, 150, 0.001, 4, mask=textured.view(np.uint8))
    if cells is None:
        return np.empty((0, 2)), np.empty((0, 2))
    columns, rows = cells.reshape(-1, 2).astype(int).T
    corners, disparities = _REDUCTION * (cells.reshape(-1, 2) + 0.5) - 0.5, coarse[rows, columns]
    guesses = corners - np.outer(np.nan_to_num(disparities), (1, 0)).astype(np.float32)
    matches, found, _ = cv2.calcOpticalFlowPyrLK(
        left, right, corners, guesses, winSize=(15, 15), maxLevel=1, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    return corners, np.where((found.ravel() > 0) & np.isfinite(disparities), matches.T, np.nan).T


def _check_parallax(parallax: Array) -> None:
    if np.median(parallax) < -1:
        raise InputError(
            "The eyes are swapped: everything would lie behind the camera. Exchange left and right, "
            "or invert T_left_right if it is OpenCV's R and T."
        )
    if np.percentile(np.abs(parallax), 95) < 0.25:
        raise InputError(
            "The two pictures show no parallax. Give the right eye's picture, not the left one twice."
        )
