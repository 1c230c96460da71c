"""The motions that two scenes bear out, and the cells of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from jostle.geometry.transforms import displacement, inverse, rotation_angle
from jostle.motion.alignment import AlignmentSettings, align
from jostle.motion.proposals import Proposal
from jostle.motion.region import Region
from jostle.motion.sweep import Sweep, SweepSettings
from jostle.runtime.arrays import Array, Mask, Points, Transform
from jostle.segmentation.claims import Claim, Claims, ClaimSettings
from jostle.segmentation.stillness import Stillness


@dataclass(frozen=True)
class VerifierSettings:
    min_displacement: float = 0.008
    """In [m], and in proportion beyond a depth of 1 m: less is a nudge, or noise."""
    camera_error: float = 0.2
    """Share of the camera's own motion that is added to it, for errors of calibration and of the fit."""
    min_difference: float = 0.02
    """In [m]: two motions that differ by less may be one, measured on two parts of a body."""
    max_joint_loss: float = 0.25
    """They are, if one motion for both costs neither part more of its mean agreement."""
    min_score: float = 0.38
    """Mean agreement, from −1 to 1, of those of a body's cells that should be in sight."""
    min_printed: float = 80.0
    """Cells of print that a motion of landmarks must explain better than all else, in each frame."""
    sure_matches: int = 20
    """Landmarks off the outline that fix a rotation. With fewer, a motion needs twice the print.

    Twice as many are needed to show that there was no turn: highlights on a plain bowl give some.
    """
    min_cells: int = 30
    """Of a body, in each frame."""
    alignment: AlignmentSettings = field(default_factory=AlignmentSettings)
    sweep: SweepSettings = field(default_factory=SweepSettings)
    claims: ClaimSettings = field(default_factory=ClaimSettings)


class MovedBody(NamedTuple):
    """A body's cells in both scenes, and its motion."""

    before: Mask
    after: Mask
    T_after_before: Transform
    """From the first camera's frame to the second's, so that it includes the camera's own motion."""
    rotation_known: bool


@dataclass(frozen=True, eq=False)
class _Motion:
    T: Transform
    rotation_known: bool
    before: Claim
    after: Claim


