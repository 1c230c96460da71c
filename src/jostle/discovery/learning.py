"""Learning whatever moved between frames."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from jostle.discovery.results import LearnedObject
from jostle.sensing.frame import Frame

if TYPE_CHECKING:
    from jostle.library import Library


def learn_moved(
    library: Library, frames: Iterable[Frame], name: str | None = None, seed: int = 0
) -> list[LearnedObject]:
    """Add to `library` every rigid body that moved between neighbouring RGB-D `frames`."""
    raise NotImplementedError
