from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle import Camera, Follower, Frame, Library
from jostle.demo.scenes import PACKAGE_WIDTH_M, paste, pose_at, table_top
from jostle.geometry.transforms import apply, inverse, rotation_angle
from jostle.recognition import following
from jostle.recognition.following import Following
from jostle.recognition.reprojection import refine_pose
from jostle.recognition.steadying import Steadying
from jostle.sim.artwork import printed_package
from jostle.sim.mesh import Body
from jostle.sim.rendering import Light, look_at, render
from jostle.sim.shapes import can, printed

CAMERA = Camera(400, 240, 400.0, 400.0, 199.5, 119.5)
TABLE = table_top(np.random.default_rng(0), CAMERA)
SELDOM = Following(frames=1000, seconds=1000)


@pytest.fixture(scope="module")
def fronts():
    rng = np.random.default_rng(11)
    fronts = {name: printed_package(rng) for name in ("tea", "rice", "stranger")}
    for name, colour in (("lemon", (245, 210, 40)), ("berry", (50, 70, 190))):
        fronts[name] = fronts["stranger"].copy()
        fronts[name][250:330] = colour
    fronts["stranger"] = printed_package(rng)
    return fronts


def learned(fronts, *names):
    library = Library()
    for name in names:
        library.add(name, fronts[name], np.ones(fronts[name].shape[:2]), PACKAGE_WIDTH_M)
    return library


@pytest.fixture(scope="module")
def library(fronts):
    return learned(fronts, "tea", "rice", "lemon", "berry")


@pytest.fixture
def shot(fronts):
    rng = np.random.default_rng(0)

    def shot(*things):
        """Each thing is a name, and x and y in [m]."""
        picture = TABLE.copy()
        for name, x, y in things:
            paste(picture, fronts[name], CAMERA, pose_at(np.array([x, y, 0.55])))
        noisy = picture + 3 * rng.standard_normal(picture.shape, np.float32)
        return Frame(noisy.clip(0, 255).astype(np.uint8), camera=CAMERA)

    return shot


def tracks(detections):
    return sorted((detection.name, detection.track) for detection in detections)


def test_moving_objects_keep_their_ids_with_few_searches(library, shot, monkeypatch):
    searches, search = [], following.search_frame
    monkeypatch.setattr(following, "search_frame", lambda *given: searches.append(1) or search(*given))
    follower, seen = Follower(library), []
    for step in range(24):
        frame = shot(("tea", -0.15 + 0.004 * step, 0.03 * np.sin(step / 4)), ("rice", 0.15, 0.002 * step))
        seen.append(follower.find(frame))
    assert len(seen[0]) == 2 and all(tracks(found) == tracks(seen[0]) for found in seen)
    assert len(searches) <= 4
    searched = {detection.name: detection for detection in library.find(frame)}
    for detection in seen[-1]:
        assert detection.box == pytest.approx(searched[detection.name].box, abs=1)
        assert detection.score == pytest.approx(searched[detection.name].score, abs=0.03)
        assert searched[detection.name].track is None


def test_two_copies_keep_their_own_ids(library, shot):
    follower = Follower(library)
    seen = [
        follower.find(shot(("tea", -0.16 + 0.012 * n, 0), ("tea", -0.03 + 0.012 * n, 0))) for n in range(16)
    ]
    orders = {tuple(d.track for d in sorted(found, key=lambda d: d.box[0])) for found in seen}
    assert orders in ({(1, 2)}, {(2, 1)})


def test_hidden_object_is_not_reported_and_comes_back_with_its_id(library, shot):
    follower, tea = Follower(library, SELDOM), ("tea", 0, 0)
    cover = ("stranger", 0, 0)
    seen = [follower.find(shot(*things)) for things in [[tea]] * 2 + [[cover]] * 3 + [[tea]] * 2]
    assert list(map(tracks, seen)) == [[("tea", 1)]] * 2 + [[]] * 3 + [[("tea", 1)]] * 2


def test_object_that_leaves_is_dropped_and_after_long_is_a_new_track(library, shot):
    follower = Follower(library)
    seen = [follower.find(replace(shot(("tea", 0.02 * n, 0)), time=n / 30)) for n in range(8, 20)]
    assert tracks(seen[0]) == [("tea", 1)] and seen[-2:] == [[], []]
    assert tracks(follower.find(replace(shot(("tea", 0.2, 0)), time=60.0))) == [("tea", 2)]


@pytest.mark.parametrize(
    ("times", "last"), [([7.0] * 12, 1), ([7.0, 7.1, 7.05, 7.2], 1), ([7.0, 7.1, 0.0], 2)]
)
def test_clock_that_sticks_or_stumbles_keeps_the_id_but_a_new_video_does_not(library, shot, times, last):
    follower, frame = Follower(library), shot(("tea", 0, 0))
    assert [tracks(follower.find(replace(frame, time=time))) for time in times][-1] == [("tea", last)]


