from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from benchmarks.stereo import Pair, measure_pair
from jostle import Camera, Frame, InputError, Rig
from jostle.geometry.transforms import from_rotation_translation, rotation_from_vector
from jostle.sensing.features.extraction import find_features
from jostle.sensing.features.regions import RegionSettings, find_regions
from jostle.sensing.stereo.aggregation import _aggregate
from jostle.sensing.stereo.pair import StereoSettings
from jostle.sensing.stereo.refinement import smoothed
from jostle.sim.mesh import Body
from jostle.sim.rendering import render
from jostle.sim.shapes import box, can, printed, slab, wood
from jostle.sim.tabletop import Tabletop, standing

CAMERA = Camera(400, 300, 400.0, 400.0, 199.5, 149.5)
TABLE = Tabletop(
    (
        Body(box((0.1, 0.06, 0.16), printed(1)), standing(-0.05, 0, 0.4)),
        Body(can(0.04, 0.12, printed(2)), standing(0.12, -0.05)),
    ),
    (
        Body(
            slab(
                2,
                3,
                0.03,
                cv2.GaussianBlur(
                    np.random.default_rng(0).integers(60, 220, (600, 400, 3), np.uint8), (0, 0), 0.6
                ),
            ),
            np.eye(4),
        ),
    ),
)


def eye(turn=(0, 0, 0), shift=(0.07, 0, 0)):
    return from_rotation_translation(rotation_from_vector(np.radians(turn)), np.array(shift))


def seen(T_left_eye, camera=CAMERA):
    exact = render(TABLE.objects + TABLE.furniture, camera, TABLE.T_world_camera @ T_left_eye, TABLE.light)
    return exact._replace(
        rgb=TABLE.sensor.colour(exact.rgb, 1, np.random.default_rng(int(1e3 * abs(T_left_eye[:3, 3]).sum())))
    )


@cache
def left():
    return seen(np.eye(4))


def stereo(T_left_right=None, right=CAMERA):
    T = eye() if T_left_right is None else T_left_right
    return Frame(left().rgb, camera=CAMERA, right=seen(T, right).rgb, rig=Rig(right, T))


def assert_close(depth, truth):
    """A pixel of disparity is 2 cm on the objects."""
    errors = abs(depth - truth)[100:-55, 80:-20]
    assert np.mean(errors < 0.02) > 0.9
    assert np.nanmedian(errors) < 0.004


@pytest.mark.parametrize(
    ("T_left_right", "right"),
    [
        (eye(), CAMERA),
        (eye((1, -6, 2), (0.07, 0.004, 0.005)), CAMERA),
        (eye(shift=(0, -0.07, 0)), CAMERA),
        (eye(shift=(-0.07, 0, 0)), Camera(560, 360, 440.0, 430.0, 250.0, 190.0)),
    ],
    ids=["parallel", "verged", "one above the other", "another camera on the other side"],
)
def test_depth_and_features_are_in_the_left_pictures_own_pixels(T_left_right, right):
    frame = stereo(T_left_right, right)
    assert_close(frame.depth, left().depth)
    features = find_features(frame)
    columns, rows = np.rint(features.pixels).astype(int).T
    errors = abs(features.points[:, 2] - left().depth[rows, columns])[rows > 100]
    assert len(errors) > 200
    assert np.mean(errors < 0.02) > 0.97
    assert np.median(errors) < 0.003


@pytest.mark.parametrize("fisheye", [False, True])
def test_lens_distortion_is_undone_for_matching_and_kept_in_the_result(fisheye):
    bent = replace(CAMERA, distortion=(0.2 + fisheye / 3, 0.05, 0.002, -0.002), fisheye=fisheye)
    grid = np.indices((300, 400)).reshape(2, -1).T[:, ::-1]
    straight = CAMERA.project(bent.backproject(grid)).reshape(300, 400, 2).astype(np.float32)
    rgb, right, truth = (
        cv2.remap(a, straight, None, cv2.INTER_LINEAR) for a in (left().rgb, seen(eye()).rgb, left().depth)
    )
    assert_close(Frame(rgb, camera=bent, right=right, rig=Rig(bent, eye())).depth, truth)


def test_a_pitch_and_a_light_that_the_calibration_does_not_know_are_corrected():
    right = (seen(eye((0.3, 0, 0))).rgb * (0.7, 0.75, 0.8)).astype(np.uint8)
    assert_close(replace(stereo(), right=right).depth, left().depth)


def test_large_pictures_are_matched_smaller_and_give_depth_at_their_own_size():
    depth = replace(stereo().pair, settings=StereoSettings(most_pixels=300 * 225)).depth()
    assert_close(depth, left().depth)


def test_objects_do_not_grow_into_their_background():
    objects = np.isin(left().labels, (1, 2))
    raised = (stereo().depth < left().depth - 0.03) & cv2.dilate(
        objects.view(np.uint8), np.ones((15, 15))
    ).view(bool)
    assert (raised & ~objects).sum() < 0.06 * objects.sum()


def test_depth_is_matched_once_and_again_for_another_rig():
    frame = stereo()
    assert replace(frame, number=3).depth is frame.depth
    assert_close(replace(frame, rig=Rig.from_baseline(CAMERA, 0.14)).depth / 2, left().depth)
    assert np.all(replace(frame, depth=np.ones((300, 400))).depth == 1)


