import weakref
from dataclasses import replace

import numpy as np
import pytest

import jostle
from jostle.geometry.transforms import (
    apply,
    from_rotation_translation,
    inverse,
    rotation_angle,
    rotation_from_vector,
)
from jostle.segmentation.dense import DenseMethod
from jostle.segmentation.grouping import GroupingSettings
from jostle.segmentation.scene import SceneSettings
from jostle.sensing.rig import Rig
from jostle.sim.mesh import Body
from jostle.sim.rendering import look_at
from jostle.sim.shapes import ball, box, plain, printed
from jostle.sim.tabletop import standing
from tests.segmentation.things import (
    BALL,
    CARTON,
    PLAIN_BOX,
    PLAIN_CAN,
    POT,
    PRINTED_CAN,
    TEA,
    at,
    masks_of,
    table,
)

BYSTANDER = at(CARTON, 0.17, 0.1, 0.3)


def watch(*scenes, **options):
    shots = [scene.photograph(0, number) for number, scene in enumerate(scenes)]
    return jostle.segment(*(shot.frame for shot in shots), **options), shots


def followed(result, shots, index, min_iou=0.8):
    """The one object that covers `objects[index]` in every frame."""
    ids, ious = zip(*(masks_of(result, shot, index, n) for n, shot in enumerate(shots)), strict=True)
    assert len(set(ids)) == 1 and min(ious) > min_iou
    return result.objects[ids[0] - 1]


def assert_motion(thing, first, last, index, tolerance=0.005):
    """The middle of the object is carried to the right place, and so is the rest if the rotation is known."""
    (mesh, start), (_, end) = first.objects[index], last.objects[index]
    T_true = inverse(first.T_world_camera) @ end @ inverse(start) @ first.T_world_camera
    middle = apply(inverse(first.T_world_camera) @ start, np.array([[0, 0, mesh.vertices[:, 2].max() / 2]]))
    assert thing.moved and thing.state == "moved"
    assert np.linalg.norm(apply(thing.T_after_before, middle) - apply(T_true, middle)) < tolerance
    assert not thing.rotation_known or rotation_angle(inverse(T_true) @ thing.T_after_before) < np.radians(4)


