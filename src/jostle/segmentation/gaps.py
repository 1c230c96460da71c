"""Which hypotheses are seen to stand apart, so that moving alike does not make them one body."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jostle.runtime.arrays import Array, Points
from jostle.segmentation.labels import members
from jostle.segmentation.scene import Scene


@dataclass(frozen=True)
class GapSettings:
    min_width: float = 0.02
    """In [m]: a narrower gap may be a thin link that the sensor missed."""
    clearance: float = 0.01
    """In [m], and in proportion beyond a depth of 1 m: how far behind a point the camera must see."""
    samples: int = 16
    """Points of each hypothesis, and steps along each line between two of them."""


class Gaps:
    """Of one scene. Each pair is measured when it is first asked about."""

    def __init__(self, scene: Scene, settings: GapSettings) -> None:
        self._scene, self._settings = scene, settings
        self._apart: dict[tuple[int, int], bool] = {}

    def attached(self, numbers: Iterable[int], to: Iterable[int]) -> list[int]:
        """Those of `to`, and those of `numbers` that a chain of them may join to one."""
        reached = list(to)
        rest = set(numbers).difference(reached)
        for number in reached:
            joined = [
                n for n in sorted(rest) if self._scene.neighbours[number, n] or not self.are_apart(number, n)
            ]
            reached += joined
            rest.difference_update(joined)
        return reached

    def are_apart(self, first: int, second: int) -> bool:
        """Whether every straight link between them would cross empty space."""
        pair = min(first, second), max(first, second)
        if pair not in self._apart:
            lengths = self._empty_lengths(self._ends(first, second), self._ends(second, first))
            self._apart[pair] = bool(lengths.min() > self._settings.min_width)
        return self._apart[pair]

    @cached_property
    def _clouds(self) -> dict[int, Points]:
        points = self._scene.surface.points.reshape(-1, 3)
        return {number: points[cells] for number, cells in members(self._scene.objects).items()}

    def _ends(self, number: int, other: int) -> Points:
        """Points from all over one hypothesis, but mostly from its side that is nearest to the other."""
        points, theirs = self._clouds[number], self._clouds[other]
        order = np.argsort(points @ (points[::8].mean(axis=0) - theirs[::8].mean(axis=0)))
        ranks = np.linspace(0, 1, self._settings.samples) ** 2 * (len(order) - 1)
        return np.asarray(points[order[ranks.astype(int)]])

    def _empty_lengths(self, starts: Points, ends: Points) -> Array:
        """How much of each line from a start to an end is seen through or lies on the table, in [m]."""
        surface, count = self._scene.surface, self._settings.samples
        ways = ends - starts[:, None]
        steps = starts[:, None, None] + ways[:, :, None] * ((np.arange(count) + 0.5) / count)[:, None]
        points = steps.reshape(-1, 3)
        pixels = np.nan_to_num(surface.camera.project(points)).clip(
            0, np.array(surface.depth.shape[::-1]) - 1
        )
        cells = tuple(np.rint(pixels[:, ::-1]).astype(int).T)
        behind = (surface.depth[cells] - points[:, 2]) / np.maximum(points[:, 2], 1)
        empty = behind > self._settings.clearance * np.where(self._scene.background.cells[cells], -1, 1)
        return np.asarray(empty.reshape(steps.shape[:3]).mean(axis=2) * np.linalg.norm(ways, axis=2))
