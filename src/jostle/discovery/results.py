"""What learning from a move gives back."""

from dataclasses import dataclass

from jostle.runtime.arrays import Mask, Transform


@dataclass(frozen=True, eq=False)
class Sighting:
    """One object in one frame."""

    frame: int
    """The frame's number in its input."""
    source: str
    mask: Mask
    T_camera_object: Transform | None
    """None where the object's turn since its first view is not known, as for a plain can."""


@dataclass(frozen=True, eq=False)
class LearnedObject:
    """An object that moved, and the frames that showed it from its first move on."""

    name: str
    new: bool
    """False if it joined an entry that the library already had."""
    sightings: tuple[Sighting, ...]
