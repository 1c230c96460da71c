"""Which frames and points a fit looks at, so that its time does not grow with the input."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jostle.articulation.adjustment.bundle import Bundle
from jostle.articulation.bodies import Body
from jostle.runtime.arrays import Array

_FRAMES_A_LIFE = 3
"""Keyframes within the life of a typical track, which ties each keyframe to the next."""

_FEW_POINTS = 96
"""Sightings of a body that has so few points that it needs more frames."""


@dataclass(frozen=True)
class Sampling:
    frames: int
    """Keyframes where tracks last. There are up to three times as many where they do not."""
    points: int
    """Of each body in each keyframe."""

    def __call__(self, bodies: Sequence[Body]) -> Bundle:
        frames = self.keyframes(bodies)
        return Bundle(
            tuple(bodies), frames, tuple(self.best(body, frames, np.arange(len(body))) for body in bodies)
        )

    def keyframes(self, bodies: Sequence[Body]) -> Array:
        """The first and the last, and between them most where bodies move or tracks end."""
        total = len(bodies[0].seen)
        turnover = np.max([body.turnover for body in bodies], axis=0)
        count = int(np.clip(_FRAMES_A_LIFE * turnover.sum(), self.frames, 3 * self.frames))
        count = max(count, _FEW_POINTS // max(1, *map(len, bodies)))
        if total <= count:
            return np.arange(total)
        pace = np.sum([body.pace for body in bodies], axis=0)
        shares = [part / (part.sum() + 1e-9) for part in (pace, turnover, np.ones(total - 1))]
        progress = np.cumsum(np.append(0, np.dot([2, 1, 0.5], shares)))
        return np.unique(np.searchsorted(progress, np.linspace(0, progress[-1], count)))

    def best(self, body: Body, frames: Array, points: Array) -> Array:
        """Those of `points` that are among the best in some frame: corners that last. Chance spreads them."""
        visible = body.visible[frames][:, points]
        length, chance = visible.sum(axis=0), np.random.default_rng(0).uniform(0.6, 1, len(points))
        order = np.argsort(-length * (0.5 + body.worth[points]) * chance, kind="stable")
        order = order[length[order] > 1]
        ranked = visible[:, order]
        return np.asarray(points[order[(ranked & (ranked.cumsum(axis=1) <= self.points)).any(axis=0)]])
