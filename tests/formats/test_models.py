from dataclasses import replace

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle import InputError
from jostle.articulation.results import Articulation, Joint, Link
from jostle.geometry.boxes import fit_boxes, inertia
from jostle.geometry.transforms import apply, from_rotation_translation, inverse, rotation_from_vector
from jostle.geometry.tree import forward_kinematics

WRITERS = {"model.urdf": Articulation.write_urdf, "model.xml": Articulation.write_mjcf}


def block(sides, centre, seed=0, count=300):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, (count, 3)) * sides + centre


def machine(names=("base", "arm", "blade", "drawer")):
    """A flat blade on a negative axis under an arm that turns, and a drawer on a second branch."""
    values = np.array([[0, 0, 0], [1.2, 0.4, 0.03], [-0.7, -1.1, 0.08]])
    parents = [0, 1, 0]
    lines = [
        ("revolute", (0.6, -0.8, 0), (0, 0, 0.6)),
        ("revolute", (0, 0, -1), (0.2, -0.05, 0.6)),
        ("prismatic", (-1, 0, 0), (0, 0.1, 0.6)),
    ]
    joints = [
        Joint(kind, names[parents[n]], names[n + 1], np.array(axis, float), np.array(origin), values[:, n])
        for n, (kind, axis, origin) in enumerate(lines)
    ]
    poses = forward_kinematics(parents, [joint.line for joint in joints], values)
    shapes = [
        block((0.1, 0.2, 0.1), (0, 0.1, 0.6)),
        block((0.2, 0.02, 0.02), (0.1, -0.02, 0.6)),
        block((0.15, 0.03, 0), (0.27, -0.05, 0.6)),
        block((0.08, 0.04, 0.08), (0, 0.1, 0.6)),
    ]
    links = [Link(name, shapes[n], poses[:, n]) for n, name in enumerate(names)]
    return Articulation(tuple(links), tuple(joints), (0, 1, 2), metric=True, up=(0.0, -0.8, -0.6))


def loaded(found, folder, file, name="object"):
    WRITERS[file](found, folder / file, name)
    model = mujoco.MjModel.from_xml_path(str(folder / file))
    return model, mujoco.MjData(model)


def assert_moves_as_observed(found, poses_at):
    T = found.as_model().T_model_source
    zero = poses_at({joint.name: 0.0 for joint in found.joints})
    for frame in (1, 2):
        poses = poses_at({joint.name: joint.values[frame] for joint in found.joints})
        for link in found.links:
            moved = poses[link.name] @ inverse(zero[link.name])
            assert moved == pytest.approx(T @ link.poses[frame] @ inverse(T), abs=1e-6)


@pytest.mark.parametrize("file", WRITERS)
def test_mujoco_moves_the_links_as_observed(tmp_path, file):
    found = machine()
    model, data = loaded(found, tmp_path, file)

    def poses_at(values):
        for name, value in values.items():
            data.joint(name).qpos = value
        mujoco.mj_kinematics(model, data)
        bodies = [data.body(link.name) for link in found.links]
        return {b.name: from_rotation_translation(b.xmat.reshape(3, 3), b.xpos) for b in bodies}

    assert_moves_as_observed(found, poses_at)
    for joint in found.joints:
        assert model.joint(joint.name).limited
        assert model.joint(joint.name).range == pytest.approx(joint.range)


def test_yourdfpy_moves_the_links_as_observed(tmp_path):
    yourdfpy = pytest.importorskip("yourdfpy")
    found = machine()
    found.write_urdf(str(tmp_path / "model.urdf"))
    robot = yourdfpy.URDF.load(str(tmp_path / "model.urdf"))
    assert robot.validate()

    def poses_at(values):
        robot.update_cfg(values)
        return {link.name: robot.get_transform(link.name).copy() for link in found.links}

    assert_moves_as_observed(found, poses_at)


@pytest.mark.parametrize("file", WRITERS)
def test_zero_pose_is_the_first_frame_upright(tmp_path, file):
    found = machine()
    model, data = loaded(found, tmp_path, file)
    mujoco.mj_kinematics(model, data)
    T = found.as_model().T_model_source
    assert T[:3, :3] @ found.up == pytest.approx((0, 0, 1))
    assert min(apply(T, link.points)[:, 2].min() for link in found.links) == pytest.approx(0)
    for link in found.links:
        own = model.geom_bodyid == model.body(link.name).id
        offsets = apply(T, link.points) - data.geom_xpos[own, None]
        inside = np.abs(offsets @ data.geom_xmat[own].reshape(-1, 3, 3)) < model.geom_size[own, None] + 1e-6
        assert inside.all(axis=2).any(axis=0).all()


