import os
import subprocess
import sys

import numpy as np
import pytest

from examples import wrist_camera
from jostle.geometry.transforms import apply, inverse, rotation_angle
from jostle.robot.pushing import Push, execute
from jostle.runtime.errors import InputError, JostleError
from jostle.sim.groceries import groceries
from jostle.sim.humanoid import Humanoid
from jostle.sim.opengl import MujocoRenderer
from jostle.sim.scenes import arrange, pick
from jostle.sim.shapes import box, plain
from jostle.sim.tabletop import Tabletop


@pytest.fixture(scope="module")
def things():
    return {mesh.name: mesh for mesh in groceries()}


def push_right(place, offset, length=0.1):
    start = np.array([place[0] - offset, place[1], 0.02])
    return Push(0, start, start + np.array([length, 0, 0]), 0.22, place + np.array([0, 0, 0.06]))


def table_heights(frame, labels):
    rows, columns = np.nonzero((labels == 0) & np.isfinite(frame.depth))
    points = frame.camera.backproject(np.column_stack([columns, rows]), frame.depth[rows, columns])
    return apply(frame.T_world_camera, points)[rows > 200, 2]


def test_scenes_are_seeded_within_reach_and_some_objects_touch(things):
    meshes = list(things.values())
    assert {len(pick(meshes, seed)) for seed in range(60)} == set(range(5, 11))
    sim = Humanoid(meshes, 1)
    places = np.array(sim.truth().T_world_objects)[:, :3, 3]
    assert (np.max([arm.reachability(places) for arm in sim.robot.arms], axis=0) > 0).all()
    assert not sim.robot.arms[0].reachability(np.array([[0.5, 0.4, 0.02], [9, 0, 0]])).any()
    assert np.array_equal(sim.robot.eyes.look().rgb, Humanoid(meshes, 1).robot.eyes.look().rgb)
    assert not np.allclose(sim.rearranged(2).truth().T_world_objects, sim.truth().T_world_objects, atol=0.02)
    table = Tabletop(arrange(meshes, 1).objects, ())
    assert not any(map(table.collides, range(10)))
    nudges = [(0.003, 0), (-0.003, 0), (0, 0.003), (0, -0.003)]
    assert sum(any(table.pushed(i, *nudge).collides(i) for nudge in nudges) for i in range(10)) >= 2


def test_too_much_for_the_table_is_refused():
    with pytest.raises(InputError, match="do not fit"):
        arrange([box((0.9, 0.9, 0.1), plain((9, 9, 9)))] * 2, 0)


def test_both_eyes_centre_the_point_and_the_neck_shares_the_turn(things):
    sim, point = Humanoid([things["soup"]], 0), np.array([[0.25, 0.1, 0.05]])
    sim.robot.gaze.look_at(point[0])
    frame = sim.robot.eyes.look()
    for T in (frame.T_world_camera, frame.T_world_camera @ frame.rig.T_left_right):
        assert frame.camera.project(apply(inverse(T), point))[0] == pytest.approx((319.5, 239.5), abs=1)
    neck, eyes = (sim.world.data.joint(name).qpos[0] for name in ("head pitch", "head tilt"))
    assert 0.5 < neck / eyes < 2
    assert not frame.has_own_depth
    assert abs(np.median(table_heights(frame, sim.truth().labels))) < 0.001


def test_a_vergence_error_is_in_the_pictures_and_not_in_the_pose(things):
    sim = Humanoid([things["soup"]], 0, vergence_error=np.radians(0.1))
    frame = sim.robot.eyes.look()
    T_left_right = inverse(sim.world.T_world_site("left eye")) @ sim.world.T_world_site("right eye")
    assert np.degrees(rotation_angle(inverse(T_left_right) @ frame.rig.T_left_right)) == pytest.approx(0.1)
    assert abs(np.median(table_heights(frame, sim.truth().labels))) > 0.003


@pytest.mark.parametrize(("offset", "result"), [(0.08, "pushed"), (0.01, "slid")])
def test_the_hand_moves_a_tin_and_leaves_the_view(things, offset, result):
    sim = Humanoid([things["tuna"]], 0)
    before = sim.truth().T_world_objects[0][:3, 3]
    outcome = execute(sim.robot, push_right(before, offset))
    assert outcome.result == result
    assert sim.truth().T_world_objects[0][0, 3] - before[0] > 0.03
    assert outcome.forces[outcome.stroke, 0][-20:].mean() < -0.2
    frame = sim.robot.eyes.look()
    assert sim.world.picture(frame.camera, frame.T_world_camera).labels.max() <= 4  # Tin, table, floor, wall.


def test_an_arm_in_sight_is_seen_and_a_fall_is_noted(things):
    sim = Humanoid([things["tuna"]], 0)
    frame, arm = sim.robot.eyes.look(), sim.robot.arms[0]
    for point in np.linspace(arm.home, (0, -0.2, 0.2), 80):
        arm.move(point)
    assert sim.world.picture(frame.camera, frame.T_world_camera).labels.max() > 4
    assert sim.truth().fell == (False,)
    sim.world.data.qpos[-7] = 0.7
    sim.world.settle()
    assert sim.truth().fell == (True,)


def test_the_wrist_camera_robot_sees_the_table_and_pushes():
    robot = wrist_camera.build(world := wrist_camera.table())
    frame, before = robot.eyes.look(), world.truth().T_world_objects[0][:3, 3]
    assert abs(np.median(table_heights(frame, world.truth().labels))) < 0.001
    assert execute(robot, push_right(before, 0.09)).result != "blocked"
    assert np.linalg.norm(world.truth().T_world_objects[0][:3, 3] - before) > 0.01


def test_mujocos_renderer_shows_the_same_scene(things):
    try:
        renderer = MujocoRenderer()
    except JostleError as error:
        pytest.skip(str(error))
    meshes = list(things.values())[:5]
    ours, theirs = (
        Humanoid(meshes, 0).robot.eyes.look(),
        Humanoid(meshes, 0, renderer=renderer).robot.eyes.look(),
    )
    assert np.corrcoef(ours.rgb[150:].ravel(), theirs.rgb[150:].ravel())[0, 1] > 0.95
    assert np.nanmedian(np.abs(ours.depth - theirs.depth)) < 0.001


def test_only_mujocos_renderer_needs_opengl():
    script = """
import sys
sys.modules.update(OpenGL=None, glfw=None)
from jostle.sim import humanoid, opengl, shapes
print(humanoid.Humanoid([shapes.ball(0.04, shapes.printed(0))], 0).robot.eyes.look())
opengl.MujocoRenderer()
"""
    environment = os.environ | {"MUJOCO_GL": "disable"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert "stereo" in done.stdout
    assert "or use the default renderer" in done.stderr
