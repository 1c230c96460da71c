"""Finding views with depth in a frame with depth, as rigid bodies.

This reaches what no flat picture can: a face that was learned at a steep angle, or a can that has turned.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from jostle.geometry.transforms import apply
from jostle.motion.agreement import AgreementSettings, agreement
from jostle.motion.alignment import AlignmentSettings, align
from jostle.recognition.candidate import Candidate, Placement
from jostle.recognition.gallery import Gallery
from jostle.recognition.scene import Scene
from jostle.recognition.silhouette import silhouette
from jostle.recognition.view import View
from jostle.runtime.arrays import Mask, Pixels, Transform
from jostle.sensing.frame import PLAUSIBLE_DEPTH_M
from jostle.sensing.landmarks import find_landmarks
from jostle.sensing.surface import Surface

_TAKEN = 0.08
"""How far an agreeing point vouches for its surroundings, as a share of the object's size."""


class Checked(NamedTuple):
    odds: float
    placement: Placement
    agreed: Pixels
    """In the cells of the frame's surface."""


@dataclass(frozen=True)
class SolidCheck:
    failures: int = 4
    """Poses that may turn out wrong before the search ends."""
    settled: float = 0.75
    """The score from which a detection's pixels are not searched again."""
    half_print: float = 250.0
    """The number of printed cells that must agree for a score of one half."""
    half_agreement: float = 0.35
    """The same for the mean agreement, from −1 to 1, of the cells that should be in sight."""
    sure_agreement: float = 0.62
    """The mean agreement from which a pose is given. A right lid on a wrongly turned can stays below it."""
    alignment: AlignmentSettings = field(default_factory=AlignmentSettings)
    agreement: AgreementSettings = field(default_factory=AgreementSettings)

    def search(
        self, scene: Scene, gallery: Gallery, flat: Sequence[Candidate], min_score: float
    ) -> list[Candidate]:
        """More candidates, away from the sure ones among `flat`."""
        if gallery.marks is None or (surface := scene.surface) is None:
            return []
        free = surface.valid.copy()
        for sure in flat:
            self._take(free, sure, scene)
        found, failures = [], 0
        for number, proposal in gallery.marks.propose(
            find_landmarks(surface, gallery.marks.settings.seen, free)
        ):
            if failures == self.failures:
                break
            if free[*proposal.cells_after.T].mean() < 0.5:
                continue
            candidate = self.candidate(scene, gallery, number, proposal.T_after_before)
            failures += candidate is None or candidate.score < self.settled
            if candidate is not None and candidate.score >= min_score:
                found.append(candidate)
                self._take(free, candidate, scene)
        return found

    def candidate(self, scene: Scene, gallery: Gallery, number: int, near: Transform) -> Candidate | None:
        """The view of that number, at about the pose `near`; None if none of it agrees there."""
        view, surface, camera = gallery.entries[number].load_view(), scene.surface, scene.frame.camera
        if surface is None or camera is None:
            return None
        odds, placement, agreed = self.check(view, surface, near)
        if len(agreed) == 0:
            return None
        pixels = scene.from_frame(camera.project(surface.camera.backproject(agreed)))
        outline = scene.from_frame(silhouette([(view, placement.T_camera_view)], camera))
        score = 1 / (1 + math.exp(-odds))
        return Candidate(number, score, odds, outline, 1.0, np.zeros((0, 2)), pixels, placement)

    def check(self, view: View, target: Surface, T_camera_view: Transform) -> Checked:
        """Refine a pose that is nearly right, and compare shape, colour and print under it."""
        distance = max(
            float(np.nanmedian(apply(T_camera_view, view.cloud(200)[0])[:, 2])), PLAUSIBLE_DEPTH_M[0]
        )
        source, mask = view.surface(view.pixel_m * target.camera.fx / distance)
        if not mask.any():
            return Checked(-math.inf, Placement(T_camera_view, sure=False), np.zeros((0, 2)))
        pose = align(source, target, mask, T_camera_view, self.alignment)
        seen = agreement(source, target, pose, self.agreement, mask)
        in_sight = seen.landed | seen.floating
        printed = max(float((seen.score * seen.printed).sum()), 1.0)
        mean = float(seen.score.sum() / (in_sight.sum() + 1))
        odds = min(2 * math.log(printed / self.half_print), 10 * (mean - self.half_agreement))
        placement = Placement(pose, sure=mean >= self.sure_agreement)
        return Checked(odds, placement, seen.target[::2, ::2][seen.score[::2, ::2] > 0.5])

    def _take(self, free: Mask, candidate: Candidate, scene: Scene) -> None:
        """Clear the cells around the points at which a sure candidate agreed."""
        if candidate.score >= self.settled:
            assert scene.surface is not None and scene.frame.camera is not None
            grid, camera = scene.surface.camera, scene.frame.camera
            zoom = scene.reduction * grid.fx / camera.fx
            radius = math.ceil(zoom * _TAKEN * math.sqrt(cv2.contourArea(candidate.outline)))
            for x, y in (
                np.rint(grid.project(camera.backproject(scene.to_frame(candidate.pixels))))
                .astype(int)
                .tolist()
            ):
                cv2.circle(free.view(np.uint8), (x, y), radius, 0, cv2.FILLED)
