from dataclasses import replace

import numpy as np
import pytest

from jostle.geometry.transforms import displacement, inverse
from jostle.segmentation.bodies import MoveSettings, find_change
from jostle.segmentation.pixels import overlap, pixel_labels
from jostle.segmentation.scene import Scene, SceneSettings
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame
from tests.segmentation.tabletop import CAMERA, Box, render, true_motion, viewpoint

LEFT, RIGHT = Box(1, -0.12, 0.0, 0.3), Box(2, 0.12, 0.05, -0.2)
FLAT = (0.2, 0.15, 0.04)


def pixel_mask(scene, cells):
    return pixel_labels(scene.with_objects(cells)) > 0


def compare(before, after):
    rng = np.random.default_rng(0)
    scenes = [Scene.from_frame(frame, SceneSettings(), rng) for frame in (before, after)]
    return find_change(*scenes, MoveSettings(), rng)


def assert_finds_the_moves(boxes_before, boxes_after, end=None, min_iou=0.88, **conditions):
    before, masks_before = render(boxes_before, **conditions)
    after, masks_after = render(boxes_after, end, number=1, **conditions)
    change = compare(before, after)
    moved = [i for i, (a, b) in enumerate(zip(boxes_before, boxes_after, strict=True)) if a != b]
    assert len(change.bodies) == len(moved)
    for i in moved:
        body = max(
            change.bodies, key=lambda b: overlap(pixel_mask(change.before.scene, b.before), masks_before[i])
        )
        for mask, truth in (
            (pixel_mask(change.before.scene, body.before), masks_before[i]),
            (pixel_mask(change.after.scene, body.after), masks_after[i]),
        ):
            assert overlap(mask, truth) > min_iou
            assert truth[mask].mean() > 0.96
        error = inverse(true_motion(boxes_before[i], boxes_after[i], end)) @ body.T_after_before
        assert body.rotation_known
        assert displacement(error, change.before.scene.surface.points[body.before]) < 0.003


@pytest.mark.parametrize("push", [(0.015, 0, 0), (0.05, -0.03, 0.5), (0, 0, -0.7), (-0.05, 0.3, -0.3)])
def test_a_pushed_box_is_cut_out_with_its_motion(push):
    assert_finds_the_moves([LEFT, RIGHT], [LEFT.pushed(*push), RIGHT])


def test_two_boxes_that_move_differently_are_two_bodies():
    assert_finds_the_moves([LEFT, RIGHT], [LEFT.pushed(0, 0.04), RIGHT.pushed(0.015, 0.04)])


@pytest.mark.parametrize("print_seed", [2, None])
def test_a_box_is_split_from_a_neighbour_that_it_stood_flush_with(print_seed):
    left, right = Box(1, -0.06, 0), Box(print_seed, 0.06, 0)
    assert_finds_the_moves([left, right], [left.pushed(-0.04, -0.02, 0.2), right], min_iou=0.85)


def test_the_top_of_a_stack_moves_without_the_bottom():
    bottom, top = Box(1, 0, 0, size=FLAT), Box(2, 0, 0, z=0.04, size=(0.12, 0.09, 0.03))
    assert_finds_the_moves([bottom, top], [bottom, top.pushed(0.025, 0.01, 0.3)])


def test_a_box_seen_on_both_sides_of_a_post_is_one_body():
    wide, post = Box(1, 0, 0.08, size=(0.24, 0.05, 0.1)), Box(2, 0, -0.05, size=(0.04, 0.04, 0.26))
    assert_finds_the_moves([wide, post], [wide.pushed(0.02, 0.02, 0.1), post], min_iou=0.85)


def test_one_of_two_copies_moves():
    copy = replace(RIGHT, print_seed=LEFT.print_seed)
    assert_finds_the_moves([LEFT, copy], [LEFT.pushed(0.02, -0.05, -0.3), copy])


def test_the_camera_may_move_too():
    assert_finds_the_moves([LEFT, RIGHT], [LEFT.pushed(0.03, -0.04, 0.3), RIGHT], viewpoint(0.04, 0.05, 0.03))


def test_the_only_box_on_a_plain_table_moved_and_not_the_camera():
    assert_finds_the_moves([LEFT], [LEFT.pushed(0.05)], grain=0)


def test_noisy_depth_is_smoothed_more():
    assert_finds_the_moves([LEFT, RIGHT], [LEFT.pushed(0.04, 0, 0.3), RIGHT], min_iou=0.8, depth_noise=0.005)


@pytest.mark.parametrize(
    "camera",
    [
        CAMERA.resized(320, 240),
        Camera(961, 541, 700, 700, 470, 280),
        replace(CAMERA, distortion=(-0.3, 0.1, 0, 0)),
        replace(CAMERA, distortion=(0.02, -0.01, 0, 0), fisheye=True),
    ],
)
def test_masks_are_in_the_pixels_of_any_camera(camera):
    assert_finds_the_moves([LEFT, RIGHT], [LEFT.pushed(-0.06, 0, 0.2), RIGHT], min_iou=0.85, camera=camera)


@pytest.mark.parametrize(
    ("boxes", "conditions"),
    [
        pytest.param([LEFT, RIGHT], {}, id="noise"),
        pytest.param([LEFT, RIGHT], {"light": np.array([0.6, 0.5, 0.4])}, id="light"),
        pytest.param([LEFT, RIGHT], {"T_world_camera": viewpoint(0.05, 0.06, -0.04)}, id="camera"),
        pytest.param([LEFT, RIGHT], {"T_world_camera": viewpoint(0.012)}, id="camera slides"),
        pytest.param([LEFT.pushed(0.003), RIGHT], {}, id="nudge"),
        pytest.param([LEFT], {}, id="one left"),
        pytest.param([LEFT, RIGHT, Box(3, 0, -0.12)], {}, id="one arrived"),
        pytest.param([LEFT, RIGHT, Box(1, 0.02, -0.12, 0.3)], {}, id="a copy arrived"),
        pytest.param([LEFT, Box(3, 0.1, -0.05)], {}, id="one swapped"),
    ],
)
def test_nothing_moved(boxes, conditions):
    assert compare(render([LEFT, RIGHT])[0], render(boxes, number=1, **conditions)[0]).bodies == ()


def test_on_a_plain_table_separate_boxes_that_all_move_alike_mean_that_the_camera_did():
    before, after = (
        render([LEFT, RIGHT], grain=0)[0],
        render([LEFT, RIGHT], viewpoint(0.04), number=1, grain=0)[0],
    )
    assert compare(before, after).bodies == ()


def test_known_camera_poses_settle_what_a_plain_table_cannot():
    frames = [
        replace(render([LEFT], pose, grain=0)[0], T_world_camera=pose)
        for pose in (viewpoint(), viewpoint(0.04))
    ]
    assert compare(*frames).bodies == ()


@pytest.mark.parametrize("size", [(1, 1), (5, 3), (64, 48)])
@pytest.mark.parametrize("depth", [np.nan, 1.0])
def test_black_tiny_or_depthless_frames_have_no_bodies(size, depth):
    frame = Frame(np.zeros((*size[::-1], 3), np.uint8), np.full(size[::-1], depth), CAMERA.resized(*size))
    assert compare(frame, frame).bodies == ()


def test_glare_leaves_no_hole_in_a_mask():
    before, (truth,) = render([LEFT])
    row, column = np.argwhere(truth).mean(axis=0).astype(int)
    before.depth[row - 6 : row + 6, column - 6 : column + 6] = np.nan
    change = compare(before, render([LEFT.pushed(0.04)], number=1)[0])
    assert pixel_mask(change.before.scene, change.bodies[0].before)[row, column]
