"""Joints that the robot finds by pushing."""

import mujoco
import numpy as np
import pytest

import jostle
from jostle.cli import main
from jostle.geometry.transforms import apply
from jostle.library.exchange import export_objects
from jostle.report.explored import Journal
from jostle.robot.events import Jointed
from tests.robot.tables import POSE, Table


@pytest.fixture(scope="module")
def tool():
    table, library = Table("hinged tool").place(**{"hinged tool": (0, 0, 0)}), jostle.Library()
    return table, library, table.run(library, max_pushes=5)


def test_a_hinged_tool_is_one_object_with_its_hinge(tool):
    table, library, exploration = tool
    verdict, (entry,) = table.referee.verdict(exploration), exploration.objects
    assert (verdict.discovered, library.names) == (1, [entry.name])
    assert verdict.mask_iou > 0.85
    (joint,) = library.articulation(entry.name).joints
    assert (joint.type, joint.sure) == ("revolute", True)
    assert abs(POSE[2, :3] @ joint.axis) > np.cos(np.radians(3))
    assert apply(POSE, joint.origin[None])[0, :2] == pytest.approx([-0.045, -0.045], abs=0.005)


def test_the_report_shows_the_joint(tool):
    journal = Journal()
    for event in tool[0].events:
        journal(event)
    (section,) = journal.joints()
    assert [card.title for card in section.cards] == tool[1].names


def test_its_export_loads_in_mujoco_and_is_learned_back(tool, tmp_path):
    _, library, exploration = tool
    name = exploration.objects[0].name
    folder = export_objects(library, [name], tmp_path / "out")[name]
    for file in ("model.urdf", "model.xml"):
        model = mujoco.MjModel.from_xml_path(str(folder / file))
        (axis,) = model.jnt_axis[model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE]
        assert abs(axis[2]) > 0.99
    with pytest.raises(SystemExit, match="0"):
        main(["learn", str(tmp_path / "copy.jostle"), str(tmp_path / "out")])
    with jostle.Library(tmp_path / "copy.jostle") as copy:
        assert copy.articulation(name).as_json() == library.articulation(name).as_json()


def test_a_half_open_drawer_is_one_object_with_its_slide():
    table, library = Table("drawer").place(drawer=(0, 0, 0.5)), jostle.Library()
    (entry,) = table.run(library, max_pushes=6).objects
    (joint,) = entry.articulation.joints
    assert joint.type == "prismatic"
    assert abs((POSE[:3, :3] @ joint.axis) @ (np.sin(0.5), -np.cos(0.5), 0)) > np.cos(np.radians(5))


def test_boxes_that_touch_stay_two_objects():
    table = Table("biscuits", "muesli").place(biscuits=(0, -0.063, 0), muesli=(0.03, 0, 0))
    exploration = table.run(jostle.Library(), max_pushes=9)
    assert not any(isinstance(event, Jointed) for event in table.events)
    assert table.referee.verdict(exploration).discovered == 2
