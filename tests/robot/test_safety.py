from dataclasses import replace

import numpy as np
import pytest

from jostle.robot.protocols import Limits, Robot
from jostle.robot.pushing import Push, execute, go_home
from jostle.robot.safety import Guard, SafetyError

LIMITS = Limits(((-0.5, -0.5, 0.0), (0.5, 0.5, 0.4)))
PUSH = Push(0, np.array([0.1, 0, 0.02]), np.array([0, 0, 0.02]), 0.2, np.array([0.03, 0, 0.08]))


class MockArm:
    """Goes where it is sent, but not below `ground(point)`. `fault(arm)` is called from the 30th step on."""

    home, radius, period = np.array([0.4, -0.4, 0.3]), 0.01, 0.02

    def __init__(self, fault=lambda arm: None, ground=lambda point: 0.0, feels=True):
        self.fault, self.ground, self.force = fault, ground, self if feels else None
        self.tip, self.load, self.sent, self.stopped = self.home, np.zeros(3), [], False

    def read(self):
        return self.load + np.array([0, 0, -70.0])  # A heavy hand, which is no contact.

    def position(self):
        return self.tip

    def move(self, point):
        assert not self.stopped
        self.sent.append(point)
        self.tip = np.array([*point[:2], max(point[2], self.ground(point))])
        self.load = 2000 * (self.tip - point)
        if len(self.sent) >= 30:
            self.fault(self)

    def stop(self):
        self.stopped = True


def run(arm, push=PUSH, limits=LIMITS):
    return execute(Robot(None, [arm], limits), push)


def raising(error):
    def fault(*arguments):
        raise error

    return fault


def test_a_push_is_five_movements_within_the_limits():
    outcome = run(arm := MockArm())
    corners = [(0.1, 0, 0.2), PUSH.start, PUSH.end, (0.015, 0, 0.2), arm.home]
    distances = np.linalg.norm(outcome.path[:, None] - np.array(corners), axis=2)
    assert (outcome.result, outcome.contacts, arm.stopped) == ("pushed", 0, False)
    assert distances.min(axis=0).max() < 0.005
    assert (np.diff(distances[100:].argmin(axis=0)) > 0).all()
    assert np.linalg.norm(np.diff(arm.sent, axis=0), axis=1).max() <= LIMITS.speed * arm.period
    assert outcome.path[outcome.stroke][:, 2] == pytest.approx(0.02, abs=0.003)


@pytest.mark.parametrize("feels", [True, False])
def test_on_contact_it_rises_and_lowers_closer(feels):
    outcome = run(MockArm(ground=lambda point: 0.1 * (0.082 < point[0] < 0.15), feels=feels))
    assert (outcome.result, outcome.contacts) == ("pushed", 2)
    assert outcome.path[outcome.stroke][0, 0] == pytest.approx(0.076, abs=0.003)


def test_at_last_it_slides_from_above_with_a_light_touch():
    outcome = run(MockArm(ground=lambda point: 0.08))
    stroke, pressure = outcome.path[outcome.stroke], outcome.forces[outcome.stroke, 2]
    assert outcome.result == "slid"
    assert stroke[0, 0] - stroke[-1, 0] > 0.025
    assert 4 < pressure.min() <= pressure.max() < 7


def test_what_does_not_give_way_blocks_the_push_and_the_arm_goes_home():
    def wall(arm):
        arm.load = np.array([3000 * max(0.06 - arm.tip[0], 0) * (arm.tip[2] < 0.1), 0, 0])

    outcome = run(MockArm(wall))
    assert outcome.result == "blocked"
    assert outcome.path[-1] == pytest.approx(MockArm.home, abs=0.003)


