"""From how a view differs from an object to the score that it shows that object."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jostle.runtime.arrays import Array


class Differences(NamedTuple):
    """Between one view and each object."""

    pattern: Array
    outline: Array
    form: Array
    """NaN unless both have depth."""
    hue: Array
    brightness: Array
    """Both beyond what a change of light explains."""
    freedoms: Array
    """In how many ways the object's own patterns differ."""


@dataclass(frozen=True)
class Odds:
    """A logistic model. No term depends on another object, so a score means the same in every library.

    The differences add up before the logarithm. So where the pattern says little, as on a plain thing, a
    small difference of tone or shape decides, while print survives being half hidden or badly lit.
    """

    outline: float = 0.05
    form: float = 0.8
    hue: float = 0.08
    brightness: float = 0.04
    """These four are relative to the pattern's difference."""
    floor: float = 0.0005
    """About what noise adds to it."""
    difference: float = -6.5
    """Log-odds for each unit of the logarithm of that sum. All that follow are log-odds too."""
    freedoms: float = -2.55
    """An object that was seen from many sides must fit better: its blends explain more of anything."""
    with_form: float = 4.9
    """That the form could be compared, and has added to the difference."""
    print_found: float = 5.7
    """Times the root of the score of `find`."""
    bias: float = -13.7
    print_alone: float = 2.0
    """The odds of `find`, times this, stand whatever the look says: a catalogue picture shares little else
    with a photograph."""
    marked: tuple[float, float] = (3.1, 3.2)
    """The view's richness at which `print_found` starts to count, and counts fully. On plainer things `find`
    matches mere outlines."""
    printed: tuple[float, float] = (3.25, 3.35)
    """The same for `print_alone`."""

    def of_look(self, found: Differences) -> Array:
        total = found.pattern + self.outline * found.outline + self.form * np.nan_to_num(found.form)
        total += self.hue * found.hue**2 + self.brightness * found.brightness**2 + self.floor
        allowance = self.freedoms * np.log1p(found.freedoms) + self.with_form * np.isfinite(found.form)
        return np.asarray(self.difference * np.log(total) + allowance + self.bias)

    def with_print(self, log_odds: Array, found: Array, richness: float) -> Array:
        """`found` has the scores of `find`, and 0 where it found nothing."""
        together = log_odds + np.interp(richness, self.marked, (0, 1)) * self.print_found * np.sqrt(found)
        alone = (
            np.interp(richness, self.printed, (0, 1)) * self.print_alone * found / np.maximum(1 - found, 1e-3)
        )
        return np.asarray(np.log(np.exp(together) + alone))


def as_scores(log_odds: Array) -> Array:
    """Flatter than a probability, so that sure matches can still be told apart."""
    return np.asarray(1 / (1 + np.exp(-0.5 * log_odds)))
