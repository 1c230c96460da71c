"""Fits from several starts, as the cost has more than one minimum."""

from dataclasses import replace
from operator import attrgetter

import numpy as np

from jostle.articulation.adjustment.bundle import Bundle, Chain, Fit
from jostle.articulation.adjustment.starts import (
    Strides,
    chained_poses,
    hinge_of_poses,
    mirrored,
    mirrored_axis,
)
from jostle.geometry.tree import Axis

_COST = attrgetter("cost")

_HEATS = ((3, 5), (8, 2))
"""The steps that every start still in the race takes, and how many then go on."""

_HEAT_SIGHTINGS = 200
"""Enough to tell a good start from a bad one."""


def free_motion(bundle: Bundle, number: int, unrest: float) -> tuple[Chain, float]:
    """The poses of one of a bundle's bodies on its own, and the error in [px] that they leave.

    A body whose points stray by less than `unrest` [px] stands still.
    """
    body, alone = bundle.bodies[number], bundle.only(number)
    at_rest = Chain.rigid(np.tile(np.eye(4), (len(bundle.frames), 1, 1)), still=True)
    if len(alone.owner) == 0:
        return at_rest, 0.0
    # Points that were made from poses are exactly rigid, however wrong the poses are.
    least = 0.0 if body.perspective else 1.0
    if body.unrest <= unrest:
        return at_rest, max(alone.fit(at_rest, 1.0).error, least)
    if len(alone.owner) < 3:
        return replace(at_rest, still=False), body.jitter
    fit = best_relief(alone, Chain.rigid(chained_poses(alone), still=False), 2.0, steps=12)
    tilts = (fit.chain.roots[1:, :3, :3] @ fit.chain.roots[:-1, :3, :3].swapaxes(1, 2))[:, 2, :2]
    chain = replace(fit.chain, sway=0.5 * float(np.sqrt(np.mean(tilts**2))) + 1e-3, points=None)
    return chain, max(fit.error, least)


def best_relief(bundle: Bundle, start: Chain, tolerance: float, steps: int) -> Fit:
    """The best fit near `start` and, with no depth, near its mirror images: whole, and joint by joint."""
    fit = bundle.fit(start, tolerance, steps)
    if bundle.metric or (start.still and not start.axes):
        return fit
    moving = fit.points[bundle.owner >= int(start.still)]
    fit = min(fit, bundle.fit(mirrored(fit.chain, np.median(moving, axis=0)), tolerance, steps), key=_COST)
    for j in range(len(start.axes) if len(start.axes) > 1 else 0):
        axes = list(fit.chain.axes)
        axes[j] = mirrored_axis(
            axes[j], axes[j].nearest(np.median(fit.points[bundle.owner == j + 1], axis=0))
        )
        fit = min(
            fit, bundle.fit(replace(fit.chain, axes=tuple(axes), points=None), tolerance, steps), key=_COST
        )
    return fit


def best_joints(bundle: Bundle, carrier: Chain, carried: Chain, tolerance: float) -> tuple[Fit, Fit]:
    """The best hinge and the best slide between two bodies, given how each moves on its own."""
    child = bundle.only(1)
    strides, few = Strides(child, carrier.roots), bundle.only(1, 1 + len(child.point) // _HEAT_SIGHTINGS)

    def best(axes: list[Axis]) -> Fit:
        chains = strides.chains(axes)
        for steps, kept in _HEATS:
            if len(chains) > kept:
                fits = sorted((few.fit(chain, 3 * tolerance, steps) for chain in chains), key=_COST)
                chains = [fit.chain for fit in fits[:kept]]
        starts = [replace(chain, points=None, still=carrier.still, sway=carrier.sway) for chain in chains]
        rough = min((bundle.fit(start, 2 * tolerance, 6) for start in starts), key=_COST)
        return best_relief(bundle, rough.chain, tolerance, 12)

    by_poses = hinge_of_poses(np.linalg.inv(carrier.roots) @ carried.roots, strides.centre)
    return best([by_poses, *strides.hinges()]), best(strides.slides())
