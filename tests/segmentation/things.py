"""Generated objects on the simulator's table."""

from dataclasses import replace

import numpy as np

from jostle.segmentation.pixels import overlap
from jostle.sensing.camera import Camera
from jostle.sim.mesh import Body
from jostle.sim.shapes import ball, box, can, lathed, plain, printed
from jostle.sim.tabletop import Tabletop, room, standing

TEA = box((0.12, 0.06, 0.15), printed(1), "tea")
CARTON = box((0.1, 0.07, 0.12), printed(2), "carton")
PLAIN_BOX = box((0.12, 0.06, 0.09), plain((60, 90, 200)), "plain box")
PRINTED_CAN = can(0.04, 0.12, printed(4), "printed can")
PLAIN_CAN = can(0.035, 0.11, plain((200, 40, 40)), "plain can")
BALL = ball(0.04, plain((230, 210, 40)), "ball")
_RIMS = np.array([(0.09, 0), (0.09, 0.06), (0.084, 0.06), (0.084, 0.002), (0, 0.002)])
POT = lathed([_RIMS[k : k + 2] for k in range(4)], plain((40, 150, 170)), "pot")


def at(mesh, x, y, yaw=0.0, z=0.0):
    return Body(mesh, standing(x, y, yaw, z))


def table(*bodies):
    return replace(Tabletop(bodies, room(0)), camera=Camera(480, 360, 500.0, 500.0, 239.5, 179.5))


def masks_of(result, shot, index, frame=0):
    """The id that covers `objects[index]` of a photograph best, and its IoU."""
    truth, labels = shot.labels == index + 1, result.frames[frame].labels
    id = int(np.bincount(labels[truth], minlength=2)[1:].argmax()) + 1
    return id, overlap(labels == id, truth)
