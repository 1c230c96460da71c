"""Ordinary video: flat cut-outs on a table, worked by an arm that is of the same stuff as they are."""

from functools import cache

import cv2
import numpy as np
import pytest

import jostle
from benchmarks.videos import clips, score

SIZE, PIVOT, LENGTH = (640, 360), np.array([430.0, 250.0]), 36
DONE = (1 - np.cos(np.pi * np.clip(np.linspace(-0.3, 1.3, LENGTH), 0, 1))) / 2


@cache
def stuff(seed, width, height, contrast=45):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(height, width, 3)), (0, 0), 2.5)
    return np.uint8(np.clip(128 + contrast * noise / noise.std(), 0, 255))


def way(angle):
    return np.array([np.cos(angle), np.sin(angle)])


def scene(*bars):
    """Each bar is a seed, a length, a width, where it starts and the angle at which it runs."""
    picture = stuff(0, *SIZE, contrast=12).copy()
    for seed, length, width, start, angle in bars:
        across = way(angle + np.pi / 2)
        placing = np.column_stack([way(angle), across, start - across * width / 2])
        cv2.warpAffine(stuff(seed, length, width), placing, SIZE, picture, borderMode=cv2.BORDER_TRANSPARENT)
    return picture


def arm(fingers, number):
    """A hand, and a forearm that reaches in from the left, with a wrist between them."""
    bend = 0.5 * np.sin(number / 5)
    wrist = fingers - 70 * way(bend)
    return (7, 600, 50, wrist, np.pi + 0.2 * np.cos(number / 7)), (8, 70, 44, wrist, bend)


def flap(number, pivot=PIVOT):
    return 1, 150, 50, pivot, np.pi + 0.9 * DONE[number]


def worked_flap():
    return [scene(flap(n), *arm(PIVOT + 140 * way(flap(n)[4]), n)) for n in range(LENGTH)]


def only_pivot(found):
    (joint,) = found.joints
    assert joint.type == "revolute" and joint.sure
    return found.pivot_px(joint)


@pytest.mark.parametrize("scale, every", [(1, 1), (1.5, 2)])
def test_a_hinge_is_found_and_the_wrist_is_not_at_any_size_and_frame_rate(scale, every):
    found = jostle.infer_joints(cv2.resize(rgb, None, fx=scale, fy=scale) for rgb in worked_flap()[::every])
    assert np.abs(only_pivot(found) / scale - PIVOT).max() < 3
    assert np.abs(found.joints[0].values) == pytest.approx(0.9 * DONE[::every], abs=0.03)


def test_red_and_blue_may_change_places():
    one, other = (jostle.infer_joints(rgb[..., ::order] for rgb in worked_flap()[::2]) for order in (1, -1))
    assert np.array_equal(only_pivot(one), only_pivot(other))


def test_a_drawer_is_a_slide():
    starts = [np.array([400 - 70 * done, 200]) for done in DONE]
    (joint,) = jostle.infer_joints(scene((1, 150, 90, x, 0), *arm(x, n)) for n, x in enumerate(starts)).joints
    assert joint.type == "prismatic" and joint.sure and abs(joint.axis[0]) > 0.99


def test_the_hinge_of_a_carried_tool_moves_with_it():
    turns = np.linspace(0, 1, LENGTH)
    pivots = np.column_stack([260 + 100 * turns, 190 + 25 * np.sin(6 * turns)])
    frames = [
        scene((1, 140, 44, pivot, 0.3 * np.sin(5 * turn)), (2, 140, 44, pivot, 2.6 + turn))
        for pivot, turn in zip(pivots, turns, strict=True)
    ]
    assert np.abs(only_pivot(jostle.infer_joints(frames)) - pivots).max() < 3


@pytest.mark.parametrize("kind", ["box", "links"])
def test_a_hint_chooses_among_two_things(kind):
    links = np.zeros(SIZE[::-1], np.uint8)
    links[225:275, 280:430] = 4
    hint = {"box": (270, 210, 450, 290), "links": links}[kind]
    frames = (scene(flap(n), (2, *flap(n, np.array([200.0, 200.0]))[1:])) for n in range(0, LENGTH, 2))
    assert np.abs(only_pivot(jostle.infer_joints(frames, **{kind: hint})) - PIVOT).max() < 3


@pytest.mark.parametrize(
    "picture, count, why",
    [
        (lambda n: scene(flap(0), *arm(np.array([150.0 + 4 * n, 120]), n)), 24, "a hand"),
        (lambda n: scene((1, 150, 80, (200 + 5 * n, 180 + 40 * np.sin(n / 4)), np.sin(n / 6))), 24, "rigid"),
        (lambda n: np.roll(scene(flap(0)), 2 * n, axis=1), 14, "Nothing moves"),
        (lambda n: scene(flap(0)), 2, "Nothing moves"),
        (lambda n: stuff(n, 900, 3), 14, "Nothing"),
        (lambda n: np.full((90, 160, 3), 90, np.uint8), 30, "Nothing can be followed"),
    ],
    ids=["arm", "rigid", "pan", "two", "noise", "blank"],
)
def test_with_no_joint_there_is_a_reason(picture, count, why):
    found = jostle.infer_joints(jostle.Frame(picture(n), time=n / 30) for n in range(count))
    assert not found.joints and why in found.reason


def test_a_box_around_nothing_says_so():
    found = jostle.infer_joints(worked_flap()[::2], box=(500, 10, 600, 60))
    assert not found.joints and "hint" in found.reason


def test_the_scissors_have_one_hinge_at_their_rivet(data):
    (clip,) = (clip for clip in clips(data) if clip.name == "scissors2")
    result = score(jostle.infer_joints(clip.frames()), clip)
    assert result["right"] and result["error_px"] < 5


def test_a_hinted_rigid_thing_is_not_told_to_get_a_hint():
    frames = [scene((1, 150, 80, (200 + 5 * n, 180 + 40 * np.sin(n / 4)), np.sin(n / 6))) for n in range(24)]
    found = jostle.infer_joints(frames, box=(0, 0, *frames[0].shape[1::-1]))
    assert "rigid" in found.reason and "box" not in found.reason
