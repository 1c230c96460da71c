import numpy as np
import pytest

from jostle.sensing.camera import Camera
from jostle.sensing.surface import Surface

CAMERA = Camera(640, 480, 525.0, 525.0, 319.5, 239.5)
GREY = np.full((480, 640, 3), 128, np.uint8)
NORMAL = np.array([0.2, -0.6, -0.8]) / np.linalg.norm([0.2, -0.6, -0.8])


def slope(noise=0.0):
    rays = CAMERA.backproject(np.indices((480, 640))[::-1].reshape(2, -1).T)
    depth = -0.6 / (rays @ NORMAL) + np.random.default_rng(0).normal(0, noise, len(rays))
    return depth.reshape(480, 640).astype(np.float32)


def test_a_plane_gives_its_points_and_its_normal():
    depth = slope()
    surface = Surface.from_depth(GREY, depth, CAMERA)
    assert np.allclose(surface.depth, depth.reshape(240, 2, 320, 2).mean(axis=(1, 3)))
    assert np.allclose(surface.points @ NORMAL, -0.6, atol=1e-4)
    assert np.allclose(surface.normals, NORMAL, atol=0.01)


@pytest.mark.parametrize("noise", [0.001, 0.004, 0.008])
def test_normals_stay_steady_as_the_noise_grows(noise):
    surface = Surface.from_depth(GREY, slope(noise), CAMERA)
    assert np.median(np.arccos(np.minimum(surface.normals @ NORMAL, 1))) < 0.07


def test_no_point_floats_between_two_surfaces_or_fills_a_hole():
    depth = np.full((480, 640), 1.0, np.float32)
    depth[:, :301], depth[100:120, 400:420] = 0.8, np.nan
    surface = Surface.from_depth(GREY, depth, CAMERA)
    assert np.allclose(np.abs(surface.points[surface.valid][:, 2] - 0.9), 0.1, atol=1e-4)
    assert (~surface.valid).sum() == 100
