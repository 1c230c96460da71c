"""How two bodies move on each other: as one, on a hinge, on a slide, or freely."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from jostle.articulation.adjustment.bundle import Bundle, Chain, Fit
from jostle.articulation.adjustment.sampling import Sampling
from jostle.articulation.adjustment.search import best_joints, free_motion
from jostle.articulation.bodies import Body
from jostle.articulation.contact import gap, travel
from jostle.runtime.arrays import Array

Kind = Literal["rigid", "revolute", "prismatic", "independent"]

_CHANCE = 1.15
"""Ratio by which two measures of one error differ by chance."""


@dataclass(frozen=True)
class JointSettings:
    pairs: Sampling = field(default=Sampling(frames=14, points=16))
    """Enough to tell the kind of a joint."""
    trees: Sampling = field(default=Sampling(frames=24, points=160))
    """Enough to place it as well as the tracks allow."""
    unrest: float = 0.8
    """In [px]. A body whose points stray less stands still."""
    least_motion: float = 0.6
    """In [px]. Tracks drift by as much, so bodies that move less on each other are one. With depth, half."""
    least_contrast: float = 1.5
    """So are bodies that move by less than this many times their own errors."""
    relief: float = 1.25
    """With no depth, the ratio of distances up to which two bodies may find one motion between them."""
    play: float = 0.1
    """Share of two bodies' motion on each other that a joint may leave unexplained, beyond their errors."""
    most_play: float = 4.0
    """The same at most, as a multiple of those errors."""
    most_shared_play: float = 1.2
    """The same where the parent moves too, and its poses take up a part."""
    lone_play: float = 0.2
    """The share for a point or two, whose own errors are known only from frame to frame."""
    least_sweep: float = np.radians(20)
    """A hinge fits any slide too, with its axis far away. So it must turn this far in [rad]..."""
    hinge_gain: float = 0.8
    """...and leave at most this share of the slide's error, or else have its axis on the link."""
    touch: float = 0.25
    """Within this share of its size, an axis is on a link."""
    sure_contrast: float = 2.5
    """A joint is sure if without it the error would be this many times as large..."""
    sure_travel: float = 6.0
    """...if it takes its child this far in [px]..."""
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
    """From a hinge's axis to the farther body, or between a slide's two, as a share of the child's size."""
    bundle: Bundle | None = None
    """The two bodies, with the one that was taken for the parent first."""
    chain: Chain | None = None
    """The best joint, in the bundle's frames."""
    travel: float = 0.0
    """The whole way in [px] that the best joint takes the child's points."""

    @property
    def jointed(self) -> bool:
        return self.kind in ("revolute", "prismatic")

    @property
    def slack(self) -> float:
        """The joint's error as a multiple of the bodies' own: 1 if it explains all."""
        return (self.error + 0.1) / (self.noise + 0.1)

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
    (carrier, parent_noise), (carried, child_noise) = (
        free_motion(bundle, n, settings.unrest) for n in (0, 1)
    )
    noise = float(np.sqrt(np.mean(np.square([parent_noise, child_noise] if len(parent) else [child_noise]))))
    tolerance = max(1.0, 2 * noise)

    def fair(fit: Fit) -> Fit:
        """`fit`, or the best with the parent's own poses, if poses that serve both bodies would flatter."""
        if carrier.still or not _flatters(bundle, fit, noise, settings):
            return fit
        held = bundle.fit(replace(fit.chain, roots=carrier.roots, still=True, points=None), 2 * tolerance, 12)
        return replace(held, chain=replace(held.chain, still=False))

    rigid = fair(bundle.fit(carrier, 2 * tolerance, steps=12)).error
    least = settings.least_motion / (2 if bundle.metric else 1)
    if _beyond(rigid, noise) < max(least, settings.least_contrast * noise):
        return Relation("rigid", noise, rigid, rigid, sure=True, bundle=bundle)
    hinge, slide = map(fair, best_joints(bundle, carrier, carried, tolerance))
    return judged(bundle, hinge, slide, noise, rigid, settings)


def _flatters(bundle: Bundle, fit: Fit, noise: float, settings: JointSettings) -> bool:
    """Whether a fit with a moving parent may hide how the child moves on it.

    With no depth, parallax passes for a slide once the child is put at another distance. And one motion
    splits the difference between two given poses, which hides three quarters of a small turn.
    """
    if len(bundle.chosen[0]) == 0:
        return False
    if bundle.metric:
        return not (bundle.seen.perspective or fit.chain.axes) and fit.error > _CHANCE * noise
    near, far = sorted(np.median(fit.points[bundle.owner == body, 2]) for body in (0, 1))
    return bool(far > settings.relief * near)


def _seen_together(bundle: Bundle, parent_still: bool) -> bool:
    parent, child = (
        b.visible[bundle.frames][:, c].any(axis=1) for b, c in zip(bundle.bodies, bundle.chosen, strict=True)
    )
    return bool(((parent | parent_still) & child).sum() >= 2)


def judged(
    bundle: Bundle, hinge: Fit, slide: Fit, noise: float, rigid: float, settings: JointSettings
) -> Relation:
    sweep = float(np.ptp(hinge.chain.values))
    near = gap(bundle, hinge.chain) < settings.touch
    turns = hinge.error < settings.hinge_gain * slide.error and (sweep > settings.least_sweep or near)
    fit = hinge if turns else slide
    apart, motion = gap(bundle, fit.chain), _beyond(rigid, noise)
    lone = len(bundle.chosen[1]) < 3
    most = noise * (settings.most_play if fit.chain.still else settings.most_shared_play)
    play = settings.lone_play * motion if lone else min(settings.play * motion, most)
    explained = _beyond(fit.error, noise) < noise + play
    # Between just two states, any motion on a table is a turn about some line.
    proven = apart < settings.touch or not two_states(fit.chain.values[:, 0])
    way = travel(bundle, fit.chain)
    clear = rigid > settings.sure_contrast * fit.error and way > settings.sure_travel
    # A bowed path may be that of a wide hinge or that of a loose slide.
    doubtful = not near and hinge.error < slide.error and 0.7 < sweep / settings.least_sweep < 1.2
    sure = explained and proven and clear and not doubtful and (not turns or sweep > settings.sure_sweep)
    kind: Kind = fit.chain.axes[0].type if explained and proven else "independent"
    return Relation(kind, noise, rigid, fit.error, sure, apart, bundle, fit.chain, way)


def two_states(values: Array) -> bool:
    """Whether a joint is always near one of its ends."""
    return not (np.abs(values - (values.max() + values.min()) / 2) < 0.4 * np.ptp(values)).any()


def _beyond(error: float, noise: float) -> float:
    return float(np.sqrt(max(error**2 - noise**2, 0.0)))
