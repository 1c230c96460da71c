"""A simulated person as the arm."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import jostle
from jostle.discovery import learn_moved
from jostle.robot.events import Asked, Finished, Observed, Waiting
from jostle.segmentation.pixels import overlap
from jostle.sim.person import Person
from jostle.sim.shapes import box
from jostle.sim.tabletop import standing
from tests.segmentation.things import CARTON, PLAIN_CAN, TEA, at, table

TABLE = table(at(TEA, 0.03, -0.02), at(CARTON, -0.14, 0.08))

with_and_without_depth = pytest.mark.parametrize("depth", [True, False], ids=["depth", "colour"])


def person(scene=TABLE, skin=(200, 150, 110)):
    """Of the table's own colour, unless told otherwise."""
    return Person(scene, skin, rate=4).wait()


@cache
def lesson():
    """A turn, after which the hand rests on the box for two seconds; and then the box is turned over."""
    return list(person().push(0, x=0.02, yaw=0.9).wait(2).leave().turn_over(0).leave().film())


@cache
def flip():
    colours = np.repeat(np.uint8([[(40, 60, 200)], [(200, 40, 40)]]), 100, axis=0).repeat(300, axis=1)
    return list(person(table(at(box((0.14, 0.1, 0.02), colours), 0, 0))).turn_over(0).leave().film())


@cache
def idling():
    acts = person(skin=(70, 120, 210)).reach(np.array([0.15, -0.12, 0.0])).wait()
    return list(acts.reach(np.array([0.12, 0.1, 0.0])).wait().leave().film())


@cache
def swap():
    acts = person(table(at(TEA, 0, 0), at(PLAIN_CAN, 0.75, -0.25))).push(0, x=0.03, yaw=0.3).leave()
    acts.carry(0, standing(0.75, -0.1)).leave().carry(1, standing(0, 0)).leave()
    return list(acts.push(1, x=0.05).leave().film())


def frames_of(shots, depth):
    return [shot.frame if depth else replace(shot.frame, depth=None, camera=None) for shot in shots]


def run(frames, library=None):
    events = []
    return jostle.explore(jostle.Hand(frames), library or jostle.Library(), listeners=[events.append]), events


def of_kind(events, kind):
    return [event for event in events if isinstance(event, kind)]


@with_and_without_depth
def test_a_thing_that_is_turned_and_turned_over_is_one_entry_without_the_hand(depth):
    result, events = run(frames_of(lesson(), depth))
    (entry,) = result.objects
    assert (result.pushes, entry.views, len(of_kind(events, Waiting))) == (2, 3, 1)
    assert len(of_kind(events, Observed)) == 3
    for seen in entry.sightings:
        assert overlap(seen.mask, lesson()[seen.frame].labels == 1) > 0.8
        assert depth or seen.T_camera_object is None
    # It was turned anticlockwise, which brings its left side round.
    assert [asked.side for asked in of_kind(events, Asked)][:2] == [None, "left" if depth else "next"]


@with_and_without_depth
def test_a_thing_with_another_colour_underneath_stays_one_entry(depth):
    shots = flip()
    (entry,) = run(frames_of(shots, depth))[0].objects
    reds = [shots[seen.frame].frame.rgb[seen.mask, 0].mean() for seen in entry.sightings]
    assert entry.views == 2 and np.ptp(reds) > 60


@with_and_without_depth
def test_a_glove_that_rests_here_and_there_is_never_learned(depth):
    result, _ = run(frames_of(idling(), depth))
    assert (result.pushes, result.objects) == (0, ())


@with_and_without_depth
def test_a_thing_put_in_the_place_of_another_is_a_second_entry(depth):
    assert [entry.name for entry in run(frames_of(swap(), depth))[0].objects] == ["object-1", "object-2"]


def test_a_thing_left_on_the_edge_of_the_picture_holds_up_one_move_only():
    acts = person(table(at(TEA, -0.1, 0), at(CARTON, 0.75, -0.25)))
    shots = list(acts.carry(1, standing(0.33, 0)).leave().push(0, y=-0.05).leave().film())
    result, events = run(frames_of(shots, False))
    (entry,) = result.objects
    assert len(of_kind(events, Waiting)) == 1
    assert all(overlap(seen.mask, shots[seen.frame].labels == 1) > 0.8 for seen in entry.sightings)


@pytest.mark.parametrize("ending", [KeyboardInterrupt, jostle.InputError])
def test_what_was_learned_outlasts_a_broken_run_and_is_added_to_by_the_next(ending, tmp_path):
    def broken():
        yield from frames_of(lesson()[:-5], True)
        raise ending

    events = []
    with jostle.Library(tmp_path / "a.jostle") as library, pytest.raises(ending):
        jostle.explore(jostle.Hand(broken()), library, listeners=[events.append])
    assert isinstance(events[-1], Finished) and events[-1].exploration.objects[0].views == 2
    with jostle.Library(tmp_path / "a.jostle") as library:
        (entry,) = run(frames_of(lesson(), True), library)[0].objects
        assert not entry.new and library.view_counts == {"object-1": 3}


def test_segment_and_learn_take_the_still_moments_of_a_film():
    frames = frames_of(person().push(0, x=0.05, yaw=0.3).wait().leave().film(shake=1), False)
    result = jostle.segment(frames)
    assert [frame.number for frame in result.frames] == [2, len(frames) - 2]
    assert [thing.state for thing in result.objects] == ["moved"]
    assert len(learn_moved(jostle.Library(), frames)) == 1
    with pytest.raises(jostle.InputError, match="take the hand out"):
        learn_moved(jostle.Library(), frames[:-4])


@with_and_without_depth
def test_two_known_things_that_are_swapped_without_a_pause_keep_their_own_views(depth):
    shots, library = [table(at(mesh, 0, 0)).photograph(0, 0) for mesh in (TEA, CARTON)], jostle.Library()
    frames = frames_of(shots, depth)
    for name, frame, shot in zip(("tea", "carton"), frames, shots, strict=True):
        library.add(name, frame, shot.labels == 1)
    shots[1] = table(at(CARTON, 0.12, 0)).photograph(0, 1)
    shots[0] = table(at(TEA, -0.1, 0)).photograph(0, 0)
    result, _ = run(frames_of(shots, depth), library)
    assert (result.pushes, library.view_counts) == (0, {"tea": 1, "carton": 1})


@with_and_without_depth
def test_something_that_stirs_at_the_edge_of_the_picture_costs_no_move_and_is_no_object(depth):
    before, after = frames_of([lesson()[0], TABLE.pushed(0, 0.04, 0, 0.2).photograph(0, 1)], depth)
    rgb = after.rgb.copy()
    rgb[230:300, :55] = (30, 30, 60)
    states = [before] * 4 + [replace(after, rgb=rgb)] * 4
    frames = [replace(frame, number=n, time=n / 4, filmed=True) for n, frame in enumerate(states)]
    assert len(run(frames)[0].objects) == 1
    assert [thing.state for thing in jostle.segment(frames).objects if thing.state != "still"] == ["moved"]


@with_and_without_depth
def test_an_arm_that_a_film_starts_with_is_no_object(depth):
    frames = frames_of(idling()[5:], depth)
    assert {thing.state for thing in jostle.segment(frames).objects} <= {"still"}


def test_a_few_frames_of_a_film_are_snapshots():
    shots = [TABLE.pushed(0, 0.03 * n, 0).photograph(0, n) for n in range(3)]
    frames = [replace(shot.frame, time=shot.frame.number / 10, filmed=True) for shot in shots]
    assert len(jostle.segment(frames).frames) == 3
