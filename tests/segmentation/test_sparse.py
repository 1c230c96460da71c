from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import jostle
from benchmarks.hypotheses import osd_scene, purity
from jostle.geometry.transforms import apply, displacement, inverse
from jostle.segmentation.sparse import SparseMethod
from jostle.segmentation.sparse.hypotheses import HypothesisSettings, find_hypotheses, trimmed
from jostle.segmentation.sparse.model import UNSEEN, FeatureModel
from jostle.segmentation.sparse.verification import Matches, VerificationSettings
from jostle.sensing.features.extraction import Features, FeatureSettings
from jostle.sensing.features.harris import HarrisSettings
from jostle.sim.mesh import Body
from jostle.sim.rendering import look_at, render
from jostle.sim.shapes import ball, box, plain, printed
from jostle.sim.tabletop import Tabletop, room, standing

METHOD = SparseMethod()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def table(*bodies):
    return Tabletop(bodies, room(0), T_world_camera=look_at((0, -0.5, 0.35), (0, 0, 0.04)))


@cache
def boxes():
    """Side by side, with their fronts in one plane."""
    return table(*(Body(box((0.12, 0.06, 0.16), printed(k)), standing(0.12 * k - 0.18, 0)) for k in (1, 2)))


def stereo(scene):
    rng, rig = np.random.default_rng(0), jostle.Rig.from_baseline(scene.camera, 0.065)
    poses = scene.T_world_camera, scene.T_world_camera @ rig.T_left_right
    exact = (render(scene.objects + scene.furniture, scene.camera, T, scene.light) for T in poses)
    left, right = (scene.sensor.colour(each.rgb, 1, rng) for each in exact)
    return jostle.Frame(left, camera=scene.camera, right=right, rig=rig)


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


def features(points, descriptors):
    count = len(points)
    return Features(np.zeros((count, 2)), points, descriptors, np.zeros((count, 12, 2)), np.zeros(count))


