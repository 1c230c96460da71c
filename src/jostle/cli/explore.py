"""`jostle explore`."""

from __future__ import annotations

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jostle.cli import options
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import print_json, print_table, tell

if TYPE_CHECKING:
    from jostle.demo.truth import Referee
    from jostle.robot.events import Exploration, Listener
    from jostle.robot.protocols import Robot


class Renderer(StrEnum):
    JOSTLE = "jostle"
    MUJOCO = "mujoco"


def explore(
    library_path: options.LibraryPath,
    robot_name: Annotated[
        str, typer.Option("--robot", metavar="sim|package.module:factory", help="The robot that explores.")
    ] = "sim",
    objects: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Put five to ten of these scans on the simulated table."),
    ] = None,
    only_recognise: Annotated[
        bool, typer.Option("--recognise", help="Learn nothing: name the things, and push those in doubt.")
    ] = False,
    max_pushes: Annotated[int, typer.Option(min=0, metavar="N", help="Stop after this many pushes.")] = 200,
    renderer: Annotated[
        Renderer, typer.Option(help="Of the simulator's pictures. MuJoCo's needs OpenGL.")
    ] = Renderer.JOSTLE,
    out: options.Out = None,
    as_json: options.Json = False,
    seed: options.Seed = 0,
) -> None:
    """Let a robot push the things on its table, and learn each from all sides."""
    if robot_name != "sim" and (objects is not None or renderer is Renderer.MUJOCO):
        raise typer.BadParameter("--objects and --renderer go with --robot sim")
    prepare_process()
    from jostle.library import Library
    from jostle.report.explored import Journal
    from jostle.report.narration import Narrator
    from jostle.report.page import Page
    from jostle.robot import exploring
    from jostle.robot.loading import load_robot
    from jostle.robot.stages import Stages

    page, journal = None if out is None else Page(out), Journal()
    robot, referee = (
        _simulated(objects, renderer, seed) if robot_name == "sim" else (load_robot(robot_name), None)
    )
    narrator, run = Narrator(tell), exploring.recognise if only_recognise else exploring.explore
    listeners: list[Listener] = [each for each in (referee, narrator, page and journal) if each]
    with Library(library_path, create=not only_recognise) as library:
        try:
            run(robot, library, listeners=listeners, stages=Stages(max_pushes=max_pushes), seed=seed)
        finally:  # What was learned before an error is a result too.
            if narrator.exploration is not None:
                _print_result(narrator.exploration, referee, as_json)
                if page is not None:
                    tell(f"Wrote {page.write('jostle explore', journal.sections(library))}")


def _simulated(objects: Path | None, renderer: Renderer, seed: int) -> tuple[Robot, Referee]:
    from jostle.demo.truth import Referee
    from jostle.sim.groceries import groceries
    from jostle.sim.humanoid import Humanoid
    from jostle.sim.opengl import MujocoRenderer
    from jostle.sim.rendering import render
    from jostle.sim.scans import load_scans
    from jostle.sim.scenes import pick

    meshes = pick(groceries() if objects is None else load_scans(objects), seed)
    humanoid = Humanoid(meshes, seed, renderer=MujocoRenderer() if renderer is Renderer.MUJOCO else render)
    return humanoid.robot, Referee(humanoid.truth)


def _print_result(exploration: Exploration, referee: Referee | None, as_json: bool) -> None:
    from jostle.report.narration import exploration_record, explored_table

    verdict = None if referee is None else referee.verdict(exploration)
    if as_json:
        print_json(exploration_record(exploration) | ({} if verdict is None else {"truth": asdict(verdict)}))
        return
    if exploration.objects:
        print_table(explored_table(exploration))
    tell(f"Pushes: {exploration.pushes}. Things that would not move: {exploration.immovable}.")
    if verdict is not None:
        tell(verdict.summary)
