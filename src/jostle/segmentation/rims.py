"""Peeling off the rim of background that a sensor which smooths depth leaves on an object."""

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Mask
from jostle.runtime.kernels import inlined, kernel
from jostle.segmentation.labels import without_crumbs
from jostle.sensing.surface import Surface, scatter

_SHARP = 1.95
"""The waviness of a sensor whose edges are as true as its registration with colour, such as a Kinect."""

_SAME = 0.25
"""The distance between logarithms of two colours, up to which they may be one material."""

_CONTRAST = 2.0
"""How many times as far from the object's colour as from that beyond a rim's colour is."""

_INSIDE = 6
"""In cells: how far in the object's own colour is read."""


def without_rims(surface: Surface, background: Mask, objects: Array) -> Array:
    """`objects`, less the outer cells that have the colour of what lies beyond rather than within."""
    if (rounds := _fattening(surface, background)) == 0:
        return objects
    beyond, peeled = surface.logarithms.copy(), objects
    for _ in range(rounds):
        peeled = _peeled(peeled, peeled.copy(), surface.logarithms, beyond)
    # The vote of each cell's neighbours evens out the whiskers and the notches.
    peeled = objects * (cv2.medianBlur((peeled > 0).view(np.uint8), 3) > 0)
    return without_crumbs(peeled)


def _fattening(surface: Surface, background: Mask) -> int:
    """In cells. Smoothing shows as waves on the table: far cells scatter more than near ones."""
    rows = np.where(background[::4], surface.depth[::4], np.float32(np.nan))
    near, far = (scatter(rows, rows * rows, apart) for apart in (2, 8))
    waviness = far / (near + 1e-4)
    return 0 if waviness < _SHARP else min(round(1.5 * waviness), _INSIDE)


@kernel
def _peeled(objects: Array, peeled: Array, colour: Array, beyond: Array) -> Array:
    """A peeled cell passes on the colour beyond it, so that peeling cannot creep up a gradient."""
    for y in range(_INSIDE, objects.shape[0] - _INSIDE):
        for x in range(_INSIDE, objects.shape[1] - _INSIDE):
            if objects[y, x] == 0:
                continue
            for dy, dx in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                if objects[y + dy, x + dx]:
                    continue
                inwards = 0.0
                for step in range(2, _INSIDE + 1):
                    inwards = max(inwards, _distance(colour, y, x, colour, y - step * dy, x - step * dx))
                if _distance(colour, y, x, beyond, y + dy, x + dx) < min(_SAME**2, inwards / _CONTRAST**2):
                    peeled[y, x] = 0
                    for c in range(3):
                        beyond[y, x, c] = beyond[y + dy, x + dx, c]
    return peeled


@inlined
def _distance(first: Array, y: int, x: int, second: Array, i: int, j: int) -> float:
    """Squared."""
    total = 0.0
    for c in range(3):
        total += (first[y, x, c] - second[i, j, c]) ** 2
    return total
