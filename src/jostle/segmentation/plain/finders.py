"""Two ways from a pair of photos, and the matches that moved in them, to bodies."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from jostle.runtime.arrays import Array
from jostle.segmentation.plain.blobs import BlobSettings, plain_bodies
from jostle.segmentation.plain.bodies import BodySettings, printed_bodies, without_parts
from jostle.segmentation.plain.sides import Body, Side


class Finder(Protocol):
    @property
    def bodies(self) -> BodySettings: ...

    def find(self, first: Side, second: Side, groups: list[Array]) -> list[Body]: ...


@dataclass(frozen=True)
class ByMotion:
    """Each group of matches takes what follows it, so neighbours that both changed stay apart."""

    bodies: BodySettings = field(default_factory=BodySettings)
    blobs: BlobSettings = field(default_factory=BlobSettings)

    def find(self, first: Side, second: Side, groups: list[Array]) -> list[Body]:
        bodies = printed_bodies(first, second, groups, self.bodies)
        taken = np.zeros((2, *first.here.grey.shape), bool)
        for body in bodies:
            taken |= body.masks
        return without_parts(bodies + plain_bodies(first, second, taken, self.blobs), self.bodies)


@dataclass(frozen=True)
class OneAtATime(ByMotion):
    """For things that are moved singly: all that changed in one place is one, with the faces that are new."""

    blobs: BlobSettings = field(default_factory=lambda: BlobSettings(rare=3e-3, gap=9, min_shifted=0.0))

    def find(self, first: Side, second: Side, groups: list[Array]) -> list[Body]:
        if sum(len(group) >= self.bodies.groups.large for group in groups) > 1:
            return ByMotion(self.bodies).find(first, second, groups)
        return plain_bodies(first, second, np.zeros((2, *first.here.grey.shape), bool), self.blobs)
