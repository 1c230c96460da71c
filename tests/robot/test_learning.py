"""What a run may do to a library, with no robot."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import jostle
from jostle.articulation.results import Articulation, Joint, Link
from jostle.recognition.view import View
from jostle.robot.glimpses import Glimpse
from jostle.robot.jointing import Jointer, JointingSettings
from jostle.robot.learning import Learner, LearningSettings
from jostle.robot.memory import Memory, MemorySettings
from jostle.robot.shifts import Shift
from jostle.robot.things import Changes, Linkage, Move, Thing
from jostle.robot.turning import TurningPlanner
from tests.robot.test_memory import photograph
from tests.robot.test_planning import setting


@cache
def glimpse(yaw=0.0, x=0.0):
    frame, labels = photograph(biscuits=(x, 0, yaw))
    pixels = np.flatnonzero(labels == 1)
    return Glimpse(frame, pixels, pixels[np.isfinite(frame.depth.take(pixels))], "other")


def view(seen):
    return View.from_frame(seen.frame, seen.mask)


def turned(thing, yaw):
    before, thing.glimpse, thing.verified = thing.glimpse, glimpse(yaw), True
    thing.yaws.append(yaw)
    return Changes(moves=[Move(thing, before, None)])


def jointed(kind):
    links = tuple(Link(name, np.eye(3), np.array([np.eye(4)] * 2)) for name in ("base", "lid"))
    joint = Joint(kind, "base", "lid", np.array([0, 0, 1.0]), np.zeros(3), np.array([0, 0.1]))
    return Articulation(links, (joint,), (0, 1))


@pytest.fixture
def library():
    return jostle.Library()


@pytest.fixture
def learner(library):
    return Learner(library, LearningSettings(), lambda event: None)


def known(library):
    """A learner that has recognised a thing as an earlier run's."""
    library.add_views("biscuits", [view(glimpse())])
    learner, thing = Learner(library, LearningSettings(), lambda event: None), Thing(1, glimpse())
    assert learner.wants(thing)
    assert [entry.new for entry in learner.objects()] == [False]
    return learner, thing


def test_an_old_entry_keeps_no_view_of_a_thing_that_came_apart(library):
    learner, thing = known(library)
    learner.notice(turned(thing, 1.0))
    assert library.view_counts == {"biscuits": 2}
    learner.notice(Changes(split=[thing]))
    (kept,) = library.views("biscuits")
    assert np.array_equal(kept.rgb, view(glimpse()).rgb)


@pytest.mark.parametrize(("old", "kept"), [("prismatic", "prismatic"), (None, "revolute")])
def test_an_old_entry_gets_joints_only_if_it_has_none(library, old, kept):
    learner, thing = known(library)
    if old:
        library.set_articulation("biscuits", jointed(old))
    learner.notice(Changes(linkages=[Linkage(thing, jointed("revolute"), [], [])]))
    assert library.articulation("biscuits").joints[0].type == kept


def test_an_entry_may_be_renamed_during_the_run(library, learner):
    learner.notice(turned(thing := Thing(1, glimpse()), 1.0))
    library.rename("object-1", "tea")
    assert learner.objects() == []
    learner.notice(Changes(split=[thing]))
    assert library.names == ["tea"]


def test_a_name_that_another_program_takes_first_is_left_to_it(library):
    learner = Learner(library, LearningSettings(min_area=1, patience=1), lambda event: None)
    learner.notice(turned(thing := Thing(1, glimpse()), 1.0))
    library.add_views("object-1", [view(glimpse())])
    thing.pushes = 1
    learner.notice(turned(thing, 0.0))
    assert library.view_counts == {"object-1": 1, "object-2": 1}


def halves():
    whole = glimpse()
    return whole.divided([whole.centre[None] + (side, 0, 0) for side in (-0.05, 0.05)])


@pytest.mark.parametrize("others", [[], [0.2]])
def test_a_pair_that_has_left_the_table_is_suspected_no_more(others):
    whole, part = (Thing(id, half) for id, half in enumerate(halves()))
    shifts = [Shift(t.glimpse, t.glimpse, np.eye(4), False, True) for t in (whole, part)]
    changes = Changes([Move(whole, whole.glimpse, None)], shifts, merged=[(part, whole)])
    jointer = Jointer(TurningPlanner(), JointingSettings())
    jointer.notice(changes, [whole, part])
    things = [Thing(2, glimpse(x=x)) for x in others]
    assert jointer.notice(Changes(), things) == []
    assert jointer.next_task(setting(*things)) is None


def test_a_link_that_is_bound_is_no_new_thing_and_a_joint_outlasts_a_merge():
    memory = Memory(MemorySettings())
    memory.things = [Thing(id, half) for id, half in enumerate(halves())]
    whole = memory.bind(halves(), changes := Changes(new=memory.things[1:]))
    assert (memory.things, changes.new) == ([whole], [])
    whole.present = False
    memory.things.append(again := replace(whole, id=5, born=1, present=True, jointed=False))
    memory.verify(again, changes)
    assert (memory.things, again.jointed) == ([again], True)
