from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest

from benchmarks.contenders import learn_jostle
from benchmarks.generated import paper_within_its_range
from benchmarks.score_find import score
from benchmarks.sets import read_set
from jostle import Camera, Frame, Library
from jostle.demo.scenes import PACKAGE_WIDTH_M, paste, photographed, pose_at, table_top
from jostle.demo.trials import CAMERA, Conditions, plane_depth, trial
from jostle.geometry.transforms import inverse, rotation_angle
from jostle.recognition.cutout import cut_out
from jostle.recognition.paper import PAPER
from jostle.sensing.lens import bent
from jostle.sim.artwork import printed_package


@pytest.fixture(scope="module")
def packages():
    rng = np.random.default_rng(11)
    return {name: printed_package(rng) for name in ("tea", "rice", "cocoa")}


def learned(packages, settings=None):
    library = Library(settings=settings)
    for name, front in packages.items():
        library.add(name, front, np.ones(front.shape[:2]), PACKAGE_WIDTH_M)
    return library


@pytest.fixture(scope="module")
def library(packages):
    return learned(packages)


def table_with(*placements):
    """Fronts at (x, y, distance), later ones on top."""
    rng = np.random.default_rng(0)
    picture = table_top(rng, CAMERA)
    for front, position in placements:
        paste(picture, front, CAMERA, pose_at(np.array(position)))
    return photographed(rng, picture)


def assert_pose(detection, placed, degrees=1.5):
    error = inverse(placed.T_camera_object) @ detection.T_camera_object
    assert np.degrees(rotation_angle(error)) < degrees
    assert np.linalg.norm(error[:3, 3]) < 0.01 * placed.T_camera_object[2, 3]


@pytest.mark.parametrize(
    "conditions",
    [
        *(Conditions(turn=turn) for turn in (0.8, np.pi, 4.5)),
        Conditions(tilt=1.05, turn=2),
        Conditions(size=45),
        Conditions(size=800),
        Conditions(hidden=0.6),
        Conditions(light=0.12),
    ],
    ids=str,
)
def test_found_alone_with_its_outline(library, packages, conditions):
    frame, placed = trial(np.random.default_rng(4), packages, conditions)
    (found,) = library.find(frame)
    assert found.name == placed.name
    gaps = np.linalg.norm(found.outline[:, None] - placed.outline, axis=2).min(axis=0)
    assert gaps.max() < 0.04 * conditions.size


@pytest.mark.parametrize("tilt", [0.0, 0.3, 0.9])
@pytest.mark.parametrize("holes", [None, 0.0, 0.6, 1.0])
def test_pose_with_any_tilt_and_any_depth(library, packages, tilt, holes):
    rng = np.random.default_rng(5)
    frame, placed = trial(rng, packages, Conditions(turn=1.0, tilt=tilt))
    if holes is not None:
        frame = replace(frame, depth=plane_depth(rng, placed.T_camera_object, holes))
    assert_pose(library.find(frame)[0], placed)


def test_pose_through_a_distorting_lens(library, packages):
    frame, placed = trial(np.random.default_rng(5), packages, Conditions(size=300, tilt=0.5))
    lens = replace(CAMERA, distortion=(-0.3, 0.1, 0.0, 0.0))
    source = CAMERA.project(lens.backproject(np.indices((480, 640))[::-1].reshape(2, -1).T.astype(float)))
    rgb = cv2.remap(frame.rgb, np.float32(source.reshape(480, 640, 2)), None, cv2.INTER_CUBIC)
    assert_pose(library.find(Frame(rgb, camera=lens))[0], placed)


def test_the_outline_follows_a_fisheye(library, packages):
    lens, rng = (
        Camera(400, 400, 200, 200, 199.5, 199.5, (0.01, 0, 0, 0), fisheye=True),
        np.random.default_rng(0),
    )
    picture, pose = table_top(rng, lens.pinhole), pose_at(np.array([0.1, 0.03, 0.17]), 0.4)
    corners = paste(picture, packages["tea"], lens.pinhole, pose)
    rim = lens.bend(np.linspace(corners, np.roll(corners, 1, axis=0), 9).reshape(-1, 2))
    [found] = library.find(Frame(photographed(rng, bent(picture, lens)), camera=lens))
    assert max(abs(cv2.pointPolygonTest(found.outline, point, True)) for point in rim.tolist()) < 1.5
    assert found.box == pytest.approx((*rim.min(axis=0), *rim.max(axis=0)), abs=1.5)
    assert np.allclose(found.T_camera_object, pose, atol=0.02)


def test_depth_rules_out_a_poster_of_the_object(library, packages):
    rng = np.random.default_rng(6)
    frame, placed = trial(rng, packages, Conditions(size=80))
    depth = plane_depth(rng, placed.T_camera_object, 0.1)
    assert [len(library.find(replace(frame, depth=k * depth))) for k in (1, 2, 0.5)] == [1, 0, 0]


def test_every_copy_on_a_full_shelf(library, packages):
    rows = [(0.125 * column, 0.19 * row, 1.1) for row in (-1.5, -0.5, 0.5, 1.5) for column in range(-4, 5)]
    found = library.find(table_with(*[(packages["tea"], position) for position in rows]))
    assert [detection.name for detection in found] == ["tea"] * 36


