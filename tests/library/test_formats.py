"""Files of every released format open whole. The fixture is never remade."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import jostle
from jostle.articulation.bodies import Body
from jostle.articulation.fitting import fit_articulation
from jostle.cli import main
from jostle.geometry.tree import Axis
from jostle.library.exchange import export_objects

FORMAT_1 = Path(__file__).with_name("format-1.jostle")


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(FORMAT_1, tmp_path))


@pytest.fixture(scope="module")
def hinge():
    points = np.random.default_rng(0).uniform(0, 0.1, (30, 3)) + np.array([0, 0, 0.5])
    turns = Axis("revolute", np.array([0, 0, 1.0]), np.array([0, 0, 0.5])).motion(np.linspace(0, 1, 5))
    return fit_articulation(
        [Body.from_poses(points - (0.1, 0, 0), [np.eye(4)] * 5), Body.from_poses(points, turns)]
    )


def test_format_1_opens_whole(old):
    with jostle.Library(old, create=False) as library:
        assert library.view_counts == {"thé": 2, "box": 1}
        first, second = library.views("thé")
        (solid,) = library.views("box")
        assert (first.width_m, second.width_m) == (0.08, None)
        assert np.nanmedian(solid.depth) == 0.5 and solid.camera.fx == 300
        assert solid.T_object_view[2, 3] == pytest.approx(-0.5)
        assert library.articulation("box") is None
        for name, view in (("thé", first), ("thé", second), ("box", solid)):
            picture = np.pad(view.rgb, ((60, 60), (90, 90), (0, 0)), constant_values=128)
            assert [detection.name for detection in library.find(picture)] == [name]
            assert library.classify(view.rgb, view.mask)[0].name == name


def test_joints_join_an_old_file_and_follow_their_object(old, hinge):
    with jostle.Library(old) as library:
        library.set_articulation("box", hinge)
        library.rename("box", "chest")
    with jostle.Library(old) as library:
        assert library.view_counts == {"thé": 2, "chest": 1}
        library.merge("chest", "thé")
        assert library.articulation("thé").as_json() == hinge.as_json()
        view = library.views("thé")[0]
        library.remove("thé")
        library.add_views("thé", [view])
        assert library.articulation("thé") is None


def test_a_joint_on_a_base_that_was_not_seen_is_kept_and_exported(old, hinge, tmp_path):
    door = replace(hinge, links=(replace(hinge.links[0], points=np.empty((0, 3))), hinge.links[1]))
    with jostle.Library(old) as library:
        library.set_articulation("box", door)
        assert library.articulation("box").links[0].points.shape == (0, 3)
        assert (export_objects(library, ["box"], tmp_path / "out")["box"] / "model.urdf").exists()


@pytest.mark.parametrize(
    ("spoilt", "words"),
    [
        (lambda joint: (), "no joints"),
        (lambda joint: (replace(joint, axis_std=np.inf),), "finite"),
        (lambda joint: (replace(joint, axis=np.zeros(3)),), "length 1"),
        (lambda joint: (replace(joint, values=joint.values[1:]),), "each of the frames"),
        (lambda joint: (joint, joint), "one parent"),
    ],
)
def test_joints_that_could_not_be_used_again_do_not_get_in(old, hinge, spoilt, words):
    with jostle.Library(old) as library, pytest.raises(jostle.JostleError, match=words):
        library.set_articulation("box", replace(hinge, joints=spoilt(hinge.joints[0])))
    assert old.read_bytes() == FORMAT_1.read_bytes()


def test_damaged_joints_in_an_export_do_not_end_the_batch(old, hinge, tmp_path, capsys):
    with jostle.Library(old) as library:
        library.set_articulation("box", hinge)
        path = export_objects(library, library.names, tmp_path / "out")["box"] / "links.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"up": [0, 0, 0]}))
    with pytest.raises(SystemExit, match="1"):
        main(["learn", str(tmp_path / "copy.jostle"), str(tmp_path / "out")])
    assert "links.json is not valid" in capsys.readouterr().err
    with jostle.Library(tmp_path / "copy.jostle") as copy:
        assert sorted(copy.names) == ["box", "thé"]


def test_asking_whether_it_can_be_written_changes_nothing(old):
    with jostle.Library(old) as library:
        library.require_writable()
    assert old.read_bytes() == FORMAT_1.read_bytes()


def test_views_are_removed_but_for_the_first(old):
    with jostle.Library(old) as library:
        library.remove_views("thé", library.views("thé"))
        assert [view.width_m for view in library.views("thé")] == [0.08]


def test_an_unknown_object_gets_no_joints_and_the_file_is_untouched(old, hinge):
    with jostle.Library(old) as library, pytest.raises(jostle.JostleError, match="box"):
        library.set_articulation("fox", hinge)
    assert old.read_bytes() == FORMAT_1.read_bytes()
