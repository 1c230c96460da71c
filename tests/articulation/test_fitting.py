import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import sturm
from jostle.articulation.adjustment.starts import hinge_of_poses
from jostle.articulation.bodies import Body
from jostle.articulation.fitting import fit_articulation
from jostle.articulation.relations import relate
from jostle.geometry.transforms import apply, from_rotation_translation, rotation_from_vector
from jostle.geometry.tree import Axis, forward_kinematics
from jostle.runtime.errors import InputError
from jostle.sensing.tracks import Tracks, guessed_camera

CAMERA = guessed_camera(640, 480)
X, Y, Z = np.eye(3)
MIDDLE = 0.7 * Z
TIMES = np.linspace(0, 1, 60)


def unit(*vector):
    return np.array(vector) / np.linalg.norm(vector)


def hinge(direction=Y, origin=MIDDLE):
    return Axis("revolute", direction, origin)


def slide(direction=X):
    return Axis("prismatic", direction, MIDDLE)


def ramp(amount, start=0.0, end=1.0):
    return amount * (1 - np.cos(np.pi * np.clip((TIMES - start) / (end - start), 0, 1))) / 2


def plate(x, y=0.0, count=60):
    """12 by 10 cm, facing the camera."""
    return MIDDLE + (x, y, 0) + np.random.default_rng(count).uniform(-1, 1, (count, 3)) * (0.06, 0.05, 0.005)


def wandering(seed, amount=1.0):
    turn, shift = np.random.default_rng(seed).normal(size=(2, 3, 3)) * amount
    waves = np.sin(np.outer(TIMES, [3, 5, 8]))
    rotations = np.array([rotation_from_vector(0.1 * wave @ turn) for wave in waves])
    return from_rotation_translation(rotations, MIDDLE - rotations @ MIDDLE + 0.02 * waves @ shift)


STILL = wandering(0, 0.0)


def seen(points, poses, sensor="depth", life=np.inf):
    """With noise, and each point for so many frames."""
    rng = np.random.default_rng(int(1e6 * abs(points.sum())))
    places = apply(poses, points)
    if sensor == "points":
        return Body.from_points(places + rng.normal(0, 0.001, places.shape), CAMERA)
    pixels = CAMERA.project(places.reshape(-1, 3)).reshape(len(poses), -1, 2)
    pixels += rng.normal(0, 0.15, pixels.shape)
    middles = rng.uniform(0, len(poses), len(points))
    pixels[np.abs(np.arange(len(poses))[:, None] - middles) > life] = np.nan
    depth = places[..., 2] + rng.normal(0, 0.002, places.shape[:2])
    return Body.from_tracks(Tracks(pixels, CAMERA, depth if sensor == "depth" else None))


def pair(axis, values, sensor="depth", root=STILL, life=np.inf):
    return [
        seen(plate(-0.065), root, sensor, life),
        seen(plate(0.065), root @ axis.motion(values), sensor, life),
    ]


def degrees(a, b):
    return np.degrees(np.arccos(min(1, abs(a @ b))))


def edges(found):
    bodies = {link.name: link.bodies for link in found.links}
    return {(*bodies[joint.parent], *bodies[joint.child], joint.type) for joint in found.joints}


@pytest.mark.parametrize("root", [STILL, wandering(1)], ids=["still", "carried"])
@pytest.mark.parametrize(("sensor", "limit"), [("depth", 1), ("points", 1), ("pixels", 8)])
@pytest.mark.parametrize(
    ("axis", "amount"),
    [(hinge(Z), 1.0), (hinge(unit(0.1, 1, 0.3)), 1.2), (slide(unit(1, 0.3, -0.5)), 0.1)],
    ids=["in the picture", "out of the picture", "slide"],
)
def test_one_joint_is_found_from_tracks_that_come_and_go(axis, amount, sensor, limit, root):
    found = fit_articulation(pair(axis, ramp(amount), sensor, root, life=25))
    (joint,) = found.joints
    assert (joint.type, joint.sure, found.metric) == (axis.type, True, sensor != "pixels")
    assert degrees(joint.axis, axis.direction) < limit
    assert joint.values[0] == 0
    assert np.allclose(joint.values / joint.range[1], ramp(1), atol=0.04)
    if found.metric:
        assert joint.range[1] == pytest.approx(amount, rel=0.02)
    if axis.type == "revolute":
        truth = CAMERA.project(apply(root, MIDDLE[None])[:, 0])
        (ax, ay), (bx, by) = (found.axis_line_px(joint) - truth[:, None]).transpose(1, 2, 0)
        assert np.median(np.abs(ax * by - ay * bx) / np.hypot(ax - bx, ay - by)) < 1.5


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from([0.3, 1.0, 3.0, -2.0]))
def test_two_poses_give_the_axis_of_any_turn(seed, angle):
    rng = np.random.default_rng(seed)
    axis, base = hinge(unit(*rng.normal(size=3))), wandering(seed)[[0, 30]]
    poses = base, base @ axis.motion(np.array([0, angle]))
    found = fit_articulation(
        [Body.from_poses(plate(x, count=300), T) for x, T in zip((-0.06, 0.06), poses, strict=True)]
    )
    (joint,) = found.joints
    assert degrees(joint.axis, axis.direction) < 0.1
    assert axis.distance(joint.origin) < 1e-3
    assert joint.values[1] == pytest.approx(abs(angle), abs=0.01)