def test_tilted_neighbours_stay_copies_with_several_photos_of_the_front(packages):
    rng, library = np.random.default_rng(3), Library()
    for distance in (0.3, 0.31, 0.32):
        photo = table_top(rng, CAMERA)
        corners = paste(photo, packages["tea"], CAMERA, pose_at(np.array([0, 0, distance])))
        mask = cv2.fillConvexPoly(np.zeros(photo.shape[:2], np.uint8), np.rint(corners).astype(np.int32), 1)
        library.add("tea", photographed(rng, photo), mask)
    picture, shelf = table_top(rng, CAMERA), pose_at(np.array([0, 0, 0.7]), tilt=0.9, tilt_axis=np.pi / 2)
    for x, y in product((-1.5, -0.5, 0.5, 1.5), (-0.5, 0.5)):
        paste(picture, packages["tea"], CAMERA, shelf @ pose_at(np.array([0.125 * x, 0.19 * y, 0])))
    assert [len(library.find(photographed(rng, picture))) for _ in range(5)] == [8] * 5


def test_a_speck_in_the_mask_changes_neither_outline_nor_size(packages):
    front = packages["tea"]
    picture = np.pad(front, ((20, 300), (20, 300), (0, 0)))
    mask = np.pad(np.ones(front.shape[:2]), ((20, 300), (20, 300)))
    mask[-3:, -3:] = 1
    library = Library()
    library.add("tea", picture, mask, PACKAGE_WIDTH_M)
    frame, placed = trial(np.random.default_rng(5), {"tea": front}, Conditions())
    (found,) = library.find(frame)
    assert_pose(found, placed)
    assert cv2.contourArea(found.outline) == pytest.approx(220**2, rel=0.05)


def test_an_object_in_front_of_the_middle_of_another(library, packages):
    picture = table_with((packages["tea"], (0, 0, 0.22)), (packages["rice"], (0, 0, 0.6)))
    assert sorted(detection.name for detection in library.find(picture)) == ["rice", "tea"]


def test_look_alikes_have_one_winner_by_colour_or_by_detail(packages):
    plain = packages["tea"]
    recoloured, reworded = plain.copy(), plain.copy()
    recoloured[250:] = plain[250:, :, ::-1]
    reworded[300:400, 60:280] = packages["rice"][40:140, 60:280]
    flavours = {"plain": plain, "recoloured": recoloured, "reworded": reworded}
    library = learned(flavours)
    for name, front in flavours.items():
        assert [detection.name for detection in library.find(table_with((front, (0, 0, 0.4))))] == [name]


def test_other_objects_hardly_change_a_score(library, packages):
    frame, placed = trial(np.random.default_rng(7), packages, Conditions(size=70, hidden=0.5))
    (alone,), (among,) = learned({placed.name: packages[placed.name]}).find(frame), library.find(frame)
    assert alone.score == pytest.approx(among.score, abs=0.03) and 0.5 < alone.score < 0.99


def test_grey_pictures_find_the_object_and_no_stranger(library, packages):
    frame, placed = trial(np.random.default_rng(8), packages, Conditions())
    assert [found.name for found in library.find(cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY))] == [
        placed.name
    ]


def test_a_huge_picture_gives_its_own_pixels(library, packages):
    frame, _ = trial(np.random.default_rng(9), packages, Conditions())
    (small,), (large,) = library.find(frame.rgb), library.find(cv2.resize(frame.rgb, None, fx=6, fy=6))
    np.testing.assert_allclose(large.box, 6 * np.array(small.box), atol=12)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 9), (17, 17), (33, 40)])
def test_tiny_pictures_give_nothing(library, shape):
    assert library.find(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)) == []


def test_explain_names_the_stage(library, packages):
    picture = table_with((packages["tea"], (0, 0, 0.4)))
    assert library.explain(picture, "tea").lost_at is None
    assert library.explain(picture, "tea", min_score=1.0).lost_at == "score"
    assert library.explain(picture * 0, "tea").lost_at == "corners"


def test_an_object_is_cut_from_a_plain_background_only(packages):
    picture = np.pad(packages["tea"] // 2, ((40, 60), (50, 30), (0, 0)), constant_values=250)
    np.testing.assert_allclose(cv2.boundingRect(cut_out(picture).view(np.uint8))[:2], (50, 40), atol=4)
    assert cut_out(np.random.default_rng(0).integers(0, 256, (90, 90, 3), np.uint8)).all()


def test_the_papers_configuration_is_a_fair_baseline(packages):
    results = paper_within_its_range(np.random.default_rng(0), packages, trials=10)
    assert results["found"] >= 0.9 and results["false"] == 0


def test_the_paper_learns_turns_of_25_degrees_and_the_default_any(library, packages):
    """Its list of ranges swaps θ and φ, and would allow 45°."""
    paper = learned(packages, PAPER)
    near, far = (
        trial(np.random.default_rng(1), packages, Conditions(turn=np.radians(x)))[0] for x in (25, 55)
    )
    assert [len(paper.find(near)), len(paper.find(far)), len(library.find(far))] == [1, 0, 1]


@pytest.mark.parametrize(("name", "least"), [("pantry_table", 0.94), ("hope_clutter", 0.85)])
def test_real_pictures_and_no_false_detection(data, name, least):
    real = read_set(data / name)
    find = learn_jostle(real.references)
    assert score(real.truth, {key: find(rgb) for key, rgb in real.scenes.items()}).f1 >= least
    assert not any(find(rgb) for rgb in read_set(data / "negatives").scenes.values())
