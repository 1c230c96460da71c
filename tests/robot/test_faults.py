"""Drivers, files and tables as they should not be."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import jostle
from jostle.robot.agenda import Agenda
from jostle.robot.events import Observed
from jostle.robot.loading import load_robot
from jostle.robot.turning import TurningPlanner
from tests.robot.tables import CAMERA, POSE, Table
from tests.robot.test_planning import box, setting
from tests.robot.test_safety import LIMITS, MockArm, raising


def test_an_empty_table_in_a_small_workspace_is_done_at_once():
    table = Table()
    arm = MockArm()
    arm.home = arm.tip = np.array([0, 0, 0.3])
    table.robot = jostle.Robot(table, [arm], jostle.Limits(((-0.1, -0.1, 0), (0.1, 0.1, 0.3))))
    arm.reachability = lambda points: np.ones(len(points)) + 0 * points.max()  # Fails on none.
    exploration = table.run(jostle.Library())
    assert (exploration.pushes, exploration.objects) == (0, ())


def test_an_arm_whose_reach_is_not_a_number_is_not_chosen():
    thing = box(0.1, 0)
    eases = (lambda points: [1.0] * len(points), lambda points: np.full(len(points), np.nan))
    assert TurningPlanner().plan(thing, setting(thing, eases=eases)).push.arm == 0


@pytest.mark.parametrize(("ease", "words"), [(raising(OSError("cable")), "cable"), (lambda _: 1, "for each")])
def test_a_fault_in_reachability_is_a_message(ease, words):
    thing = box(0.1, 0)
    with pytest.raises(jostle.JostleError, match=words):
        TurningPlanner().plan(thing, setting(thing, eases=[ease]))


def test_a_camera_that_repeats_its_frame_ends_the_run():
    table = Table("biscuits")
    frozen = replace(table.look(), time=12.5)
    table.fault = lambda number: frozen
    with pytest.raises(jostle.JostleError, match=r"12\.5 s again"):
        table.run(jostle.Library())
    assert table.events[-1].exploration.pushes == 1


@pytest.mark.parametrize("depth", [np.full((360, 480), 0.1), np.pad(np.ones((3, 3)), ((0, 357), (0, 477)))])
def test_a_camera_that_is_covered_or_dark_ends_the_run(depth):
    blind = jostle.Frame(np.zeros((360, 480, 3), np.uint8), depth, CAMERA, T_world_camera=POSE)
    table = Table("biscuits", fault=lambda number: blind if number > 1 else None)
    with pytest.raises(jostle.JostleError, match="no longer sees the table"):
        table.run(jostle.Library())
    assert table.events[-1].exploration.pushes == 1


def test_under_a_low_ceiling_the_hand_is_not_taken_through_a_tall_thing():
    thing, tall, stroke = box(0, 0), box(-0.2, -0.15), np.array([-0.07, 0.03])
    tall.glimpse.top, tall.glimpse.points = 0.2, np.array([[-0.235, -0.2, 0.2]])
    free = setting(thing, tall, eases=[lambda points: np.ones(len(points))] * 2)
    free.robot.arms[0].home, free.robot.arms[1].home = (-0.4, -0.4, 0.1), (0.4, -0.4, 0.1)
    low = replace(free, workspace=np.array([[-0.5, -0.5, 0.0], [0.5, 0.5, 0.1]]))
    assert [each.push(thing, stroke + 0j, 0.02).arm for each in (free, low)] == [0, 1]


def test_a_camera_may_fill_one_buffer_again_and_again():
    table, buffer, pictures = Table("biscuits"), np.zeros((360, 480, 3), np.uint8), []

    def look():
        frame = table.look()
        pictures.append(frame.rgb)
        buffer[:] = frame.rgb
        return jostle.Frame(buffer, frame.depth, frame.camera, T_world_camera=POSE)

    table.robot = replace(table.robot, eyes=SimpleNamespace(look=look))
    table.run(jostle.Library(), max_pushes=1)
    assert np.array_equal([e.frame.rgb for e in table.events if isinstance(e, Observed)], pictures)


def test_a_second_ctrl_c_does_not_keep_the_other_arm_from_stopping():
    first, second = MockArm(), MockArm()
    first.stop = raising(KeyboardInterrupt())
    robot = jostle.Robot(SimpleNamespace(look=raising(KeyboardInterrupt())), [first, second], LIMITS)
    with pytest.raises(KeyboardInterrupt):
        jostle.explore(robot, jostle.Library())
    assert second.stopped


def test_a_read_only_library_is_refused_before_anything_moves(tmp_path):
    jostle.Library(path := tmp_path / "a.jostle").close()
    content = bytearray(path.read_bytes())
    content[18] = 3  # A later write version, which makes it read-only even for root.
    path.write_bytes(content)
    arm = MockArm()
    arm.tip = np.array([0, 0, 0.02])
    with jostle.Library(path) as library, pytest.raises(jostle.JostleError, match="read-only"):
        jostle.explore(jostle.Robot(None, [arm], LIMITS), library)
    assert arm.sent == []


def test_hypotheses_that_come_and_go_are_not_looked_at_for_ever():
    plan = TurningPlanner().plan(thing := box(0.1, 0), setting(thing))
    agenda = Agenda(SimpleNamespace(plan=lambda thing, setting: plan), 3)
    thing.glimpse.support = []
    tasks = [agenda.next_task(setting(replace(thing)), lambda _: True, lambda _: False) for _ in range(41)]
    assert tasks[0].plan is None
    assert tasks[-1] is None


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("lab_a:build", "import math\nmath.tua", r"AttributeError.*lab_a\.py:2"),
        ("lab_b:build", "import no_such_driver", r"no_such_driver.*lab_b\.py:1\. Mend"),
        ("lab_c:build", "def build():\n    open('no port')", r"lab_c\.py:2"),
        ("lab_d.py:build", "", r"without \.py"),
        ("json:build", "def build(): ...", r"json.__init__\.py\) has no function build"),
    ],
)
def test_a_fault_in_the_users_own_folder_is_located(name, source, words, tmp_path, monkeypatch):
    (tmp_path / name.partition(":")[0]).with_suffix(".py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    with pytest.raises(jostle.JostleError, match=words):
        load_robot(name)