def test_two_states_do_not_hinge_things_on_a_line_that_misses_them():
    poses = STILL[:2], hinge(Z, MIDDLE + 0.4 * Y).motion(np.array([0, 0.5]))
    bodies = [Body.from_poses(plate(x), T) for x, T in zip((-0.065, 0.065), poses, strict=True)]
    assert relate(*bodies).kind == "independent"


def test_motions_in_the_picture_give_its_pivot_but_no_scale():
    flat = np.ix_(range(4), [0, 1, 3], [0, 1, 3])
    base = Axis("revolute", Z, np.array([90.0, 50, 0])).motion(np.array([0, 0.2, -0.1, 0.3]))
    arm = base @ Axis("revolute", Z, np.array([320.0, 240, 0])).motion(np.array([0, 0.9, 0.4, -0.5]))
    bodies = [
        Body.from_picture_poses(CAMERA.project(plate(x)), T[flat], CAMERA)
        for x, T in ((-0.06, base), (0.06, arm))
    ]
    found = fit_articulation(bodies)
    assert not found.metric
    assert np.allclose(
        found.pivot_px(found.joints[0]), apply(base, np.array([[320, 240, 0]]))[:, 0, :2], atol=0.1
    )


@pytest.mark.parametrize("sensor", ["depth", "pixels"])
def test_a_chain_and_a_branch_make_one_tree_in_any_order(sensor):
    axes = [hinge(Z, MIDDLE - 0.065 * X), hinge(unit(0, 0.4, 1), MIDDLE + 0.065 * X), slide(Y)]
    values = np.column_stack([ramp(0.7, 0, 0.5), ramp(-0.9, 0.3, 0.9), ramp(0.08, 0.5, 1)])
    poses = forward_kinematics([0, 1, 0], axes, values).swapaxes(0, 1)
    plates = plate(-0.13), plate(0), plate(0.13), plate(-0.13, 0.1)
    bodies = [seen(points, T, sensor) for points, T in zip(plates, poses, strict=True)]
    found = fit_articulation(bodies[::-1])
    assert edges(found) == {(3, 2, "revolute"), (2, 1, "revolute"), (3, 0, "prismatic")}
    last = found.posed({joint.name: joint.values[-1] for joint in found.joints})
    assert all(np.allclose(last[link.name], link.poses[-1]) for link in found.links)


def test_two_drawers_hang_on_their_chest_and_not_on_each_other():
    out = slide(unit(0.3, 0, -1))
    drawers = [seen(plate(0, y), out.motion(ramp(0.12, y + 0.1, y + 0.9))) for y in (-0.1, 0.0)]
    found = fit_articulation([seen(plate(0.1, -0.05), STILL), *drawers])
    assert edges(found) == {(0, 1, "prismatic"), (0, 2, "prismatic")}


def test_a_tool_that_is_swung_is_not_hinged_to_the_room():
    swing = hinge(Z, MIDDLE - 0.02 * Y).motion(ramp(-0.5))
    room = seen((plate(0, count=200) - MIDDLE) * 5 + MIDDLE + 0.1 * Z, STILL, "pixels")
    found = fit_articulation([room, *pair(hinge(Z), ramp(1.0), "pixels", swing)])
    assert edges(found) in ({(1, 2, "revolute")}, {(2, 1, "revolute")})


@pytest.mark.parametrize("sensor", ["depth", "pixels", "points"])
@pytest.mark.parametrize(
    ("poses", "links", "reason"),
    [
        ((STILL, STILL), 1, "Nothing moves"),
        ((wandering(1), wandering(1)), 1, "one rigid body"),
        ((wandering(1), wandering(3)), 2, "independently"),
    ],
)
def test_no_joint_comes_with_its_reason(poses, links, reason, sensor):
    found = fit_articulation([seen(plate(x), T, sensor) for x, T in zip((-0.065, 0.065), poses, strict=True)])
    assert (len(found.links), found.joints) == (links, ())
    assert reason in found.reason


