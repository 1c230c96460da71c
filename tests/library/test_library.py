from dataclasses import replace

import numpy as np
import pytest

from jostle import Camera, Frame, InputError, Library, LibraryError, UnknownObjectError, View
from jostle.demo.scenes import PACKAGE_WIDTH_M
from jostle.formats.references import list_references
from jostle.library.alignment import spread
from jostle.library.exchange import export_objects
from jostle.library.learning import Hints, learn_references
from jostle.runtime.batch import Batch

ODD_NAMES = ["<b>[red]x[/red]</b>", "'; DROP TABLE views; --", "../../up", "a/b", "a_b", "お茶", "007"]


def found(library, scene, **options):
    return sorted(detection.name for detection in library.find(scene[0], **options))


def depth_view(front):
    height, width = front.shape[:2]
    depth = np.linspace(0.4, 0.5, height * width, dtype=np.float32).reshape(height, width)
    depth[::7] = np.nan
    camera = Camera(width, height, 900.0, 901.0, 200.5, 210.25, (0.01, 0.0, 0.0, 0.0))
    return View.from_frame(Frame(front, depth, camera), np.tri(height, width, 150, bool))


def assert_same(a, b):
    assert (a.camera, a.width_m) == (b.camera, b.width_m)
    for field in ("rgb", "mask", "depth", "T_object_view"):
        np.testing.assert_array_equal(getattr(a, field), getattr(b, field))


def add_turned(library, name, front, width=PACKAGE_WIDTH_M):
    turned = np.rot90(front, 2)
    return library.add(name, turned, np.ones(turned.shape[:2]), width)


def test_reopened_library_finds_its_objects_with_poses(library, scene):
    assert library.names == ["tea", "rice"]
    assert found(library, scene) == ["rice", "tea"]
    for detection in library.find(scene[0]):
        assert detection.T_camera_object == pytest.approx(scene[1][detection.name], abs=0.04)


def test_empty_library_and_black_frame_give_nothing(library, scene):
    assert Library().find(scene[0]) == []
    assert library.find(np.zeros((480, 640, 3), np.uint8)) == []


def test_blank_reference_is_refused_and_leaves_no_object(library):
    with pytest.raises(InputError):
        library.add("wall", np.full((200, 200, 3), 128, np.uint8))
    assert library.names == ["tea", "rice"]


def test_only_takes_known_names(library, scene):
    assert found(library, scene, only=["tea"]) == found(library, scene, only="tea") == ["tea"]
    with pytest.raises(UnknownObjectError, match="'tea'"):
        library.find(scene[0], only=["tee"])


def test_views_come_back_without_loss(library, fronts):
    view = depth_view(fronts["cocoa"])
    assert library.add_views("cocoa", [view, view]) == 1
    assert_same(Library(library.path).views("cocoa")[0], view)


def test_add_views_is_all_or_nothing(library, fronts):
    good = View.from_frame(Frame(fronts["cocoa"]))
    with pytest.raises(InputError):
        library.add_views("cocoa", [good, replace(good, rgb=np.zeros_like(good.rgb))])
    assert "cocoa" not in library.names


@pytest.mark.parametrize("width", [PACKAGE_WIDTH_M, None])
def test_the_same_view_again_stores_nothing(library, fronts, whole, width):
    before = library.path.read_bytes()
    assert not library.add("tea", fronts["tea"], whole["tea"], width)
    assert library.path.read_bytes() == before


def test_the_same_picture_with_a_new_width_corrects_the_size(fronts, whole, scene):
    library = Library()
    library.add("tea", fronts["tea"], whole["tea"])
    add_turned(library, "tea", fronts["tea"])
    assert [view.T_object_view for view in library.views("tea")] == [None, None]
    assert library.add("tea", fronts["tea"], whole["tea"], PACKAGE_WIDTH_M)
    assert [view.T_object_view is not None for view in library.views("tea")] == [True, True]
    assert library.find(scene[0])[0].T_camera_object == pytest.approx(scene[1]["tea"], abs=0.04)


