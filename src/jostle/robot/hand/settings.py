"""The thresholds for a person's hand."""

import math
from dataclasses import dataclass, field
from typing import Any

from jostle.discovery.moments import MomentSettings
from jostle.segmentation.method import Method
from jostle.segmentation.plain import PlainMethod
from jostle.segmentation.plain.finders import OneAtATime


@dataclass(frozen=True)
class HandSettings:
    moments: MomentSettings = field(default_factory=MomentSettings)
    without_depth: Method[Any] = field(default_factory=lambda: PlainMethod(OneAtATime()))
    """With depth, the method is that of the other stages."""
    min_changed: float = 0.4
    """Share of a hypothesis that must look different, for the hand to have done it."""
    min_area: float = 0.001
    """Share of the picture: about 18 px square at 640×480. Less is more often a scrap than an object."""
    min_contact: float = 0.15
    """Share of a piece's outline that runs along the thing that it belongs to."""
    max_growth: float = 4.0
    """Factor between the areas of one thing before and after it is turned over."""
    max_stretch: float = 1.6
    """The same between its lengths, where there is depth."""
    same_look: float = 0.8
    """Correlation of two thumbnails, above which a view with no pose shows no new side."""
    seen_within: float = math.radians(40)
    """A side that was seen from this near is not asked for."""
    patience: int = 3
    """Moves in a row that show nothing new, after which a thing is taken to look alike all round."""
