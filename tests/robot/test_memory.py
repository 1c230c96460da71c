"""Identity across looks, on rendered tables and with no robot."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from jostle.robot.completion import Completion
from jostle.robot.glimpses import Glimpse
from jostle.robot.kinship import Kinship
from jostle.robot.looking import LookingSettings, Watcher
from jostle.robot.memory import Memory, MemorySettings
from jostle.robot.protocols import Limits, Robot
from jostle.robot.things import Shove
from jostle.segmentation.dense import DenseMethod
from jostle.segmentation.pixels import overlap
from jostle.sim.groceries import groceries
from jostle.sim.mesh import Body
from jostle.sim.tabletop import Tabletop, room, standing

THINGS = {mesh.name: mesh for mesh in groceries()}
WORKSPACE = np.array([[-0.5, -0.4, 0.0], [0.5, 0.4, 0.4]])


class Forgetful(DenseMethod):
    """It loses whatever moves."""

    def compare(self, before, after, rng):
        found = super().compare(before, after, rng)
        return replace(found, motions={n: motion for n, motion in found.motions.items() if not motion.moved})


def photograph(**places):
    table = Tabletop(tuple(Body(THINGS[name], standing(*place)) for name, place in places.items()), room(0))
    shot = table.photograph(0)
    return replace(shot.frame, T_world_camera=table.T_world_camera), shot.labels


class Mind:
    def __init__(self, method, **settings):
        robot = Robot(SimpleNamespace(look=lambda: self.frame), [], Limits(None))
        self.watcher = Watcher(robot, WORKSPACE, method, LookingSettings(), np.random.default_rng(0))
        self.memory = Memory(MemorySettings(**settings))

    def see(self, pushed=None, **places):
        self.frame = photograph(**places)[0]
        shove = pushed and Shove(pushed, pushed.glimpse.centre, np.empty((0, 3)))
        return self.memory.update(self.watcher.look(), shove, self.watcher)

    def at(self, x, y):
        return min(self.memory.present, key=lambda thing: np.linalg.norm(thing.glimpse.centre[:2] - (x, y)))


def test_a_ball_that_the_method_loses_is_still_the_one_that_was_pushed():
    mind = Mind(Forgetful())
    mind.see(orange=(0, 0), mug=(0.2, 0))
    ball = mind.at(0, 0)
    changes = mind.see(ball, orange=(-0.15, 0.1), mug=(0.2, 0))
    assert [(move.thing, move.T_after_before) for move in changes.moves] == [(ball, None)]
    assert mind.at(-0.15, 0.1) is ball
    assert len(mind.memory.things) == 2


def test_the_paper_starts_afresh_with_a_lost_object():
    mind = Mind(Forgetful(), finding=None)
    mind.see(orange=(0, 0))
    ball = mind.at(0, 0)
    assert not mind.see(ball, orange=(-0.15, 0.1)).moves
    assert mind.at(-0.15, 0.1) is not ball


def test_a_hidden_thing_is_remembered_and_known_again():
    mind = Mind(DenseMethod())
    mind.see(orange=(0, 0.09), muesli=(0.2, 0))
    ball, box = mind.at(0, 0.09), mind.at(0.2, 0)
    mind.see(box, orange=(0, 0.09), muesli=(0, 0))
    assert (ball.present, ball.shown, ball.hidden_by) == (True, False, box)
    mind.see(box, orange=(0, 0.09), muesli=(-0.18, 0))
    assert ball.shown
    assert len(mind.memory.things) == 2


def test_a_thing_that_is_shoved_along_stays_another():
    mind = Mind(DenseMethod())
    mind.see(biscuits=(0, 0), soup=(0.105, 0))
    box, can = mind.at(0, 0), mind.at(0.105, 0)
    changes = mind.see(box, biscuits=(0.06, 0), soup=(0.165, 0))
    assert {move.thing for move in changes.moves} == {box, can}
    assert not changes.merged


def test_a_mask_is_mended_where_a_plain_thing_has_no_depth():
    frame, labels = photograph(mug=(0, 0))
    part = (labels == 1) & (np.arange(480) < np.quantile(np.nonzero(labels)[0], 0.7))[:, None]
    frame = replace(frame, depth=np.where((labels == 1) & ~part, np.nan, frame.depth))
    glimpse = Glimpse(frame, np.flatnonzero(part), np.flatnonzero(part & np.isfinite(frame.depth)), "other")
    assert overlap(Completion().completed(glimpse, part.copy(), 0.0).mask, labels == 1) > 0.93


def test_a_thing_that_falls_into_two_pieces_is_two():
    frame, labels = photograph(biscuits=(0, 0), tuna=(0.17, 0))
    pixels = [np.flatnonzero((labels == n) & np.isfinite(frame.depth)) for n in (1, 2)]
    box, can = (Glimpse(frame, flat, flat, "other") for flat in pixels)
    assert Kinship().stray([box, can]) is can
    halves = [Glimpse(frame, flat, flat, "other") for flat in np.split(pixels[0], [len(pixels[0]) // 3])]
    assert Kinship().stray(halves) is None


def test_a_thing_does_not_become_the_look_alike_that_comes_back_into_sight():
    """Leaving a thing out of a picture stands for hiding it."""
    mind = Mind(DenseMethod())
    mind.see(**{"lemon tea": (-0.1, 0, 0.4), "berry tea": (0.05, 0, 0.5)})
    lemon, berry = mind.at(-0.1, 0), mind.at(0.05, 0)
    berry.verified = True
    mind.see(**{"lemon tea": (-0.1, 0, 0.4)})
    berry.present = True
    assert not mind.see(**{"berry tea": (0.05, 0, 0.5)}).moves
    assert berry.shown and not lemon.shown
