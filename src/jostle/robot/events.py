"""What the explore loop tells its listeners, in the order in which it happens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from jostle.articulation.results import Articulation
from jostle.discovery.results import LearnedObject
from jostle.recognition.naming.namer import Match
from jostle.recognition.view import View
from jostle.robot.pushing import Outcome, Push
from jostle.runtime.arrays import Array, Mask
from jostle.sensing.frame import Frame

Side: TypeAlias = Literal["left", "right", "back", "underside", "next"]
"""As the camera sees the thing. `next` is for one whose pose is not known: on, the way that it was turned."""


@dataclass(frozen=True, eq=False)
class ExploredObject(LearnedObject):
    """Its `sightings` are the masks that it was learned or recognised from, numbered by their looks."""

    thing: int
    """Its id in the events."""
    views: int
    """In the library, earlier runs included."""
    coverage: float
    """From 0 for one view, to 1 for all the way round."""
    articulation: Articulation | None = None
    """Its links and joints, if the library has any."""


@dataclass(frozen=True, eq=False)
class Exploration:
    pushes: int
    objects: tuple[ExploredObject, ...]
    immovable: int
    """Hypotheses that were given up on, because no push moved them."""


@dataclass(frozen=True, eq=False)
class Observed:
    """A look. One follows every push, and a few more come when the gaze turns."""

    frame: Frame
    """Its `number` counts the looks from 0, and its pose is corrected."""
    labels: Array
    """The id of the thing at each pixel, which it keeps from look to look; 0 for none."""
    moved: tuple[int, ...]
    """Ids."""


@dataclass(frozen=True, eq=False)
class Planned:
    number: int
    """Of the push, from 1."""
    thing: int
    push: Push
    turn: float
    """Expected of the thing, in [rad]."""


@dataclass(frozen=True, eq=False)
class Asked:
    """What `Planned` is for a robot, for a person."""

    number: int
    """Of the move, from 1."""
    object: ExploredObject | None
    """None if any thing will do."""
    side: Side | None
    """To turn to the camera. None if it has shown all, and it is another thing's turn."""


@dataclass(frozen=True, eq=False)
class Waiting:
    """All is still, but something reaches into the picture."""

    frame: Frame


@dataclass(frozen=True, eq=False)
class Pushed:
    """A person's has an empty path, and no forces."""

    number: int
    thing: int
    outcome: Outcome


@dataclass(frozen=True, eq=False)
class Learned:
    """A view is in the library. Should the entry turn out to be another, `Finished` has the last word."""

    object: ExploredObject
    view: View


@dataclass(frozen=True, eq=False)
class Jointed:
    """The parts of a thing have kept to one joint, however they were pushed."""

    thing: int
    articulation: Articulation
    frames: tuple[Frame, ...]
    """The looks that it was fitted to."""


@dataclass(frozen=True, eq=False)
class Recognised:
    """What a thing is taken for, from all that was seen of it so far."""

    thing: int
    pushes: int
    """That it has had."""
    matches: tuple[Match, ...]
    """Best first."""
    frame: Frame
    mask: Mask


@dataclass(frozen=True, eq=False)
class Finished:
    """The last event, also when an error or Ctrl-C ends the run."""

    exploration: Exploration


Event: TypeAlias = Observed | Planned | Asked | Waiting | Pushed | Learned | Jointed | Recognised | Finished
Listener: TypeAlias = Callable[[Event], None]
