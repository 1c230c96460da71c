"""What a search of a picture gives back."""

from dataclasses import dataclass

from jostle.runtime.arrays import Pixels, Transform


@dataclass(frozen=True, eq=False)
class Detection:
    """One copy of an object in a picture. Pixels are those of the picture as it was given."""

    name: str
    score: float
    """From 0 to 1, from comparing the place with this object alone: it means the same in every library."""
    box: tuple[float, float, float, float]
    """x0, y0, x1, y1 of the outline, cut to the picture."""
    outline: Pixels
    """Hidden parts included."""
    T_camera_object: Transform | None = None
    T_world_object: Transform | None = None
    track: int | None = None
    """From 1: the same for this copy from frame to frame. None unless it was followed."""


@dataclass(frozen=True)
class Stage:
    """How one object fared in one stage of a search."""

    name: str
    count: int
    """How many corners, matches, places or detections came out of it."""
    note: str
    """One sentence for the user."""


@dataclass(frozen=True)
class Explanation:
    """The stages of a search for one object, in order."""

    name: str
    stages: tuple[Stage, ...]

    @property
    def lost_at(self) -> str | None:
        """The first stage that left nothing, or None if the object was found."""
        return next((stage.name for stage in self.stages if stage.count == 0), None)
