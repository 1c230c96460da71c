import weakref
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks import rendered
from jostle.discovery import learn_moved
from jostle.formats import read_frames
from jostle.geometry.transforms import inverse, rotation_angle
from jostle.library import Library
from jostle.report.records import sighting_record
from jostle.runtime.errors import InputError
from jostle.segmentation.pixels import overlap
from jostle.sensing.rig import Rig
from tests.segmentation.tabletop import CAMERA, Box, render, true_motion, viewpoint

A, B = Box(1, -0.12, 0.0, 0.3), Box(2, 0.12, 0.05, -0.2)
A2, A3, B2 = A.pushed(0.02, -0.04, -0.3), A.pushed(-0.03, 0.02, -0.6), B.pushed(0.04, 0, 0.3)


def frames(*scenes):
    return [render(boxes, number=number)[0] for number, boxes in enumerate(scenes)]


def numbers(learned):
    return [sighting.frame for sighting in learned.sightings]


def assert_poses_agree(actual, expected):
    assert np.linalg.norm(actual[:3, 3] - expected[:3, 3]) < 0.006
    assert rotation_angle(inverse(actual) @ expected) < np.radians(4)


@pytest.fixture(scope="module")
def push():
    return frames([A, B], [A2, B])


def test_a_moved_box_is_learned_and_found_again_with_its_pose(push):
    library = Library()
    (learned,) = learn_moved(library, push)
    assert (learned.name, learned.new, library.view_counts) == ("object-1", True, {"object-1": 2})
    assert [sighting.source for sighting in learned.sightings] == ["0.png", "1.png"]
    start = learned.sightings[0].T_camera_object
    assert rotation_angle(start) == 0
    later = A.pushed(0.03, 0.05, -0.15)
    (detection,) = library.find(render([later, B])[0])
    assert_poses_agree(detection.T_camera_object, true_motion(A, later) @ start)


def test_the_same_frame_twice_teaches_nothing(push):
    library = Library()
    assert learn_moved(library, [push[0], push[0]]) == []
    assert library.names == []


def test_the_same_seed_gives_the_same_result(push):
    first, second = (learn_moved(Library(), push, seed=3)[0].sightings[1] for _ in range(2))
    assert np.array_equal(first.mask, second.mask)
    assert np.array_equal(first.T_camera_object, second.T_camera_object)


def test_an_object_that_moves_rests_and_moves_again_is_one_object():
    library = Library()
    a, b = learn_moved(library, frames([A, B], [A2, B], [A2, B2], [A3, B2]))
    assert (numbers(a), numbers(b)) == ([0, 1, 2, 3], [1, 2, 3])
    assert library.view_counts == {"object-1": 3, "object-2": 2}
    assert_poses_agree(a.sightings[3].T_camera_object, true_motion(A, A3) @ a.sightings[0].T_camera_object)
    assert_poses_agree(inverse(library.views("object-1")[2].T_object_view), a.sightings[3].T_camera_object)


def test_an_object_that_is_uncovered_gets_another_view():
    library, screen = Library(), Box(3, -0.14, -0.12, size=(0.1, 0.03, 0.17))
    learn_moved(library, frames([A, screen], [A2, screen], [A2]))
    assert library.view_counts == {"object-1": 3}


@pytest.mark.parametrize("name", ["power_drill", "mug"])
def test_a_battery_or_a_handle_does_not_become_an_object_of_its_own(data, name):
    scans = rendered.load(data)

    def turned(table):
        return [table.pushed(0, x=0.05 * (k % 2), yaw=k * np.pi / 4) for k in range(9)]

    tables = turned(rendered.table_with(scans[name], scans, 3, later=turned))
    assert len(learn_moved(Library(), (t.photograph(3, n).frame for n, t in enumerate(tables)))) == 1


def test_views_from_stereo_hold_no_depth_of_the_background(data):
    scans, library = rendered.load(data), Library()
    before = rendered.table_with(
        scans["mustard_bottle"], scans, 3, later=lambda t: [t.pushed(0, 0.05, 0, 0.8)]
    )
    before = replace(before, rig=Rig.from_baseline(before.camera, 0.065))
    learn_moved(library, [before.photograph(3).frame, before.pushed(0, 0.05, 0, 0.8).photograph(3, 1).frame])
    for view in library.views("object-1"):
        assert np.ptp(view.cloud()[0][:, 2]) < 0.22


