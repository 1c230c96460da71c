import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.recognition.view import View
from jostle.robot.coverage import coverage, turned
from jostle.robot.planning import CentralPlanner, Setting
from jostle.robot.protocols import Limits, Robot
from jostle.robot.sliding import Footprint
from jostle.robot.table import Table
from jostle.robot.things import Thing
from jostle.robot.turning import TurningPlanner
from jostle.sim.tabletop import standing

SQUARE = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
TABLE = Table(0.0, 0.4 * SQUARE)
WORKSPACE = np.array([[-0.5, -0.5, 0.0], [0.5, 0.5, 0.4]])


def box(x, y, shape="other"):
    outline = 0.04 * SQUARE + (x, y)
    points = np.array([[*corner, z] for corner in outline for z in (0.0, 0.06)])
    centre = np.array([x, y, 0.03])
    return Thing(1, SimpleNamespace(footprint=outline, points=points, centre=centre, top=0.06, shape=shape))


def setting(*things, eases=(lambda points: np.ones(len(points)),)):
    arms = [SimpleNamespace(radius=0.012, reachability=ease) for ease in eases]
    return Setting(Robot(None, arms, Limits(None)), WORKSPACE, TABLE, things, np.array([0, -0.5, 0.6]))


def test_a_push_through_the_centre_does_not_turn_and_one_beside_it_turns_away():
    tips = np.linspace(-0.06, 0.0, 13) + 1j * np.array([[0], [0.025], [-0.025]])
    slides = Footprint(0.04 * SQUARE, np.zeros(3)).slide(tips, 0.012)
    assert slides.centres[0, -1] == pytest.approx(0.052)
    assert slides.turns[:, -1] == pytest.approx([0, -0.45, 0.45], abs=0.2)


def test_the_paper_pushes_towards_the_central_point_and_then_from_another_side():
    thing = box(0.2, 0)
    push = CentralPlanner().plan(thing, setting(thing)).push
    assert push.start == pytest.approx([0.2 + math.hypot(0.04, 0.04, 0.03) + 0.012 + 0.02, 0, 0.015])
    assert push.end - push.start == pytest.approx([-0.14, 0, 0])
    thing.failures.append(push)
    again = CentralPlanner().plan(thing, setting(thing)).push
    assert (again.end - again.start) @ (push.end - push.start) == pytest.approx(0)


@pytest.mark.parametrize("planner", [CentralPlanner(), TurningPlanner()])
def test_the_arm_that_reaches_best_is_chosen(planner):
    eases = (lambda points: 0.5 - points[:, 0]), (lambda points: 0.5 + points[:, 0])
    for x, arm in ((-0.2, 0), (0.2, 1)):
        thing = box(x, 0)
        assert planner.plan(thing, setting(thing, eases=eases)).push.arm == arm
    assert planner.plan(thing, setting(thing, eases=[lambda points: 0 * points[:, 0]])) is None


@pytest.mark.parametrize("way", [-1, 1])
def test_the_next_push_turns_on_and_not_back(way):
    thing = replace(box(0, 0), yaws=[0.0, way * 1.0])
    assert way * TurningPlanner().plan(thing, setting(thing)).turn > 0.7


@given(st.floats(0.25, 0.37), st.floats(-0.35, 0.35), st.sampled_from(["other", "sphere"]))
def test_nothing_is_pushed_to_the_edge(x, y, shape):
    thing = box(x, y, shape)
    plan = TurningPlanner().plan(thing, setting(thing))
    assert TABLE.inside(plan.centre[:2]) >= min(0.07, TABLE.inside(np.array([x, y])) - 0.005)


def test_hand_and_thing_keep_clear_of_a_neighbour():
    thing, neighbour = box(0, 0), box(0.09, 0)
    plan = TurningPlanner().plan(thing, setting(thing, neighbour))
    assert np.abs(plan.push.start[:2] - (0.09, 0)).max() > 0.04 + 0.012
    assert np.linalg.norm(plan.centre[:2] - (0.09, 0)) > 0.1


@given(st.lists(st.floats(-7, 7), min_size=1, max_size=8))
def test_coverage_needs_no_upright(yaws):
    tilted = standing(0, 0, 0.3)[[1, 2, 0, 3]]
    pixel = np.ones((1, 1))
    views = [View(pixel, pixel, pixel, T_object_view=tilted @ standing(0, 0, yaw)) for yaw in yaws]
    assert coverage(views) == pytest.approx(turned(yaws), abs=1e-4)


def test_four_sides_cover_and_many_views_of_one_do_not():
    assert turned(np.arange(4) * np.pi / 2) == pytest.approx(1)
    assert turned(np.linspace(0, 0.5, 30)) < 0.15
