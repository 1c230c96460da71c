import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from jostle.sensing.corners import BORDER, Corners, find_corners, strongest
from jostle.sensing.descriptors import GradientHistograms, Intensities
from jostle.sensing.patches import as_rows, sample_patches
from jostle.sensing.pyramid import Layers, octaves
from jostle.sim.artwork import printed_package


def layers_of(grey):
    layers = Layers.blank([grey.shape[::-1]])
    layers.layer(0)[:] = grey
    return layers


def corners_at(pixels):
    return Corners(np.zeros(len(pixels), np.int64), np.float32(pixels), np.ones(len(pixels), np.float32))


def described(descriptor, grey, pixels):
    layers, corners = layers_of(grey), corners_at(pixels)
    return descriptor.describe(layers, corners, descriptor.axes(layers, corners))


@pytest.fixture(scope="module")
def grey():
    return cv2.cvtColor(printed_package(np.random.default_rng(2)), cv2.COLOR_RGB2GRAY)


def test_corners_are_the_peaks_of_the_smaller_eigenvalue():
    grey = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (60, 83), np.uint8), (0, 0), 1.2)
    gx, gy = (cv2.Sobel(grey, cv2.CV_64F, dx, 1 - dx) / 8 for dx in (1, 0))
    window = np.array([1, 4, 6, 4, 1]) / 16
    xx, xy, yy = (cv2.sepFilter2D(product, -1, window, window) for product in (gx * gx, gx * gy, gy * gy))
    eigen = np.linalg.eigvalsh(np.stack([xx, xy, xy, yy], axis=2).reshape(60, 83, 2, 2))[..., 0]
    peak = (eigen == cv2.dilate(eigen, np.ones((3, 3)))) & (eigen > 1.5**2)
    rows, columns = np.argwhere(peak[BORDER:-BORDER, BORDER:-BORDER]).T + BORDER
    corners = find_corners(layers_of(grey), min_strength=1.5)
    assert len(rows) > 30
    np.testing.assert_allclose(corners.pixels, np.c_[columns, rows], atol=0.5)
    np.testing.assert_allclose(corners.strength**2, eigen[rows, columns], rtol=1e-3)


def test_a_straight_edge_has_no_corner():
    assert len(find_corners(layers_of(np.uint8(200 * (np.indices((50, 50))[1] > 20))), 1.0).layer) == 0


def test_each_level_keeps_its_strongest(grey):
    corners = find_corners(octaves(np.dstack([grey] * 3)), 1.0)
    kept = strongest(corners, np.array([50, 20, 0, 0, 0]), evenness=0.0)
    assert np.bincount(kept.layer).tolist() == [50, 20]
    assert kept.strength[:50].min() == np.sort(corners.strength[corners.layer == 0])[-50]


@given(st.integers(0, 2**32 - 1), st.integers(1, 70), st.integers(2, 14))
def test_patches_are_bilinear_samples_that_repeat_the_border(seed, count, side):
    rng = np.random.default_rng(seed)
    grey = rng.integers(0, 256, rng.integers(1, 40, 2), np.uint8)
    centres, axes = rng.uniform(-10, 50, (count, 2)), rng.normal(0, 1.5, (count, 2, 2))
    patches = as_rows(sample_patches(layers_of(grey), np.zeros(count, int), centres, axes, side), count)
    steps = np.indices((side, side))[::-1].reshape(2, -1) - (side - 1) / 2
    x, y = (centres[..., None] + axes @ steps).transpose(1, 0, 2)
    np.testing.assert_allclose(patches, map_coordinates(grey, (y, x), float, 1, "nearest"), atol=0.02)


@pytest.mark.parametrize("descriptor", [Intensities(), GradientHistograms()])
def test_neither_gain_nor_offset_changes_a_descriptor(descriptor, grey):
    """The paper's unit energy alone cancels only the gain."""
    pixels = strongest(find_corners(layers_of(grey), 4.0), np.array([40]), 0.0).pixels
    dim = grey // 4
    ours, theirs = described(descriptor, dim, pixels), described(descriptor, 2 * dim + 100, pixels)
    np.testing.assert_allclose(np.linalg.norm(ours, axis=1), 1, atol=1e-3)
    np.testing.assert_allclose(ours, theirs, atol=0.01)


def test_histograms_turn_with_the_picture(grey):
    x, y = strongest(find_corners(layers_of(grey), 4.0), np.array([60]), 0.0).pixels.T
    upright = described(GradientHistograms(), grey, np.c_[x, y])
    turned = described(GradientHistograms(), np.rot90(grey), np.c_[y, grey.shape[1] - 1 - x])
    assert ((upright @ turned.T).argmax(axis=1) == np.arange(60)).all()
    assert (upright * turned).sum(axis=1).min() > 0.99
