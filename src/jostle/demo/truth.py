"""An exploration against what the simulator knows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from jostle.discovery.results import Sighting
from jostle.robot.events import Event, Exploration, Observed
from jostle.runtime.arrays import Array

if TYPE_CHECKING:
    from jostle.sim.world import Truth

MIN_IOU = 0.5


@dataclass(frozen=True)
class Verdict:
    objects: int
    discovered: int
    """Objects on which the masks of exactly one entry lie."""
    phantoms: int
    """All other entries."""
    fell: int
    mask_iou: float | None
    """The mean over the discovered objects."""

    @property
    def summary(self) -> str:
        masks = "" if self.mask_iou is None else f" Mean mask IoU: {self.mask_iou:.2f}."
        return (
            f"Discovered {self.discovered} of {self.objects} objects; phantoms: {self.phantoms}; "
            f"fell off the table: {self.fell}.{masks}"
        )


class Referee:
    """A listener that notes the true labels of every look. The loop never sees them."""

    def __init__(self, truth: Callable[[], Truth]) -> None:
        self._truth = truth
        self.labels: dict[int, Array] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, Observed):
            self.labels[event.frame.number] = self._truth().labels.astype(np.uint8)

    def overlaps(self, sightings: Iterable[Sighting]) -> Array:
        """With each object: the mean IoU of the masks."""
        size, rows = len(self._truth().names) + 1, []
        for seen in sightings:
            labels = self.labels[seen.frame]
            shared, areas = (
                np.bincount(part, minlength=size)[1:] for part in (labels[seen.mask], labels.ravel())
            )
            rows.append(shared / (areas + np.count_nonzero(seen.mask) - shared))
        return np.asarray(np.mean(rows, axis=0))

    def true_name(self, sightings: Iterable[Sighting]) -> str | None:
        """Of the object that the masks lie on, if they do."""
        overlaps = self.overlaps(sightings)
        return self._truth().names[overlaps.argmax()] if overlaps.max() >= MIN_IOU else None

    def verdict(self, exploration: Exploration) -> Verdict:
        truth, entries = self._truth(), exploration.objects
        overlaps = np.reshape([self.overlaps(e.sightings) for e in entries], (len(entries), len(truth.names)))
        alone = (overlaps >= MIN_IOU).sum(axis=0) == 1
        found = overlaps[:, alone].max(axis=0, initial=0)
        mean = round(float(found.mean()), 3) if len(found) else None
        return Verdict(len(truth.names), len(found), len(entries) - len(found), sum(truth.fell), mean)
