"""The pushing paper's naming: a bag of SIFT words and a hue histogram, with 3 neighbours or an SVM.

Unlike the default, it trains on the whole library after every change, and always names something.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import cv2
import numpy as np

from jostle.geometry.kmeans import k_means
from jostle.recognition.naming.namer import Look, PrintSearch
from jostle.recognition.view import View
from jostle.runtime.arrays import Array
from jostle.sensing.features.harris import HarrisSettings, describe_sift, find_harris, main_directions

_SIFT = 128


class Decision(Protocol):
    def train(self, histograms: Array, objects: Array) -> Callable[[Array], Array]:
        """From a row and an object's number for each view, to what scores a row for each object."""


@dataclass(frozen=True)
class NearestNeighbours:
    """The nearest views by χ² vote. The score is the share of votes, less a part of one for distance."""

    count: int = 3

    def train(self, histograms: Array, objects: Array) -> Callable[[Array], Array]:
        def scores(histogram: Array) -> Array:
            distances = chi_squared(histograms, histogram)
            voters = np.argsort(distances, kind="stable")[: self.count]
            nearest = np.ones(objects.max() + 1)
            np.minimum.at(nearest, objects[voters], distances[voters])
            votes = np.bincount(objects[voters], minlength=len(nearest))
            return np.asarray(np.maximum(votes - nearest, 0) / len(voters))

        return scores


@dataclass(frozen=True)
class SupportVectors:
    """Machines with the kernel exp(−γ χ²), one for each object. The score is the logistic of the margin."""

    gamma: float = 1.0
    cost: float = 100.0
    """Of a view on the wrong side of the margin."""

    def train(self, histograms: Array, objects: Array) -> Callable[[Array], Array]:
        from sklearn.svm import SVC  # Slow to import.

        def kernel(histogram: Array) -> Array:
            return np.asarray(np.exp(-self.gamma * chi_squared(histograms, histogram)), float)

        gram, count = np.array([kernel(row) for row in histograms]), objects.max() + 1
        weights, biases = np.zeros((count, len(objects))), np.ones(count)
        for number in range(count if count > 1 else 0):  # A lone object has nothing to be told from.
            machine = SVC(C=self.cost, kernel="precomputed").fit(gram, objects == number)
            weights[number, machine.support_], biases[number] = machine.dual_coef_[0], machine.intercept_[0]
        return lambda histogram: 1 / (1 + np.exp(-(weights @ kernel(histogram) + biases)))


@dataclass(frozen=True)
class WordsAndHues:
    decision: Decision = field(default_factory=NearestNeighbours)
    words: int = 1000
    hues: int = 64
    corners: HarrisSettings = field(default_factory=lambda: HarrisSettings(most=500))
    most_clustered: int = 30_000
    """Descriptors that the words are trained on."""
    min_score: float = 0.0

    @property
    def fingerprint(self) -> str:
        return f"words and hues 1 {self.hues} {self.corners}"

    def describe(self, view: View) -> Look:
        """The hue histogram, then a SIFT descriptor for each Harris corner."""
        grey = cv2.cvtColor(view.rgb, cv2.COLOR_RGB2GRAY) * view.mask
        corners = find_harris(grey, self.corners)
        corners = corners[view.mask[*corners.astype(int).T[::-1]]]
        descriptors = describe_sift(grey, corners, main_directions(grey, corners), self.corners)
        return np.append(hue_histogram(view, self.hues), descriptors).astype(np.float32)

    def proves(self, view: View, score: float, found: bool) -> bool:
        """The score proves nothing: the nearest object scores high even for a thing that is new."""
        return found

    def model(self, looks: Sequence[Look]) -> Sequence[Look]:
        return looks

    def classifier(self, models: Mapping[str, Sequence[Look]]) -> _Trained:
        looks, rng = [look for model in models.values() for look in model], np.random.default_rng(0)
        seen = rng.permutation(np.vstack([self._descriptors(look) for look in looks]))[: self.most_clustered]
        words = k_means(seen, self.words, rng)[0] if len(seen) > self.words else seen
        objects = np.repeat(np.arange(len(models)), [len(model) for model in models.values()])
        decide = self.decision.train(np.array([self.histogram(look, words) for look in looks]), objects)
        return _Trained(self, words, decide)

    def histogram(self, look: Look, words: Array) -> Array:
        """Words and hues side by side, each summing to a half unless the view has none."""
        bag = np.zeros(len(words), np.float32)
        if len(words):
            nearest = (self._descriptors(look) @ words.T - (words**2).sum(axis=1) / 2).argmax(axis=1)
            np.add.at(bag, nearest, 1 / max(len(nearest), 1))
        return np.append(bag, look[: self.hues]) / 2

    def _descriptors(self, look: Look) -> Array:
        return look[self.hues :].reshape(-1, _SIFT)


@dataclass(frozen=True, eq=False)
class _Trained:
    namer: WordsAndHues
    words: Array
    decide: Callable[[Array], Array]

    def scores(self, view: View, search: PrintSearch) -> Array:
        return self.decide(self.namer.histogram(self.namer.describe(view), self.words))


def hue_histogram(view: View, bins: int) -> Array:
    """Each pixel counts by its saturation, since the hue of a faint colour is mostly the light's."""
    hue, saturation, _ = cv2.cvtColor(view.rgb, cv2.COLOR_RGB2HSV_FULL)[view.mask].T
    counts = np.bincount(hue.astype(int) * bins // 256, saturation, bins)
    return np.asarray(counts / max(counts.sum(), 1))


def chi_squared(histograms: Array, histogram: Array) -> Array:
    """Half of Σ (a − b)² / (a + b) for each row: from 0 to 1 for histograms that sum to 1."""
    used = histogram > 0  # An empty bin adds just the other's count, and most bins of a bag are empty.
    a, b = histograms[:, used], histogram[used]
    return np.asarray((histograms.sum(axis=1) + b.sum()) / 2 - 2 * (a * b / (a + b)).sum(axis=1))