def test_later_view_is_located_in_the_first_views_frame(library, fronts):
    assert add_turned(library, "tea", fronts["tea"])
    first, second = library.views("tea")
    assert np.array_equal(first.T_object_view, np.eye(4))
    assert second.T_object_view == pytest.approx(np.diag([-1, -1, 1, 1]), abs=0.02)


def test_another_side_gives_no_pose_rather_than_a_guess(library, fronts, whole, scene):
    library.add("tea", fronts["cocoa"], whole["cocoa"], PACKAGE_WIDTH_M)
    assert library.views("tea")[1].T_object_view is None
    assert sorted(d.T_camera_object is None for d in library.find(scene[0], only=["tea"])) == [False, True]


def test_one_located_view_places_those_that_share_its_frame(fronts):
    view, shift, turn = View.from_frame(Frame(fronts["tea"])), np.eye(4), np.diag([-1.0, -1, 1, 1])
    shift[0, 3] = 1
    views = [replace(view, T_object_view=own) for own in (np.eye(4), shift, None)]
    located, placed, unknown = spread(views, [turn, None, None])
    assert (located.tolist(), placed.tolist(), unknown) == (turn.tolist(), (turn @ shift).tolist(), None)


def test_merge_keeps_the_targets_frame(library, fronts, scene):
    add_turned(library, "upside down", fronts["tea"])
    library.merge("upside down", "tea")
    assert library.view_counts == {"tea": 2, "rice": 1}
    assert library.views("tea")[1].T_object_view == pytest.approx(np.diag([-1, -1, 1, 1]), abs=0.02)
    [detection] = library.find(scene[0], only=["tea"])
    assert detection.T_camera_object == pytest.approx(scene[1]["tea"], abs=0.04)


def test_rename_and_remove_show_in_the_next_search(library, scene):
    assert found(library, scene) == ["rice", "tea"]
    library.rename("tea", "chai")
    assert found(library, scene) == ["chai", "rice"]
    library.remove("rice")
    assert found(library, scene) == ["chai"]


@pytest.mark.parametrize(
    "change",
    [
        lambda library: library.rename("tea", "rice"),
        lambda library: library.rename("tea", " "),
        lambda library: library.rename("tea", "\udcff"),
        lambda library: library.rename("\udcff", "x"),
        lambda library: library.merge("tea", "tea"),
        lambda library: library.merge("tea", "coffee"),
        lambda library: library.remove("tea", "coffee"),
    ],
)
def test_refused_change_changes_nothing(library, change):
    with pytest.raises(InputError):
        change(library)
    assert library.view_counts == {"tea": 1, "rice": 1}


def test_closed_library_says_so(library):
    library.close()
    with pytest.raises(LibraryError, match="closed"):
        library.views("tea")


def test_export_is_read_back_whole(library, fronts, whole, tmp_path):
    add_turned(library, "tea", fronts["tea"])
    library.add("tea", fronts["cocoa"], whole["cocoa"], 0.2)
    for name in ODD_NAMES:
        library.add_views(name, [depth_view(fronts["cocoa"])])
    folders = export_objects(library, library.names, tmp_path / "out")
    assert {folder.parent for folder in folders.values()} == {tmp_path / "out"}
    copy = Library()
    list(learn_references(copy, list_references([tmp_path / "out"]), Hints(), Batch(pytest.fail)))
    assert copy.view_counts == library.view_counts
    for name in library.names:
        for ours, theirs in zip(library.views(name), copy.views(name), strict=True):
            assert_same(ours, theirs)


def test_export_overwrites_nothing(library, tmp_path):
    (tmp_path / "rice").mkdir()
    with pytest.raises(InputError, match="already exists"):
        export_objects(library, library.names, tmp_path)
    assert not (tmp_path / "tea").exists()


@pytest.mark.parametrize("width", [0.005, 20.0])
def test_later_view_of_a_chip_or_a_billboard_is_located(fronts, whole, width):
    library = Library()
    library.add("tea", fronts["tea"], whole["tea"], width)
    add_turned(library, "tea", fronts["tea"], width)
    np.testing.assert_allclose(library.views("tea")[1].T_object_view[:3, :3], np.diag([-1, -1, 1]), atol=0.02)
