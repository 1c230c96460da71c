"""Segmenting and learning with no depth."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import jostle
from jostle.discovery import learn_moved
from jostle.runtime.errors import InputError
from jostle.segmentation.pixels import overlap
from jostle.sensing.lens import bent
from jostle.sim.rendering import look_at
from tests.segmentation.things import BALL, CARTON, PLAIN_BOX, TEA, at, masks_of, table

START = table(at(TEA, -0.1, 0.0), at(CARTON, 0.08, 0.1), at(PLAIN_BOX, 0.12, -0.1))


def photos(*tables):
    shots = [each.photograph(0, number) for number, each in enumerate(tables)]
    return shots, [jostle.Frame(shot.frame.rgb, number=number) for number, shot in enumerate(shots)]


def hand_held(scene):
    return replace(scene, T_world_camera=look_at((0.05, -0.58, 0.52), (0.01, 0.01, 0.04)))


def moved(result):
    return [thing.id for thing in result.objects if thing.moved]


@pytest.mark.parametrize("camera", [lambda scene: scene, hand_held], ids=["fixed", "hand-held"])
@pytest.mark.parametrize("index", [0, 2], ids=["printed", "plain"])
def test_only_the_pushed_thing_has_moved(index, camera):
    shots, frames = photos(START, camera(START.pushed(index, x=-0.03, y=-0.05, yaw=0.3)))
    result = jostle.segment(frames)
    (id,) = moved(result)
    for frame, shot in enumerate(shots):
        assert overlap(result.mask(id, frame), shot.labels == index + 1) > 0.8
    thing = result.objects[id - 1]
    assert (thing.shape, thing.T_after_before, thing.centre, thing.rotation_known) == (
        None,
        None,
        None,
        False,
    )
    assert result.frames[1].T_first_camera is None


def test_masks_are_in_the_pixels_of_a_lens_that_distorts():
    shots, _ = photos(START, hand_held(START.pushed(0, y=-0.05)))
    lens = replace(START.camera, fx=600.0, fy=600.0, distortion=(-0.35, 0.1, 0.0, 0.0))
    result = jostle.segment(jostle.Frame(bent(s.frame.rgb, lens, START.camera), camera=lens) for s in shots)
    (id,) = moved(result)
    assert overlap(result.mask(id), bent(shots[1].labels == 1, lens, START.camera)) > 0.85


def test_a_moving_camera_and_other_light_teach_nothing():
    _, (before, after) = photos(START, hand_held(START))
    dimmed = jostle.Frame((after.rgb * (0.6, 0.55, 0.5)).astype(np.uint8))
    assert learn_moved(jostle.Library(), [before, dimmed]) == []


def test_a_thing_keeps_its_id_while_it_rests_and_is_found_later():
    first = START.pushed(0, y=-0.05, yaw=0.3)
    second = first.pushed(1, x=0.06)
    shots, frames = photos(START, first, second, second.pushed(0, x=-0.04, yaw=0.2))
    result, library = jostle.segment(frames), jostle.Library()
    assert len(moved(result)) == 2
    assert len({masks_of(result, shot, 0, frame)[0] for frame, shot in enumerate(shots)}) == 1
    assert [thing.name for thing in learn_moved(library, frames[:2])] == ["object-1"]
    assert [found.name for found in library.find(frames[3])] == ["object-1"]


def test_what_is_swapped_for_another_thing_has_not_moved():
    _, frames = photos(START, table(*START.objects[:2], at(BALL, 0.0, -0.15)))
    assert sorted(thing.state for thing in jostle.segment(frames).objects) == ["appeared", "disappeared"]


def test_with_nothing_still_in_sight_it_is_not_known_what_moved():
    pictures = np.full((2, 360, 480, 3), 200, np.uint8)
    pictures[0, 100:200, 60:210] = pictures[1, 140:240, 200:350] = cv2.resize(TEA.texture, (150, 100))
    frames = list(map(jostle.Frame, pictures))
    (thing,) = jostle.segment(frames).objects
    assert (thing.state, thing.moved) == ("shifted", None)
    assert np.abs(np.subtract(thing.box, (200, 140, 350, 240))).max() <= 4
    assert len(learn_moved(jostle.Library(), frames)) == 1


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (97, 131)])
def test_blank_and_noisy_pictures_of_any_size_hold_nothing(shape):
    noise = np.random.default_rng(0).integers(120, 130, (*shape, 3), np.uint8)
    assert jostle.segment(jostle.Frame(noise), jostle.Frame(np.full_like(noise, 125))).objects == ()


def test_one_photo_and_a_mix_with_depth_are_refused():
    (shot,), (photo,) = photos(START)
    with pytest.raises(InputError, match="second frame"):
        jostle.segment(photo)
    for frames in ((shot.frame, photo), (photo, shot.frame)):
        with pytest.raises(InputError, match="no depth, which the other frames have"):
            jostle.segment(frames)


def test_real_objects_are_masked_and_found_again(data):
    from benchmarks.plain import found_later, masked, moved_masks, push_like

    scores, pouch = masked(list(push_like(data))[6:9], moved_masks), found_later(data, "pouch")
    assert scores["found"] == 3 and scores["mean_iou"] > 0.8 and scores["static_called_moved"] == 0
    assert pouch["moved_percent"] > 80 and pouch["still_percent"] < 5
