"""The default naming."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.recognition.naming.namer import Look, PrintSearch
from jostle.recognition.view import View
from jostle.runtime.arrays import Array


@dataclass(frozen=True)
class Appearance:
    """Compares histograms of colour, at one brightness."""

    min_score: float = 0.5

    @property
    def fingerprint(self) -> str:
        return "appearance 0"

    def describe(self, view: View) -> Look:
        mask = view.mask.view(np.uint8)
        rgb = cv2.convertScaleAbs(view.rgb, alpha=140 / max(*cv2.mean(view.rgb, mask), 1))
        hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV_FULL)
        counts = cv2.calcHist([hsv], [0, 1, 2], mask, [16, 6, 4], [0, 256] * 3).ravel()
        return np.asarray(np.sqrt(counts / counts.sum()), np.float32)

    def model(self, looks: Sequence[Look]) -> Array:
        return np.array(looks)

    def classifier(self, models: Mapping[str, Array]) -> _Nearest:
        return _Nearest(self, list(models.values()))


@dataclass(frozen=True, eq=False)
class _Nearest:
    namer: Appearance
    models: list[Array]

    def scores(self, view: View, search: PrintSearch) -> Array:
        look = self.namer.describe(view)
        return np.array([min((model @ look).max(), 1) ** 4 for model in self.models])
