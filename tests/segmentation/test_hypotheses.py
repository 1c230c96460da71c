from dataclasses import replace

import cv2
import numpy as np
import pytest

import jostle
from benchmarks import hypotheses
from jostle.segmentation.pixels import overlap
from jostle.sim.groceries import groceries
from jostle.sim.mesh import Body
from jostle.sim.rendering import look_at
from jostle.sim.shapes import ball, box, can, plain, printed, slab, wood
from jostle.sim.tabletop import Tabletop, room, standing
from tests.segmentation.things import BALL, CARTON, PLAIN_CAN, POT, TEA, at, masks_of, table


def assert_one_hypothesis_each(scene, min_iou=0.85):
    shot = scene.photograph(0)
    result = jostle.segment(shot.frame)
    assert len(result.objects) == len(scene.objects)
    ids, ious = zip(*(masks_of(result, shot, n) for n in range(len(scene.objects))), strict=True)
    assert min(ious) > min_iou
    return [result.objects[id - 1] for id in ids]


def test_each_object_gets_a_mask_a_box_and_a_shape_and_the_room_gets_none():
    found = assert_one_hypothesis_each(table(at(TEA, -0.15, 0, 0.5), at(PLAIN_CAN, 0, 0), at(BALL, 0.15, 0)))
    assert [thing.shape for thing in found] == ["plane", "cylinder", "sphere"]
    assert found[0].box[2] < found[1].box[0] < found[1].box[2] < found[2].box[0]
    assert {(t.state, t.moved, t.T_after_before, t.rotation_known) for t in found} == {
        ("seen", None, None, False)
    }


def test_objects_that_touch_or_are_stacked_are_apart():
    flat = box((0.2, 0.15, 0.04), printed(5))
    assert_one_hypothesis_each(table(at(flat, 0, 0), at(PLAIN_CAN, 0.02, 0, z=0.04), at(BALL, -0.14, -0.02)))


def test_an_object_may_hang_over_the_edge_of_the_table():
    scene = table(at(TEA, 0, 0.44), at(BALL, 0.2, 0.42))
    assert_one_hypothesis_each(replace(scene, T_world_camera=look_at((0, -0.1, 0.45), (0, 0.42, 0.05))))


def test_both_levels_of_a_shelf_are_searched():
    boards = [Body(slab(1.0, 0.3, 0.02, wood(1)), standing(0, 0, z=z)) for z in (0, 0.22)]
    back = Body(box((1.0, 0.02, 0.6), plain((200, 200, 190))), standing(0, 0.16))
    scene = table(at(PLAIN_CAN, -0.1, -0.08), at(TEA, 0.1, 0, z=0.22), at(BALL, -0.15, 0, z=0.22))
    view = look_at((0, -0.75, 0.5), (0, 0, 0.17))
    assert_one_hypothesis_each(replace(scene, furniture=(*boards, back), T_world_camera=view), min_iou=0.8)


def test_what_stands_on_the_floor_beside_a_table_is_left_out():
    scene = replace(table(at(TEA, 0.4, 0)), T_world_camera=look_at((0.4, -0.5, 0.6), (0.6, 0, 0)))
    bin_ = at(can(0.12, 0.3, plain((40, 40, 40))), 1.1, 0.4, z=-0.72)
    assert_one_hypothesis_each(replace(scene, furniture=(*scene.furniture, bin_)))


@pytest.mark.parametrize("roll", [np.pi / 2, np.pi])
def test_the_camera_need_not_be_upright(roll):
    scene = table(at(TEA, -0.08, 0, 0.5), at(BALL, 0.08, 0))
    assert_one_hypothesis_each(replace(scene, T_world_camera=scene.T_world_camera @ standing(0, 0, roll)))


def test_the_inside_the_outside_and_the_bottom_of_a_pot_are_one():
    assert_one_hypothesis_each(table(at(POT, 0, -0.1)), min_iou=0.9)


def test_a_pot_is_not_the_inside_of_a_box_of_its_height_in_front():
    assert_one_hypothesis_each(
        table(at(POT, 0, 0), at(box((0.1, 0.04, 0.06), plain((200, 60, 40))), 0, -0.125))
    )


def test_a_box_on_both_sides_of_a_post_is_one_but_two_boxes_are_two():
    post = at(can(0.02, 0.25, plain((30, 160, 60))), 0, -0.08)
    assert_one_hypothesis_each(table(at(box((0.24, 0.05, 0.1), printed(3)), 0, 0.05), post))
    assert_one_hypothesis_each(table(at(TEA, -0.07, 0.04, 0.5), at(CARTON, 0.06, 0.12), post))


def test_a_smoothing_sensor_leaves_no_rim_of_table_and_no_ripples():
    shot = table(at(ball(0.05, plain((40, 60, 200))), 0, 0)).photograph(0)
    fat = cv2.erode(np.nan_to_num(shot.frame.depth, nan=9), np.ones((9, 9)))
    ripples = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 0.04, fat.shape), (0, 0), 5)
    result = jostle.segment(replace(shot.frame, depth=cv2.GaussianBlur(fat, (0, 0), 1) + ripples))
    assert len(result.objects) == 1
    assert overlap(result.mask(1), shot.labels == 1) > 0.85


def test_an_empty_table_has_no_objects():
    result = jostle.segment(table().photograph(0).frame)
    assert result.objects == () and not result.frames[0].labels.any()


def test_depth_that_is_all_noise_breaks_nothing():
    frame = table().photograph(0).frame
    rng, size = np.random.default_rng(0), frame.depth.shape[::-1]
    blocks = [
        cv2.resize(rng.uniform(0.5, 1.0, (30, 40)), size, interpolation=cv2.INTER_NEAREST) for _ in "ab"
    ]
    assert not any(
        t.rotation_known and t.moved for t in jostle.segment(replace(frame, depth=d) for d in blocks).objects
    )


def test_real_clutter_is_cut_as_people_labelled_it(data):
    scenes = [hypotheses.osd_scene(data, name) for name in ("learn31", "learn36", "test50", "test64")]
    assert np.mean([hypotheses.overlap_f(jostle.segment(f).frames[0].labels, t) for f, t in scenes]) > 0.95


def test_a_small_crowded_table_is_found_before_a_wall_that_fills_most_of_the_view():
    furniture = Body(slab(0.6, 0.5, 0.03, wood(0)), np.eye(4)), *room(0)[1:]
    crowd = Tabletop.scattered(groceries()[:7], 3, (0.2, 0.12))
    crowd = replace(crowd, furniture=furniture, T_world_camera=look_at((0, -0.45, 0.42), (0, 0.3, 0.06)))
    assert len(jostle.segment(crowd.photograph(0).frame).objects) >= 6
