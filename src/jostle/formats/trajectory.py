"""Poses that were sampled at some times, at any time between."""

import math
from bisect import bisect_left, insort
from typing import NamedTuple

import numpy as np

from jostle.geometry.transforms import from_rotation_translation, rotation_from_vector
from jostle.runtime.arrays import Transform

_MAX_GAP_S = 1.0
"""Between two different poses. Over a longer gap, tracking was lost."""

_HOLD_S = 0.05
"""How long a pose holds where there is none on the other side: about a frame."""

_FARTHEST_M = 1e9
"""Well beyond coordinates from the centre of the Earth."""


class Sample(NamedTuple):
    time: float
    position: tuple[float, ...]
    xyzw: tuple[float, ...]

    @property
    def is_pose(self) -> bool:
        """Trackers write NaN or zeros when they are lost."""
        return math.hypot(*self.position) < _FARTHEST_M and abs(math.hypot(*self.xyzw) - 1) < 0.01

    def as_transform(self) -> Transform:
        sine = math.hypot(*self.xyzw[:3])
        turn = np.multiply(self.xyzw[:3], 2 * math.atan2(sine, self.xyzw[3]) / sine if sine else 0)
        return from_rotation_translation(rotation_from_vector(turn), np.array(self.position))


class Trajectory:
    def __init__(self) -> None:
        self._samples: list[Sample] = []

    def add(self, sample: Sample) -> None:
        if sample.is_pose:
            insort(self._samples, sample)

    def forget_before(self, time: float) -> None:
        del self._samples[: max(0, self._place(time) - 1)]

    def at(self, time: float) -> Transform | None:
        place = self._place(time)
        around = self._samples[max(0, place - 1) : place + 1]
        if len(around) == 2 and (
            around[1].time - around[0].time <= _MAX_GAP_S or around[0][1:] == around[1][1:]
        ):
            return _between(around[0], around[1], time).as_transform()
        nearest = min(around, key=lambda sample: abs(sample.time - time), default=None)
        return nearest.as_transform() if nearest and abs(nearest.time - time) <= _HOLD_S else None

    def _place(self, time: float) -> int:
        return bisect_left(self._samples, (time,))


def _between(first: Sample, last: Sample, time: float) -> Sample:
    """At a steady speed, along the shorter arc."""
    share, cosine = (time - first.time) / (last.time - first.time), float(np.dot(first.xyzw, last.xyzw))
    shares = np.array([1 - share, share])
    weights = (
        shares * np.sinc(shares * math.acos(min(abs(cosine), 1)) / math.pi) * (1, math.copysign(1, cosine))
    )
    return Sample(
        time, tuple(shares @ (first.position, last.position)), tuple(weights @ (first.xyzw, last.xyzw))
    )
