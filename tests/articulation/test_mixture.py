from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from benchmarks import drawn
from benchmarks.views import axis_errors, masked_photos, pivot_error, plain
from jostle import Frame, InputError, infer_joints, read_frames
from jostle.articulation.mixture.cloud import Cloud, Keypoints, Samples
from jostle.articulation.mixture.gaussians import Mixture, UpdateSettings, expect, maximise
from jostle.articulation.mixture.linking import MixtureSettings, are_views
from jostle.articulation.mixture.paper import PAPER_UPDATES, KeypointStart
from jostle.articulation.mixture.selection import doubting_gaps
from jostle.articulation.mixture.views import Views
from jostle.articulation.results import Articulation, Joint, Link
from jostle.geometry.transforms import apply, from_rotation_translation, rotation_from_vector
from jostle.runtime.errors import InputWarning
from jostle.sim.jointed import jointed_object
from jostle.sim.jointed_film import Film


def blob(sides, count=400):
    points = np.random.default_rng(0).normal(size=(count, len(sides)))
    points -= points.mean(axis=0)
    return points @ np.linalg.inv(np.linalg.cholesky(np.cov(points.T, bias=True))).T * sides + 40


def cloud(points, keypoints=None, names=None):
    """Keypoints with the same name match."""
    d = points.shape[1]
    keypoints = points[:0] if keypoints is None else keypoints
    descriptors = np.eye(64)[np.arange(len(keypoints)) if names is None else names]
    marks = Keypoints(keypoints, np.tile(np.eye(d), (len(keypoints), 1, 1)), descriptors)
    return Cloud(Samples(points, 0 * points, points[:, :0]), marks, 1.0)


def one_gaussian(points, *motions):
    mean = points.mean(axis=0, keepdims=True)
    spread, shares = np.cov(points.T, bias=True)[None], np.ones((len(motions), 1))
    means = Samples(mean, 0 * mean, mean[:, :0])
    return Mixture(means, spread, np.zeros(1, int), np.array(motions)[:, None], shares)


def turn_in(d, angle):
    rotation = (
        drawn.motion(angle)[:2, :2] if d == 2 else rotation_from_vector(angle * np.array([0.6, 0, 0.8]))
    )
    return from_rotation_translation(rotation, np.arange(d) + 5.0)


@given(st.sampled_from([2, 3]), st.floats(-3, 3))
def test_a_gaussian_turns_with_its_points_and_is_normalised(d, angle):
    points, T = blob((9, 2, 4)[:d]), turn_in(d, angle)
    moved = apply(T, points)
    expected = multivariate_normal(moved.mean(axis=0), np.cov(moved.T, bias=True)).logpdf(moved).mean()
    moments = expect(one_gaussian(points, T), 0, cloud(moved).samples, PAPER_UPDATES)
    assert moments.likelihood == pytest.approx(expected)


@pytest.mark.parametrize("d", [2, 3])
@pytest.mark.parametrize("angle", [0.4, 2.9])
def test_the_start_is_a_rotation_about_the_right_place_despite_wrong_matches(d, angle):
    points, T = blob((9, 2, 0.01)[:d]), turn_in(d, angle)
    matched = apply(T, points[:30])
    matched[:8] += np.random.default_rng(1).normal(0, 15, (8, d))
    views = Views.connect([cloud(points, points[:30]), cloud(apply(T, points), matched)])
    start = KeypointStart(1)(views, np.random.default_rng(0))
    assert start.motions[1, 0] == pytest.approx(T, abs=1e-6)


@pytest.mark.parametrize(("sides", "start"), [((9, 2), 2.6), ((5, 5), 2.9)], ids=["long", "round"])
def test_principal_axes_neither_flip_nor_spin(sides, start):
    points, T = blob(sides), turn_in(2, 2.9)
    about = drawn.motion(0, (40, 40)) @ drawn.motion(start - 2.9) @ drawn.motion(0, (-40, -40))
    views = Views.connect([cloud(points), cloud(apply(T, points))])
    fitted = maximise(one_gaussian(points, np.eye(3), T @ about), views, PAPER_UPDATES).motions[:, 0]
    assert fitted[1] @ np.linalg.inv(fitted[0]) == pytest.approx(T, abs=1e-3)


