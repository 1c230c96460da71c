"""The stages of recognition, and their settings."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from jostle.recognition.marks import Marking
from jostle.recognition.matching import Search
from jostle.recognition.naming.appearance import Appearance
from jostle.recognition.naming.namer import Namer
from jostle.recognition.quantised import QuantisedSearch
from jostle.recognition.scene import Looking
from jostle.recognition.solids import SolidCheck
from jostle.recognition.verification import DenseCheck, Verifier
from jostle.recognition.votes import Bins
from jostle.recognition.warps import WarpedViews, Warps
from jostle.sensing.descriptors import Descriptor, GradientHistograms

_MODEL_REVISION = 1
"""Goes up whenever the same view and settings give a model that an older one cannot stand in for."""


@dataclass(frozen=True)
class Settings:
    descriptor: Descriptor = field(default_factory=GradientHistograms)
    warps: Warps = field(default_factory=WarpedViews)
    search: Search = field(default_factory=QuantisedSearch)
    looking: Looking = field(default_factory=Looking)
    bins: Bins = field(default_factory=Bins)
    verifier: Verifier = field(default_factory=DenseCheck)
    marking: Marking | None = field(default_factory=Marking)
    """With None, views with depth are searched for as flat pictures alone."""
    solids: SolidCheck = field(default_factory=SolidCheck)
    min_score: float = 0.5
    naming: Namer[Any] = field(default_factory=Appearance)

    @property
    def fingerprint(self) -> str:
        """Differs between settings whose view models cannot be mixed."""
        marks = self.marking and (self.marking.learned, self.marking.search.fingerprint)
        return f"{_MODEL_REVISION} {self.descriptor} {self.warps} {self.search.fingerprint} {marks}"
