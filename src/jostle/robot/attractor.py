"""Point-to-point movements by a critically damped system of third order.

    τ r' = α_g (g − r)        τ z' = α_z (β_z (r − y) − z)        τ y' = z

It runs on the tip's position, so a movement from rest is straight. On joint angles it would bow.
"""

import math
from collections.abc import Iterator

import numpy as np

from jostle.runtime.arrays import Array

_ALPHA_G, _ALPHA_Z = 12.0, 25.0
_BETA_Z = _ALPHA_Z / 4

_PEAK = 3.65
"""The highest speed in distances per τ: 3.33, and what Euler's steps add."""

_LONGEST_STEP = 0.01
"""Of Euler's method, in τ. Beyond 0.08 it overshoots, so a slow arm's period is cut into several."""


def trajectory(start: Array, goal: Array, speed: float, period: float, tolerance: float) -> Iterator[Array]:
    """A point each `period` in [s], at up to `speed` in [m/s], until one is within `tolerance` in [m]."""
    way = np.subtract(goal, start)
    distance = math.hypot(*way)
    if distance <= tolerance:
        return
    elapsed = period * speed / (_PEAK * distance)
    steps = math.ceil(elapsed / _LONGEST_STEP)
    dt = elapsed / steps
    # The system is linear, so one share of the way serves all three axes. r starts at y, or y would jerk.
    r = y = z = 0.0
    while (1 - y) * distance > tolerance:
        for _ in range(steps):
            r, z, y = r + dt * _ALPHA_G * (1 - r), z + dt * _ALPHA_Z * (_BETA_Z * (r - y) - z), y + dt * z
        yield start + y * way
