"""A sample of what was seen of some bodies, and fits of a tree to it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jostle.articulation.adjustment.descent import Solution, descend
from jostle.articulation.adjustment.equations import Observations
from jostle.articulation.adjustment.observing import observe
from jostle.articulation.adjustment.unknowns import Layout, State
from jostle.articulation.bodies import Body
from jostle.geometry.tree import Axis, forward_kinematics
from jostle.runtime.arrays import Array, Points

_OUTLIER = 3.0
"""Errors count less and less beyond this many [px] when fits are compared."""

_FRAMES_TO_SPARE = 6
"""Of this many or more, the worst is left out then: one bad frame does not part two links."""


@dataclass(frozen=True, eq=False)
class Chain:
    """A tree in some frames. Joint j hangs link j + 1 on link `parents[j]`."""

    roots: Array
    """(frames, 4, 4) `T_camera_root`."""
    parents: tuple[int, ...]
    axes: tuple[Axis, ...]
    values: Array
    """(frames, joints)"""
    still: bool
    """Whether a fit leaves `roots` as they are."""
    points: Points | None = None
    """Of a bundle, each in its link's frame, once a fit has placed them."""
    sway: float = 0.1
    """With no depth, the root's tilt in [rad] from frame to frame that counts as one pixel.

    A tilt and a shift can cancel in the picture, so unless it is held, a fit invents both to soak up errors.
    """

    @classmethod
    def rigid(cls, roots: Array, still: bool) -> Chain:
        return cls(roots, (), (), np.zeros((len(roots), 0)), still)

    @property
    def poses(self) -> Array:
        """(frames, links, 4, 4) `T_camera_link`."""
        return np.asarray(self.roots[:, None] @ forward_kinematics(self.parents, self.axes, self.values))


@dataclass(frozen=True, eq=False)
class Fit:
    chain: Chain
    points: Points
    error: float
    """What is typically left of a sighting's error in [px], allowing for what the fit could soak up."""
    solution: Solution

    @property
    def cost(self) -> float:
        """Comparable between fits to one bundle with one tolerance."""
        return self.solution.cost


@dataclass(frozen=True, eq=False)
class Bundle:
    """Some points of each body, in some frames."""

    bodies: tuple[Body, ...]
    frames: Array
    chosen: tuple[Array, ...]
    """The numbers of each body's points."""

    @property
    def metric(self) -> bool:
        """Whether it shows three dimensions."""
        return self.bodies[0].metric or not self.bodies[0].perspective

    @cached_property
    def owner(self) -> Array:
        """(points,) each point's body."""
        return np.repeat(np.arange(len(self.bodies)), [len(chosen) for chosen in self.chosen])

    @cached_property
    def point(self) -> Array:
        """(sightings,) each sighting's point."""
        return np.repeat(np.arange(len(self.owner)), np.diff(self.seen.first))

    @cached_property
    def places(self) -> Points:
        """(sightings, 3) in the camera's frame, at a guessed depth where none was measured."""
        x, y, third = self.seen.target.T
        return (
            np.column_stack([x / third, y / third, 1 / third]) if self.seen.perspective else self.seen.target
        )

    @property
    def ranged(self) -> Array:
        """(sightings,) bool: whether its depth was measured."""
        return self._observed[1]

    @cached_property
    def pixel(self) -> float:
        """The length in [m] of one [px] at the bodies."""
        if not self.seen.perspective or not (camera := self.bodies[0].camera):
            return self.bodies[0].noise
        return float(np.median(self.places[:, 2]) / camera.fx)

    @property
    def seen(self) -> Observations:
        return self._observed[0]

    @cached_property
    def _observed(self) -> tuple[Observations, Array]:
        return observe(self.bodies, self.frames, self.chosen)

    def only(self, body: int, every: int = 1) -> Bundle:
        """With no points but every so many of one body's."""
        chosen = [c[::every] if number == body else c[:0] for number, c in enumerate(self.chosen)]
        return replace(self, chosen=tuple(chosen))

    def fit(self, start: Chain, tolerance: float, steps: int = 30) -> Fit:
        """The best tree near `start`. Errors beyond `tolerance` [px] count less and less.

        Body i is link i, or the root if the tree has no joints.
        """
        return self._descend(start, tolerance, steps, everything=True)

    def locate(self, start: Chain, tolerance: float) -> Fit:
        """The best poses and values for the axes and points of `start`."""
        return self._descend(start, tolerance, 8, everything=False)

    def misfits(self, fit: Fit) -> Array:
        """(points,) the root mean square error of each one's sightings in [px]."""
        squares = fit.solution.errors[:, 0] + fit.solution.errors[:, 1] * self.ranged
        return np.asarray(
            np.sqrt(np.bincount(self.point, squares) / np.maximum(np.diff(self.seen.first) - 1, 1))
        )

    def _descend(self, start: Chain, tolerance: float, steps: int, everything: bool) -> Fit:
        seen = self.seen if start.axes else self.seen._replace(link=0 * self.owner)
        points = np.full((len(self.owner), 3), np.nan) if start.points is None else start.points
        lines = np.array([(axis.direction, axis.origin) for axis in start.axes]).reshape(-1, 2, 3)
        state = State(*(np.ascontiguousarray(part) for part in (start.roots, start.values, lines, points)))
        solution = descend(seen, self._layout(start, everything), state, float(tolerance), steps, everything)
        roots, values, lines, points = solution.state
        axes = tuple(Axis(axis.type, *line) for axis, line in zip(start.axes, lines, strict=True))
        chain = replace(start, roots=roots, axes=axes, values=values, points=points)
        return Fit(chain, points, self._error(solution), solution)

    def _layout(self, chain: Chain, free_axes: bool) -> Layout:
        slides = np.array([axis.type == "prismatic" for axis in chain.axes], bool)
        along, tilt = 0.01 / self.pixel, 1.0 if self.metric else 1 / chain.sway
        root = [] if chain.still else [tilt, tilt, 1.0, along, along, along]
        stiffness = np.concatenate([root, np.where(slides, along, 1.0)])
        frame = self.seen.frame[0]
        early = self.places[self.seen.frame == frame].mean(axis=0) - chain.roots[frame, :3, 3]
        centre = early @ chain.roots[frame, :3, :3]
        return Layout(np.array(chain.parents, np.int64), slides, centre[None], stiffness, free_axes)

    def _error(self, solution: Solution) -> float:
        squares = solution.errors[:, 0] + solution.errors[:, 1] * self.ranged
        loss, owner, frame = np.log1p(squares / _OUTLIER**2), self.owner[self.point], self.seen.frame
        shown = np.bincount(frame)
        if np.count_nonzero(shown) >= _FRAMES_TO_SPARE:
            kept = frame != np.argmax(np.bincount(frame, loss) / np.maximum(shown, 1))
            loss, owner = loss[kept], owner[kept]
        counts = np.bincount(owner)
        losses = np.bincount(owner, loss)[counts > 0] / counts[counts > 0]
        measured = 2 * len(squares) + self.ranged.sum()
        spare = max(measured - len(solution.curvature) - 3 * len(self.owner), 0.2 * measured)
        return float(_OUTLIER * np.sqrt(np.expm1(losses).mean() * measured / spare))
