"""The humanoid with an RGB-D camera for its eyes: one picture, and no matching, is quicker."""

import math
from dataclasses import replace

import mujoco

import jostle
from jostle.demo.truth import Referee
from jostle.sim.gadgets import gadgets
from jostle.sim.groceries import groceries
from jostle.sim.humanoid import Humanoid
from jostle.sim.rendering import look_at
from jostle.sim.sensor import Sensor

THINGS = {mesh.name: mesh for mesh in (*groceries(), *gadgets())}
CAMERA = jostle.Camera(480, 360, 420.0, 420.0, 239.5, 179.5)
POSE = look_at((0, -0.4, 0.6), (0, -0.02, 0))


class Table:
    """`fault(number)` is called before each look, and what it returns stands in for the frame."""

    def __init__(self, *names, seed=0, fault=lambda number: None, reported=POSE):
        self.humanoid = Humanoid([THINGS[name] for name in names], seed)
        self.robot = replace(self.humanoid.robot, eyes=self, gaze=None)
        self.referee, self.events = Referee(self.humanoid.truth), []
        self.fault, self.reported, self.looks = fault, reported, 0

    def look(self):
        self.looks += 1
        if (instead := self.fault(self.looks)) is not None:
            return instead
        world, sensor = self.humanoid.world, Sensor()
        world.settle()
        exact = world.look(CAMERA, POSE)
        rgb, depth = (
            sensor.colour(exact.rgb, sensor.gain(world.rng), world.rng),
            sensor.depth(exact.depth, world.rng),
        )
        return jostle.Frame(rgb, depth, CAMERA, T_world_camera=self.reported)

    def run(self, library, loop=jostle.explore, **stages):
        listeners = [self.referee, self.events.append]
        return loop(self.robot, library, listeners=listeners, stages=replace(jostle.Stages(), **stages))

    def place(self, **places):
        """Put objects at (x, y, yaw), by name."""
        world = self.humanoid.world
        for number, name in enumerate(self.humanoid.truth().names):
            x, y, yaw = places[name]
            first = world.model.jnt_qposadr[world.model.body(f"object {number}").jntadr[0]]
            world.data.qpos[first : first + 7] = x, y, 0, math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)
        mujoco.mj_forward(world.model, world.data)
        return self
