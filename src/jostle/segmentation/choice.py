"""The default method: the one that suits the frames."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jostle.segmentation.dense import DenseMethod
from jostle.segmentation.method import Comparison, Method, Observation
from jostle.segmentation.plain import PlainMethod
from jostle.segmentation.scene import frame_name, no_depth
from jostle.sensing.frame import Frame


@dataclass(frozen=True)
class ByDepth:
    """All frames must have depth, or none: one that lacks it among others is more likely a missing file."""

    with_depth: Method[Any] = field(default_factory=DenseMethod)
    without: Method[Any] = field(default_factory=PlainMethod)

    def observe(self, frame: Frame, rng: np.random.Generator) -> Any:
        return self._for(frame).observe(frame, rng)

    def compare(self, before: Observation, after: Observation, rng: np.random.Generator) -> Comparison[Any]:
        lacking = [seen.frame for seen in (before, after) if seen.frame.depth is None]
        if len(lacking) == 1:
            raise no_depth(frame_name(lacking[0]), "which the other frames have")
        return self._for(after.frame).compare(before, after, rng)

    def _for(self, frame: Frame) -> Method[Any]:
        return self.without if frame.depth is None else self.with_depth
