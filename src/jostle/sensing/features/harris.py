"""Harris corners, and SIFT descriptors of one size."""

from dataclasses import dataclass

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Grey, Pixels

_BINS = 36
_REACH = 7
"""In [px]: of the gradients that decide a corner's direction."""


@dataclass(frozen=True)
class HarrisSettings:
    most: int = 3000
    spacing: float = 2.0
    """In [px]."""
    min_strength: float = 0.7
    """In [grey levels / px], in the weaker direction. Just above what noise of 2 levels leaves."""
    cell: float = 4.0
    """In [px]: the side of each of a descriptor's 4×4 cells."""


def find_harris(grey: Grey, settings: HarrisSettings) -> Pixels:
    """Whole pixels, the strongest first."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (5, 5), 0.7)
    strong = cv2.cornerMinEigenVal(smooth, 3) > 4 * settings.min_strength**2  # OpenCV doubles the gradients.
    corners = cv2.goodFeaturesToTrack(
        smooth, settings.most, 1e-7, settings.spacing, mask=strong.view(np.uint8), useHarrisDetector=True
    )
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


def describe_sift(grey: Grey, pixels: Pixels, angles: Array, settings: HarrisSettings) -> Array:
    """(n, 128) descriptors of unit length, each turned by its angle in [rad]."""
    if len(pixels) == 0:
        return np.empty((0, 128), np.float32)
    places = np.column_stack([pixels, np.degrees(angles) % 360]).tolist()
    keypoints = [cv2.KeyPoint(x, y, settings.cell / 1.5, angle) for x, y, angle in places]
    histograms = cv2.SIFT.create(sigma=1.0).compute(grey, keypoints)[1]
    return np.asarray(histograms / np.maximum(np.linalg.norm(histograms, axis=1, keepdims=True), 1))


def main_directions(grey: Grey, pixels: Pixels) -> Array:
    """The commonest direction of the gradients around each pixel, in [rad]. OpenCV's SIFT assigns none."""
    smooth = np.pad(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.2), _REACH, "edge")
    length, angle = cv2.cartToPolar(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    v, u = np.indices((2 * _REACH + 1,) * 2).reshape(2, -1)
    columns, rows = np.rint(pixels).astype(int).T[..., None]
    weights = length[rows + v, columns + u] * np.exp(-2 * ((v - _REACH) ** 2 + (u - _REACH) ** 2) / _REACH**2)
    bins = np.rint(angle[rows + v, columns + u] * _BINS / (2 * np.pi)).astype(int) % _BINS
    bins += _BINS * np.arange(len(pixels))[:, None]
    counts = np.bincount(bins.ravel(), weights.ravel(), _BINS * len(pixels)).reshape(-1, _BINS)
    blurred = sum((3 - abs(shift)) * np.roll(counts, shift, axis=1) for shift in range(-2, 3))
    return np.asarray(np.argmax(blurred, axis=1) * 2 * np.pi / _BINS)
