"""`jostle segment`."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from jostle.cli import options
from jostle.cli.inputs import open_named
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import complain, print_json, print_table, tell
from jostle.runtime.batch import Batch
from jostle.runtime.workers import open_workers


def segment(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT", readable=False, help="Photos, RGB-D or stereo frames, a video or a recording."
        ),
    ],
    each: Annotated[bool, typer.Option("--each", help="Treat the frames as unrelated.")] = False,
    all_frames: Annotated[
        bool,
        typer.Option(
            "--all-frames", help="Of a bag or a film with depth, take all frames, not only the still moments."
        ),
    ] = False,
    library_path: Annotated[
        Path | None,
        typer.Option("--library", metavar="LIBRARY", readable=False, help="Name the objects that it knows."),
    ] = None,
    camera: options.Camera = None,
    depth: options.Depth = None,
    right: options.Right = None,
    baseline: options.Baseline = None,
    frames: options.Frames = None,
    out: options.Out = None,
    bop: options.Bop = False,
    rerun: options.Rerun = None,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
) -> None:
    """Cut out the objects of one frame. With two or more, also tell what moved, and how."""
    options.check_bop(bop, out)
    if scheduler is not None and not each:
        raise typer.BadParameter("--scheduler goes with --each: a sequence is segmented in order")
    prepare_process()
    from jostle.library import Library
    from jostle.report.outputs import Outputs, Wanted
    from jostle.report.segmented import Segmenter

    with nullcontext() if library_path is None else Library(library_path, create=False) as library:
        inputs = open_named(paths, camera, depth, right, baseline, frames)
        if all_frames and inputs.live:
            raise typer.BadParameter("--all-frames would hold a camera's frames without end: record it first")
        if not each:
            inputs.complete()  # Before an output is opened.
        with (
            open_workers(1 if inputs.live else jobs, scheduler) as workers,
            Outputs(Wanted(out, bop, rerun), library, inputs.files, tell) as outputs,
        ):
            batch = Batch(complain, workers)
            segmenter = Segmenter(library, outputs, batch, seed)
            whole = partial(segmenter.together, all_frames=all_frames)
            _print(segmenter.each(inputs) if each else whole(inputs.complete(batch.refuse)), as_json)
            outputs.write_page("Segmentation", segmenter.sections(), batch.problems)
    raise typer.Exit(1 if batch.problems else 0)


def _print(document: dict[str, Any], as_json: bool) -> None:
    from jostle.report.segments import objects_table

    if as_json:
        print_json(document)
    elif document["objects"]:
        print_table(objects_table(document["objects"]))
    elif document["frames"] and document["frames"][0]["T_first_camera"] is None:
        tell("Nothing moved. The frames have no depth, so an object is found only when it moves.")
    elif document["frames"]:
        tell(
            "No objects were found. If there are some, check that the depth is not all holes, "
            'and its unit: "depth_units_per_m" in camera.json.'
        )
