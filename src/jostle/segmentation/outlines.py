"""Outlines for stereo, whose depth is blurred at edges but lies exactly on the picture that has them."""

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Mask, Rgb
from jostle.segmentation.labels import without_crumbs
from jostle.sensing.surface import Surface

_LOGS = np.log(np.arange(256, dtype=np.float32) + 4)
"""Barely raised, so that a shadow changes no ratio of two colours."""

_TO_HUES_AND_BRIGHTNESS = np.array([[1, -1, 0], [0, -1, 1], [1 / 3, 1 / 3, 1 / 3]], np.float32)

_SCATTERS, _SHADOW = 3.5, 0.6
"""How far the table's colour reaches in standard deviations, and further in the logarithm of brightness."""

_MAX_HUE_SCATTER = 0.1
"""A background that varies more has no one colour."""

_RIM = 5
"""In cells: how far matching spreads an object over the table beside it."""

_DOUBT = 3
"""In [px], on each side of an outline."""

_REACH = 10
"""In [px]: how far an object may grow into what has no depth."""


def without_table(surface: Surface, background: Mask, objects: Array) -> Array:
    """`objects`, less their outer cells of the table's colour, unless that colour goes on inside."""
    background = background & (objects == 0)  # The bottom of a bowl is both.
    table = _table_coloured(surface, background)
    inner = _cores(objects.astype(np.uint16), _RIM) > 0
    wooden = cv2.dilate(cv2.erode((inner & table).view(np.uint8), _disc(1)), _disc(_RIM + 2))
    count, parts = cv2.connectedComponents(((table > wooden) | background).view(np.uint8), connectivity=4)
    outside = np.bincount(parts[background], minlength=count) > 0
    return without_crumbs(objects * ~outside.take(parts))


def snapped_to_edges(labels: Array, rgb: Rgb, background: Mask) -> Array:
    """Each outline moves to the strongest edge of colour that is near. `background` may be of any size."""
    beyond = int(labels.max()) + 1
    covered = (labels > 0).view(np.uint8)
    seen = cv2.resize(background.view(np.uint8), labels.shape[::-1], interpolation=cv2.INTER_NEAREST)
    cores = _cores(labels, _DOUBT)
    thin = np.bincount(cores[cores > 0], minlength=beyond) == 0
    seeds = np.where(thin.take(labels), labels, cores).astype(np.int32)
    far = cv2.dilate(covered, np.ones((2 * _REACH + 1,) * 2, np.uint8)) == 0
    seeds[far | (seen > cv2.dilate(covered, _disc(1)))] = beyond
    return np.asarray(_without_ridges(cv2.watershed(rgb, seeds), rgb, labels) % beyond, labels.dtype)


def _cores(labels: Array, radius: int) -> Array:
    return np.asarray(labels * (cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, _disc(radius)) == 0))


def _table_coloured(surface: Surface, background: Mask) -> Mask:
    small = cv2.resize(surface.picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    colours = cv2.transform(cv2.LUT(small, _LOGS), _TO_HUES_AND_BRIGHTNESS)
    sample = colours[::4, ::4][background[::4, ::4]]
    if len(sample):
        middle = np.median(sample, axis=0)
        scatter = 1.4826 * np.median(np.abs(sample - middle), axis=0) + 0.005
        if scatter[:2].max() < _MAX_HUE_SCATTER:
            reach = _SCATTERS * scatter.astype(float)
            return cv2.inRange(colours, middle - reach - (0, 0, _SHADOW), middle + reach) > 0
    return np.zeros(background.shape, bool)


def _without_ridges(basins: Array, rgb: Rgb, labels: Array) -> Array:
    """The watershed leaves −1 between basins and round the picture. Those follow their likest neighbour."""
    rows, columns = np.array(np.nonzero(basins[1:-1, 1:-1] < 0)) + 1
    around = rows + np.array([[-1], [1], [0], [0]]), columns + np.array([[0], [0], [-1], [1]])
    gaps = np.abs(rgb[around].astype(int) - rgb[rows, columns]).sum(axis=2) + 1000 * (basins[around] < 0)
    basins[rows, columns] = basins[around][gaps.argmin(axis=0), np.arange(len(rows))]
    return np.where(basins > 0, basins, labels)


def _disc(radius: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
