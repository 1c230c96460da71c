"""Steadying a pose over time, in just those ways in which a picture leaves it loose.

A picture fixes where an object is across the line of sight, and its turn about that line. These pass as they
are, with no lag. Tilt and distance jitter, and go through an alpha-beta filter that measures their noise, so
that a precise pose is left nearly alone.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Transform


@dataclass(frozen=True, eq=False)
class MovingPose:
    T_camera_object: Transform
    time: float
    pivot: Array
    """The middle of what was seen, in the object's frame."""
    rates: Array
    """Of the turn about the pivot in [rad / s], then of the pivot in [m / s], both in the camera's axes."""
    surprise: Array
    """The last measurement less what was expected of it: a turn, and a shift."""
    noise: tuple[float, float]
    """Variances of the measured tilt in [rad²], and of the distance as a share of itself."""

    def at(self, time: float) -> Transform:
        return _moved(self.T_camera_object, self.pivot, self.rates * (time - self.time))


@dataclass(frozen=True)
class Steadying:
    tilting: float = 3.0
    """In [rad / s²]: the usual acceleration of a thing or a camera in a hand."""
    nearing: float = 1.5
    """The same in [distances / s²]."""
    leap: tuple[float, float] = (math.radians(12), 0.06)
    """A larger surprise in tilt, or as a share of the distance, is taken as it is."""
    memory: float = 0.2
    """The weight of one frame in the estimate of the noise."""
    gap: float = 0.3
    """In [s]: an older pose says nothing."""

    def steadied(
        self, before: MovingPose | None, measured: Transform, pivot: Array, time: float
    ) -> MovingPose:
        if before is None or (period := time - before.time) > self.gap:
            return MovingPose(measured, time, pivot, np.zeros(6), np.zeros(6), (0.0, 0.0))
        expected = before.at(time)
        place = measured[:3, :3] @ pivot + measured[:3, 3]
        turn = cv2.Rodrigues(measured[:3, :3] @ expected[:3, :3].T)[0].ravel()
        shift = place - expected[:3, :3] @ pivot - expected[:3, 3]
        sight = place / (distance := math.hypot(*place))
        tilt, approach = turn - (turn @ sight) * sight, (shift @ sight) * sight
        # Noise shows in how the surprise changes. Lag, which lasts, does not.
        # It counts from the next frame on, so that the start of a motion is believed.
        changes = math.dist(tilt, before.surprise[:3]), math.dist(approach, before.surprise[3:]) / distance
        tilt_noise, near_noise = (
            old + self.memory * (change**2 / 2 - old)
            for old, change in zip(before.noise, changes, strict=True)
        )
        a, b = _gains(self.tilting * period**2, before.noise[0], math.hypot(*tilt) / self.leap[0])
        c, d = _gains(
            self.nearing * period**2, before.noise[1], math.hypot(*approach) / distance / self.leap[1]
        )
        step = np.concatenate([turn - (1 - a) * tilt, shift - (1 - c) * approach])
        speeding = np.concatenate([(turn - tilt) / 2 + b * tilt, (shift - approach) / 2 + d * approach])
        pose, surprise = _moved(expected, pivot, step), np.concatenate([tilt, approach])
        return MovingPose(
            pose, time, pivot, before.rates + speeding / period, surprise, (tilt_noise, near_noise)
        )


def _gains(manoeuvre: float, variance: float, leap: float) -> tuple[float, float]:
    """For the value and its rate: those at which a Kalman filter settles. A `leap` over 1 passes whole."""
    index = min(manoeuvre / math.sqrt(variance + 1e-30), 4.0)
    kept = (4 + index - math.sqrt(8 * index + index**2)) / 4
    return 1 - kept**2 / (1 + leap**4), 2 * (1 - kept) ** 2 / (1 + leap**4)


def _moved(pose: Transform, pivot: Array, step: Array) -> Transform:
    moved = pose.copy()
    moved[:3, :3] = cv2.Rodrigues(step[:3])[0] @ pose[:3, :3]
    moved[:3, 3] += (pose[:3, :3] - moved[:3, :3]) @ pivot + step[3:]
    return moved
