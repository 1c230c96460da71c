"""The stages of the explore loop, and the paper's choice of them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

from jostle.robot.blind_spots import BlindSpotSettings
from jostle.robot.hand.settings import HandSettings
from jostle.robot.jointing import JointingSettings
from jostle.robot.kinship import Kinship
from jostle.robot.learning import LearningSettings
from jostle.robot.looking import LookingSettings
from jostle.robot.memory import MemorySettings
from jostle.robot.planning import CentralPlanner, Planner
from jostle.robot.pushing import PushSettings
from jostle.robot.recognising import RecognitionSettings
from jostle.robot.turning import TurningPlanner
from jostle.segmentation.dense import DenseMethod
from jostle.segmentation.method import Method


@dataclass(frozen=True)
class Stages:
    method: Method[Any] = field(default_factory=DenseMethod)
    looking: LookingSettings = field(default_factory=LookingSettings)
    memory: MemorySettings = field(default_factory=MemorySettings)
    blind_spots: BlindSpotSettings | None = field(default_factory=BlindSpotSettings)
    """With None, nothing is pushed to see what is behind it."""
    jointing: JointingSettings | None = field(default_factory=JointingSettings)
    """With None, parts that move differently are two objects."""
    planner: Planner = field(default_factory=TurningPlanner)
    pushing: PushSettings = field(default_factory=PushSettings)
    learning: LearningSettings = field(default_factory=LearningSettings)
    recognition: RecognitionSettings = field(default_factory=RecognitionSettings)
    hand: HandSettings = field(default_factory=HandSettings)
    max_failures: int = 3
    """Pushes in a row that do not move a thing, after which it is left alone until it does move."""
    max_pushes: int = 200
    """For one run."""

    @classmethod
    def of_the_paper(cls) -> Stages:
        """Its naming is the library's: `Settings(naming=WordsAndHues())`."""
        from jostle.segmentation.sparse import SparseMethod

        return cls(
            method=SparseMethod(),
            looking=LookingSettings(border=0.5, follow=1.0),
            memory=MemorySettings(kinship=Kinship.by_motion_alone(), completion=None, finding=None),
            blind_spots=None,
            jointing=None,
            planner=CentralPlanner(),
            learning=LearningSettings(coverage=math.inf, max_pushes=20, min_turn=0.0),
            recognition=RecognitionSettings(sure_score=math.inf, fading=0.0),
        )
