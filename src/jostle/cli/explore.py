"""`jostle explore`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jostle.cli import options
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import complain, print_json, print_table, tell
from jostle.runtime.batch import Batch
from jostle.runtime.workers import Processes, open_workers

if TYPE_CHECKING:
    from jostle.demo.truth import Referee
    from jostle.report.records import Record
    from jostle.robot.events import Exploration, Listener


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
    episodes: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=1_000_000,
            metavar="N",
            help="Simulate N tables from --seed on, each into its own library.",
        ),
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    bop: options.Bop = False,
    rerun: options.Rerun = None,
    as_json: options.Json = False,
    seed: options.Seed = 0,
) -> None:
    """Let a robot push the things on its table, and learn each from all sides."""
    if robot_name != "sim" and (objects is not None or renderer is Renderer.MUJOCO or episodes):
        raise typer.BadParameter("--objects, --renderer and --episodes go with --robot sim")
    if (jobs or scheduler) and not episodes:
        raise typer.BadParameter("--jobs and --scheduler go with --episodes N")
    if rerun and episodes:
        raise typer.BadParameter("--rerun shows one episode: leave out --episodes, and give its --seed")
    options.check_bop(bop, out)
    prepare_process()
    from jostle.demo.episodes import Episode, run_episodes, simulated
    from jostle.library import Library
    from jostle.report.narration import Narrator
    from jostle.report.outputs import Wanted
    from jostle.report.reporters import reporters
    from jostle.robot import exploring
    from jostle.robot.loading import load_robot
    from jostle.robot.stages import Stages
    from jostle.sim.scans import load_scans

    scans, mujoco = None if objects is None else load_scans(objects), renderer is Renderer.MUJOCO
    wanted, stages = Wanted(out, bop, rerun), Stages(max_pushes=max_pushes)
    if episodes:
        with (
            Library(library_path, create=False)
            if only_recognise or library_path.exists()
            else Library() as start
        ):
            episode = Episode(start.as_bytes(), scans, mujoco, only_recognise, stages, wanted)
        with open_workers(jobs, scheduler, Processes) as workers:
            batch = Batch(complain, workers)
            _print_episodes(run_episodes(episode, range(seed, seed + episodes), library_path, batch), as_json)
        raise typer.Exit(1 if batch.problems else 0)
    robot, referee = simulated(scans, mujoco, seed) if robot_name == "sim" else (load_robot(robot_name), None)
    narrator, run = Narrator(tell), exploring.recognise if only_recognise else exploring.explore
    listeners: list[Listener] = [each for each in (referee, narrator) if each]
    with (
        Library(library_path, create=not only_recognise) as library,
        reporters(wanted, library, tell) as others,
    ):
        try:
            run(robot, library, listeners=listeners + others, stages=stages, seed=seed)
        finally:  # What was learned before an error is a result too.
            if narrator.exploration is not None:
                _print_result(narrator.exploration, referee, as_json)


def _print_episodes(records: Iterable[Record], as_json: bool) -> None:
    from jostle.report.narration import episodes_table

    if as_json:
        for record in records:
            print_json(record)
    else:
        print_table(episodes_table(list(records)))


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
