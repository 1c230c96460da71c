"""The whole loop, with an RGB-D camera in the humanoid's place: one picture, and no matching, is quicker."""

import json
from dataclasses import replace

import numpy as np
import pytest

import jostle
from jostle.cli import main
from jostle.demo.truth import Referee
from jostle.geometry.transforms import from_rotation_translation, rotation_from_vector
from jostle.recognition.naming.paper import WordsAndHues
from jostle.robot.events import Finished, Learned, Observed, Planned, Pushed
from jostle.sim.groceries import groceries
from jostle.sim.humanoid import Humanoid
from jostle.sim.rendering import look_at
from jostle.sim.sensor import Sensor

THINGS = {mesh.name: mesh for mesh in groceries()}
CAMERA = jostle.Camera(480, 360, 420.0, 420.0, 239.5, 179.5)
POSE = look_at((0, -0.4, 0.6), (0, -0.02, 0))


class Table:
    """`fault(number)` is called before each look, and what it returns stands in for the frame."""

    def __init__(self, *names, seed=0, fault=lambda number: None, reported=POSE):
        self.humanoid = Humanoid([THINGS[name] for name in names], seed)
        self.robot = replace(self.humanoid.robot, eyes=self, gaze=None)
        self.referee, self.events = Referee(self.humanoid.truth), []
        self.fault, self.reported, self.looks = fault, reported, 0

    def look(self):
        self.looks += 1
        if (instead := self.fault(self.looks)) is not None:
            return instead
        world, sensor = self.humanoid.world, Sensor()
        world.settle()
        exact = world.look(CAMERA, POSE)
        rgb, depth = (
            sensor.colour(exact.rgb, sensor.gain(world.rng), world.rng),
            sensor.depth(exact.depth, world.rng),
        )
        return jostle.Frame(rgb, depth, CAMERA, T_world_camera=self.reported)

    def run(self, library, loop=jostle.explore, **stages):
        listeners = [self.referee, self.events.append]
        return loop(self.robot, library, listeners=listeners, stages=replace(jostle.Stages(), **stages))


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
