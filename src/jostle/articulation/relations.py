"""How two bodies move on each other: as one, on a hinge, on a slide, or freely."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from jostle.articulation.adjustment.bundle import Bundle, Chain, Fit
from jostle.articulation.adjustment.sampling import Sampling
from jostle.articulation.adjustment.starts import Strides, chained_poses, hinge_of_poses, mirrored
from jostle.articulation.bodies import Body
from jostle.geometry.tree import Axis

Kind = Literal["rigid", "revolute", "prismatic", "independent"]


@dataclass(frozen=True)
class JointSettings:
    pairs: Sampling = field(default=Sampling(frames=14, points=16))
    """Enough to tell the kind of a joint."""
    trees: Sampling = field(default=Sampling(frames=24, points=80))
    """Enough to place it as well as the tracks allow."""
    unrest: float = 0.8
    """In [px]. A body whose points stray less stands still."""
    least_motion: float = 0.7
    """In [px]. Tracks drift by as much, so bodies that move less on each other are one."""
    least_contrast: float = 1.5
    """So are bodies that move by less than this many times their own errors."""
    play: float = 0.2
    """Share of two bodies' motion on each other that a joint may leave unexplained, beyond their errors."""
    least_sweep: float = np.radians(20)
    """A hinge fits any slide too, with its axis far away. So it must turn this far in [rad]..."""
    hinge_gain: float = 0.8
    """...and leave at most this share of the slide's error, or else have its axis on the link."""
    touch: float = 0.25
    """Within this share of its size, an axis is on a link."""
    sure_contrast: float = 2.5
    """A joint is sure if without it the error would be this many times as large..."""
    sure_motion: float = 1.5
    """...and larger by this much in [px]..."""
    sure_sweep: float = np.radians(6)
    """...if it turns this far in [rad], should it be a hinge..."""
    sure_axis: float = np.radians(15)
    """...and if its axis is known this well in [rad]."""


@dataclass(frozen=True, eq=False)
class Relation:
    """Errors are those of a typical sighting in [px]."""

    kind: Kind
    noise: float
    """The error with each body moving freely."""
    rigid_error: float
    """The error with both moving as one."""
    error: float
    """The error with the best joint between them; `rigid_error` if they are one."""
    sure: bool = False
    gap: float = 0.0
    """From a hinge's axis to the farther body, or between a slide's two, as a share of the smaller one."""
    bundle: Bundle | None = None
    """The two bodies, with the one that was taken for the parent first."""
    chain: Chain | None = None
    """The best joint, in the bundle's frames."""

    @property
    def jointed(self) -> bool:
        return self.kind in ("revolute", "prismatic")

    @property
    def motion(self) -> float:
        """How much the bodies move on each other in [px]."""
        return _beyond(self.rigid_error, self.noise)


def relate(a: Body, b: Body, settings: JointSettings | None = None) -> Relation:
    """The simplest account of how two bodies move. Two that are never seen together are independent."""
    settings = settings or JointSettings()
    parent, child = sorted((a, b), key=lambda body: (body.unrest > settings.unrest, -body.visible.sum()))
    if child.unrest <= settings.unrest:
        return Relation("rigid", child.unrest, child.unrest, child.unrest, sure=True)
    bundle = settings.pairs([parent, child])
    if not _seen_together(bundle, parent.unrest <= settings.unrest):
        return Relation("independent", np.inf, np.inf, np.inf)
    (carrier, parent_noise), (carried, child_noise) = (free_motion(bundle, n, settings) for n in (0, 1))
    noise = float(np.sqrt(np.mean(np.square([parent_noise, child_noise] if len(parent) else [child_noise]))))
    tolerance = max(1.0, 2 * noise)
    rigid = bundle.fit(replace(carrier, points=None), 2 * tolerance, steps=12).error
    if _beyond(rigid, noise) < max(settings.least_motion, settings.least_contrast * noise):
        return Relation("rigid", noise, rigid, rigid, sure=True, bundle=bundle)
    hinge, slide = _best_joints(bundle, carrier, carried, tolerance)
    return _judged(bundle, hinge, slide, noise, rigid, settings)