def test_sightings_have_a_time_and_a_pose_in_the_world_where_the_frames_do(push):
    timed = [replace(frame, time=0.5 * frame.number, T_world_camera=viewpoint()) for frame in push]
    first, last = learn_moved(Library(), timed)[0].sightings
    assert_poses_agree(last.T_world_object, A2.T_world_box @ inverse(A.T_world_box) @ first.T_world_object)
    record = sighting_record(last)
    assert record["time"] == 0.5 and np.allclose(record["T_world_object"], last.T_world_object, atol=1e-5)


def test_a_slow_move_adds_up():
    (learned,) = learn_moved(Library(), frames(*([A.pushed(0.005 * step), B] for step in range(5))))
    assert numbers(learned)[0] == 0 and numbers(learned)[-1] == 4


def test_an_object_that_arrives_and_then_moves_is_learned():
    (learned,) = learn_moved(Library(), frames([B], [A, B], [A2, B]))
    assert numbers(learned) == [1, 2]


def test_a_move_behind_a_screen_is_seen_when_the_screen_is_gone():
    (learned,) = learn_moved(Library(), frames([A], [Box(None, -0.1, -0.15, size=(0.3, 0.02, 0.3))], [A2]))
    assert numbers(learned) == [0, 2]


def test_frames_are_let_go_as_the_sequence_goes_on(push):
    alive = weakref.WeakSet()

    def stream():
        for number in range(7):
            assert len(alive) <= 3
            alive.add(frame := replace(push[number > 0], number=number))
            yield frame

    assert len(learn_moved(Library(), stream())) == 1


def test_a_known_object_joins_its_entry_in_its_old_frame(push):
    library = Library()
    (first,) = learn_moved(library, push, name="tea")
    start = A.pushed(0.03, 0.03, -0.1)
    learned = {thing.name: thing for thing in learn_moved(library, frames([start, B], [A3, B2]))}
    assert {name: thing.new for name, thing in learned.items()} == {"tea": False, "object-1": True}
    expected = true_motion(A, A3) @ first.sightings[0].T_camera_object
    assert_poses_agree(learned["tea"].sightings[1].T_camera_object, expected)
    assert_poses_agree(inverse(library.views("tea")[-1].T_object_view), expected)


def test_a_new_object_takes_the_next_free_number(push):
    library = Library()
    learn_moved(library, push)
    assert [thing.name for thing in learn_moved(library, frames([A, B], [A, B2]))] == ["object-2"]


def test_a_name_for_several_objects_is_numbered():
    learned = learn_moved(Library(), frames([A, B], [A2, B2]), name="box")
    assert [thing.name for thing in learned] == ["box-1", "box-2"]


def test_an_unrecognised_side_of_a_named_object_has_no_pose(push):
    library = Library()
    learn_moved(library, push, name="tea")
    (learned,) = learn_moved(library, frames([A, B], [A, B2]), name="tea")
    assert not learned.new
    assert [sighting.T_camera_object for sighting in learned.sightings] == [None, None]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda a, b: [], "at least two frames"),
        (lambda a, b: [a], "0.png is the only frame"),
        (lambda a, b: [a, b, replace(b, depth=None)], "1.png has no depth"),
        (lambda a, b: [replace(a, camera=None), b], "0.png has no camera"),
        (
            lambda a, b: [a, render([], number=1, camera=CAMERA.resized(80, 60))[0]],
            "1.png is 80×60, but 0.png",
        ),
    ],
)
def test_unusable_frames_are_named_and_nothing_is_stored(push, spoil, message):
    library = Library()
    with pytest.raises(InputError, match=message):
        learn_moved(library, spoil(*push))
    assert library.names == []


def test_the_muesli_box_is_learned_from_real_frames_and_found_in_the_next(data):
    folder, library = data / "osd_tabletop", Library()
    *pair, following = (next(iter(read_frames(folder / f"color/test0{n}.jpg"))) for n in range(3))
    (learned,) = learn_moved(library, pair)
    for n, sighting in enumerate(learned.sightings):
        truth = cv2.imread(str(folder / f"label/test0{n}.png"), cv2.IMREAD_UNCHANGED)
        assert overlap(sighting.mask & (truth > 0), truth == 2) > 0.97
    (detection,) = library.find(following)
    assert detection.T_camera_object is not None