def test_the_outlier_class_takes_what_no_gaussian_explains():
    points = blob((3, 2))
    dirty = cloud(np.vstack([points, points[:100] + 30])).samples
    mixture = one_gaussian(points, np.eye(3))
    assert np.abs(expect(mixture, 0, dirty, PAPER_UPDATES).offsets).min() > 5
    assert np.abs(expect(mixture, 0, dirty, UpdateSettings()).offsets).max() < 0.1


def test_the_base_is_the_view_with_the_most_matches():
    points = blob((3, 2), 20)
    names = [np.arange(20), np.arange(20) + 25, np.arange(20) + 12]
    assert Views.connect([cloud(points, points, own) for own in names]).base == 2


@pytest.mark.parametrize(("kind", "hinges"), [("hinge", 1), ("chain of 3", 2)])
def test_plain_links_at_any_turn_and_distance_give_their_pivots(kind, hinges):
    frames, pivots = drawn.photos(kind, 0, count=5)
    found = infer_joints(frames)
    assert [(joint.type, joint.sure) for joint in found.joints] == [("revolute", True)] * hinges
    assert max(pivot_error(found, own) for own in pivots) < 3
    assert not found.metric


@pytest.mark.parametrize(
    ("kind", "links", "types"), [("slide", 2, ["prismatic"]), ("rigid", 1, []), ("two things", 2, [])]
)
def test_slides_rigid_things_and_separate_things_are_told_apart(kind, links, types):
    found = infer_joints(drawn.photos(kind, 1, count=5, printed=True)[0])
    assert (len(found.links), [joint.type for joint in found.joints]) == (links, types)
    assert bool(found.reason) == (not types)


def test_the_papers_configuration_finds_a_hinge():
    frames, pivots = drawn.photos("hinge", 1, count=5, printed=True)
    assert pivot_error(infer_joints(frames, mixture=MixtureSettings.paper(2)), pivots[0]) < 17


def test_a_box_leaves_out_another_thing():
    frames, pivots = drawn.photos("chain of 3", 0, count=5)
    first, second = pivots[:, 0]
    middle = first + 0.25 * (first - second)
    found = infer_joints(frames, box=(*middle - 75, *middle + 75))
    assert len(found.joints) == 1
    assert pivot_error(found, pivots[0]) < 3


@pytest.mark.parametrize(
    ("seed", "sensor", "paint"), [(4, "rgbd", None), (8, "rgbd", plain), (0, "stereo", None)]
)
def test_two_states_give_metric_axes_and_which_way_is_up(seed, sensor, paint):
    film = Film(paint(jointed_object(seed)) if paint else jointed_object(seed), seed, 2)
    found = infer_joints([getattr(film, sensor)(number) for number in (0, 1)])
    assert found.metric and len(found.joints) == 1
    assert (axis_errors(found, film) < (2, 2)).all()
    assert abs(found.joints[0].values[1]) == pytest.approx(np.ptp(film.values), rel=0.03)
    assert found.up == pytest.approx(film.poses(0)[0, :3, 2], abs=0.02)


def test_views_are_few_and_unhurried_and_show_their_object():
    settings, photo = MixtureSettings(), drawn.photos("hinge", 0, count=1)[0][0]
    busy = Frame(np.random.default_rng(0).integers(255, size=(90, 90, 3), dtype=np.uint8))
    masked = replace(busy, mask=np.ones((90, 90), bool))
    assert are_views([photo] * 10, settings) and are_views([masked] * 20, settings)
    assert not are_views([photo] * 13, settings) and not are_views([busy] * 5, settings)
    assert not are_views([replace(photo, time=n / 30) for n in range(8)], settings)


@pytest.mark.parametrize(
    ("mask", "cause"), [(np.zeros((480, 640), bool), "empty"), (np.ones((9, 9)), "shape")]
)
def test_a_useless_mask_is_named(mask, cause):
    first, second = drawn.photos("hinge", 0, count=2)[0]
    with pytest.raises(InputError, match=f"{cause}.*b.jpg|b.jpg.*{cause}"):
        infer_joints([first, replace(second, mask=mask, source="b.jpg")])


