"""The shape of a view: its outline in the picture, and its solid form in metres."""

import math

import cv2
import numpy as np

from jostle.recognition.naming.histograms import Axis, joint_histogram, signed_axis
from jostle.recognition.view import View
from jostle.runtime.arrays import Array, Mask, Points

_REACHES = (5, 14, 36)
"""Steps along the rim of a thumbnail, for the bends of a handle, of a corner and of the whole."""

_BEND_BINS = 7
OUTLINE_LENGTH = _BEND_BINS ** len(_REACHES)

_GRID = 32
"""Root of the number of points in a form."""

_SMOOTHING = 1.4
"""Of the points, in [steps of the grid]."""

_MIN_MEASURED = 0.5
"""Share of the mask that must have depth. With less, as on glass, the form would be that of a fragment."""

_SHORTEST = 0.01
"""In [m]: the middle of the first bin of distances. Each next one is 18% longer, up to 1.25 m."""

_DISTANCE_BINS, _ANGLE_BINS = 30, 5
FORM_LENGTH = _DISTANCE_BINS * _ANGLE_BINS

_PAIRS = np.random.default_rng(0).random((2, 2500))


def describe_outline(mask: Mask) -> Array:
    """A histogram of how the rim bends, near and far."""
    rims = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    rim = max(rims, key=len).reshape(-1, 2) @ np.array([1, 1j])
    steps, reaches = np.arange(len(rim)), np.array(_REACHES)[:, None]
    rim = rim.take(steps + np.arange(-2, 3)[:, None], mode="wrap").mean(axis=0)
    ahead, behind = rim.take(steps + reaches, mode="wrap") - rim, rim - rim.take(steps - reaches, mode="wrap")
    return joint_histogram(
        *(signed_axis(bends, 0.25, 1.2, _BEND_BINS) for bends in np.angle(ahead * behind.conj()))
    )


def describe_form(view: View) -> Array:
    """A histogram of the distance between two points and the angle between their normals.

    It is all zeros where there is too little depth.
    """
    points, normals = _surface(view)
    if len(points) == 0:
        return np.zeros(FORM_LENGTH, np.float32)
    a, b = (_PAIRS * len(points)).astype(np.intp)
    chords = points.take(a, axis=0) - points.take(b, axis=0)
    distances = np.sqrt(_dots(chords, chords)).clip(_SHORTEST)
    angles = np.arccos(_dots(normals.take(a, axis=0), normals.take(b, axis=0)).clip(-1, 1))
    return joint_histogram(
        Axis(6 * np.log(distances / _SHORTEST), _DISTANCE_BINS),
        Axis(2 * angles, _ANGLE_BINS),
        Axis(angles, 1),
    )


def _surface(view: View) -> tuple[Points, Array]:
    """Smoothed points on a coarse grid, and their normals."""
    none = np.empty((0, 3)), np.empty((0, 3))
    if view.depth is None or view.camera is None:
        return none
    step = max(math.sqrt(np.count_nonzero(view.mask)) / _GRID, 1)
    rows, columns = (np.arange(0, length, step).astype(np.intp) for length in view.mask.shape)
    depth, mask = view.depth[rows][:, columns], view.mask[rows][:, columns]
    known = mask & np.isfinite(depth)
    if np.count_nonzero(known) < _MIN_MEASURED * np.count_nonzero(mask) or not known.any():
        return none
    y, x = np.nonzero(known)
    grid = np.zeros((*known.shape, 4), np.float32)
    grid[y, x, :3], grid[y, x, 3] = view.camera.backproject(np.c_[columns[x], rows[y]], depth[y, x]), 1
    smooth = cv2.GaussianBlur(grid, (9, 9), _SMOOTHING, borderType=cv2.BORDER_CONSTANT)
    points = smooth[..., :3] / (smooth[..., 3:] + 1e-9)
    normals = np.cross(cv2.Sobel(points, -1, 1, 0)[y, x], cv2.Sobel(points, -1, 0, 1)[y, x])
    return points[y, x], normals / np.sqrt(_dots(normals, normals) + 1e-30)[:, None]


def _dots(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", a, b))
