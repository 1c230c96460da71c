"""The motions that two scenes bear out, and the cells of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
    min_joint_score: float = 0.85
    """They are, if one motion for both parts keeps this share of their agreement."""
    min_score: float = 0.38
    """Mean agreement, from −1 to 1, of those of a body's cells that should be in sight."""
    min_printed: float = 80.0
    """Cells of print that a motion of landmarks must explain better than all else, in each frame."""
    sure_matches: int = 20
    """Landmarks off the outline that fix a rotation. Highlights on a plain bowl give a few, and do not turn.

    A motion with fewer needs twice the print.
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


class _Motion(NamedTuple):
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
        scene, cells = self._first.scene, tuple(proposal.cells_before.T)
        points, anchor = scene.surface.points[cells], _holding(self._first, proposal.cells_before)
        if not self._is_new(proposal.T_after_before, points, anchor):
            return
        T = self._aligned(proposal.T_after_before, anchor)
        if not self._is_new(T, points, anchor):
            return
        sure = _eroded(self._first.as_mask(anchor))[cells].sum() >= self._settings.sure_matches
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
            return motion._replace(T=slide.T_after_before, rotation_known=slide.rotation_known)
        return self._claimed(slide.T_after_before, slide.rotation_known, anchors, self._motions)

    def _keep(self, new: _Motion) -> None:
        for number, known in enumerate(self._motions):
            if joint := self._joined(known, new):
                self._motions[number] = joint
                return
        self._motions.append(new)

    def _joined(self, known: _Motion, new: _Motion) -> _Motion | None:
        """One motion for both, if they are parts of one body, as on either side of something in front."""
        if not new.before.cells.any() or not self._is_close(
            new.T, known.T, self._first.points[new.before.cells]
        ):
            return None
        both = known.before.cells | new.before.cells
        anchors = known.before.anchor | new.before.anchor, known.after.anchor | new.after.anchor
        rivals = [motion for motion in self._motions if motion is not known]
        joint = self._claimed(self._aligned(known.T, both), known.rotation_known, anchors, rivals)
        apart = np.maximum(known.before.score, new.before.score)[both].sum()
        return joint if joint.before.score[both].sum() >= self._settings.min_joint_score * apart else None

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


def _eroded(mask: Mask) -> Mask:
    return cv2.erode(mask.view(np.uint8), np.ones((7, 7), np.uint8)).view(bool)


def _holding(claims: Claims, cells: Array) -> Array:
    """The hypothesis that holds the most of `cells`, given as (n, 2) rows and columns."""
    return np.asarray(claims.labels == np.bincount(claims.scene.objects[*cells.T]).argmax())
