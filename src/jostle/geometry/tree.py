"""The kinematic tree. Each link's frame is the first frame's camera frame, carried along by the link."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jostle.geometry.transforms import from_rotation_translation
from jostle.runtime.arrays import Array, Points

JointType = Literal["revolute", "prismatic"]


@dataclass(frozen=True, eq=False)
class Axis:
    """The line that a joint turns about, by the right-hand rule, or slides along."""

    type: JointType
    direction: Array
    """(3,) of unit length."""
    origin: Array
    """(3,) a point of the line in [m]."""

    def motion(self, values: Array | float) -> Array:
        """`T_parent_child` at a value in [rad] or [m]. An array of values gives a stack."""
        amount = np.asarray(values, np.float64)[..., None, None]
        if self.type == "prismatic":
            return from_rotation_translation(np.eye(3) + 0 * amount, amount[..., 0] * self.direction)
        x, y, z = self.direction
        cross = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
        rotation = np.eye(3) + np.sin(amount) * cross + (1 - np.cos(amount)) * (cross @ cross)
        return from_rotation_translation(rotation, self.origin - rotation @ self.origin)

    def nearest(self, points: Points) -> Points:
        """The point of the line that is nearest to each of `points`."""
        return np.asarray(self.origin + ((points - self.origin) @ self.direction)[..., None] * self.direction)

    def distance(self, points: Points) -> Array:
        """How far each of `points` is from the line in [m]."""
        return np.asarray(np.linalg.norm(points - self.nearest(points), axis=-1))


def forward_kinematics(parents: Sequence[int], axes: Sequence[Axis], values: Array) -> Array:
    """(..., links, 4, 4) `T_root_link` at (..., joints) `values`.

    Link 0 is the root. Joint j hangs link j + 1 on link `parents[j]`, which comes before it.
    """
    poses = [np.broadcast_to(np.eye(4), (*values.shape[:-1], 4, 4))]
    for joint, (parent, axis) in enumerate(zip(parents, axes, strict=True)):
        poses.append(poses[parent] @ axis.motion(values[..., joint]))
    return np.stack(poses, axis=-3)


def grow_forest(roots: Iterable[int], costs: Array) -> list[list[tuple[int, int]]]:
    """The cheapest trees over symmetric `costs`, which are infinite between nodes that cannot be joined.

    `roots` names every node, the best root first. A tree is its (parent, child) pairs, each parent
    before its children, and opens with (-1, root).
    """
    left, forest = list(roots), []
    while left:
        tree = [(-1, left.pop(0))]
        while left:
            cost, parent, child = min((costs[a, b], a, b) for _, a in tree for b in left)
            if not np.isfinite(cost):
                break
            tree.append((parent, child))
            left.remove(child)
        forest.append(tree)
    return forest
