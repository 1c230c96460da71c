from dataclasses import replace

import cv2
import numpy as np
import pytest

from jostle import Library, View
from jostle.geometry.transforms import apply, inverse, rotation_angle
from jostle.library.exchange import export_objects
from jostle.recognition.settings import Settings
from jostle.segmentation.pixels import overlap
from jostle.sim.mesh import Body
from jostle.sim.rendering import look_at
from jostle.sim.shapes import box, can, plain, printed
from jostle.sim.tabletop import Tabletop, room, standing

SIZE = np.array([0.16, 0.07, 0.2])
BOX = box(SIZE, printed(1))


def shot(yaw, mesh=BOX, x=0.0, beside=(), **options):
    table = Tabletop((Body(mesh, standing(x, 0, np.radians(yaw))), *beside), room(0), **options)
    return table.photograph(seed=round(yaw))


def learned(*shots, settings=None):
    """Each view has to be located in the ones before it. Also the transform from the learned frame."""
    library = Library(settings=settings)
    for photograph in shots:
        library.add("box", photograph.frame, photograph.labels == 1)
    return library, inverse(shots[0].T_camera_objects[0]) @ inverse(library.views("box")[0].T_object_view)


@pytest.fixture(scope="module")
def all_round():
    return learned(*(shot(yaw) for yaw in range(0, 360, 45)))


def assert_pose(detection, photograph, T_body_object, degrees=3):
    error = inverse(photograph.T_camera_objects[0] @ T_body_object) @ detection.T_camera_object
    assert np.degrees(rotation_angle(error)) < degrees and np.linalg.norm(error[:3, 3]) < 0.006


@pytest.mark.parametrize("yaw", [20, 110, 200, 290])
def test_one_pose_and_a_true_outline_from_any_side(all_round, yaw):
    library, T_body_object = all_round
    photograph = shot(yaw, x=0.1)
    (found,) = library.find(photograph.frame)
    assert_pose(found, photograph, T_body_object)
    inside = cv2.fillPoly(np.zeros((480, 640), np.uint8), [np.rint(found.outline).astype(np.int32)], 1)
    assert overlap(inside > 0, photograph.labels == 1) > 0.8


def test_a_face_seen_steeply_both_times_is_found_by_depth_alone():
    low = look_at((0, -0.55, 0.25), (0, 0, 0.1))
    before, after = shot(292, T_world_camera=low), shot(50, T_world_camera=low)
    assert [found.name for found in learned(before)[0].find(after.frame)] == ["box"]
    assert learned(before, settings=Settings(marking=None))[0].find(after.frame) == []


@pytest.mark.parametrize("texture", [printed(3), plain((200, 90, 60))], ids=["other print", "plain"])
def test_the_same_shape_is_not_enough(all_round, texture):
    assert all_round[0].find(shot(20, box(SIZE, texture)).frame) == []


def test_pose_without_depth_or_with_none_on_the_object(all_round):
    library, T_body_object = all_round
    photograph = shot(20)
    for depth in (None, np.where(photograph.labels == 1, np.nan, photograph.frame.depth)):
        assert_pose(library.find(replace(photograph.frame, depth=depth))[0], photograph, T_body_object, 4)


def test_pose_without_depth_from_nearer_than_it_was_learned():
    library, T_body_object = learned(shot(20))
    near = shot(20, T_world_camera=look_at((0, -0.36, 0.34), (0, 0, 0.1)))
    assert_pose(library.find(replace(near.frame, depth=None))[0], near, T_body_object, 4)


def test_the_outline_takes_in_what_had_no_depth_when_it_was_learned():
    photograph, library = shot(20), Library()
    mask, depth = photograph.labels == 1, photograph.frame.depth.copy()
    depth[: round(np.nonzero(mask)[0].mean())] = np.nan
    library.add("box", replace(photograph.frame, depth=depth), mask)
    (found,) = library.find(photograph.frame)
    inside = cv2.fillPoly(np.zeros((480, 640), np.uint8), [np.rint(found.outline).astype(np.int32)], 1)
    assert overlap(inside > 0, mask) > 0.9


def test_a_view_is_stored_only_if_it_shows_something_new():
    screen = Body(box((0.1, 0.02, 0.25), plain((90, 90, 90))), standing(0.07, -0.1))
    library, _ = learned(shot(30, beside=[screen]))
    near = {"T_world_camera": look_at((0, -0.36, 0.34), (0, 0, 0.1))}
    offers = {
        "uncovered": shot(31),
        "again": shot(33, x=0.01),
        "turned": shot(65),
        "nearer": shot(32, **near),
    }
    stored = {why: library.add("box", offer.frame, offer.labels == 1) for why, offer in offers.items()}
    assert stored == {"uncovered": True, "again": False, "turned": True, "nearer": True}


def test_export_has_the_coloured_points_of_all_sides(all_round, tmp_path):
    library, T_body_object = all_round
    header, body = (
        (export_objects(library, ["box"], tmp_path)["box"] / "points.ply")
        .read_bytes()
        .split(b"end_header\n", 1)
    )
    rows = np.frombuffer(body, [("point", "<f4", 3), ("colour", "u1", 3)])
    assert f"element vertex {len(rows)}\n".encode() in header
    extent = np.diff(np.quantile(apply(T_body_object, rows["point"]), (0.01, 0.99), axis=0), axis=0)[0]
    np.testing.assert_allclose(extent, SIZE, atol=0.015)
    assert rows["colour"].std(axis=0).min() > 20


def test_a_view_with_one_point_of_depth_is_learned():
    photograph = shot(20)
    depth = np.full((480, 640), np.nan)
    depth[200, 320] = photograph.frame.depth[200, 320]
    library = Library()
    library.add_views(
        "box", [View.from_frame(replace(photograph.frame, depth=depth), photograph.labels == 1)]
    )
    (found,) = library.find(photograph.frame)
    assert found.T_camera_object is None


def test_views_that_lost_the_frame_link_up_from_the_far_end():
    """The first loose view shares no print with the first view, and the last one does."""
    low, tin = look_at((0, -0.55, 0.08), (0, 0, 0.08)), can(0.05, 0.16, printed(2))
    shots = [shot(yaw, tin, T_world_camera=low) for yaw in (20, 225, 255, 285, 315, 345)]
    first, *later = (View.from_frame(s.frame, s.labels == 1) for s in shots)
    library = Library()
    views = [first, *(replace(view, T_object_view=None) for view in later)]
    library.add_prepared("box", [library.prepare(view) for view in views])
    turns = [np.degrees(rotation_angle(view.T_object_view)) for view in library.views("box")]
    np.testing.assert_allclose(sorted(turns), [0, 35, 65, 95, 125, 155], atol=8)
