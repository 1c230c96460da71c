"""All that the default naming measures in a view."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jostle.recognition.naming.namer import Look
from jostle.recognition.naming.pattern import describe_pattern
from jostle.recognition.naming.shape import FORM_LENGTH, OUTLINE_LENGTH, describe_form, describe_outline
from jostle.recognition.naming.thumbnail import Thumbnail
from jostle.recognition.view import View
from jostle.runtime.arrays import Array

_GLARE = 0.1
"""Share of the mean added to each channel: cameras disagree on the faint channel of a vivid colour."""

_STARTS = np.cumsum([3, 2, OUTLINE_LENGTH, FORM_LENGTH])


class Traits(NamedTuple):
    """Of one view, or of several with a row each."""

    tone: Array
    """Logarithms of the mean colour: red over green, blue over green, and its brightest channel.

    It is the one trait that the light's colour and strength change.
    """
    spread: Array
    """Standard deviations of lightness and of hue."""
    outline: Array
    form: Array
    pattern: Array

    @classmethod
    def of(cls, view: View) -> Traits:
        thumbnail = Thumbnail.of(view)
        pattern, spread = describe_pattern(thumbnail)
        red, green, blue = np.log(thumbnail.mean_rgb + _GLARE * thumbnail.mean_rgb.mean() + 2)
        tone = np.array([red - green, blue - green, max(red, green, blue)])
        return cls(tone, spread, describe_outline(thumbnail.mask), describe_form(view), pattern)

    @classmethod
    def from_looks(cls, looks: Array) -> Traits:
        return cls(*np.split(looks, _STARTS, axis=-1))

    @property
    def richness(self) -> float:
        """An entropy of one view's pattern: about 2.9 for a plain thing and 3.35 for a printed one."""
        return float(np.log(self.pattern.sum()))

    def as_look(self) -> Look:
        return np.concatenate(self, dtype=np.float32)
