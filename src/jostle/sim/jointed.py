"""Jointed objects made of printed boxes, standing on the plane z = 0 with their fronts towards -y."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from jostle.geometry.transforms import from_rotation_translation, rotation_from_vector
from jostle.geometry.tree import Axis, JointType, forward_kinematics
from jostle.runtime.arrays import Array
from jostle.sim import shapes
from jostle.sim.mesh import Body

_PRINT_SIZE = np.array([0.57, 0.38])
"""Of a sheet of print in [m], which makes its triangles about 2 cm wide on a part of any shape."""

_X, _Y, _Z = np.eye(3)


@dataclass(eq=False)
class Jointed:
    """Link 0 is the base. Joint j hangs link j + 1 on link `parents[j]`. Everything is built at value 0."""

    name: str
    rng: np.random.Generator
    carried: bool = False
    """Whether the base moves too while the joints are worked."""
    parts: list[tuple[int, Body]] = field(default_factory=list)
    """Each box, with its link."""
    parents: list[int] = field(default_factory=list)
    axes: list[Axis] = field(default_factory=list)
    ranges: list[tuple[float, float]] = field(default_factory=list)
    """Where each joint starts and where it ends, in [rad] or [m]."""

    def add_box(self, link: int, low: Sequence[float] | Array, high: Sequence[float] | Array) -> None:
        """Between two corners in [m]."""
        size, print_ = np.subtract(high, low), shapes.printed(int(self.rng.integers(1 << 30)))
        mesh = shapes.box(size.tolist(), print_)
        facing = np.abs(mesh.normals[mesh.faces[:, 0]]).argmax(axis=1)
        flat = np.array(
            [np.delete(mesh.vertices[f], k, axis=1) for f, k in zip(mesh.faces, facing, strict=True)]
        )
        uv = (flat - flat.min(axis=1, keepdims=True)) / _PRINT_SIZE + 0.1 * facing[:, None, None]
        place = np.add(low, size * (0.5, 0.5, 0))
        self.parts.append((link, Body(replace(mesh, uv=uv), from_rotation_translation(np.eye(3), place))))

    def add_link(
        self,
        parent: int,
        kind: JointType,
        direction: Array,
        origin: Sequence[float],
        start: float,
        end: float,
    ) -> int:
        """A new link's number. Its joint goes most of the way from `start` to `end`."""
        self.parents.append(parent)
        self.axes.append(Axis(kind, direction, np.array(origin, float)))
        self.ranges.append((start, start + (end - start) * self.rng.uniform(0.75, 1)))
        return len(self.parents)

    def bodies(self, values: Array, T_world_base: Array) -> list[Body]:
        """One for each of `parts`."""
        poses = T_world_base @ forward_kinematics(self.parents, self.axes, values)
        return [Body(mesh, poses[link] @ T) for link, (mesh, T) in self.parts]


def cabinet(rng: np.random.Generator, drawers: int, doors: int) -> Jointed:
    """Drawers that start half open, under one or two doors."""
    thing = Jointed(f"cabinet with {drawers} drawers and {doors} doors", rng)
    half, row = rng.uniform(0.11, 0.15), rng.uniform(0.075, 0.09)
    top = drawers * row + (0.15 if doors else 0.02)
    thing.add_box(0, (-half, -0.05, 0), (half, 0.12, top))
    for level in row * np.arange(drawers):
        reach = rng.uniform(0.06, 0.07) + 0.05 * (level == 0)
        link = thing.add_link(0, "prismatic", -_Y, (0, -0.05, level + row / 2), reach / 3, reach * 1.2)
        thing.add_box(link, (0.015 - half, -0.055, level + 0.01), (half - 0.015, 0.1, level + row - 0.005))
    for side in (-1, 1)[:doors]:
        link = thing.add_link(0, "revolute", side * _Z, (side * half, -0.056, top - 0.07), 0.1, 1.0)
        edges = sorted((side * half, side * (0.003 if doors == 2 else -half / 2)))
        thing.add_box(link, (edges[0], -0.062, drawers * row + 0.008), (edges[1], -0.051, top - 0.005))
    return thing


def lidded_box(rng: np.random.Generator) -> Jointed:
    thing, (x, y, z) = Jointed("box with a lid", rng), rng.uniform((0.08, 0.06, 0.05), (0.13, 0.09, 0.1))
    thing.add_box(0, (-x, -y, 0), (x, y, z))
    thing.add_box(thing.add_link(0, "revolute", -_X, (0, y, z), 1.9, 0.9), (-x, -y, z), (x, y, z + 0.01))
    return thing