def test_each_shape_wins_its_own_points_and_faces_in_one_plane_stay_apart(rng):
    faces = [rng.uniform(0, (0.1, 0.1, 0), (150, 3)) + np.array([x, 0, 0.7]) for x in (-0.3, -0.15)]
    rays = rng.normal(size=(150, 3))
    dome = 0.05 * np.column_stack([rays[:, :2], -abs(rays[:, 2])]) / np.linalg.norm(rays, axis=1)[:, None]
    turns = rng.uniform(0, np.pi, 150)
    wall = np.column_stack([0.04 * np.cos(turns), rng.uniform(0, 0.14, 150), -0.04 * np.sin(turns)])
    points = np.vstack([*faces, dome + np.array([0.1, 0.2, 0.8]), wall + np.array([0.25, -0.1, 0.9])])
    found = find_hypotheses(
        points + rng.normal(0, 0.001, points.shape), np.zeros(600), HypothesisSettings(), rng
    )
    parts = sorted(
        (np.unique(members // 150).tolist(), shape) for members, shape in found if len(members) > 75
    )
    assert parts == [([0], "plane"), ([1], "plane"), ([2], "sphere"), ([3], "cylinder")]


def test_trimming_keeps_a_whole_square_face_and_drops_far_points(rng):
    points = np.vstack([rng.uniform(0, (0.1, 0.1, 0), (200, 3)), [(0.4, 0, 0), (0, -0.3, 0)]])
    assert trimmed(points).tolist() == 200 * [True] + 2 * [False]


@pytest.mark.parametrize(
    "points", [np.empty((0, 3)), np.ones((40, 3)), np.linspace((0, 0, 1), (0.1, 0, 1), 40)]
)
def test_repeated_or_collinear_points_are_one_hypothesis_at_most(rng, points):
    assert len(find_hypotheses(points, np.zeros(len(points)), HypothesisSettings(), rng)) <= 1


@pytest.mark.parametrize("sense", [stereo, lambda scene: scene.photograph(0).frame])
def test_colour_regions_alone_give_hypotheses_on_plain_objects(sense):
    scene = table(
        Body(box((0.08, 0.06, 0.1), plain((200, 30, 30))), standing(-0.1, 0, 0.5)),
        Body(ball(0.04, plain((30, 60, 200))), standing(0.1, 0)),
    )
    no_corners = SparseMethod(FeatureSettings(HarrisSettings(min_strength=1000)))
    labels, truth = (
        jostle.segment(sense(scene), method=no_corners).frames[0].labels,
        scene.photograph(0).labels,
    )
    for number in (1, 2):
        ids = [id for id in np.unique(labels)[1:] if (truth[labels == id] == number).mean() > 0.9]
        assert iou(np.isin(labels, ids), truth == number) > 0.6


@pytest.mark.parametrize("sense", [stereo, lambda scene: scene.photograph(0).frame])
@pytest.mark.parametrize("camera_shift", [0, 0.05])
def test_a_push_splits_one_hypothesis_and_joins_the_faces_of_what_moved(sense, camera_shift):
    pushed = boxes().pushed(1, x=0.06, y=-0.02, yaw=0.3)
    seen = replace(pushed, T_world_camera=standing(camera_shift, 0) @ pushed.T_world_camera)
    result = jostle.segment(sense(boxes()), sense(seen), method=METHOD)
    (thing,) = (thing for thing in result.objects if thing.moved)
    before, after = boxes().photograph(0), pushed.photograph(0)
    assert iou(result.frames[0].labels == thing.id, before.labels == 2) > 0.7
    assert thing.rotation_known
    T_true = after.T_camera_objects[1] @ inverse(before.T_camera_objects[1])
    assert displacement(inverse(T_true) @ thing.T_after_before, thing.centre[None]) < 0.004
    still = [other.id for other in result.objects if other.moved is False]
    assert iou(np.isin(result.frames[0].labels, still), before.labels == 1) > 0.5


def test_it_serves_learning_from_a_move():
    before, after = boxes().photograph(0), boxes().pushed(1, x=0.06, y=-0.02, yaw=0.3).photograph(0, number=1)
    (thing,) = jostle.learn_moved(jostle.Library(), [before.frame, after.frame], method=METHOD)
    assert 0.7 < iou(thing.sightings[0].mask, before.labels == 2) < 0.97  # A hull, not the dense mask.


def test_new_light_and_noise_move_nothing():
    result = jostle.segment(*(boxes().photograph(seed).frame for seed in (0, 1)), method=METHOD)
    assert not any(thing.moved for thing in result.objects)


def test_candidates_are_confirmed_by_the_next_move_so_the_model_grows_round_the_object(rng):
    scene = table(Body(box((0.12, 0.1, 0.14), printed(3)), standing(-0.1, 0)))
    seen, counts = METHOD.observe(scene.photograph(0).frame, rng), []
    for push in range(1, 5):
        scene = scene.pushed(0, x=0.05, yaw=0.4)
        compared = METHOD.compare(seen, METHOD.observe(scene.photograph(push).frame, rng), rng)
        (number,) = (n for n, motion in compared.motions.items() if motion.moved)
        seen = compared.after
        model = seen.objects[number][0]
        assert (~model.confirmed).any()
        counts.append(model.confirmed.sum())
    assert counts == sorted(set(counts))
    assert (model.confirmed & (model.seen_as == UNSEEN)).any()
    on_box = apply(inverse(scene.photograph(0).T_camera_objects[0]), model.points[model.confirmed])
    assert (abs(on_box - (0, 0, 0.07)) < np.array([0.07, 0.06, 0.08])).all(axis=1).mean() > 0.97


def test_a_feature_is_set_aside_after_one_failure_and_dropped_after_two(rng):
    seen = features(rng.uniform(0, 0.1, (9, 3)), np.eye(9))
    everyone, model = np.ones(9, bool), FeatureModel.of_candidates(seen, np.arange(9))
    model = model.tested(everyone, everyone)
    # The first is found in the wrong place, and the second is out of sight.
    followed, found = np.arange(9) > 1, np.arange(9) != 1
    model = model.tested(followed, found).without_failures()
    fit = Matches.of(model, seen, VerificationSettings()).motion(everyone, 6, rng)
    assert fit.inliers.tolist() == [False] + 8 * [True]
    assert model.tested(followed, found).without_failures().seen_as.tolist() == list(range(1, 9))


def test_a_features_descriptors_are_bounded_and_still_hold_its_first_look(rng):
    looks = np.eye(3).repeat(4, axis=0) + rng.normal(0, 0.01, (12, 3))
    model = FeatureModel.of_candidates(first := features(np.ones((1, 3)), looks[:1]), np.arange(1))
    for look in looks[1:]:
        model = model.with_looks(features(np.ones((1, 3)), look[None]), 5, rng)
    assert len(model.descriptors[0]) <= 5
    assert Matches.of(model, first, VerificationSettings()).distances[0, 0] < 0.1


def test_a_blank_frame_has_no_objects():
    frame = jostle.Frame(
        np.zeros((120, 160), np.uint8), np.ones((120, 160)), boxes().camera.resized(160, 120)
    )
    assert jostle.segment(frame, frame, method=METHOD).objects == ()


def test_real_hypotheses_keep_to_one_object(data, rng):
    scenes = [osd_scene(data, f"test{n}") for n in (62, 63)]
    figures = purity(
        [METHOD.observe(frame, rng).support for frame, _ in scenes], [truth for _, truth in scenes]
    )
    assert figures["impure_percent"] <= 10
    assert figures["objects_with_one_percent"] >= 85
