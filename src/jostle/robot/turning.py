"""The default planner: of some thousand predicted pushes, the one that best shows a new side at no risk."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.robot.glimpses import Glimpse
from jostle.robot.planning import Plan, Setting
from jostle.robot.sliding import Footprint, Slides, as_complex, as_places
from jostle.robot.things import Thing
from jostle.runtime.arrays import Array

_CELL_M = 0.004
_MAP_CELLS = 200
"""The side of the map of free space, which has the thing in its middle."""

_SPOTS = 10
"""Blind spots that stand for all those behind one thing."""

_YAWS = np.radians(np.arange(-180, 180, 5))


@dataclass(frozen=True)
class TurningPlanner:
    """Merits and costs are in turns of the size that is aimed for."""

    turn: float = math.radians(58)
    """Aimed for. A box that turns much farther shows little of what it showed before."""
    directions: int = 24
    strokes: tuple[tuple[float, float], ...] = (
        (0.1, 0),
        (0.6, 0),
        (0.55, 4),
        (0.7, 6.5),
        (0.85, 9),
        (0.6, 12),
    )
    """On either side: the offset from the centre as a share of the half width, and the bend in [rad/m].

    A straight stroke slips off a can once that has turned by 30°.
    """
    step: float = 0.006
    """In [m]."""
    steps: int = 28
    leg: int = 6
    """The most steps that the hand takes in a straight line."""
    gap: float = 0.018
    """In [m], between the thing and the hand on its way down. The far side of a thing is only guessed."""
    height: tuple[float, float] = (0.3, 0.02)
    """Of the tip: this share of the thing's height, but no more [m], so that tall things do not tip over."""
    min_travel: float = 0.03
    """In [m], of the thing's outline: enough to tell it from its neighbours."""
    room: float = 0.03
    """In [m]: a neighbour that is nearer costs something."""
    edge: float = 0.08
    """In [m]: a centre is not pushed nearer than this to the table's edge."""
    run_out: float = 0.2
    """In [m]: the table that a ball needs ahead of it."""
    slender: float = 1.3
    """A thing that is this many times as high as wide needs room to fall over."""
    roaming: float = 0.25
    """In [m]: the distance from the central point that costs half a turn."""
    hidden: float = 2.0
    """The cost of being wholly hidden."""
    covering: float = 0.8
    """Of hiding a neighbour."""
    blind: float = 1.2
    """Of still hiding a part of the table that no look has shown."""
    tries: int = 30
    """The best pushes are checked for reach, this many at most."""

    def plan(self, thing: Thing, setting: Setting) -> Plan | None:
        glimpse, radius = thing.glimpse, setting.hand_radius
        footprint = Footprint(glimpse.footprint, glimpse.centre)
        tips = self._strokes(footprint, radius)
        slides = footprint.slide(tips, radius)
        rims = slides.centres[..., None] + np.exp(1j * slides.turns[..., None]) * footprint.rim()
        others = [other.glimpse for other in setting.things if other is not thing]
        room = _Room([other.footprint for other in others], footprint.centre)
        turns = thing.nimbleness * slides.turns
        merits = (
            self._novelty(thing, turns)
            - (covering := self._covering(thing, setting, slides.centres))
            + covering[0, 0]
            - self._crowding(room, tips, rims, radius)
            - self._hiding(glimpse, others, setting.eye, rims)
            - self._straying(thing, setting, slides)
            - self._repeating(thing, tips[:, 0])[:, None]
        )
        travel = np.abs(rims - footprint.centre - footprint.rim()).mean(axis=2)
        merits -= 3 * np.maximum(1 - travel / self.min_travel, 0) + 0.005 * np.arange(self.steps)
        merits[travel < self.min_travel / 3] = -np.inf
        above = min(self.height[0] * (glimpse.top - setting.table.height), self.height[1])
        for line in np.argsort(-merits.max(axis=1))[: self.tries]:
            best = line, merits[line].argmax()
            stroke = tips[
                line, np.linspace(0, best[1], 1 + math.ceil(best[1] / self.leg)).round().astype(int)
            ]
            if np.isfinite(merits[best]) and (
                push := setting.push(thing, stroke, setting.table.height + above)
            ):
                centre = np.append(as_places(slides.centres[best]), glimpse.centre[2])
                return Plan(push, centre, float(turns[best]), float(merits[best]))
        return None

    def _strokes(self, footprint: Footprint, radius: float) -> Array:
        """A row of tips for each push. It goes straight until it meets the thing."""
        ways = np.exp(2j * np.pi * np.arange(self.directions) / self.directions)
        rows = [(way, side, *stroke) for way in ways for side in (-1, 1) for stroke in self.strokes]
        directions, sides, offsets, bends = map(np.array, zip(*rows, strict=True))
        aside = 1j * directions * sides
        through = footprint.centre + aside * offsets * footprint.reach(aside)
        starts = footprint.approach(through, directions, radius + self.gap)
        free = np.abs(footprint.approach(through, directions, radius) - starts)
        pushing = np.maximum(self.step * np.arange(self.steps) - free[:, None], 0)
        steps = self.step * directions[:, None] * np.exp(-1j * (sides * bends)[:, None] * pushing)
        return np.asarray(starts[:, None] + np.cumsum(steps, axis=1) - steps)

    def _novelty(self, thing: Thing, turns: Array) -> Array:
        """How new the side is that a turn shows, or how much nearer the turn brings a new one."""
        seen = np.array(thing.yaws) - thing.yaws[-1]
        apart = np.abs(np.angle(np.exp(1j * (_YAWS[:, None] - seen)))).min(axis=1)
        worth = (np.minimum(apart, self.turn) - 0.6 * np.abs(_YAWS[:, None] - _YAWS)).max(axis=1)
        gain = (np.interp(turns, _YAWS, worth) - np.interp(0, _YAWS, worth)) / 0.6
        return np.asarray(
            (gain + 0.2 * np.abs(turns) - 2 * np.maximum(np.abs(turns) - self.turn, 0)) / self.turn
        )

    def _crowding(self, room: _Room, tips: Array, rims: Array, radius: float) -> Array:
        """For coming down on a neighbour, for running into one, and for ending close to one."""
        landing = 3 * np.clip(1 - (room.at(tips[:, 0]) - radius) / self.gap, 0, 2)
        brushing = np.maximum.accumulate(np.clip(1 - room.at(tips) / (radius + 0.005), 0, 2), axis=1)
        gaps = room.at(rims).min(axis=2)
        shoving = np.maximum.accumulate(np.maximum(np.minimum(gaps[:, :1], 0.005) - gaps, 0), axis=1) / 0.01
        return np.asarray(landing[:, None] + brushing + shoving + 0.6 * np.clip(1 - gaps / self.room, 0, 2))

    def _hiding(self, glimpse: Glimpse, others: Sequence[Glimpse], eye: Array, rims: Array) -> Array:
        """For ending behind a neighbour."""
        level, shadows = glimpse.centre[2], []
        for other in others:
            if len(
                above := other.points[(other.points[:, 2] > level) & (other.points[:, 2] < eye[2] - 0.05)]
            ):
                cast = eye + (above - eye) * (eye[2] - level) / (eye[2] - above[:, 2:])
                shadows.append(cv2.convexHull(cast[:, :2].astype(np.float32))[:, 0])
        hidden = _Room(shadows, complex(as_complex(glimpse.centre))).at(rims[..., ::2]) < 0
        return np.asarray(self.hidden * hidden.mean(axis=2))

    def _covering(self, thing: Thing, setting: Setting, centres: Array) -> Array:
        """For ending in front of a neighbour that has yet to be pushed, or of whatever it hides now."""
        spots = setting.spots_behind(thing)
        some = spots[:: len(spots) // _SPOTS + 1]
        places = [(spot, self.blind * min(len(spots) / _SPOTS, 1) / len(some)) for spot in some]
        for other in setting.things:
            if other is not thing and (other.hidden_by is thing or not other.verified):
                places.append(
                    (other.glimpse.centre, self.hidden if other.hidden_by is thing else self.covering)
                )
        eye, top, cost = setting.eye, thing.glimpse.top, np.zeros(centres.shape)
        width = np.abs(as_complex(thing.glimpse.footprint) - as_complex(thing.glimpse.centre)).mean()
        for place, weight in places:
            if place[2] < top < eye[2]:
                sight = as_complex(eye - place) * (top - place[2]) / (eye[2] - place[2])
                along = (centres - as_complex(place)) / sight
                gaps = np.abs((along - along.real.clip(0, 1)) * sight)
                cost += weight * (np.clip(1.5 - gaps / width, 0, 1) + 0.2 * np.clip(1 - gaps / width, 0, 1))
        return cost

    def _straying(self, thing: Thing, setting: Setting, slides: Slides) -> Array:
        """For leaving the middle; infinite for nearing the table's edge."""
        directions = np.exp(1j * np.angle(np.gradient(slides.centres, axis=1)))
        height = thing.glimpse.top - setting.table.height
        may_tip = height > self.slender * min(cv2.minAreaRect(thing.glimpse.footprint.astype(np.float32))[1])
        ahead = self.run_out if thing.glimpse.shape == "sphere" else may_tip * height / 2
        ends = slides.centres + directions * ahead
        least = min(self.edge, setting.table.inside(thing.glimpse.centre[:2]))
        cost = 0.5 * (np.abs(slides.centres - setting.central_point) / self.roaming) ** 2
        return np.where(setting.table.inside(as_places(ends)) < least, np.inf, cost)

    def _repeating(self, thing: Thing, starts: Array) -> Array:
        """For starting where a push has failed."""
        failed = as_complex(np.reshape([push.start for push in thing.failures], (-1, 3)))
        return np.asarray(2 * np.exp(-((np.abs(starts[:, None] - failed) / 0.04) ** 2)).sum(axis=1))


class _Room:
    """The distance in [m] to the nearest of some convex outlines; negative inside one."""

    def __init__(self, outlines: Sequence[Array], middle: complex) -> None:
        self._corner = middle - (1 + 1j) * _CELL_M * _MAP_CELLS / 2
        taken = np.zeros((_MAP_CELLS, _MAP_CELLS), np.uint8)
        for outline in outlines:
            cv2.fillConvexPoly(taken, self._cells(as_complex(outline)), (1,))
        outside, inside = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (1 - taken, taken))
        self._distances = _CELL_M * (np.minimum(outside, _MAP_CELLS) - np.minimum(inside, _MAP_CELLS))

    def at(self, places: Array) -> Array:
        cells = self._cells(places).clip(0, _MAP_CELLS - 1)
        return np.asarray(self._distances.take(cells[..., 1] * _MAP_CELLS + cells[..., 0]))

    def _cells(self, places: Array) -> Array:
        return np.asarray(np.rint(as_places((places - self._corner) / _CELL_M)), np.int32)
