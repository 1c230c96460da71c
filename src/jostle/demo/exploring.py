"""The humanoid learns a table of groceries and a hinged tool, and recognises them in a new arrangement."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from jostle.demo.poster import Photographer, poster
from jostle.demo.truth import Referee, Verdict
from jostle.formats.pictures import encode_picture
from jostle.library import Library
from jostle.report.explored import Journal
from jostle.report.narration import Narrator
from jostle.report.page import Card, Page, Section, embedded
from jostle.robot.events import Exploration
from jostle.robot.exploring import explore, recognise
from jostle.robot.stages import Stages
from jostle.sim.gadgets import gadgets
from jostle.sim.groceries import groceries
from jostle.sim.humanoid import Humanoid
from jostle.sim.scenes import arrange
from jostle.sim.tabletop import Tabletop

_GROCERIES = 6
"""The first of the groceries: two look-alike boxes, a can, a bottle, a plain ball and a large box."""

_ARRANGEMENTS = 4

_NO_OBJECT = "no object"


@dataclass(frozen=True)
class Score:
    pushes: int
    truth: Verdict
    recognised: int
    """Objects of the new arrangement that got the name under which they were learned."""
    misnamed: int
    joints: int

    @property
    def summary(self) -> str:
        return (
            f"Pushes: {self.pushes}. {self.truth.summary} Recognised {self.recognised} of "
            f"{self.truth.objects} in a new arrangement; wrong names: {self.misnamed}. "
            f"Joints found: {self.joints}."
        )


def run_demo(out: Path, seed: int, max_pushes: int, tell: Callable[[str], None]) -> tuple[Score, Path]:
    """Write the library and the report under `out`. Returns the score and the report's path."""
    things = [*groceries()[:_GROCERIES], gadgets()[0]]
    page, first, stages = Page(out), Humanoid(things, seed), Stages(max_pushes=max_pushes)
    second, photographer = _in_sight_again(first, seed), Photographer(first)
    learning, naming, referees = Journal(), Journal(), (Referee(first.truth), Referee(second.truth))
    with Library(out / "demo-robot.jostle") as library:
        library.remove(*library.names)
        tell(f"A simulated humanoid explores {len(things)} things that it has never seen.")
        listeners = referees[0], learning, photographer, Narrator(tell)
        learned = explore(photographer.robot, library, listeners=listeners, stages=stages, seed=seed)
        named = Exploration(0, (), 0)
        if library.names:
            tell("The same things are put elsewhere, under other light.")
            again = referees[1], naming, Narrator(tell)
            named = recognise(second.robot, library, listeners=again, stages=stages, seed=seed)
        was, now = _true_names(learned, referees[0]), _true_names(named, referees[1])
        meanings = {entry.name: was[entry.thing] for entry in learned.objects}
        right = {e.thing for e in named.objects if meanings.get(e.name) == now[e.thing] != _NO_OBJECT}
        verdict = referees[0].verdict(learned)
        joints = sum(len(entry.articulation.joints) for entry in learned.objects if entry.articulation)
        score = Score(learned.pushes, verdict, len({now[t] for t in right}), len(now) - len(right), joints)
        remarks = {thing: f"{name}: {'right' if thing in right else 'wrong'}" for thing, name in now.items()}
        overview = poster(photographer.pictures, naming.last_picture(), library)
        (out / "overview.jpg").write_bytes(encode_picture(overview, ".jpg"))
        sections = [
            Section("In the simulator", score.summary, [Card("", [embedded(overview)])], "rows"),
            learning.objects(library, was),
            *learning.joints(),
            replace(
                naming.names("Recognition", remarks),
                summary="In other places, all in sight, and under other light.",
            ),
            learning.pushes("Pushes to learn"),
            naming.pushes("Pushes to recognise"),
        ]
    return score, page.write("jostle demo: a robot learns a table by pushing", sections)


def _in_sight_again(humanoid: Humanoid, seed: int) -> Humanoid:
    """Of some new arrangements, the one that hides least: the robot does not search behind what it knows."""

    def least_visible(seed: int) -> float:
        eye = humanoid.world.T_world_site("left eye")
        table = Tabletop(arrange(humanoid.meshes, seed).objects, (), T_world_camera=eye)
        return min(map(table.visible_share, range(len(table.objects))))

    return humanoid.rearranged(max(range(seed + 1, seed + 1 + _ARRANGEMENTS), key=least_visible))


def _true_names(exploration: Exploration, referee: Referee) -> dict[int, str]:
    return {entry.thing: referee.true_name(entry.sightings) or _NO_OBJECT for entry in exploration.objects}
