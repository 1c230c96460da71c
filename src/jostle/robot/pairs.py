"""Two parts that may hang on a joint, followed from push to push."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from jostle.articulation.bodies import Body
from jostle.articulation.fitting import fit_articulation
from jostle.articulation.relations import Relation, relate
from jostle.geometry.transforms import apply, inverse, rotation_angle
from jostle.robot.glimpses import Glimpse, joined, share_seen_through
from jostle.robot.shifts import Shift
from jostle.robot.things import Linkage, Thing
from jostle.runtime.arrays import Points, Transform

_NOISE_M = 0.003
"""How far the motions of a few pushes may misplace a point."""

_SAME_TURN = 0.05
"""In [rad]: a turn that is in doubt is right if it is this near to the other part's, as a drawer's is."""

_RULED_OUT = 0.1
"""Share of a part's points that are seen through, at which it is not there."""

_SAME_PART = 0.4
"""Share of a part's points that must lie on a body, if it is to go where that went."""


@dataclass(eq=False)
class Part:
    glimpses: list[Glimpse]
    poses: list[Transform] = field(default_factory=lambda: [np.eye(4)])
    """Each takes it from where it first was to where that glimpse has it, in the world's frame."""

    @property
    def points(self) -> Points:
        """Of every glimpse, where it first was."""
        return np.vstack(
            [apply(inverse(T), g.points) for T, g in zip(self.poses, self.glimpses, strict=True)]
        )

    @property
    def travel(self) -> float:
        """In [m], of its points in the last move."""
        was, T = self.glimpses[-2].points, self.poses[-1] @ inverse(self.poses[-2])
        return float(np.median(np.linalg.norm(apply(T, was) - was, axis=1)))

    def as_body(self) -> Body:
        poses = [inverse(_pose(glimpse)) @ T for glimpse, T in zip(self.glimpses, self.poses, strict=True)]
        return Body.from_poses(self.points, np.array(poses), self.glimpses[0].frame.camera, _NOISE_M)


class Pair:
    def __init__(self, first: Glimpse, second: Glimpse) -> None:
        self.parts = Part([first]), Part([second])
        self.reshaped = False
        """Whether a look has ruled out each part's motion for the other, by seeing through it.

        One face of a square box can pass for the next, as if it had turned on a hinge.
        """

    @property
    def latest(self) -> list[Glimpse]:
        return [part.glimpses[-1] for part in self.parts]

    def follow(self, shifts: Sequence[Shift]) -> bool:
        """Take each part where its body went. False if one is lost, or its turn is not known."""
        shares = np.reshape([[g.share_on(shift.was) for shift in shifts] for g in self.latest], (2, -1))
        if shares.max(axis=1, initial=0).min() < _SAME_PART:
            return False
        first, second = (shifts[number] for number in shares.argmax(axis=1))
        nows: Sequence[Glimpse | None] = first.now, second.now
        if first is second:
            nows = first.now.divided([apply(first.T_after_before, g.points) for g in self.latest])
        alike = rotation_angle(inverse(first.T_after_before) @ second.T_after_before) < _SAME_TURN
        swapped = (
            apply(b.T_after_before, a.points) for a, b in zip(self.latest, (second, first), strict=True)
        )
        self.reshaped |= min(share_seen_through(points, first.now.frame) for points in swapped) > _RULED_OUT
        if first.moved or second.moved:
            for part, shift, now in zip(self.parts, (first, second), nows, strict=True):
                if now is None or not (shift.known or (alike and (first.known or second.known))):
                    return False
                part.glimpses.append(now)
                part.poses.append(shift.T_after_before @ part.poses[-1])
        return True

    def relation(self) -> Relation:
        return relate(self.parts[0].as_body(), self.parts[1].as_body())

    def as_linkage(self, thing: Thing) -> Linkage:
        wholes = [joined(both) for both in zip(*(part.glimpses for part in self.parts), strict=True)]
        found = fit_articulation([p.as_body() for p in self.parts], frames=[g.frame.number for g in wholes])
        found = replace(found, up=tuple(_pose(wholes[0])[2, :3].tolist()))
        return Linkage(thing, found, wholes, self.parts[found.links[0].bodies[0]].poses)


def _pose(glimpse: Glimpse) -> Transform:
    assert glimpse.frame.T_world_camera is not None
    return glimpse.frame.T_world_camera
