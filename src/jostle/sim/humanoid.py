"""The simulated humanoid at its table."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import jinja2
import numpy as np

from jostle.robot.protocols import Limits, Robot
from jostle.sim.arm import SimulatedArm
from jostle.sim.head import Head
from jostle.sim.mesh import Mesh
from jostle.sim.rendering import render
from jostle.sim.scenes import MIDDLE, arrange
from jostle.sim.world import Renderer, Truth, World

_LIMITS = Limits(workspace=((-0.48, -0.44, 0.004), (0.48, 0.34, 0.42)), speed=0.5, force=60.0)
_HOMES = {"left": (-0.44, -0.38, 0.32), "right": (0.44, -0.38, 0.32)}
_HAND_RADIUS_M = 0.012


class Humanoid:
    """Two arms of seven joints, a neck and two eyes, with all of `meshes` on the table before it.

    `vergence_error` is in [rad], and the robot does not know of it.
    """

    def __init__(
        self, meshes: Sequence[Mesh], seed: int, *, vergence_error: float = 0.0, renderer: Renderer = render
    ) -> None:
        self.meshes, self._vergence_error, self._renderer = tuple(meshes), vergence_error, renderer
        self.world = World(_description(), arrange(meshes, seed), seed, renderer)
        head = Head(self.world, np.add(MIDDLE, (0, 0, 0.03)), vergence_error)
        arms = [SimulatedArm(self.world, name, home, _HAND_RADIUS_M) for name, home in _HOMES.items()]
        self.robot = Robot(head, arms, _LIMITS, head)
        self.world.settle()

    def truth(self) -> Truth:
        return self.world.truth()

    def rearranged(self, seed: int) -> Humanoid:
        """The same robot and objects, in other places and under other light."""
        return Humanoid(self.meshes, seed, vergence_error=self._vergence_error, renderer=self._renderer)


@cache
def _description() -> str:
    template: jinja2.Template = jinja2.Template((files("jostle.sim") / "humanoid.xml").read_text("utf-8"))
    return template.render()