@pytest.mark.parametrize(
    ("pictures", "cause"),
    [
        (lambda a, b: (b, a), "swapped: everything"),
        (lambda a, b: (a, a), "no parallax"),
        (lambda a, b: (a, b[::-1]), "do not match"),
        (lambda a, b: (a, np.roll(b, 25, axis=0)), "do not match"),
    ],
)
def test_pictures_that_are_no_pair_are_refused_once_depth_is_needed(pictures, cause):
    rgb, right = pictures(left().rgb, seen(eye()).rgb)
    frame = Frame(rgb, camera=CAMERA, right=right, rig=Rig(CAMERA, eye()), source="pair.png")
    assert "stereo" in repr(frame)
    with pytest.raises(InputError, match=f"pair.png.*{cause}"):
        _ = frame.depth


@pytest.mark.parametrize("size", [(1, 1), (40, 20), (200, 150)])
def test_blank_or_tiny_pictures_have_no_depth_and_no_features(size):
    camera, blank = Camera(*size, 200.0, 200.0, size[0] / 2, size[1] / 2), np.zeros(size[::-1], np.uint8)
    rgb, right = (
        blank + np.random.default_rng(eye).integers(7, size=blank.shape, dtype=np.uint8) for eye in (0, 1)
    )
    frame = Frame(rgb, camera=camera, right=right, rig=Rig.from_baseline(camera, 0.07))
    assert np.isnan(frame.depth).all()
    assert len(find_features(frame)) == 0


@pytest.mark.parametrize(
    ("T_left_right", "cause"),
    [
        (eye(shift=(63, 0, 0)), "63 m is impossible"),
        (np.eye(4), "0 m is impossible"),
        (eye(shift=(0, 0, 0.1)), "side by side"),
        (2 * eye(), "not a rotation"),
        (np.eye(3), "4×4"),
    ],
)
def test_an_impossible_rig_is_refused(T_left_right, cause):
    with pytest.raises(InputError, match=cause):
        Rig(CAMERA, T_left_right)


def test_the_aggregation_in_bytes_is_the_plain_recurrence():
    rng = np.random.default_rng(0)
    costs, steps, jumps = (
        rng.integers(*a, np.uint8) for a in [(0, 109, (9, 6, 70)), (10, 25, (10, 70)), (25, 101, (10, 70))]
    )
    total, apart = 4 * costs.astype(int), abs(np.arange(6)[:, None] - np.arange(6))[..., None]
    for back in (0, 1):
        path = np.zeros((6, 70), int)
        for row in range(9)[:: 1 - 2 * back]:
            change = np.select(
                [apart == 0, apart == 1], [0, steps[row + back].astype(int)], jumps[row + back]
            )
            penalty = (path + change).min(axis=1) - path.min(axis=0)
            total[row] += 3 * penalty
            path = costs[row] + penalty
    _aggregate(costs, np.empty_like(costs), steps, jumps)
    assert np.array_equal(costs, total // 8)


def test_a_real_pair_gives_exact_points_and_fewer_bad_pixels_than_sgbm(data):
    figures = measure_pair(Pair(data / "middlebury_stereo" / "ArtL"))
    assert figures["sparse"]["points"] >= 300
    assert figures["sparse"]["within_1px_percent"] >= 95
    assert figures["dense"]["bad_percent"] < figures["sgbm"]["bad_percent"]


def test_a_bare_table_comes_out_flat():
    bare = replace(TABLE, furniture=(Body(slab(2, 3, 0.03, wood(0, 0.02)), np.eye(4)),))
    rng, poses = np.random.default_rng(0), (bare.T_world_camera, bare.T_world_camera @ eye())
    exact = [render(bare.objects + bare.furniture, CAMERA, T, bare.light) for T in poses]
    rgb, right = (bare.sensor.colour(each.rgb, 1, rng) for each in exact)
    errors = abs(Frame(rgb, camera=CAMERA, right=right, rig=Rig(CAMERA, eye())).depth - exact[0].depth)
    assert np.mean(errors[200:, 80:] < 0.003) > 0.9


def test_smoothing_levels_terraces_and_keeps_jumps():
    rows, columns = np.indices((60, 60), np.float32)
    truth = 0.2 * rows + 5 * (columns > 30).astype(np.float32)
    assert abs(smoothed(0.8 * np.rint(truth) + 0.2 * truth) - truth)[6:-6].max() < 0.1


def test_a_region_has_the_centre_colour_and_axes_of_a_plain_patch_in_noise():
    rgb = np.full((480, 640, 3), 128, np.uint8)
    cv2.ellipse(rgb, (300, 200), (80, 40), 30, 0, 360, (160, 110, 128), -1)  # As bright as its ground.
    regions = find_regions(TABLE.sensor.colour(rgb, 1, np.random.default_rng(0)), RegionSettings())
    assert np.allclose(regions.pixels, [(300, 200)], atol=0.5)
    assert np.allclose(regions.colours, [(160, 110, 128)], atol=2)
    assert np.allclose(regions.axes, [(160, 80)], atol=5)
