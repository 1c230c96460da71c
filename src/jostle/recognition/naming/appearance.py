"""The default naming: pattern, tone, outline and form, then print where there is any."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from jostle.recognition.naming.namer import Look, PrintSearch
from jostle.recognition.naming.odds import Differences, Odds, as_scores
from jostle.recognition.naming.spans import Span, Spans
from jostle.recognition.naming.traits import Traits
from jostle.recognition.view import View
from jostle.runtime.arrays import Array

_LOOK_REVISION = 1
"""Goes up whenever the same view gives a look that an older one cannot stand in for."""


class ObjectModel(NamedTuple):
    tones: Array
    spreads: Array
    outline: Span
    form: Span
    """Of the views with depth. Its mean is zero if there are none."""
    pattern: Span


@dataclass(frozen=True)
class Appearance:
    min_score: float = 0.5
    cast: float = 0.12
    """The change of red or blue against green that costs nothing, as a logarithm."""
    dimming: float = 0.3
    """The same for brightness."""
    pattern_stiffness: float = 0.0015
    shape_stiffness: float = 0.005
    """See `Span`. Differences between views that are smaller than these are taken for noise."""
    sure_score: float = 0.95
    """From which an object seen again may join its entry."""
    odds: Odds = field(default_factory=Odds)

    @property
    def fingerprint(self) -> str:
        return f"appearance {_LOOK_REVISION}"

    def describe(self, view: View) -> Look:
        return Traits.of(view).as_look()

    def proves(self, view: View, score: float, found: bool) -> bool:
        """The look of a printed thing is no proof: another flavour of a product has the same colours."""
        return score >= self.sure_score and (found or Traits.of(view).richness < self.odds.printed[0])

    def model(self, looks: Sequence[Look]) -> ObjectModel:
        traits = Traits.from_looks(np.array(looks))
        measured = traits.form.any(axis=1)
        return ObjectModel(
            traits.tone.copy(),
            traits.spread.copy(),
            Span.of(traits.outline, self.shape_stiffness),
            Span.of(traits.form[measured] if measured.any() else traits.form[:1], self.shape_stiffness),
            Span.of(traits.pattern, self.pattern_stiffness),
        )

    def classifier(self, models: Mapping[str, ObjectModel]) -> Comparer:
        return Comparer(self, models)


class Comparer:
    """Compares a view with every object, each on its own."""

    def __init__(self, settings: Appearance, models: Mapping[str, ObjectModel]) -> None:
        self._settings = settings
        self._names = list(models)
        tones, spreads, outlines, forms, patterns = zip(*models.values(), strict=True)
        self._tones, self._spreads = np.vstack(tones).T.copy(), np.vstack(spreads).T.copy()
        self._first_views = np.cumsum([0, *map(len, tones[:-1])])
        self._outlines, self._forms, self._patterns = Spans(outlines), Spans(forms), Spans(patterns)

    def scores(self, view: View, search: PrintSearch) -> Array:
        traits, odds = Traits.of(view), self._settings.odds
        log_odds = odds.of_look(self.differences(traits))
        if traits.richness > odds.marked[0]:
            found = search()
            scores = np.array([found.get(name, 0) for name in self._names])
            log_odds = odds.with_print(log_odds, scores, traits.richness)
        return as_scores(log_odds)

    def differences(self, traits: Traits) -> Differences:
        has_form = (self._forms.squared_lengths > 0) & traits.form.any()
        hue, brightness = self._tone_changes(traits)
        return Differences(
            self._patterns.distances(traits.pattern),
            self._outlines.distances(traits.outline),
            np.where(has_form, self._forms.distances(traits.form), np.nan),
            hue,
            brightness,
            self._patterns.freedoms,
        )

    def _tone_changes(self, traits: Traits) -> Array:
        """`hue` and `brightness` of `Differences`, each from an object's nearest view.

        They count less where the surface varies, since its mean then depends on which part is in sight.
        """
        steps = np.abs(self._tones - traits.tone[:, None])
        free = np.array([self._settings.cast, self._settings.cast, self._settings.dimming])
        red, blue, brightness = np.maximum(steps - free[:, None], 0)
        lightness_spread, hue_spread = np.maximum(self._spreads, traits.spread[:, None])
        changes = (
            np.hypot(red, blue) / (0.1 + hue_spread),
            brightness / (0.3 + lightness_spread),
        )
        return np.asarray(np.minimum.reduceat(changes, self._first_views, axis=1))
