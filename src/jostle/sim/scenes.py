"""Seeded tables for a robot that stands at their near edge: what is on them, where, and in what light."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from jostle.runtime.errors import InputError
from jostle.sim.mesh import Body, Mesh
from jostle.sim.rendering import Light
from jostle.sim.shapes import slab, wood
from jostle.sim.tabletop import Tabletop, room, standing

TABLE_M = (1.0, 0.76, 0.03)
"""Its width, depth and thickness. The middle of its top is the world's origin."""

MIDDLE = (0.0, -0.03, 0.0)
"""Of the patch on which objects start."""

_PATCH_M = (0.25, 0.15)
"""Half of that patch's width and depth."""

_COUNTS = (5, 10)

_TOUCHING = 0.25
"""The share of objects that are slid up against another."""

_TRIES, _NUDGE_M, _GRAINS = 20, 0.002, 4


@dataclass(frozen=True, eq=False)
class Scene:
    objects: tuple[Body, ...]
    furniture: tuple[Body, ...]
    light: Light


def pick(meshes: Sequence[Mesh], seed: int) -> list[Mesh]:
    """Five to ten of `meshes`, or all if there are fewer. Large ones come fewer to a table."""
    rng = np.random.default_rng([seed, 2])
    chosen = [meshes[i] for i in rng.permutation(len(meshes))[: rng.integers(_COUNTS[0], _COUNTS[1] + 1)]]
    while len(chosen) > _COUNTS[0] and sum(map(_area, chosen)) > 0.55 * 4 * np.prod(_PATCH_M):
        chosen.pop()
    return chosen


def arrange(meshes: Sequence[Mesh], seed: int) -> Scene:
    """All of `meshes`, upright at any yaw, some touching, under a lamp somewhere above."""
    rng = np.random.default_rng([seed, 3])
    table = _scattered(meshes, rng)
    for index in rng.permutation(len(meshes))[: round(_TOUCHING * len(meshes))]:
        table = _against_its_neighbour(table, index)
    objects = tuple(Body(mesh, standing(*MIDDLE[:2]) @ T) for mesh, T in table.objects)
    lamp = (rng.uniform(-0.9, 0.9), rng.uniform(-1.0, -0.1), 1.7)
    light = Light(lamp, ambient=rng.uniform(0.5, 0.62), direct=rng.uniform(0.35, 0.5))
    return Scene(objects, _furniture(seed % _GRAINS), light)


def _scattered(meshes: Sequence[Mesh], rng: np.random.Generator) -> Tabletop:
    """The largest are placed first, while there is room."""
    order = np.argsort([-_area(mesh) for mesh in meshes], kind="stable")
    for _ in range(_TRIES):
        try:
            table = Tabletop.scattered([meshes[i] for i in order], int(rng.integers(1 << 30)) * 8, _PATCH_M)
        except InputError:
            continue
        return Tabletop(tuple(table.objects[i] for i in np.argsort(order)), ())
    raise InputError(f"These {len(meshes)} objects do not fit within reach. Use fewer or smaller.")


def _against_its_neighbour(table: Tabletop, index: int) -> Tabletop:
    places = np.array([body.T_world_body[:2, 3] for body in table.objects])
    ways = np.delete(places, index, axis=0) - places[index]
    way = ways[np.linalg.norm(ways, axis=1).argmin()]
    while np.linalg.norm(way := way / 2) > _NUDGE_M / 4:
        if not (nearer := table.pushed(index, *way)).collides(index):
            table = nearer
    return table


def _area(mesh: Mesh) -> float:
    return float(np.ptp(mesh.vertices[:, :2], axis=0).prod())


@cache
def _furniture(grain: int) -> tuple[Body, ...]:
    return Body(slab(*TABLE_M, wood(grain, 0.08)), np.eye(4)), *room(0)[1:]
