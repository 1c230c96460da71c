"""The camera's own motion: the one that the background follows."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.motion.agreement import Agreement, AgreementSettings, agreement
from jostle.runtime.arrays import Array, Mask, Transform
from jostle.sensing.surface import Surface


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


def choose_camera_motion(
    before: Surface,
    after: Surface,
    background: Mask,
    candidates: Sequence[Transform],
    settings: EgomotionSettings,
    comparison: AgreementSettings,
) -> Transform:
    """The `T_after_before` of what stood still, among `candidates`. The first is the one expected.

    The background decides. Where it cannot, being plain, the separate things that stand on it vote.
    """
    agreements = [agreement(before, after, T, comparison) for T in candidates]
    judged = background if background.any() else before.valid
    fits = np.array([_fit(before, found, judged, settings) for found in agreements])
    _, islands = cv2.connectedComponents((before.valid & ~background).view(np.uint8))
    votes = np.array([_votes(islands, found, settings) for found in agreements], float)
    votes[0] += settings.expected_votes
    return candidates[int(np.where(fits >= fits.max() - settings.margin, votes + fits, -np.inf).argmax())]


def _fit(before: Surface, found: Agreement, judged: Mask, settings: EgomotionSettings) -> float:
    """About 1 if `judged` lands on a surface and not in the air, and up to 2 if its grain lines up too."""
    landed = found.landed & judged
    ours, theirs = (
        np.clip(detail[landed] / settings.grain, -1, 1) for detail in (before.detail, found.detail)
    )
    correlation = ours @ theirs / (np.sqrt((ours @ ours) * (theirs @ theirs)) + 0.01 * len(ours) + 1)
    landing, floating = np.array([len(ours), (found.floating & judged).sum()]) / max(judged.sum(), 1)
    # Up to half of the background may leave the picture or be covered without counting against a motion.
    return float(min(2 * (landing - floating), 1) * (1 + correlation) - floating)


def _votes(islands: Array, found: Agreement, settings: EgomotionSettings) -> int:
    sizes, scores = np.bincount(islands.ravel()), np.bincount(islands.ravel(), found.score.ravel())
    return int(
        ((sizes > settings.min_island * islands.size) & (scores > settings.min_vote_score * sizes))[1:].sum()
    )