@pytest.mark.parametrize("file", WRITERS)
def test_links_that_overlap_rest_without_gravity(tmp_path, file):
    model, data = loaded(machine(), tmp_path, file)
    model.opt.gravity = 0
    mujoco.mj_step(model, data, 200)
    assert np.abs(data.qpos).max() < 1e-3


@pytest.mark.parametrize("file", WRITERS)
@pytest.mark.parametrize("sides", [(0, 0, 0), (0.3, 0, 0), (1e-4, 1e-4, 0), (30, 20, 0)])
def test_a_point_a_line_or_a_sheet_has_valid_inertia(tmp_path, file, sides):
    found = machine()
    links = tuple(replace(link, points=block(sides, (0, 0, 1))) for link in found.links)
    model, _ = loaded(replace(found, links=links), tmp_path, file)
    least, middle, most = np.sort(model.body_inertia[1:]).T
    assert (least > 0).all() and (least + middle > most).all()


@pytest.mark.parametrize("file", WRITERS)
def test_names_stay_text(tmp_path, file):
    names = ('"><include file="x"/>', "茶 & ../'", "world", "a\0b\n")
    model, _ = loaded(machine(names), tmp_path, file, "]]><!--")
    assert {model.body(n).name for n in range(1, model.nbody)} == {*names[:2], "world-2", "a_b_"}


@pytest.mark.parametrize("file", WRITERS)
def test_two_trees_and_a_joint_that_never_moved_load(tmp_path, file):
    found = machine()
    joints = replace(found.joints[1], values=np.zeros(3)), found.joints[2]
    model, _ = loaded(replace(found, joints=joints), tmp_path, file)
    assert (model.nbody, model.nq) == (5, 2)


def test_the_room_and_strays_are_no_part_of_the_model():
    found = replace(machine(), up=(0.0, -1.0, 0.0))
    base, arm, *rest = found.links
    table = block((3, 0, 3), (0, 0.2, 1), count=900)
    base = replace(base, points=np.vstack([base.points, table]))
    arm = replace(arm, points=np.vstack([arm.points, (0.1, 0, 4)]))
    shapes = replace(found, links=(base, arm, *rest)).shapes()
    assert np.ptp(shapes["base"], axis=0) == pytest.approx((0.1, 0.2, 0.1), abs=0.015)
    assert len(shapes["arm"]) == len(arm.points) - 1


@pytest.mark.parametrize("file", WRITERS)
def test_a_base_that_was_never_seen_loads(tmp_path, file):
    found = machine()
    links = replace(found.links[0], points=np.empty((0, 3))), *found.links[1:]
    assert loaded(replace(found, links=links), tmp_path, file)[0].nq == 3


def test_no_links_make_no_model(tmp_path):
    with pytest.raises(InputError, match="no model to write"):
        Articulation((), (), (0, 1)).write_urdf(tmp_path / "model.urdf")


@given(st.tuples(*[st.floats(-3, 3)] * 3))
def test_boxes_hug_a_bent_part_at_any_turn(turn):
    bent = np.vstack([block((0.3, 0.02, 0.02), (0.15, 0, 0)), block((0.02, 0.3, 0.02), (0, 0.15, 0), 1)])
    boxes = fit_boxes(bent @ rotation_from_vector(np.array(turn)).T, 0.001)
    assert 0.6 < sum(box.volume for box in boxes) / (2 * 0.3 * 0.02**2) < 2


def test_inertia_is_that_of_the_solid():
    points = block((0.3, 0.1, 0.2), (1, 2, 3), count=20000) @ rotation_from_vector(np.array([0.3, 1, 2])).T
    mass, centre, tensor = inertia(fit_boxes(points, 0.001), 1000)
    spread = mass * np.cov(points.T)
    assert mass == pytest.approx(6, rel=0.03)
    assert centre == pytest.approx(points.mean(axis=0), abs=0.003)
    assert tensor == pytest.approx(np.trace(spread) * np.eye(3) - spread, abs=0.002)
