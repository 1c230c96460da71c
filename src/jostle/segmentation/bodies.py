"""The rigid bodies that moved between two frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from jostle.geometry.transforms import displacement, inverse
from jostle.motion.agreement import Agreement, agreement
from jostle.motion.alignment import AlignmentSettings, align
from jostle.motion.egomotion import EgomotionSettings, choose_camera_motion
from jostle.motion.proposals import Proposal, ProposalSettings, propose_motions
from jostle.runtime.arrays import Mask, Transform
from jostle.segmentation.claims import Claim, Claims, ClaimSettings
from jostle.segmentation.scene import Scene


@dataclass(frozen=True)
class MoveSettings:
    min_displacement: float = 0.008
    """In [m], and in proportion beyond a depth of 1 m: less is a nudge, or noise."""
    camera_error: float = 0.2
    """Share of the camera's own motion that is added to it, for errors of calibration and of the fit."""
    min_difference: float = 0.02
    """In [m]: two motions that differ by less may be one, measured on two parts of a body."""
    min_joint_score: float = 0.85
    """They are, if one motion for both parts keeps this share of their agreement."""
    min_printed: float = 80.0
    """Cells of print that a motion must explain better than anything else does, in each frame."""
    sure_matches: int = 15
    """Landmarks that fix a rotation. Highlights on a plain bowl give a few, and do not turn with it.

    A motion with fewer needs twice the print.
    """
    camera_candidates: int = 4
    """Proposals tried as the camera's motion."""
    proposals: ProposalSettings = field(default_factory=ProposalSettings)
    alignment: AlignmentSettings = field(default_factory=AlignmentSettings)
    egomotion: EgomotionSettings = field(default_factory=EgomotionSettings)
    claims: ClaimSettings = field(default_factory=ClaimSettings)


@dataclass(frozen=True, eq=False)
class MovedBody:
    """A body's cells in both scenes, and its motion."""

    before: Mask
    after: Mask
    T_after_before: Transform
    """From the first camera's frame to the second's, so that it includes the camera's own motion."""
    rotation_known: bool
    """False for a body that may look the same after turning, such as a plain can."""


@dataclass(frozen=True, eq=False)
class Change:
    """What happened between two scenes."""

    before: Scene
    after: Scene
    T_after_before: Transform
    """Of all that stood still."""
    bodies: tuple[MovedBody, ...]
    backwards: Agreement
    """How each cell afterwards agrees with having stood still."""


def find_change(before: Scene, after: Scene, settings: MoveSettings, rng: np.random.Generator) -> Change:
    """Propose motions, set the camera's own aside, verify the others, and share out the cells among them."""
    proposals = list(propose_motions(before.landmarks(), after.landmarks(), settings.proposals, rng))
    T_still = _camera_motion(before, after, proposals, settings)
    verifier = _Verifier(before, after, T_still, settings)
    for proposal in proposals:
        verifier.consider(proposal)
    return Change(
        before,
        after,
        T_still,
        verifier.bodies(),
        agreement(after.surface, before.surface, inverse(T_still), settings.claims.agreement),
    )


def _camera_motion(
    before: Scene, after: Scene, proposals: Sequence[Proposal], settings: MoveSettings
) -> Transform:
    T_world_before, T_world_after = before.frame.T_world_camera, after.frame.T_world_camera
    expected = (
        np.eye(4)
        if T_world_before is None or T_world_after is None
        else inverse(T_world_after) @ T_world_before
    )
    aligned = align(before.surface, after.surface, before.surface.valid, expected, settings.alignment)
    candidates = [expected, aligned, *(p.T_after_before for p in proposals[: settings.camera_candidates])]
    return choose_camera_motion(
        before.surface,
        after.surface,
        before.background.cells,
        candidates,
        settings.egomotion,
        settings.claims.agreement,
    )


class _Motion(NamedTuple):
    """A proposal, refined, that both scenes bear out."""

    proposal: Proposal
    before: Claim
    after: Claim