def test_look_alike_that_is_swapped_in_is_named_at_once(library, shot):
    follower = Follower(library, SELDOM)
    seen = [tracks(follower.find(shot((name, 0, 0)))) for name in ("lemon", "lemon", "berry", "berry")]
    assert seen == [[("lemon", 1)]] * 2 + [[("berry", 2)]] * 2


def test_new_object_is_found_by_the_next_search_or_at_a_cut(library, shot):
    follower, rice = Follower(library), ("rice", 0.15, 0)
    follower.find(shot(rice))
    seen = [follower.find(shot(rice, ("tea", -0.15, 0))) for _ in range(Following().frames)]
    assert tracks(seen[-1]) == [("rice", 1), ("tea", 2)]
    follower = Follower(library, SELDOM)
    assert follower.find(TABLE // 3) == []
    assert tracks(follower.find(shot(rice))) == [("rice", 1)]


def test_follower_sees_changes_to_the_library_and_to_the_pictures_size(fronts, shot):
    library, frame = learned(fronts, "rice", "tea"), shot(("tea", -0.1, 0), ("rice", 0.1, 0))
    follower = Follower(library, SELDOM)
    tea = next(pair for pair in tracks(follower.find(frame)) if pair[0] == "tea")
    assert tracks(follower.find(frame, only="tea")) == [tea]
    library.remove("rice")
    assert tracks(follower.find(frame)) == [tea]
    assert tracks(follower.find(cv2.resize(frame.rgb, None, fx=1.5, fy=1.5))) == [("tea", 3)]


def test_followed_poses_are_steadier_than_searched_ones(library, shot):
    frames, follower = [shot(("tea", 0.0015 * n, 0)) for n in range(30)], Follower(library)

    def jitter(finder):
        poses = [finder.find(frame)[0].T_camera_object for frame in frames]
        assert poses[-1][:3, 3] == pytest.approx([0.0015 * 29, 0, 0.55], abs=0.004)
        return np.mean([rotation_angle(inverse(a) @ b) for a, b in pairwise(poses[5:])])

    assert jitter(follower) < 0.75 * jitter(library)


def test_turning_can_is_followed_in_depth():
    mesh, T_world_camera = can(0.05, 0.14, printed(3)), look_at((0, -0.36, 0.2), (0, 0, 0.07))

    def seen(turn):
        T_world_can = pose_at(np.zeros(3), turn)
        rgb, depth, labels = render([Body(mesh, T_world_can)], CAMERA, T_world_camera, Light())
        return Frame(rgb, depth, CAMERA), labels, inverse(T_world_camera) @ T_world_can

    library, (frame, labels, T_camera_can) = Library(), seen(0)
    library.add("can", frame, labels)
    T_can_object = inverse(T_camera_can) @ inverse(library.views("can")[0].T_object_view)
    follower = Follower(library)
    for turn in np.arange(0, 1.0, 0.07):
        frame, _, T_camera_can = seen(turn)
        [found] = follower.find(frame)
        assert found.track == 1
        assert rotation_angle(inverse(T_camera_can @ T_can_object) @ found.T_camera_object) < 0.05


def test_steadying_has_no_lag_on_steady_motion_and_passes_a_leap():
    steadying, rng, state, errors = Steadying(), np.random.default_rng(0), None, []
    for step in range(90):
        true = pose_at(
            np.array([0.002 * step, 0, 0.6 + 0.003 * step]), 0.02 * step, 0.01 * step + (step > 80)
        )
        measured = true @ pose_at(np.zeros(3), 0, rng.normal(0, 0.03), rng.uniform(0, 7))
        state = steadying.steadied(state, measured, np.zeros(3), step / 30)
        errors.append([rotation_angle(inverse(true) @ pose) for pose in (state.T_camera_object, measured)])
        assert state.T_camera_object[:3, 3] == pytest.approx(true[:3, 3], abs=0.002)
    steadied, raw = np.mean(errors[20:80], axis=0)
    assert steadied < 0.85 * raw and errors[81][0] < 0.1


@given(st.integers(0, 1000))
def test_refined_pose_is_opencvs(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(-0.05, 0.05, (30, 3))
    true = pose_at(rng.uniform((-0.2, -0.2, 0.3), (0.2, 0.2, 1)), *rng.uniform(0, 3, 3))
    placed = apply(true, points)
    rays = placed[:, :2] / placed[:, 2:] + rng.normal(0, 1e-3, (30, 2))
    start = true @ pose_at(rng.normal(0, 0.02, 3), *rng.normal(0, 0.2, 3))
    pose, _ = refine_pose(start, points, rays, np.arange(30) < 20)
    turn, shift = cv2.solvePnPRefineLM(
        points[:20], rays[:20], np.eye(3), np.zeros(4), cv2.Rodrigues(true[:3, :3])[0], true[:3, 3:].copy()
    )
    assert pose[:3] == pytest.approx(np.hstack([cv2.Rodrigues(turn)[0], shift]), abs=1e-3)
