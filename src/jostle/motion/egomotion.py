"""The camera's own motion: the one that the background follows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice

import cv2
import numpy as np

from jostle.motion.agreement import Agreement, AgreementSettings, agreement, land
from jostle.motion.alignment import AlignmentSettings, align
from jostle.runtime.arrays import Array, Mask, Transform
from jostle.sensing.surface import Surface

_STRIDE = 3
"""In cells, between those of the background that are compared."""


@dataclass(frozen=True)
class EgomotionSettings:
    grain: float = 0.004
    """Detail is clipped to this, so that the faint grain of a whole table outweighs a strong shadow."""
    margin: float = 0.1
    """Fits to the background, of at most 2, that differ by less are a tie."""
    min_island: float = 0.003
    """Share of the picture that a group of touching objects needs for a vote."""
    expected_votes: float = 1.5
    """Head start of the expected motion: one group of objects that moves on a plain table did move."""
    min_vote_score: float = 0.3
    """Mean agreement, from −1 to 1, at which a group votes for a motion."""
    sure_fit: float = 1.7
    """At which the expected motion is taken at once: the grain is in line to a fraction of a cell."""
    landing_fit: float = 0.95
    """At which only the background's shape is in line. Then it is taken with `sure_votes`."""
    sure_votes: int = 3
    proposals: int = 4
    """Tried as the camera's motion."""
    alignment: AlignmentSettings = field(default_factory=AlignmentSettings)
    agreement: AgreementSettings = field(default_factory=AgreementSettings)


def find_camera_motion(
    before: Surface,
    after: Surface,
    background: Mask,
    expected: Transform,
    propose: Callable[[], Iterable[Transform]],
    settings: EgomotionSettings,
) -> Transform:
    """The `T_after_before` of what stood still. `propose` is asked for more only if `expected` is in doubt.

    The background decides. Where it cannot, being plain, the separate things that stand on it vote.
    """
    judged = np.zeros_like(background)
    judged[::_STRIDE, ::_STRIDE] = (background if background.any() else before.valid)[::_STRIDE, ::_STRIDE]
    standing = before.valid & ~background
    _, islands = cv2.connectedComponents(standing.view(np.uint8))

    def fit(T: Transform) -> float:
        return _fit(before, after, T, judged, settings)

    def votes(T: Transform) -> int:
        return _votes(islands, agreement(before, after, T, settings.agreement, standing), settings)

    first = fit(expected)
    if first > settings.sure_fit or (first > settings.landing_fit and votes(expected) >= settings.sure_votes):
        return expected
    aligned = align(before, after, before.valid, expected, settings.alignment)
    candidates = [expected, aligned, *islice(propose(), settings.proposals)]
    fits = np.array([first, *map(fit, candidates[1:])])
    tied = np.flatnonzero(fits >= fits.max() - settings.margin)
    best = max(tied, key=lambda n: fits[n] + votes(candidates[n]) + settings.expected_votes * (n == 0))
    return (
        candidates[best]
        if best < 2
        else align(before, after, background, candidates[best], settings.alignment)
    )


def _fit(before: Surface, after: Surface, T: Transform, judged: Mask, settings: EgomotionSettings) -> float:
    """About 1 if `judged` lands on a surface and not in the air, and up to 2 if its grain lines up too."""
    _, landed, floating, seen = land(before, after, T, settings.agreement, judged)
    ours, theirs = (np.clip(detail[landed] / settings.grain, -1, 1) for detail in (before.detail, seen))
    correlation = ours @ theirs / (np.sqrt((ours @ ours) * (theirs @ theirs)) + 0.01 * len(ours) + 1)
    landing, in_air = np.array([len(ours), np.count_nonzero(floating)]) / max(np.count_nonzero(judged), 1)
    # Up to half of the background may leave the picture or be covered without counting against a motion.
    return float(min(2 * (landing - in_air), 1) * (1 + correlation) - in_air)


def _votes(islands: Array, found: Agreement, settings: EgomotionSettings) -> int:
    standing = islands > 0
    sizes, scores = np.bincount(islands[standing]), np.bincount(islands[standing], found.score[standing])
    return int(
        ((sizes > settings.min_island * islands.size) & (scores > settings.min_vote_score * sizes)).sum()
    )
