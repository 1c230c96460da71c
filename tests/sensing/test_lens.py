from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle import Camera, Frame, InputError
from jostle.formats.orientation import Orientation
from jostle.geometry.transforms import apply, from_rotation_translation, inverse, rotation_from_vector
from jostle.sensing.lens import bent, straightened
from jostle.sensing.registration import registered

PLAIN = Camera(160, 120, 110, 108, 78, 61)
WIDE = replace(PLAIN, distortion=(-0.38, 0.115, 0.007, -0.001, 0))
FISHEYE = replace(PLAIN, distortion=(0.03, 0.01, -0.002, 0.0002), fisheye=True)
PIXELS = np.indices((120, 160))[::-1].reshape(2, -1).T


@pytest.mark.parametrize("camera", [WIDE, FISHEYE])
def test_every_pixel_comes_back_from_its_ray_and_from_the_pinhole(camera):
    assert np.abs(camera.project(camera.backproject(PIXELS, 2.0)) - PIXELS).max() < 0.01
    straight = camera.straighten(PIXELS)
    assert np.abs(camera.bend(straight) - PIXELS).max() < 0.01
    assert ((straight > -1) & (straight < (camera.pinhole.width, camera.pinhole.height))).all()


@given(st.floats(-3, 3), st.floats(-3, 3))
def test_a_fisheye_projects_as_opencv_does(x, y):
    point, still = np.array([[x, y, 1.0]]), np.zeros(3)
    theirs = cv2.fisheye.projectPoints(
        point[None], still, still, FISHEYE.matrix, np.array(FISHEYE.distortion)
    )
    assert np.allclose(FISHEYE.project(point), theirs[0][0], atol=1e-5)


def test_a_fisheye_that_sees_behind_itself_has_a_pinhole_of_bounded_size():
    camera = replace(FISHEYE, fx=45, fy=45)
    assert np.isfinite(camera.backproject(PIXELS)).all()
    assert (camera.pinhole.width, camera.pinhole.height) == (320, 320)


def test_a_fisheye_stays_one_when_it_is_resized_cropped_or_turned():
    turned = Orientation.from_exif(6).upright_camera(FISHEYE.resized(80, 60).cropped(2, 2, 70, 50))
    assert (turned.fisheye, turned.distortion) == (True, FISHEYE.distortion)
    assert Camera(**FISHEYE.as_json()) == FISHEYE
    assert "fisheye" not in WIDE.as_json()


@pytest.mark.parametrize("camera", [WIDE, FISHEYE])
def test_a_mask_survives_straightening_and_bending(camera):
    mask = np.zeros((120, 160), bool)
    mask[3:30, 120:157] = True
    assert (bent(straightened(mask, camera), camera) != mask).sum() < 20


def test_points_are_unknown_in_holes_and_outside_the_picture():
    depth = np.full((120, 160), 2.0)
    depth[5, 7] = 0
    frame = Frame(np.zeros((120, 160), np.uint8), depth, PLAIN)
    points = frame.points_at(np.array([[89.0, 61], [7.2, 4.9], [-1, 5], [160, 5], [np.nan, 0]]))
    assert np.allclose(points[0], (0.2, 0, 2))
    assert np.isnan(points[1:]).all()
    with pytest.raises(InputError, match="needs depth"):
        Frame(frame.rgb).points_at(PIXELS)


def card_before_a_slope(camera, T_world_camera):
    """The depth of each pixel, and the points in the world."""
    pixels = np.indices((camera.height, camera.width))[::-1].reshape(2, -1).T
    eye, rays = T_world_camera[:3, 3], camera.backproject(pixels) @ T_world_camera[:3, :3].T
    card, slope = (0.5 - eye[2]) / rays[:, 2], (1 - eye @ (0.2, 0, 1)) / (rays @ (0.2, 0, 1))
    depth = np.where((np.abs(eye + card[:, None] * rays)[:, :2] < 0.1).all(axis=1), card, slope)
    return depth.reshape(camera.height, camera.width).astype(np.float32), eye + depth[:, None] * rays


@pytest.mark.parametrize(
    ("sensor", "camera"),
    [
        (Camera(120, 90, 60, 60, 60, 44), PLAIN),
        (Camera(400, 300, 200, 200, 200, 150, (-0.1, 0.02, 0, 0)), WIDE),
        (Camera(200, 150, 105, 105, 100, 75, (0, 0, 0, 0), True), FISHEYE),
    ],
)
def test_registered_depth_is_what_the_colour_camera_would_measure(sensor, camera):
    T_camera_sensor = from_rotation_translation(rotation_from_vector((0.01, -0.03, 0.02)), (0.08, 0.01, 0.02))
    depth = registered(card_before_a_slope(sensor, T_camera_sensor)[0], sensor, camera, T_camera_sensor)
    truth, points = card_before_a_slope(camera, np.eye(4))
    theirs = apply(inverse(T_camera_sensor), points)
    x, y = np.rint(sensor.project(theirs)).clip(0, (sensor.width - 1, sensor.height - 1)).astype(int).T
    hidden = (card_before_a_slope(sensor, T_camera_sensor)[0][y, x] < theirs[:, 2] - 0.2).reshape(truth.shape)
    assert hidden.sum() > 200
    assert np.isnan(depth[hidden]).mean() > 0.8
    assert (np.abs(depth - truth) < 0.01)[~hidden].mean() > 0.97