def test_a_small_turn_is_not_sure_and_is_known_less_well():
    small, large = (fit_articulation(pair(hinge(Z), ramp(angle))).joints[0] for angle in (0.09, 1.0))
    assert (small.sure, large.sure) == (False, True)
    assert small.axis_std > 3 * large.axis_std > 0
    assert degrees(small.axis, Z) < 3 * np.degrees(small.axis_std)


def test_the_hinge_is_solved_over_all_frames_as_small_steps_magnify_noise():
    rng, axis = np.random.default_rng(0), hinge(unit(1, 2, 3))
    poses = axis.motion(ramp(0.8))
    poses[:, :3, 3] += rng.normal(0, 0.001, (len(poses), 3))
    assert axis.distance(hinge_of_poses(poses, MIDDLE + 0.1 * X).origin) < 0.001


def test_a_slide_is_not_taken_for_rigid_because_its_pivot_is_far_away():
    assert relate(*pair(slide(), ramp(0.05), "points")).kind == "prismatic"


def test_one_bad_frame_does_not_make_a_hinge_independent():
    poses = hinge(Z).motion(ramp(1.0))[::8]
    poses[4, :3, 3] += 0.05
    (joint,) = fit_articulation([seen(plate(-0.065), STILL[::8]), seen(plate(0.065), poses)]).joints
    assert joint.type == "revolute"
    assert hinge(Z).distance(joint.origin) < 0.001


def test_a_size_scales_lengths_and_leaves_pixels():
    found = fit_articulation(pair(slide(), ramp(0.1), "pixels"), frames=range(7, 67))
    sized = found.sized(0.25)
    assert sized.metric
    assert sized.joints[0].range[1] == pytest.approx(0.1, rel=0.1)
    assert np.allclose(sized.pivot_px(sized.joints[0]), found.pivot_px(found.joints[0]))
    (joint,) = json.loads(json.dumps(sized.as_json(), allow_nan=False))["joints"]
    assert list(joint["pivot_px"]) == list(joint["axis_line_px"]) == [str(n) for n in range(7, 67)]
    with pytest.raises(InputError, match="positive"):
        found.sized(-1)


@settings(max_examples=60)
@given(
    st.integers(0, 2**32),
    st.sampled_from(["depth", "pixels", "points"]),
    st.sampled_from([2, 3, 20, 60]),
    st.sampled_from([0.0, 0.5, 0.9, 1.0]),
)
def test_scraps_of_tracks_give_finite_results(seed, sensor, frames, lost):
    rng, bodies = np.random.default_rng(seed), []
    for _ in range(rng.integers(1, 4)):
        poses = (STILL, hinge(Z).motion(ramp(1.0)), wandering(seed))[rng.integers(3)][:: 60 // frames]
        body = seen(plate(0.05, count=rng.choice([1, 2, 3, 12])), poses, sensor)
        body.seen[rng.random(body.seen.shape[:2]) < lost * rng.random() ** 0.2] = np.nan
        body.seen[rng.random(body.seen.shape[:2]) < lost * (sensor == "depth"), 2] = np.nan
        bodies.append(replace(body))
    found = fit_articulation(bodies)
    json.dumps(found.as_json(), allow_nan=False)
    assert all(np.isfinite(link.poses).all() and np.isfinite(link.points).all() for link in found.links)


def test_bodies_that_do_not_belong_together_are_refused():
    body = seen(plate(0), STILL)
    with pytest.raises(InputError, match="same two or more frames"):
        fit_articulation([body, seen(plate(0), STILL[:5])])
    with pytest.raises(InputError, match="one kind"):
        fit_articulation([body, seen(plate(0), STILL, "pixels")])
    with pytest.raises(InputError, match="shape"):
        Body.from_points(plate(0))


def test_real_handles_tell_doors_from_drawers(data):
    results = sturm.measure(data)
    assert results["right"] >= 75
    assert results["sure_and_wrong"] <= 1


@pytest.mark.parametrize(("aside", "moved"), [(0.0, True), (6.0, False)])
def test_a_round_pin_becomes_the_pivot_unless_the_tracks_deny_it(aside, moved):
    axis, root = hinge(unit(0.4, 0, 1)), wandering(1, 0.5)
    head = CAMERA.project(apply(root, MIDDLE[None] - 0.008 * axis.direction)[:, 0])
    centres = np.rint(16 * (head + np.array([0, aside]))).astype(int)
    pictures = [cv2.circle(np.zeros((480, 640), np.uint8), c, 80, 200, -1, cv2.LINE_AA, 4) for c in centres]
    found = fit_articulation(pair(axis, ramp(1.5), "pixels", root), pictures=pictures)
    assert (np.abs(found.pivot_px(found.joints[0]) - centres / 16).mean() < 0.4) == moved
