import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.robot.attractor import trajectory

points = st.tuples(*[st.floats(-0.5, 0.5)] * 3).map(np.array)


@given(points, points, st.floats(0.05, 1), st.floats(0.004, 0.5))
def test_goes_straight_to_the_goal_within_the_speed_and_never_past_it(start, goal, speed, period):
    """Also where the period is far over 0.08 τ, at which a single step of Euler's would overshoot."""
    path = np.array([start, *trajectory(start, goal, speed, period, 0.001)])
    steps, left = np.linalg.norm(np.diff(path, axis=0), axis=1), np.linalg.norm(path - goal, axis=1)
    assert left[-1] <= 0.001 + 1e-12
    assert (steps <= speed * period).all()
    assert steps.sum() + left[-1] == pytest.approx(left[0])


def test_starts_without_a_jerk_far_from_the_origin():
    """With r(0) = 0 the tip would first swing towards the origin; with r(0) = g it would leap."""
    start = np.array([5.0, 5.0, 5.0])
    along = np.array([start, *trajectory(start, np.array([5.2, 5, 5]), 0.25, 0.01, 0.001)])[:, 0]
    speed, acceleration = np.diff(along), np.diff(along, 2)
    assert speed.min() >= 0
    assert speed.max() > 0.9 * 0.25 * 0.01
    assert acceleration[0] < 0.1 * acceleration.max()
