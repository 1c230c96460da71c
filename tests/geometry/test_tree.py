import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jostle.geometry.transforms import apply, rotation_from_vector
from jostle.geometry.tree import Axis, forward_kinematics, grow_forest

X, Y, Z = np.eye(3)
values = st.floats(-7, 7)


@given(st.integers(0, 2**32), st.sampled_from(["revolute", "prismatic"]), values, values)
def test_values_add_up_and_the_line_stays_where_it_is(seed, kind, a, b):
    direction, origin = np.random.default_rng(seed).normal(size=(2, 3))
    axis = Axis(kind, direction / np.linalg.norm(direction), origin)
    assert np.allclose(axis.motion(a) @ axis.motion(b), axis.motion(a + b))
    assert axis.distance(apply(axis.motion(a), origin[None]))[0] < 1e-9
    turn = a * axis.direction * (kind == "revolute")
    assert np.allclose(axis.motion(a)[:3, :3], rotation_from_vector(turn))


def test_a_parent_carries_its_childs_axis_and_not_its_siblings():
    axes = [Axis("revolute", Z, X), Axis("prismatic", X, X), Axis("prismatic", X, X)]
    poses = forward_kinematics([0, 1, 0], axes, np.array([np.pi / 2, 0.5, 0.5]))
    assert np.allclose(apply(poses, 2 * X[None])[:, 0], [2 * X, X + Y, X + 1.5 * Y, 2.5 * X])


def test_the_cheapest_edges_make_trees_from_the_best_roots():
    costs = np.full((5, 5), np.inf)
    for a, b, cost in [(0, 1, 1), (1, 2, 1), (0, 2, 3), (3, 4, 9)]:
        costs[a, b] = costs[b, a] = cost
    assert grow_forest([2, 4, 0, 1, 3], costs) == [[(-1, 2), (2, 1), (1, 0)], [(-1, 4), (4, 3)]]
