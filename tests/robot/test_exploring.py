"""The whole loop."""

import json
from dataclasses import replace

import numpy as np
import pytest

import jostle
from jostle.cli import main
from jostle.geometry.transforms import from_rotation_translation, rotation_from_vector
from jostle.recognition.naming.paper import WordsAndHues
from jostle.robot.events import Finished, Learned, Observed, Planned, Pushed
from jostle.robot.learning import LearningSettings
from tests.robot.tables import POSE, Table


@pytest.fixture(scope="module")
def learned():
    table, library = Table("biscuits", "orange"), jostle.Library()
    return table, library, table.run(library)


def test_a_box_and_a_plain_ball_get_one_covered_entry_each(learned):
    table, library, exploration = learned
    verdict = table.referee.verdict(exploration)
    assert (verdict.discovered, verdict.phantoms, verdict.fell) == (2, 0, 0)
    assert verdict.mask_iou > 0.9
    assert {entry.name: entry.views for entry in exploration.objects} == library.view_counts
    assert [entry.coverage for entry in exploration.objects] == [1, 1]
    assert exploration.pushes <= 16


def test_events_come_in_the_order_of_the_loop(learned):
    kinds = [type(event) for event in learned[0].events]
    assert kinds[:5] == [Observed, Planned, Pushed, Observed, Learned]
    assert kinds[-1] is Finished


def test_what_is_known_and_covered_is_left_alone(learned):
    _, library, _ = learned
    counts, exploration = library.view_counts, Table("biscuits", "orange", seed=1).run(library)
    assert exploration.pushes == 0
    assert sorted((entry.name, entry.new) for entry in exploration.objects) == [(n, False) for n in counts]
    assert library.view_counts == counts


def test_recognition_names_the_known_and_not_the_new(learned):
    first, library, exploration = learned
    table, counts = Table("biscuits", "soup", seed=2), library.view_counts
    named = table.run(library, jostle.recognise)
    names = {first.referee.true_name(entry.sightings): entry.name for entry in exploration.objects}
    assert {table.referee.true_name(e.sightings): e.name for e in named.objects} == {
        "biscuits": names["biscuits"]
    }
    assert named.pushes == 3, "only the stranger is in doubt"
    assert library.view_counts == counts


def test_what_a_tall_box_hides_from_the_start_is_found():
    table = Table("muesli", "orange").place(muesli=(0, 0.1, 0), orange=(0, 0.17, 0))
    table.look()
    assert np.count_nonzero(table.humanoid.truth().labels == 2) < 30
    verdict = table.referee.verdict(table.run(jostle.Library(), learning=LearningSettings(max_pushes=2)))
    assert (verdict.discovered, verdict.phantoms) == (2, 0)


def raising(error):
    def fault(number):
        if number == 3:
            raise error

    return fault


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (raising(OSError("unplugged")), jostle.JostleError, "unplugged"),
        (raising(KeyboardInterrupt()), KeyboardInterrupt, None),
        (lambda number: "" if number == 3 else None, jostle.JostleError, "not a Frame"),
    ],
)
def test_a_fault_stops_the_arms_and_keeps_what_was_learned(fault, error, words):
    table, library, stopped = Table("biscuits", fault=fault), jostle.Library(), []
    for arm in table.robot.arms:
        arm.stop = lambda arm=arm: stopped.append(arm)
    with pytest.raises(error, match=words):
        table.run(library)
    assert stopped == list(table.robot.arms)
    assert library.view_counts == {"object-1": 2}
    assert [entry.name for entry in table.events[-1].exploration.objects] == ["object-1"]


def test_a_second_run_carries_on():
    table, library = Table("biscuits"), jostle.Library()
    (begun,) = table.run(library, max_pushes=2).objects
    (ended,) = table.run(library).objects
    assert begun.coverage < 1
    assert (ended.name, ended.new, ended.coverage) == (begun.name, False, 1)
    assert library.names == [begun.name]


def test_a_thing_that_never_moves_is_given_up_on():
    table, library = Table("biscuits"), jostle.Library()
    still = table.look()
    table.fault = lambda number: still
    exploration = table.run(library)
    assert (exploration.pushes, exploration.immovable, library.names) == (3, 1, [])
    starts = np.array([event.push.start for event in table.events if isinstance(event, Planned)])
    assert np.linalg.norm(starts - np.roll(starts, 1, axis=0), axis=1).min() > 0.03


def test_a_tilt_in_the_cameras_mounting_is_corrected():
    tilt = from_rotation_translation(rotation_from_vector(np.radians([2.0, 0, 0])), np.zeros(3))
    table = Table("biscuits", reported=POSE @ tilt)
    table.run(jostle.Library(), max_pushes=0)
    assert table.events[0].frame.T_world_camera == pytest.approx(POSE, abs=0.004)


def test_the_papers_stages_learn_an_object():
    table, library = Table("muesli"), jostle.Library(settings=jostle.Settings(naming=WordsAndHues()))
    exploration = table.run(library, **vars(replace(jostle.Stages.of_the_paper(), max_pushes=4)))
    assert library.names
    assert all(table.referee.overlaps(entry.sightings)[0] > 0.3 for entry in exploration.objects)


def test_a_robot_with_no_workspace_is_not_touched():
    with pytest.raises(jostle.JostleError, match="no workspace"):
        jostle.explore(jostle.Robot(None, [object()], jostle.Limits(None)), jostle.Library())


def test_the_command_prints_one_document_with_the_truth(tmp_path, capsys):
    with pytest.raises(SystemExit) as exit:
        main(["explore", str(tmp_path / "a.jostle"), "--max-pushes", "1", "--seed", "1", "--json"])
    document = json.loads(capsys.readouterr().out)
    assert exit.value.code == 0
    assert document["pushes"] == 1
    assert [(entry["name"], entry["new"]) for entry in document["objects"]] == [("object-1", True)]
    assert (document["truth"]["discovered"], document["truth"]["phantoms"]) == (1, 0)


@pytest.mark.parametrize(
    ("robot", "words"),
    [
        ("arm", "package.module:factory"),
        ("no_such_module:build", "cannot be imported"),
        ("json:build", "has no function build"),
        ("builtins:dict", "returned dict"),
    ],
)
def test_a_wrong_robot_is_named_before_a_library_is_made(robot, words, tmp_path, capsys):
    with pytest.raises(SystemExit) as exit:
        main(["explore", str(tmp_path / "a.jostle"), "--robot", robot])
    assert exit.value.code == 1
    assert words in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