@pytest.mark.parametrize(("name", "limit"), [("scissors2", 5), ("pliers01", 10)])
def test_real_photos_in_any_order(data, name, limit):
    frames, pivots = masked_photos(data, name)
    order = [6, 1, 4, 0, 3]
    found = infer_joints([frames[n] for n in order])
    assert [(joint.type, joint.sure) for joint in found.joints] == [("revolute", True)]
    assert pivot_error(found, pivots[order]) < limit


def test_furniture_is_not_taken_for_walls():
    film = Film(jointed_object(8), 8, 2)
    frames = [film.rgbd(number) for number in (0, 1)]
    found = infer_joints([replace(frame, depth=5 * frame.depth) for frame in frames])
    assert (axis_errors(found.scaled(1 / 5), film) < (2, 2)).all()


def test_a_few_photos_with_no_foreground_are_tracked_with_a_warning():
    busy = np.random.default_rng(0).integers(255, size=(90, 120, 3), dtype=np.uint8)
    with pytest.warns(InputWarning, match="give each a mask"):
        assert not infer_joints([busy, busy]).joints


def test_a_scattered_mask_is_not_enlarged_without_end():
    mask = np.zeros((2000, 3000), bool)
    mask[:8, :8] = mask[-8:, -8:] = True
    with pytest.raises(InputError, match="too little of the object"):
        infer_joints([Frame(np.zeros((2000, 3000), np.uint8), mask=mask)] * 2)


def test_too_many_masked_photos_are_tracked_with_a_warning():
    busy = np.random.default_rng(0).integers(255, size=(30, 120, 3), dtype=np.uint8)
    with pytest.warns(InputWarning, match="masks are not used"):
        infer_joints([Frame(busy, mask=busy[..., 0] > 0)] * 25)


@pytest.mark.parametrize(
    ("kind", "pivot", "gap", "values", "sure"),
    [
        ("revolute", 0, 0, [0, 1], True),
        ("revolute", 40, 0, [0, 1], False),
        ("revolute", 40, 0, [0, 1, 1, 0], False),
        ("revolute", 40, 0, [0, 0.5, 1], True),
        ("prismatic", 0, 0, [0, 20], True),
        ("prismatic", 0, 20, [0, -20], True),
        ("prismatic", 0, 20, [0, 20], False),
    ],
)
def test_in_two_states_a_hinges_links_touch_twice_and_a_slides_once(kind, pivot, gap, values, sure):
    box, poses = np.argwhere(np.ones((10, 10, 3))) * 1.0, np.tile(np.eye(4), (len(values), 1, 1))
    links = Link("base", -box, poses), Link("link1", box + np.array([0, 0, gap]), poses)
    joint = Joint(kind, "base", "link1", np.eye(3)[2], np.array([pivot, 0.0, 0]), np.array(values, float))
    found = Articulation(links, (joint,), tuple(range(len(values))))
    assert doubting_gaps(found, 1.0).joints[0].sure == sure


def test_a_real_box_that_fell_over_behind_another_is_no_sure_hinge(data):
    pair = [next((data / "osd_tabletop/color").glob(f"{name}.*")) for name in ("test06", "test07")]
    assert not any(joint.sure for joint in infer_joints(read_frames(pair)).joints)


@pytest.mark.parametrize(
    ("frames", "cure"),
    [
        ("a.mp4", "a.mp4.*read_frames"),
        (["a.jpg"], "read_frames"),
        (np.zeros((40, 50, 3), np.uint8), "two or more"),
    ],
)
def test_a_path_or_one_picture_is_not_taken_for_frames(frames, cure):
    with pytest.raises(InputError, match=cure):
        infer_joints(frames)


def test_a_film_with_depth_and_no_camera_gets_a_warning():
    busy = np.random.default_rng(0).integers(255, size=(30, 120, 3), dtype=np.uint8)
    with pytest.warns(InputWarning, match="focal length is guessed"):
        infer_joints([Frame(busy, np.ones((30, 120)), time=n / 30) for n in range(5)])
