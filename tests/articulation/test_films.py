import numpy as np
import pytest

from benchmarks.jointed_truth import score
from jostle import infer_joints
from jostle.sim.jointed import KINDS, desk_lamp, jointed_object
from jostle.sim.jointed_film import Film


def test_a_lamp_before_a_moving_camera_gives_three_hinges_in_a_chain():
    film = Film(desk_lamp(np.random.default_rng(1)), seed=1, length=30)
    found = infer_joints(film.rgbd(number) for number in range(film.length))
    result = score(film, found)
    assert result["right"]
    assert max(result["degrees"]) < 1
    assert max(result["millimetres"]) < 2
    for joint, values in zip(found.joints, film.values.T, strict=True):
        assert joint.values == pytest.approx(np.abs(values - values[0]), abs=0.02)


def test_the_objects_have_two_to_five_links_and_both_kinds_of_joint():
    things = [jointed_object(seed) for seed in range(len(KINDS))]
    assert {len(thing.axes) + 1 for thing in things} == {2, 3, 4, 5}
    assert {axis.type for thing in things for axis in thing.axes} == {"revolute", "prismatic"}
