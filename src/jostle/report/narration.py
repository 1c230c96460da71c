"""An exploration in words: a line for each push while it runs, and a record at its end."""

from collections.abc import Callable, Sequence

from jostle.report.records import Record, joint_records
from jostle.report.tables import Table
from jostle.robot.events import (
    Asked,
    Event,
    Exploration,
    Finished,
    Jointed,
    Learned,
    Observed,
    Pushed,
    Recognised,
    Waiting,
)

_REQUESTS = {
    "left": "Show the left side of {}: turn it anticlockwise, seen from above, by about 60°.",
    "right": "Show the right side of {}: turn it clockwise, seen from above, by about 60°.",
    "back": "Show the back of {}.",
    "next": "Show the next side of {}: turn it on by about 60°, always the same way.",
    "underside": "Show the underside of {}: turn it over.",
    None: "{} is done. Move another thing, or end the run.",
}


class Narrator:
    """A listener. `exploration` is there once the run has ended, in whatever way."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self.exploration: Exploration | None = None
        self._tell = tell
        self._push: Pushed | None = None

    def __call__(self, event: Event) -> None:
        match event:
            case Pushed():
                self._push = event
            case Observed(moved=moved) if push := self._push:
                result = "moved" if push.thing in moved else "did not move"
                self._tell(f"Push {push.number}: thing {push.thing} {result}.")
                self._push = None
            case Asked():
                self._tell(_request(event))
            case Waiting():
                self._tell("Waiting: something reaches into the picture. Take your hand out of it.")
            case Learned(object=entry):
                self._tell(f"  {entry.name}: view {entry.views}, {entry.coverage:.0%} covered.")
            case Jointed(articulation=found):
                self._tell(f"  Thing {event.thing} is one object with a {found.joints[0].type} joint.")
            case Recognised(matches=(best, *_)):
                self._tell(f"  Thing {event.thing} is most like {best.name} ({best.score:.2f}).")
            case Finished():
                self.exploration = event.exploration


def _request(asked: Asked) -> str:
    if asked.object is None:
        return "Move or turn a thing that is wholly in view, then take your hand out of the picture."
    return _REQUESTS[asked.side].format(asked.object.name)


def exploration_record(exploration: Exploration) -> Record:
    objects = [
        {"name": entry.name, "views": entry.views, "new": entry.new, "coverage": round(entry.coverage, 2)}
        | {"joints": joint_records(entry.articulation)}
        for entry in exploration.objects
    ]
    return {"pushes": exploration.pushes, "objects": objects, "immovable": exploration.immovable}


def explored_table(exploration: Exploration) -> Table:
    rows = [
        (o.name, "new" if o.new else "known", o.views, f"{o.coverage:.0%}", ", ".join(kinds) or "-")
        for o in exploration.objects
        for kinds in [[joint["type"] for joint in joint_records(o.articulation)]]
    ]
    return Table(("Object", "Status", "Views", "Covered", "Joints"), rows)


def episodes_table(records: Sequence[Record]) -> Table:
    keys = "objects", "discovered", "phantoms", "fell"
    rows = [
        (r["seed"], r["pushes"], *(r["truth"][key] for key in keys), r.get("library", "-")) for r in records
    ]
    return Table(("Seed", "Pushes", *map(str.title, keys), "Library"), rows)