@pytest.mark.parametrize(
    ("mesh", "known"),
    [(TEA, True), (PRINTED_CAN, True), (PLAIN_BOX, False), (PLAIN_CAN, False), (BALL, False), (POT, False)],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_turn_of_60_degrees_is_followed_and_is_known_only_where_print_or_shape_fixes_it(mesh, known):
    before = table(at(mesh, -0.08, 0, -0.4), BYSTANDER)
    after = before.pushed(0, 0.04, -0.03, np.pi / 3)
    result, shots = watch(before, after)
    thing, bystander = followed(result, shots, 0), followed(result, shots, 1)
    assert_motion(thing, before, after, 0)
    assert thing.rotation_known == known
    assert (bystander.moved, bystander.state, len(result.objects)) == (False, "still", 2)
    assert np.array_equal(bystander.T_after_before, np.eye(4))


def test_a_printed_can_that_spins_in_place_moved_but_a_still_ball_may_have_spun():
    before = table(at(PRINTED_CAN, -0.1, 0), at(BALL, 0.03, 0), BYSTANDER)
    after = before.pushed(0, yaw=0.6)
    result, shots = watch(before, after)
    assert_motion(followed(result, shots, 0), before, after, 0)
    still = [followed(result, shots, n) for n in (1, 2)]
    assert [(thing.moved, thing.rotation_known) for thing in still] == [(False, False), (False, True)]


def test_a_tiny_spin_far_from_the_camera_is_no_move():
    """The paper weighs the translation, which is 4 cm for these 3°."""
    before = table(at(TEA, 0, 0))
    assert [t.moved for t in watch(before, before.pushed(0, yaw=np.radians(3)))[0].objects] == [False]


def test_several_things_move_while_the_camera_does():
    before = table(at(TEA, -0.15, 0.05), at(PLAIN_CAN, 0, -0.08), BYSTANDER)
    after = before.pushed(0, 0.02, 0.04, 0.4).pushed(1, 0.05, 0.01)
    after = replace(after, T_world_camera=look_at((0.07, -0.58, 0.53), (0.01, 0, 0.04)))
    result, shots = watch(before, after)
    for index in (0, 1):
        assert_motion(followed(result, shots, index), before, after, index)
    assert followed(result, shots, 2).moved is False
    error = inverse(result.frames[1].T_first_camera) @ inverse(before.T_world_camera) @ after.T_world_camera
    assert np.abs(error - np.eye(4)).max() < 0.005


@pytest.mark.parametrize(("mesh", "lift"), [(TEA, 0.06), (PLAIN_CAN, 0.035)], ids=["printed", "plain"])
def test_a_thing_that_tips_over_keeps_its_id(mesh, lift):
    before = table(at(mesh, -0.12, 0), BYSTANDER)
    lying = from_rotation_translation(rotation_from_vector(np.array([0, np.pi / 2, 0])), (-0.1, 0, lift))
    result, shots = watch(before, before.placed(0, lying))
    thing = followed(result, shots, 0)
    assert_motion(thing, before, before.placed(0, lying), 0, tolerance=0.03)
    assert thing.rotation_known == (mesh is TEA)


def test_things_that_come_and_go_are_not_said_to_have_moved():
    result, _ = watch(table(at(PLAIN_CAN, -0.1, 0), BYSTANDER), table(at(BALL, 0, -0.05), BYSTANDER))
    states = {
        thing.state: (thing.moved, thing.box is None, thing.T_after_before is None)
        for thing in result.objects
    }
    assert states == {
        "still": (False, False, False),
        "disappeared": (None, True, True),
        "appeared": (None, False, True),
    }


def test_of_two_plain_twins_each_is_taken_to_have_made_the_short_move():
    before = table(at(BALL, -0.15, 0), at(BALL, 0.1, 0))
    result, shots = watch(before, before.pushed(0, 0.05).pushed(1, 0.03, 0.05))
    assert followed(result, shots, 0).id != followed(result, shots, 1).id


FLUSH = table(at(PLAIN_BOX, -0.06, 0), at(box((0.12, 0.06, 0.09), plain((200, 120, 40))), 0.06, 0))


def test_a_hypothesis_over_two_plain_boxes_splits_in_every_frame_once_one_moves():
    assert len(jostle.segment(FLUSH.photograph(0).frame).objects) == 1
    after = FLUSH.pushed(0, -0.06, -0.04, 0.3)
    result, shots = watch(FLUSH, FLUSH, after)
    assert_motion(followed(result, shots, 0), FLUSH, after, 0)
    assert (followed(result, shots, 1).moved, len(result.objects)) == (False, 2)


def test_it_also_splits_when_one_leaves():
    result, shots = watch(FLUSH, table(FLUSH.objects[1]))
    id, iou = masks_of(result, shots[0], 0)
    assert iou > 0.8 and result.objects[id - 1].state == "disappeared"


def test_two_hypotheses_that_move_as_one_merge():
    def lamp(T):
        return table(
            Body(box((0.16, 0.1, 0.04), printed(7)), T), Body(PRINTED_CAN, T @ standing(0.03, 0, z=0.04))
        )

    before = lamp(standing(0, 0))
    assert len(jostle.segment(before.photograph(0).frame).objects) == 2
    result, _ = watch(before, before, lamp(standing(0.04, -0.03, 0.4)))
    assert [thing.moved for thing in result.objects] == [True]
    assert {id for frame in result.frames for id in np.unique(frame.labels)} == {0, 1}


@pytest.mark.parametrize("apart", [0.18, 0.36])
@pytest.mark.parametrize(
    "meshes",
    [(ball(0.04, plain((200, 40, 40))), PLAIN_CAN), (TEA, CARTON), (TEA, BALL)],
    ids=["plain", "printed", "mixed"],
)
def test_separate_things_that_move_alike_stay_two(meshes, apart):
    before = table(at(meshes[0], -apart / 2, 0), at(meshes[1], apart / 2, 0))
    after = before.pushed(0, 0.01, 0.05).pushed(1, 0.01, 0.045)
    result, shots = watch(before, after)
    for index in (0, 1):
        assert_motion(followed(result, shots, index), before, after, index)
    assert len(result.objects) == 2


@pytest.mark.parametrize(
    ("meshes", "reach"), [((TEA, CARTON), 0.088), ((PLAIN_CAN, BALL), 0.123)], ids=["printed", "plain"]
)
def test_a_thing_that_shoves_another_along_does_not_merge_with_it(meshes, reach):
    apart = table(at(meshes[0], -0.16, 0), at(meshes[1], 0.04, 0))
    touching = apart.pushed(0, reach)
    shoved = touching.pushed(0, 0.04).pushed(1, 0.04)
    result, shots = watch(apart, touching, touching, shoved)
    for index in (0, 1):
        assert_motion(followed(result, shots, index), apart, shoved, index)


def test_the_motion_is_from_the_first_frame_to_the_last():
    scenes = [table(at(TEA, -0.1, 0), BYSTANDER).pushed(0, 0.02 * n, -0.02 * n, 0.7 * n) for n in range(4)]
    result, shots = watch(*scenes)
    thing = followed(result, shots, 0)
    assert_motion(thing, scenes[0], scenes[-1], 0)
    assert thing.rotation_known


def test_a_thing_that_was_hidden_for_a_frame_keeps_its_id():
    scene, screen = table(at(BALL, 0, 0.05)), at(box((0.25, 0.02, 0.25), printed(9)), 0, -0.08)
    result, shots = watch(scene, table(*scene.objects, screen), scene)
    assert masks_of(result, shots[0], 0)[0] == masks_of(result, shots[2], 0, 2)[0]


def test_stereo_pairs_do_as_well_as_depth():
    before = table(at(TEA, -0.05, 0), BYSTANDER)
    before = replace(before, rig=Rig.from_baseline(before.camera, 0.07))
    after = before.pushed(0, 0.04, -0.03, 0.5)
    result, shots = watch(before, after)
    assert_motion(followed(result, shots, 0), before, after, 0)


def test_a_library_names_what_it_knows():
    library, seen = jostle.Library(), table(at(PLAIN_CAN, 0.05, 0)).photograph(1)
    library.add("red can", seen.frame, seen.labels == 1)
    result, shots = watch(table(at(PLAIN_CAN, -0.1, 0), BYSTANDER), library=library)
    assert [followed(result, shots, n).name for n in (0, 1)] == ["red can", None]


def test_the_method_can_be_replaced():
    choosy = DenseMethod(SceneSettings(grouping=GroupingSettings(min_area=0.008)))
    assert [t.shape for t in watch(table(at(TEA, -0.1, 0), at(BALL, 0.1, 0)), method=choosy)[0].objects] == [
        "plane"
    ]


def test_a_stream_is_not_held_in_memory():
    frame, alive = table(BYSTANDER).photograph(0).frame, weakref.WeakSet()

    def stream():
        for number in range(6):
            assert len(alive) <= 3
            alive.add(copy := replace(frame, number=number))
            yield copy

    assert [each.number for each in jostle.segment(stream()).frames] == list(range(6))


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ((), "at least one frame"),
        ((np.zeros((4, 4, 3), np.uint8),), "Expected a Frame.*got ndarray"),
        (("a.png",), "got str"),
        ((jostle.Frame(np.zeros((4, 4, 3), np.uint8), source="a.png"),), "a.png has no depth"),
    ],
)
def test_what_is_no_frame_with_depth_is_refused(frames, message):
    with pytest.raises(jostle.InputError, match=message):
        jostle.segment(*frames)
