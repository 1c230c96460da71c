"""`jostle explore`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jostle.cli import options
from jostle.cli.inputs import open_named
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
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="[INPUT]",
            readable=False,
            help="With --robot hand: a camera, a video or a recording. camera:0 by default.",
        ),
    ] = None,
    robot_name: Annotated[
        str,
        typer.Option("--robot", metavar="sim|hand|package.module:factory", help="The robot that explores."),
    ] = "sim",
    objects: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Put five to ten of these scans on the simulated table."),
    ] = None,
    jointed: Annotated[
        bool, typer.Option("--jointed", help="Put a hinged tool and a half-open drawer on that table too.")
    ] = False,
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
    camera: options.Camera = None,
    depth: options.Depth = None,
    right: options.Right = None,
    baseline: options.Baseline = None,
    frames: options.Frames = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    bop: options.Bop = False,
    rerun: options.Rerun = None,
    as_json: options.Json = False,
    seed: options.Seed = 0,
) -> None:
    """Let a robot or a person move the things on a table, and learn each from all sides."""
    if robot_name != "sim" and (objects is not None or jointed or renderer is Renderer.MUJOCO or episodes):
        raise typer.BadParameter("--objects, --jointed, --renderer and --episodes go with --robot sim")
    if robot_name != "hand" and any((path, camera, depth, right, baseline, frames)):
        raise typer.BadParameter("INPUT and the options that describe it go with --robot hand")
    if robot_name == "hand" and only_recognise:
        raise typer.BadParameter("--recognise needs a robot. To name what a camera sees, use jostle find")
    if (jobs or scheduler) and not episodes:
        raise typer.BadParameter("--jobs and --scheduler go with --episodes N")
    if rerun and episodes:
        raise typer.BadParameter("--rerun shows one episode: leave out --episodes, and give its --seed")
    options.check_bop(bop, out)
    prepare_process()
    from jostle.demo.episodes import Episode, Simulation, run_episodes
    from jostle.formats.frames import read_frame
    from jostle.library import Library
    from jostle.report.narration import Narrator
    from jostle.report.outputs import Wanted
    from jostle.report.reporters import reporters
    from jostle.robot import exploring
    from jostle.robot.hand.watching import Hand
    from jostle.robot.loading import load_robot
    from jostle.robot.stages import Stages
    from jostle.sim.scans import load_scans

    table = Simulation(None if objects is None else load_scans(objects), jointed, renderer is Renderer.MUJOCO)
    wanted, stages = Wanted(out, bop, rerun), Stages(max_pushes=max_pushes)
    if episodes:
        with (
            Library(library_path, create=False)
            if only_recognise or library_path.exists()
            else Library() as start
        ):
            episode = Episode(start.as_bytes(), table, only_recognise, stages, wanted)
        with open_workers(jobs, scheduler, Processes) as workers:
            batch = Batch(complain, workers)
            _print_episodes(run_episodes(episode, range(seed, seed + episodes), library_path, batch), as_json)
        raise typer.Exit(1 if batch.problems else 0)
    run, referee, files = exploring.recognise if only_recognise else exploring.explore, None, []
    if robot_name == "hand":
        inputs = open_named([path or Path("camera:0")], camera, depth, right, baseline, frames).complete()
        start_run, files = partial(exploring.explore, Hand(map(read_frame, inputs))), inputs.files
    elif robot_name == "sim":
        robot, referee = table.build(seed)
        start_run = partial(run, robot)
    else:
        start_run = partial(run, load_robot(robot_name))
    narrator = Narrator(tell)
    listeners: list[Listener] = [each for each in (referee, narrator) if each]
    with (
        Library(library_path, create=not only_recognise) as library,
        reporters(wanted, library, tell, files) as others,
    ):
        try:
            start_run(library, listeners=listeners + others, stages=stages, seed=seed)
        finally:  # What was learned before an error is a result too.
            if narrator.exploration is not None:
                _print_result(narrator.exploration, referee, as_json)
    if robot_name == "hand" and narrator.exploration is not None and not narrator.exploration.objects:
        tell(
            "Nothing was learned. A move counts between two still scenes of half a second with no hand in "
            "them, and the thing must be clear of the picture's edge."
        )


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