@pytest.mark.parametrize(
    ("push", "limits", "words"),
    [
        (PUSH, Limits(), "states no workspace"),
        (PUSH, Limits(LIMITS.workspace[::-1]), "lowest and highest"),
        (PUSH, replace(LIMITS, force=np.nan), "positive and finite"),
        (PUSH, replace(LIMITS, speed=0), "positive and finite"),
        (PUSH, replace(LIMITS, force=None), "positive and finite"),
        (PUSH, Limits(((0, 0), (1, 1, 1))), "lowest and highest"),
        (PUSH, Limits(((-0.2, -0.2, 0), (0.2, 0.2, 0.4))), "home must be a point in the workspace"),
        (replace(PUSH, centre=np.array([0.6, 0, 0.08])), LIMITS, "outside the workspace"),
        (replace(PUSH, end=np.array([0.6, 0, 0.02])), LIMITS, "outside the workspace"),
        (replace(PUSH, start=np.array([np.nan, 0, 0.02])), LIMITS, "outside the workspace"),
        (replace(PUSH, clearance=0.5), LIMITS, "outside the workspace"),
    ],
)
def test_nothing_moves_unless_the_whole_push_is_allowed(push, limits, words):
    with pytest.raises(SafetyError, match=words):
        run(arm := MockArm(), push, limits)
    assert arm.sent == []


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (lambda arm: setattr(arm, "load", np.full(3, np.nan)), SafetyError, "The force reads"),
        (lambda arm: setattr(arm, "load", np.array([50.0, 0, 0])), SafetyError, "50 N"),
        (lambda arm: setattr(arm, "tip", None), SafetyError, "position reads"),
        (lambda arm: setattr(arm, "tip", arm.tip - 0.03), SafetyError, "The hand moved at"),
        (lambda arm: setattr(arm, "tip", arm.tip + 1), SafetyError, "outside the workspace"),
        (raising(OSError("cable")), SafetyError, "cable"),
        (raising(KeyboardInterrupt()), KeyboardInterrupt, None),
    ],
)
def test_a_fault_stops_the_arm_in_the_same_period(fault, error, words):
    with pytest.raises(error, match=words):
        run(arm := MockArm(fault))
    assert arm.stopped
    assert len(arm.sent) == 30


def test_a_hand_outside_the_workspace_is_not_moved():
    arm = MockArm()
    arm.tip = np.array([0.6, 0, 0.3])
    with pytest.raises(SafetyError, match="The hand is at"):
        run(arm)
    assert arm.sent == []


@pytest.mark.parametrize(
    "flaw", [{"home": (0.4, -0.4)}, {"home": (0.9, 0, 0.3)}, {"radius": np.nan}, {"period": None}]
)
def test_no_arm_moves_if_another_is_wrongly_described(flaw):
    first, second = MockArm(), MockArm()
    first.tip = np.array([0, 0, 0.02])
    vars(second).update(flaw)
    with pytest.raises(SafetyError, match="An arm's"):
        go_home(Robot(None, [first, second], LIMITS))
    assert first.sent == []


def test_the_target_does_not_run_away_from_a_hand_that_is_caught_on_its_way_home():
    arm = MockArm(feels=False)
    arm.tip, arm.move = np.array([0, 0, 0.02]), arm.sent.append
    with pytest.raises(SafetyError, match="from where it was sent"):
        go_home(Robot(None, [arm], LIMITS))
    assert arm.stopped
    assert np.linalg.norm(arm.sent[-1] - arm.tip) < 0.09


def test_a_slide_on_a_low_thing_presses_no_deeper_than_the_workspace():
    arm = MockArm(ground=lambda point: 0.1 if point[0] > 0.05 else 0.025)
    outcome = run(arm, limits=Limits(((-0.5, -0.5, 0.02), LIMITS.workspace[1])))
    assert outcome.result == "slid"


def test_a_leap_is_never_sent():
    with pytest.raises(SafetyError, match="over the limit"), Guard(arm := MockArm(), LIMITS) as guard:
        guard.move(arm.home - 0.01)
    assert (arm.sent, arm.stopped) == ([], True)


def test_an_arm_that_cannot_be_stopped_is_reported():
    arm = MockArm(raising(OSError("cable")))
    arm.stop = raising(OSError("still no cable"))
    with pytest.raises(SafetyError, match="emergency stop"):
        run(arm)


def test_an_arm_left_among_the_objects_rises_before_it_goes_home():
    arm = MockArm()
    arm.tip = np.array([0, 0, 0.02])
    go_home(Robot(None, [arm], LIMITS))
    path = np.array(arm.sent)
    assert not path[path[:, 2] < 0.29, :2].any()
    assert arm.tip == pytest.approx(arm.home, abs=0.003)