class Verifier:
    """Keeps the motions that explain something new."""

    def __init__(
        self, first: Stillness, second: Stillness, T_still: Transform, settings: VerifierSettings
    ) -> None:
        self._first = Claims(first, second.scene, settings.claims)
        self._second = Claims(second, first.scene, settings.claims)
        self._T_still, self._settings = T_still, settings
        self._motions: list[_Motion] = []

    def consider_matches(self, proposal: Proposal) -> None:
        """A motion of landmarks, which the print around them has to confirm."""
        points = self._first.scene.surface.points[*proposal.cells_before.T]
        anchor = _holding(self._first, proposal.cells_before)
        if not self._is_new(proposal.T_after_before, points, anchor):
            return
        T = self._aligned(proposal.T_after_before, anchor)
        if not self._is_new(T, points, anchor):
            return
        sure = self._is_sure(T, anchor, proposal.cells_before)
        least = self._settings.min_printed * (1 if sure else 2)
        ours = self._first.claim(T, anchor, [known.before for known in self._motions])
        if ours.printed < least or ours.agreed < self._settings.min_score:
            return
        anchor = _holding(self._second, proposal.cells_after)
        theirs = self._second.claim(inverse(T), anchor, [known.after for known in self._motions])
        if theirs.printed >= least and theirs.agreed >= self._settings.min_score:
            self._keep(self._challenged(_Motion(T, sure, ours, theirs), points))

    def accept(self, body: MovedBody) -> None:
        """A motion that was fitted to whole hypotheses. Their parts are still held against it."""
        anchors = self._first.listed(body.before), self._second.listed(body.after)
        self._keep(self._claimed(body.T_after_before, body.rotation_known, anchors, self._motions))

    def has_moved(self, T_after_before: Transform, points: Points) -> bool:
        least = self._settings.min_displacement * max(1.0, float(np.median(points[:, 2])))
        least += self._settings.camera_error * displacement(self._T_still, points)
        return displacement(inverse(self._T_still) @ T_after_before, points) >= least

    def bodies(self) -> list[MovedBody]:
        befores = self._first.settle([motion.before for motion in self._motions])
        afters = self._second.settle([motion.after for motion in self._motions])
        return [
            MovedBody(
                self._first.as_mask(before), self._second.as_mask(after), motion.T, motion.rotation_known
            )
            for motion, before, after in zip(self._motions, befores, afters, strict=True)
            if min(before.sum(), after.sum()) >= self._settings.min_cells
        ]

    def _is_new(self, T: Transform, points: Points, anchor: Array) -> bool:
        """Whether `points` did not stand still, and are not a known body's again."""
        return self.has_moved(T, points) and not any(
            (known.before.anchor & anchor).any() and self._is_close(T, known.T, points)
            for known in self._motions
        )

    def _is_sure(self, T: Transform, anchor: Array, landmarks: Array) -> bool:
        inner = cv2.erode(self._first.as_mask(anchor).view(np.uint8), np.ones((7, 7), np.uint8))
        unturned = rotation_angle(inverse(self._T_still) @ T) < self._settings.sweep.unturned
        return bool(
            np.count_nonzero(inner[*landmarks.T]) >= self._settings.sure_matches * (2 if unturned else 1)
        )

    def _challenged(self, motion: _Motion, points: Points) -> _Motion:
        """`motion`, or a turn on the table that fits its hypotheses better."""
        anchors = motion.before.anchor | motion.before.cells, motion.after.anchor | motion.after.cells
        ours, theirs = (
            Region.cut(side.scene.surface, side.as_mask(cells), self._settings.sweep.samples)
            for side, cells in zip((self._first, self._second), anchors, strict=True)
        )
        sweep = Sweep(
            ours, theirs, self._T_still, self._second.scene.background.ground[:3], self._settings.sweep
        )
        slide = sweep.against_print(motion.T) if motion.rotation_known else sweep.against_hint(motion.T)
        if (
            slide is None
            or slide.shape > self._settings.sweep.max_sure_shape
            or not self.has_moved(slide.T_after_before, points)
        ):
            return motion
        if rotation_angle(inverse(motion.T) @ slide.T_after_before) < self._settings.sweep.distinct:
            return replace(motion, T=slide.T_after_before, rotation_known=slide.rotation_known)
        return self._claimed(slide.T_after_before, slide.rotation_known, anchors, self._motions)

    def _keep(self, new: _Motion) -> None:
        for known in list(self._motions):
            if joint := self._joined(known, new):
                self._motions.remove(known)
                new = joint
        self._motions.append(new)

    def _joined(self, known: _Motion, new: _Motion) -> _Motion | None:
        """One motion for both, if they are parts of one body."""
        both, best = known.before.cells | new.before.cells, np.maximum(known.before.score, new.before.score)
        lead, other = sorted((known, new), key=lambda motion: -motion.before.score[both].sum())
        if not self._may_follow(other, lead) or self._are_apart(known, new):
            return None
        anchors = known.before.anchor | new.before.anchor, known.after.anchor | new.after.anchor
        rivals = [motion for motion in self._motions if motion is not known]
        joint = self._claimed(self._aligned(lead.T, both), lead.rotation_known, anchors, rivals)
        losses = ((best - joint.before.score)[motion.before.cells] for motion in (lead, other))
        return (
            joint if all(loss.sum() <= self._settings.max_joint_loss * len(loss) for loss in losses) else None
        )

    def _may_follow(self, part: _Motion, whole: _Motion) -> bool:
        """Whether their motions are close, or the whole's fits both: a round part fits many."""
        cells = part.before.cells
        if not cells.any() or self._is_close(part.T, whole.T, self._first.points[cells]):
            return True
        ours, theirs = (np.unique(self._first.labels[motion.before.cells]) for motion in (part, whole))
        meet = self._first.scene.neighbours[np.ix_(ours, theirs)].any() or np.isin(ours, theirs).any()
        return bool(meet and whole.before.score[cells].mean() > 0)

    def _are_apart(self, one: _Motion, other: _Motion) -> bool:
        return self._first.are_apart(one.before.cells, other.before.cells) or self._second.are_apart(
            one.after.cells, other.after.cells
        )

    def _claimed(
        self, T: Transform, rotation_known: bool, anchors: tuple[Array, Array], rivals: Sequence[_Motion]
    ) -> _Motion:
        ours = self._first.claim(T, anchors[0], [rival.before for rival in rivals])
        return _Motion(
            T, rotation_known, ours, self._second.claim(inverse(T), anchors[1], [r.after for r in rivals])
        )

    def _aligned(self, T: Transform, cells: Array) -> Transform:
        before, after = self._first.scene.surface, self._second.scene.surface
        return align(before, after, self._first.as_mask(cells), T, self._settings.alignment)

    def _is_close(self, T: Transform, other: Transform, points: Points) -> bool:
        return displacement(inverse(other) @ T, points) < self._settings.min_difference


def _holding(claims: Claims, cells: Array) -> Array:
    """The hypothesis that holds the most of `cells`, given as (n, 2) rows and columns."""
    return np.asarray(claims.labels == np.bincount(claims.scene.objects[*cells.T]).argmax())