class _Verifier:
    """Keeps the proposals that explain something new."""

    def __init__(self, before: Scene, after: Scene, T_still: Transform, settings: MoveSettings) -> None:
        self._before, self._after, self._T_still, self._settings = before, after, T_still, settings
        self._first = Claims(before, after, T_still, settings.claims)
        self._second = Claims(after, before, inverse(T_still), settings.claims)
        self._motions: list[_Motion] = []

    def consider(self, proposal: Proposal) -> None:
        if not self._is_new(proposal):
            return
        proposal = self._aligned(proposal, self._before.segments.holding(proposal.cells_before))
        if not self._is_new(proposal) or not (motion := self._verified(proposal, self._motions)):
            return
        for number, known in enumerate(self._motions):
            if joint := self._joined(known, motion):
                self._motions[number] = joint
                return
        self._motions.append(motion)

    def bodies(self) -> tuple[MovedBody, ...]:
        befores = self._first.settle([motion.before for motion in self._motions])
        afters = self._second.settle([motion.after for motion in self._motions])
        return tuple(
            MovedBody(before, after, motion.proposal.T_after_before, self._is_sure(motion.proposal))
            for motion, before, after in zip(self._motions, befores, afters, strict=True)
            if min(before.sum(), after.sum()) >= self._settings.min_printed
        )

    def _is_new(self, proposal: Proposal) -> bool:
        """Whether its landmarks are on an object, did not stand still, and are not a known body's again."""
        cells = tuple(proposal.cells_before.T)
        if (self._before.segments.labels[cells] == 0).mean() > 0.5:
            return False
        return self._has_moved(proposal) and not any(
            known.before.anchor[cells].mean() > 0.5 and self._is_close(proposal, known)
            for known in self._motions
        )

    def _has_moved(self, proposal: Proposal) -> bool:
        points = self._before.surface.points[*proposal.cells_before.T]
        least = self._settings.min_displacement * max(1.0, float(np.median(points[:, 2])))
        least += self._settings.camera_error * displacement(self._T_still, points)
        return self._difference(proposal, self._T_still) >= least

    def _verified(self, proposal: Proposal, rivals: Sequence[_Motion]) -> _Motion | None:
        T, least = proposal.T_after_before, self._settings.min_printed * (1 if self._is_sure(proposal) else 2)
        ours = self._first.claim(T, proposal.cells_before, [rival.before for rival in rivals])
        if ours is None or ours.printed < least:
            return None
        theirs = self._second.claim(inverse(T), proposal.cells_after, [rival.after for rival in rivals])
        return None if theirs is None or theirs.printed < least else _Motion(proposal, ours, theirs)

    def _joined(self, known: _Motion, new: _Motion) -> _Motion | None:
        """One motion for both, if they are parts of one body, as on either side of something in front."""
        if not self._is_close(new.proposal, known):
            return None
        both = known.before.cells | new.before.cells
        joint = self._verified(
            self._aligned(known.proposal, both), [m for m in self._motions if m is not known]
        )
        if joint is None:
            return None
        apart = np.maximum(known.before.found.score, new.before.found.score)[both].sum()
        return (
            joint if joint.before.found.score[both].sum() >= self._settings.min_joint_score * apart else None
        )

    def _aligned(self, proposal: Proposal, region: Mask) -> Proposal:
        T = align(
            self._before.surface,
            self._after.surface,
            region,
            proposal.T_after_before,
            self._settings.alignment,
        )
        return replace(proposal, T_after_before=T)

    def _is_sure(self, proposal: Proposal) -> bool:
        return len(proposal.cells_before) >= self._settings.sure_matches

    def _is_close(self, proposal: Proposal, known: _Motion) -> bool:
        return self._difference(proposal, known.proposal.T_after_before) < self._settings.min_difference

    def _difference(self, proposal: Proposal, T_after_before: Transform) -> float:
        """How far in [m] another motion takes the proposal's landmarks from where its own does."""
        points = self._before.surface.points[*proposal.cells_before.T]
        return displacement(inverse(T_after_before) @ proposal.T_after_before, points)
