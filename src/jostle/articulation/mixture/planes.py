"""Photos put into space: on the plane in each view that leaves every link the same size and shape."""

import numpy as np
from scipy.optimize import least_squares

from jostle.runtime.arrays import Array

_PAIRS = 150
"""Of points on one link, whose distances are compared between the views."""

_TILT_COST = 0.003
"""What a tilt of 45° costs, as a change of those distances over the object's size. It settles ties."""

_LOOKING_DOWN = (0.0, 0.6)
"""The slopes to start from. A plane looks much the same tilted either way, and few cameras look up at one."""


def find_planes(rays: Array, links: Array, rng: np.random.Generator) -> Array:
    """(views, 3) planes p, in which a ray r has the depth 1 / (p · r). In the first, the object is 1 away.

    `rays` are (views, points, 3) with a z of 1, and `links` has each point's link.
    """
    first = rng.integers(len(links), size=_PAIRS)
    second = [rng.choice(np.flatnonzero(links == link)) for link in links[first]]
    ends, middles = rays[:, np.array([first, second])], rays.mean(axis=1)

    def planes(unknowns: Array) -> Array:
        slopes, nearness = unknowns.reshape(-1, 3)[:, :2], unknowns[2::3]
        level = np.column_stack([slopes, 1 - (slopes * middles[:, :2]).sum(axis=1)])
        return np.asarray(level * np.exp(nearness - nearness[0])[:, None])

    def strains(unknowns: Array) -> Array:
        points = ends / (ends @ planes(unknowns)[:, None, :, None])
        lengths = np.linalg.norm(points[:, 0] - points[:, 1], axis=2)
        changes = (lengths - lengths.mean(axis=0)) / (lengths.mean() + 1e-12) / _PAIRS**0.5
        return np.concatenate([changes.ravel(), _TILT_COST * unknowns[0::3], _TILT_COST * unknowns[1::3]])

    start = np.tile([*_LOOKING_DOWN, 0.0], len(rays))
    return planes(least_squares(strains, start, method="lm", ftol=1e-4, max_nfev=30 * len(start)).x)
