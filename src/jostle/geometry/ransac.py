"""Random sample consensus, for any model that can be fitted and scored in batches."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from jostle.runtime.arrays import Array

_REFITS = 3
"""The inliers have settled by then."""


@dataclass(frozen=True, eq=False)
class Consensus:
    """A model, and the data that agree with it."""

    model: Array
    inliers: Array
    """One bool a datum."""


def draw_samples(count: int, size: int, trials: int, rng: np.random.Generator) -> Array:
    """(at most `trials`, `size`) numbers below `count`, with no repeat in a row."""
    if count < size:
        return np.empty((0, size), np.int64)
    samples = np.sort(rng.integers(count, size=(trials, size)), axis=1)
    return samples[(np.diff(samples, axis=1) > 0).all(axis=1)]


def ransac(
    samples: Array, fit: Callable[[Array], Array], errors: Callable[[Array], Array], tolerance: Array | float
) -> Consensus | None:
    """The best model of any of `samples`, refitted to its inliers; None if none explains a sample's worth.

    `fit` turns (k, m) numbers of data into k models, and `errors` turns those into (k, n) distances,
    in the unit of `tolerance`. Models are ranked by truncated squared error, so a tighter fit wins a tie.
    """
    if len(samples) == 0:
        return None
    models = fit(samples)
    relative = errors(models) / tolerance
    best = np.argmin(np.fmin(relative * relative, 1).sum(axis=1))
    model, inliers = models[best], relative[best] < 1
    for _ in range(_REFITS):
        if inliers.sum() < samples.shape[1]:
            break
        model = fit(np.flatnonzero(inliers)[None])[0]
        earlier, inliers = inliers, errors(model[None])[0] < tolerance
        if np.array_equal(earlier, inliers):
            break
    return Consensus(model, inliers) if inliers.sum() >= samples.shape[1] else None
