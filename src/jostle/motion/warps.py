"""Where each pixel of one picture is in another, if it moves with one body or with the backdrop."""

import cv2
import numpy as np

from jostle.motion.backdrop import Backdrop, transformed
from jostle.runtime.arrays import Array, Grey

Window = tuple[slice, slice]

_PATCH = 8
"""In [px], of the optical flow."""


def body_warp(here: Grey, there: Grey, matches: Array, window: Window) -> Array:
    """(rows, columns, 2) places in `there` for a `window` of `here`.

    The matches give an affine map, and bend it near them. Optical flow then follows the body's other faces.
    """
    affine = np.linalg.lstsq(np.insert(matches[:, :2], 2, 1, axis=1), matches[:, 2:])[0]
    places = cv2.transform(_grid(window), affine.T)
    places += _spread(matches[:, :2], matches[:, 2:] - matches[:, :2] @ affine[:2] - affine[2], window)
    return _refined(here[window], there, places)


def backdrop_warp(here: Grey, there: Grey, backdrop: Backdrop) -> Array:
    """The same for all of `here`. Flow counts only where parallax explains it."""
    grid = _grid(np.s_[0 : here.shape[0], 0 : here.shape[1]])
    plane = transformed(backdrop.H, grid.reshape(-1, 2)).reshape(grid.shape)
    if backdrop.max_parallax < backdrop.settings.tolerance:
        return plane
    flowed = _refined(here, there, plane)
    coarse = np.dstack([grid, flowed])[::4, ::4]
    still = backdrop.explains(coarse.reshape(-1, 4)).reshape(coarse.shape[:2])
    return cv2.copyTo(flowed, cv2.resize(still.view(np.uint8), here.shape[::-1]), plane)


def _grid(window: Window) -> Array:
    rows, columns = (np.arange(side.start, side.stop, dtype=np.float32) for side in window)
    return cv2.merge(np.meshgrid(columns, rows))


def _spread(pixels: Array, values: Array, window: Window) -> Array:
    """`values` all over `window`, each place taking most from the nearest `pixels`."""
    grid = _grid(window)
    coarse = cv2.resize(grid, None, fx=1 / 16, fy=1 / 16)
    offsets = coarse.reshape(-1, 1, 2) - pixels.astype(np.float32)
    weights = (offsets[..., 0] ** 2 + offsets[..., 1] ** 2 + _PATCH**2) ** -2
    spread = (weights @ values / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return np.asarray(cv2.resize(spread.reshape(coarse.shape), grid.shape[1::-1]))


def _refined(here: Grey, there: Grey, places: Array) -> Array:
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(1)
    search.setVariationalRefinementIterations(0)
    warped = cv2.remap(there, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    flow = search.calc(np.ascontiguousarray(here), warped, np.zeros_like(places))
    flow += _grid(np.s_[0 : here.shape[0], 0 : here.shape[1]])
    return cv2.remap(places, flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
