"""Which hypotheses plainly stood still, so that no motion need be looked for."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.geometry.transforms import inverse
from jostle.motion.agreement import Agreement, AgreementSettings, agreement
from jostle.runtime.arrays import Array, Mask, Transform
from jostle.segmentation.scene import Scene


@dataclass(frozen=True)
class StillnessSettings:
    clear_score: float = 0.3
    """Agreement, from −1 to 1, that confirms a cell. Its negative contradicts it."""
    max_contradicted: float = 0.04
    """Share of a hypothesis. A plain box that slides a centimetre along itself frees about twice this."""
    min_confirmed: float = 0.25
    """Share of a hypothesis, the rest of which may be hidden."""


class Stillness(NamedTuple):
    """One scene, held against the other as if only the camera had moved."""

    scene: Scene
    found: Agreement
    landing: Array
    """The other scene's hypothesis on which each cell lands."""
    restless: Mask
    """The cells of the hypotheses that may have moved."""


def find_stillness(
    before: Scene,
    after: Scene,
    T_still: Transform,
    settings: StillnessSettings,
    comparison: AgreementSettings,
) -> tuple[Stillness, Stillness]:
    pairs = (before, after, T_still), (after, before, inverse(T_still))
    found = [agreement(a.surface, b.surface, T, comparison, a.objects > 0) for a, b, T in pairs]
    contradicted = [
        _shares(scene, each.score < -settings.clear_score) > settings.max_contradicted
        for scene, each in zip((before, after), found, strict=True)
    ]
    results = []
    for side, (scene, other, _) in enumerate(pairs):
        numbers = other.objects.astype(np.uint16)
        landing: Array = cv2.remap(numbers, found[side].target, None, cv2.INTER_NEAREST) * found[side].landed
        confirmed = found[side].score > settings.clear_score
        # What comes nearer hides its old self, so only the other scene is contradicted.
        sure = _shares(scene, confirmed & ~contradicted[1 - side].take(landing)) > settings.min_confirmed
        restless = contradicted[side] | ~sure
        restless[0] = False
        results.append(Stillness(scene, found[side], landing, restless.take(scene.objects)))
    return results[0], results[1]


def _shares(scene: Scene, cells: Mask) -> Array:
    sizes = scene.pieces.cells
    return np.asarray(np.bincount(scene.objects[cells], minlength=len(sizes)) / np.maximum(sizes, 1))
