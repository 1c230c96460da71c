"""Jointed things for the robot's table: a hinged tool, and a small chest with its drawer half open."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from jostle.geometry.transforms import apply
from jostle.sim.jointed import Jointed
from jostle.sim.mesh import Mesh


@dataclass(frozen=True, eq=False)
class Gadget(Mesh):
    """As a mesh it is the whole with its joints where they start, which serves to find it a place."""

    jointed: Jointed
    """Its `ranges` are the joints' limits. They start halfway."""

    @classmethod
    def of(cls, jointed: Jointed) -> Gadget:
        bodies = jointed.bodies(np.mean(jointed.ranges, axis=1), np.eye(4))
        meshes = [mesh for mesh, _ in bodies]
        firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
        return cls(
            jointed.name,
            np.vstack([apply(T, mesh.vertices) for mesh, T in bodies]),
            np.vstack([mesh.faces + first for mesh, first in zip(meshes, firsts, strict=False)]),
            np.vstack([mesh.uv for mesh in meshes]),
            meshes[0].texture,
            jointed,
        )


def gadgets(seed: int = 0) -> list[Gadget]:
    rng = np.random.default_rng([seed, 5])
    tool, chest = Jointed("hinged tool", rng), Jointed("drawer", rng)
    tool.add_box(0, (-0.065, -0.065, 0), (0.085, -0.025, 0.03))
    arm = tool.add_link(0, "revolute", np.array([0.0, 0, 1]), (-0.045, -0.045, 0.03), 0.8, 2.5)
    tool.add_box(arm, (-0.065, -0.065, 0), (0.085, -0.025, 0.036))
    chest.add_box(0, (-0.06, -0.01, 0), (0.06, 0.09, 0.075))
    drawer = chest.add_link(0, "prismatic", np.array([0.0, -1, 0]), (0, -0.01, 0.025), 0, 0.08)
    chest.add_box(drawer, (-0.052, -0.07, 0.004), (0.052, 0.085, 0.055))
    return [Gadget.of(tool), Gadget.of(chest)]