def tool(rng: np.random.Generator) -> Jointed:
    """Two crossed bars on a rivet, which slide over the table as they open."""
    thing, (jaw, handle) = Jointed("hinged tool", rng, carried=True), rng.uniform((0.06, 0.14), (0.1, 0.19))
    thing.add_box(0, (-jaw, -0.017, 0), (handle, 0.017, 0.012))
    link = thing.add_link(0, "revolute", _Z, (0, 0, 0.012), 0.4, 1.3)
    thing.add_box(link, (-jaw, -0.017, 0.012), (handle, 0.017, 0.024))
    return thing


def folding_rule(rng: np.random.Generator, links: int) -> Jointed:
    thing, length = Jointed(f"folding rule of {links}", rng), rng.uniform(0.4, 0.46) / links
    for link in range(links):
        x, z = (link - links / 2) * length, 0.008 * link
        if link:
            thing.add_link(link - 1, "revolute", (-1) ** link * _Z, (x, 0, z), 0.2, 1.1)
        thing.add_box(link, (x - 0.015, -0.02, z), (x + length + 0.015, 0.02, z + 0.008))
    return thing


def desk_lamp(rng: np.random.Generator) -> Jointed:
    """A foot, two arms and a shade, on three hinges in a chain."""
    thing, (lower, upper) = Jointed("desk lamp", rng), rng.uniform(0.15, 0.19, 2)
    x, elbow = -0.1, 0.04 + lower
    thing.add_box(0, (x - 0.07, -0.07, 0), (x + 0.07, 0.07, 0.025))
    thing.add_box(0, (x - 0.025, 0.01, 0.025), (x + 0.025, 0.03, 0.06))
    link = thing.add_link(0, "revolute", _Y, (x, 0.01, 0.04), -0.3, 0.35)
    thing.add_box(link, (x - 0.018, -0.01, 0.03), (x + 0.018, 0.01, elbow + 0.015))
    link = thing.add_link(link, "revolute", _Y, (x, -0.01, elbow), 0.1, -0.7)
    thing.add_box(link, (x - 0.015, -0.03, elbow - 0.018), (x + upper + 0.015, -0.01, elbow + 0.018))
    link = thing.add_link(link, "revolute", _Y, (x + upper, -0.03, elbow), 0.4, -0.6)
    thing.add_box(link, (x + upper - 0.03, -0.08, elbow - 0.09), (x + upper + 0.04, -0.03, elbow + 0.015))
    return thing


def crane(rng: np.random.Generator) -> Jointed:
    """A turret, a boom, a slide and a flap, in a chain whose axes are not parallel."""
    thing, x, top = Jointed("crane", rng), -0.12, rng.uniform(0.13, 0.16)
    thing.add_box(0, (x - 0.07, -0.07, 0), (x + 0.07, 0.07, 0.03))
    link = thing.add_link(0, "revolute", _Z, (x, 0, 0.03), -0.4, 0.35)
    thing.add_box(link, (x - 0.05, -0.01, 0.03), (x + 0.05, 0.05, top + 0.03))
    link = thing.add_link(link, "revolute", -_Y, (x, -0.01, top), 0.0, 0.6)
    thing.add_box(link, (x - 0.02, -0.05, top - 0.025), (x + 0.15, -0.01, top + 0.025))
    link = thing.add_link(link, "prismatic", _X, (x + 0.2, -0.03, top), 0.0, 0.07)
    thing.add_box(link, (x + 0.06, -0.046, top - 0.02), (x + 0.25, -0.014, top + 0.02))
    link = thing.add_link(link, "revolute", _Y, (x + 0.24, -0.046, top), 0.3, -0.6)
    thing.add_box(link, (x + 0.215, -0.06, top - 0.1), (x + 0.275, -0.046, top + 0.015))
    return thing


KINDS: tuple[Callable[[np.random.Generator], Jointed], ...] = (
    lidded_box,
    partial(cabinet, drawers=2, doors=0),
    partial(cabinet, drawers=1, doors=2),
    crane,
    tool,
    partial(folding_rule, links=3),
    desk_lamp,
    partial(cabinet, drawers=2, doors=2),
    partial(cabinet, drawers=1, doors=0),
    partial(cabinet, drawers=1, doors=1),
    partial(folding_rule, links=4),
)
"""Of 2 to 5 links."""


def jointed_object(seed: int) -> Jointed:
    """The kinds take turns, each time with other sizes and prints."""
    return KINDS[seed % len(KINDS)](np.random.default_rng(seed))


def standing(yaw: float, x: float = 0.0, y: float = 0.0) -> Array:
    """`T_world_base` of an object on the table."""
    return from_rotation_translation(rotation_from_vector(yaw * _Z), np.array([x, y, 0.0]))
