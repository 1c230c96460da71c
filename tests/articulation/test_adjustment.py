import numpy as np
import pytest

from jostle.articulation.adjustment.equations import normal_equations, place_points
from jostle.articulation.adjustment.observing import observe
from jostle.articulation.adjustment.unknowns import Layout, State, kinematics, stepped
from jostle.articulation.bodies import Body
from jostle.geometry.transforms import apply
from jostle.geometry.tree import Axis, forward_kinematics
from jostle.sensing.tracks import Tracks, guessed_camera

PARENTS, TYPES = [0, 1, 1], ["revolute", "prismatic", "revolute"]


@pytest.mark.parametrize("perspective", [True, False])
def test_the_kernels_pose_a_tree_as_numpy_does_and_give_the_slope_of_their_cost(perspective):
    rng, camera = np.random.default_rng(0), guessed_camera(640, 480)
    lines = np.stack([np.linalg.qr(rng.normal(size=(3, 3)))[0], rng.normal((0, 0, 1), 0.05, (3, 3))], axis=1)
    axes = [Axis(kind, *line) for kind, line in zip(TYPES, lines, strict=True)]
    values, points = rng.normal(0, 0.15, (4, 3)), rng.normal((0, 0, 1), 0.05, (4, 5, 3))
    roots = axes[0].motion(rng.normal(0, 0.3, 4))
    poses = roots[:, None] @ forward_kinematics(PARENTS, axes, values)
    places = (apply(poses, points) + rng.normal(0, 0.004, (4, 4, 5, 3))).swapaxes(0, 1)
    bodies = [
        Body.from_tracks(Tracks(camera.project(p.reshape(-1, 3)).reshape(4, 5, 2), camera, p[..., 2]))
        if perspective
        else Body.from_points(p)
        for p in places
    ]
    seen, _ = observe(bodies, np.arange(4), [np.arange(5)] * 4)
    layout = Layout(np.array(PARENTS), np.array(TYPES) == "prismatic", points[0, :1], np.ones(9), True)
    state, size = State(roots, values, lines, points.reshape(-1, 3)), 12 + 4 * 9
    errors, blocks = np.empty((80, 2)), np.empty((20, 4, 3))

    def cost(step):
        moved = kinematics(layout, stepped(layout, state, step))[0]
        return place_points(seen, moved, state.points, 2.0, False, errors, blocks)

    slopes = [(cost(step) - cost(-step)) / 2e-6 for step in 1e-6 * np.eye(size)]
    found, twists, columns = kinematics(layout, state)
    system, _ = normal_equations(seen, found, state.points, 2.0, errors, blocks, twists, columns, size)
    assert np.allclose(found, poses)
    assert np.allclose(2 * system[size, :size], slopes, rtol=1e-4, atol=1e-3)
