"""Whether a view shows something else than what was learned, on a part of the object that both show.

`find` must forgive a patch that differs, since something may lie in front of it. On a segmented view nothing
does, so there it is the name of another flavour.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from jostle.geometry.transforms import apply, inverse
from jostle.recognition.view import View
from jostle.runtime.arrays import Array, Mask, Points, Transform

_FLOOR = 0.3
"""Added before the logarithm, as a share of the mean colour: the darkest parts are mostly noise."""

_FILLED = 0.7
"""Share of a patch that both views must show."""


@dataclass(frozen=True)
class ContradictionSettings:
    side: int = 64
    """Root of the number of points that are compared."""
    window: int = 9
    """Side of a patch, in [points]."""
    slack: int = 2
    """How far each patch may shift, in [points], for the errors of pose and depth."""
    same_surface: float = 0.012
    """In [m] of depth. A point farther off was hidden in the learned view."""
    min_stretch: float = 0.5
    """A surface that the learned view saw more squeezed than this is too blurred to compare."""
    min_difference: float = 0.25
    """RMS of a patch's logarithms of colour, once the light is taken out."""
    max_share: float = 0.03
    """Of the patches. Glints and the edges of shadows spoil a few."""


def contradicts(
    view: View, T_object_view: Transform, learned: Sequence[View], settings: ContradictionSettings
) -> bool:
    """Against the learned view that faced most nearly the same way. False where nothing can be compared."""
    posed = [
        (old, inverse(old.T_object_view) @ T_object_view)
        for old in learned
        if old.depth is not None and old.T_object_view is not None
    ]
    if not posed or min(view.mask.shape) < settings.window:
        return False
    step = max(math.sqrt(np.count_nonzero(view.mask)) / settings.side, 1)
    grid = np.stack(
        np.meshgrid(
            *(np.arange(0, length, step).round().clip(0, length - 1) for length in view.mask.shape[::-1])
        ),
        axis=-1,
    )
    points = view.points_at(grid.reshape(-1, 2))
    if view.camera is None or not np.isfinite(points).any():
        return False
    centre = np.nanmean(points, axis=0)
    old, T_old_view = max(posed, key=lambda pair: _facing(centre, pair[1]))
    seen, known = _colours_at(view, points, grid.shape[:2], settings)
    expected, was_known = _colours_at(old, apply(T_old_view, points), grid.shape[:2], settings)
    differences = _patch_differences(seen, known, expected, was_known, settings)
    return bool(np.sum(differences > settings.min_difference) > settings.max_share * np.sum(known))


def _facing(centre: Points, T_old_view: Transform) -> float:
    """Cosine of the angle between the two lines of sight."""
    towards = centre - inverse(T_old_view)[:3, 3]
    return float(centre @ towards / (np.linalg.norm(centre) * np.linalg.norm(towards)))


def _colours_at(
    view: View, points: Points, shape: tuple[int, ...], settings: ContradictionSettings
) -> tuple[Array, Mask]:
    """Logarithms of the colours at a grid of `points` in the view's frame, and which of them it shows."""
    assert view.camera is not None
    ahead = points[:, 2] > 0
    pixels = view.camera.project(np.where(ahead[:, None], points, (0, 0, 1)))
    shown = ahead & (np.abs(view.points_at(pixels)[:, 2] - points[:, 2]) < settings.same_surface)
    blur = max(math.sqrt(np.count_nonzero(view.mask)) / settings.side, 1)
    smooth = cv2.GaussianBlur(view.rgb, (0, 0), 0.7 * blur)
    colours = cv2.remap(smooth, pixels.reshape(*shape, 2).astype(np.float32), None, cv2.INTER_LINEAR)
    shown = shown.reshape(shape) & (
        _stretch(pixels.reshape(*shape, 2), shown.reshape(shape)) > settings.min_stretch
    )
    inner = cv2.erode(shown.view(np.uint8), np.ones((5, 5), np.uint8))
    floor = _FLOOR * np.array(cv2.mean(view.rgb, view.mask.view(np.uint8))[:3], np.float32) + 5
    return np.log(colours + floor), inner.view(bool)


def _stretch(pixels: Array, shown: Mask) -> Array:
    """The area that each point of a grid covers in a picture, relative to the least squeezed parts."""
    (xv, yv), (xu, yu) = (
        step.transpose(2, 0, 1) for step in np.gradient(cv2.blur(pixels, (3, 3)), axis=(0, 1))
    )
    areas = xu * yv - xv * yu
    return np.asarray(areas / max(np.quantile(areas[shown], 0.7), 1e-6) if shown.any() else areas)


def _patch_differences(
    seen: Array, known: Mask, expected: Array, was_known: Mask, settings: ContradictionSettings
) -> Array:
    """For each patch that both views show, at its best shift.

    The light may have one other colour over the whole object, and another strength in each patch.
    """
    if not (both := known & was_known).any():
        return np.empty(0)
    expected = expected + np.median((seen - expected)[both], axis=0)
    window, best = (settings.window,) * 2, np.full(known.shape, np.inf)
    for shift in product(range(-settings.slack, settings.slack + 1), repeat=2):
        weight = (known & np.roll(was_known, shift, (0, 1))).astype(np.float32)
        change = seen - np.roll(expected, shift, (0, 1))
        sums = np.dstack([weight, weight * change.mean(axis=2), weight * (change**2).mean(axis=2)])
        count, mean, square = cv2.blur(sums, window, borderType=cv2.BORDER_CONSTANT).transpose(2, 0, 1)
        filled = np.maximum(count, 1e-3)
        best = np.where(count > _FILLED, np.minimum(best, square / filled - (mean / filled) ** 2), best)
    return np.asarray(np.sqrt(np.maximum(best[both & np.isfinite(best)], 0)))