def free_motion(bundle: Bundle, number: int, settings: JointSettings) -> tuple[Chain, float]:
    """The poses of one of a bundle's bodies on its own, and the error in [px] that they leave."""
    body, alone = bundle.bodies[number], bundle.only(number)
    at_rest = Chain.rigid(np.tile(np.eye(4), (len(bundle.frames), 1, 1)), still=True)
    if len(alone.owner) == 0:
        return at_rest, 0.0
    if body.unrest <= settings.unrest:
        return at_rest, alone.fit(at_rest, 1.0).error
    if len(alone.owner) < 3:
        return replace(at_rest, still=False), body.jitter
    fit = alone.fit(Chain.rigid(chained_poses(alone), still=False), 2.0, steps=12)
    if not bundle.metric:
        fit = min(fit, alone.fit(mirrored(fit.chain, fit.points), 2.0, steps=12), key=_cost)
    # Points that were made from poses are exactly rigid, however wrong the poses are.
    return fit.chain, fit.error if body.perspective else max(fit.error, 1.0)


def _seen_together(bundle: Bundle, parent_still: bool) -> bool:
    parent, child = (
        b.visible[bundle.frames][:, c].any(axis=1) for b, c in zip(bundle.bodies, bundle.chosen, strict=True)
    )
    return bool(((parent | parent_still) & child).sum() >= 2)


def _best_joints(bundle: Bundle, carrier: Chain, carried: Chain, tolerance: float) -> tuple[Fit, Fit]:
    """The best hinge and the best slide. Starts compete on a few of the child's points, in heats."""
    child = bundle.only(1)
    strides, few = Strides(child, carrier.roots), bundle.only(1, 1 + len(child.point) // 200)
    hinges = [hinge_of_poses(np.linalg.inv(carrier.roots) @ carried.roots, strides.centre), *strides.hinges()]

    def best(axes: list[Axis]) -> Fit:
        chains = strides.chains(axes)
        for steps, kept in ((3, 5), (8, 2)):
            if len(chains) > kept:
                fits = sorted((few.fit(chain, 3 * tolerance, steps) for chain in chains), key=_cost)
                chains = [fit.chain for fit in fits[:kept]]
        starts = [replace(chain, points=None, still=carrier.still) for chain in chains]
        rough = min((bundle.fit(start, 2 * tolerance, 6) for start in starts), key=_cost)
        return bundle.fit(rough.chain, tolerance, 15)

    return best(hinges), best(strides.slides())


def _judged(
    bundle: Bundle, hinge: Fit, slide: Fit, noise: float, rigid: float, settings: JointSettings
) -> Relation:
    sweep = float(np.ptp(hinge.chain.values))
    near = _gap(bundle, hinge) < settings.touch
    turns = hinge.error < settings.hinge_gain * slide.error and (sweep > settings.least_sweep or near)
    fit = hinge if turns else slide
    gap, motion = _gap(bundle, fit), _beyond(rigid, noise)
    explained = _beyond(fit.error, noise) < settings.least_contrast * noise + settings.play * motion
    # Between just two states, any motion on a table is a turn about some line.
    proven = gap < settings.touch or _states(fit.chain) > 2
    sure = rigid > max(settings.sure_contrast * fit.error, fit.error + settings.sure_motion) and (
        not turns or sweep > settings.sure_sweep
    )
    kind: Kind = fit.chain.axes[0].type if explained and proven else "independent"
    return Relation(kind, noise, rigid, fit.error, sure, gap, bundle, fit.chain)


def _gap(bundle: Bundle, fit: Fit) -> float:
    axis, child = fit.chain.axes[0], fit.points[bundle.owner == 1]
    parent = fit.points[bundle.owner == 0]
    size = float(np.linalg.norm(np.ptp(child, axis=0))) + bundle.pixel
    if axis.type == "revolute":
        return float(max(axis.distance(points).min() for points in (parent, child) if len(points)) / size)
    return float(np.linalg.norm(parent[:, None] - child, axis=2).min() / size) if len(parent) else 0.0


def _states(chain: Chain) -> int:
    """2 if the joint is always near one of its ends, or else 3."""
    values = chain.values[:, 0]
    return 2 + int((np.abs(values - (values.max() + values.min()) / 2) < 0.4 * np.ptp(values)).any())


def _beyond(error: float, noise: float) -> float:
    return float(np.sqrt(max(error**2 - noise**2, 0.0)))


def _cost(fit: Fit) -> float:
    return fit.solution.cost
