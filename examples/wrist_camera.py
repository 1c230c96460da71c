"""A second robot for the same loop: one arm, with an RGB-D camera on its wrist and no neck.

From the root of a clone:

    jostle explore table.jostle --robot examples.wrist_camera:build
"""

from itertools import count
from pathlib import Path

from jostle import Camera, Frame
from jostle.robot.protocols import Limits, Robot
from jostle.sim.arm import SimulatedArm
from jostle.sim.groceries import groceries
from jostle.sim.scenes import arrange, pick
from jostle.sim.sensor import Sensor
from jostle.sim.world import World

CAMERA = Camera(640, 480, 540.0, 540.0, 319.5, 239.5)
HOME = (0.0, -0.5, 0.24)
"""With the tip here, the camera sees the whole table."""


class WristCamera:
    """All that `explore` asks of a camera is `look`."""

    def __init__(self, world: World) -> None:
        self.world, self.sensor, self.numbers = world, Sensor(), count()

    def look(self) -> Frame:
        self.world.settle()
        T_world_camera, rng = self.world.T_world_site("camera"), self.world.rng
        exact = self.world.look(CAMERA, T_world_camera)
        rgb = self.sensor.colour(exact.rgb, self.sensor.gain(rng), rng)
        depth = self.sensor.depth(exact.depth, rng)
        return Frame(rgb, depth, CAMERA, number=next(self.numbers), T_world_camera=T_world_camera)


def table(seed: int = 0) -> World:
    description = Path(__file__).with_suffix(".xml").read_text("utf-8")
    return World(description, arrange(pick(groceries(), seed), seed), seed)


def build(world: World | None = None) -> Robot:
    world = world or table()
    arm = SimulatedArm(world, "arm", HOME, radius=0.012)
    limits = Limits(workspace=((-0.45, -0.52, 0.004), (0.45, 0.3, 0.4)), speed=0.4, force=60.0)
    return Robot(WristCamera(world), [arm], limits)
