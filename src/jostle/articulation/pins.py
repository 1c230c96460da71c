"""A hinge's pin, where the pictures show it. It is on both links, so it fixes the axis best."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jostle.articulation.adjustment.bundle import Bundle, Chain, Fit
from jostle.articulation.adjustment.search import best_relief
from jostle.articulation.bodies import Body
from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Grey, Pixels
from jostle.sensing.dots import follow_dot

_COPIES = 40
"""Tracks of a link that its pin counts as."""

_STRAY = 1.0
"""In [px]. A dot that the refitted tree misses by more is no pin..."""

_STRAIN = 1.15
"""...nor is one that makes the other tracks' error grow by more than this factor."""


def pinned(
    bundle: Bundle, fit: Fit, everywhere: Chain, pictures: Sequence[Grey], tolerance: float
) -> tuple[Bundle, Fit]:
    """The bundle with the pins that show at its hinges' origins, and the fit to it.

    Those hinges' origins are their pins. `everywhere` is the fitted tree in every frame, as `pictures` are.
    """
    camera, poses = bundle.bodies[0].camera, everywhere.poses
    assert camera
    for j, (parent, axis) in enumerate(zip(everywhere.parents, everywhere.axes, strict=True)):
        pivots = camera.project(apply(poses[:, parent], axis.origin[None])[:, 0])
        dot = follow_dot(pictures, pivots) if axis.type == "revolute" else None
        if dot is None or np.isfinite(dot[bundle.frames, 0]).sum() < 3:
            continue
        both = _with_pin(bundle, dot, (parent, j + 1))
        rough = best_relief(both, replace(fit.chain, points=None), 4 * tolerance, steps=10)
        trial = both.fit(rough.chain, tolerance)
        pin = np.concatenate(
            [chosen >= len(old) for chosen, old in zip(both.chosen, bundle.bodies, strict=True)]
        )
        misfits = both.misfits(trial)
        if misfits[pin].max() < _STRAY and np.median(misfits[~pin]) < _STRAIN * np.median(
            bundle.misfits(fit)
        ):
            # Seen along the axis, the pin's two copies can part in depth, and leave the axis beside it.
            axes = list(trial.chain.axes)
            axes[j] = replace(axes[j], origin=trial.points[pin][0])
            bundle, fit = both, replace(trial, chain=replace(trial.chain, axes=tuple(axes)))
    return bundle, fit


def _with_pin(bundle: Bundle, dot: Pixels, links: tuple[int, int]) -> Bundle:
    bodies, chosen = list(bundle.bodies), list(bundle.chosen)
    seen = np.full((len(bodies[0].seen), _COPIES, 3), np.nan, np.float32)
    seen[..., :2] = dot[:, None]
    corner = np.broadcast_to(np.array([1, 0, 1], np.float32), seen.shape)
    for link in links:
        body = bodies[link]
        chosen[link] = np.append(chosen[link], len(body) + np.arange(_COPIES))
        pin = replace(body, seen=seen, sharpness=None if body.sharpness is None else corner)
        bodies[link] = Body.joined([body, pin])
    return Bundle(tuple(bodies), bundle.frames, tuple(chosen))
