"""`jostle segment`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from jostle.cli import options
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import complain, print_json, print_table, tell
from jostle.runtime.batch import Batch


def segment(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT", readable=False, help="RGB-D or stereo frames, or recordings of them."
        ),
    ],
    each: Annotated[bool, typer.Option("--each", help="Treat the frames as unrelated.")] = False,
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
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    seed: options.Seed = 0,
) -> None:
    """Cut out the objects of one frame. With two or more, also tell what moved, and how."""
    prepare_process()
    from jostle.formats.frames import open_inputs
    from jostle.library import Library
    from jostle.report.page import Page
    from jostle.report.segmented import Segmenter
    from jostle.report.segments import objects_table

    batch = Batch(complain, jobs)
    with nullcontext() if library_path is None else Library(library_path, create=False) as library:
        inputs = open_inputs(
            paths, camera=camera, depth=depth or (), right=right or (), baseline=baseline, frames=frames
        )
        page = None if out is None else Page(out, [*filter(None, [library_path]), *inputs.files])
        segmenter = Segmenter(library, page, batch, seed)
        document = segmenter.each(inputs) if each else segmenter.together(inputs.complete())
    if as_json:
        print_json(document)
    elif document["objects"]:
        print_table(objects_table(document["objects"]))
    elif document["frames"]:
        tell(
            "No objects were found. If there are some, check that the depth is not all holes, "
            'and its unit: "depth_units_per_m" in camera.json.'
        )
    if page is not None:
        tell(f"Wrote {page.write('Segmentation', segmenter.sections(), batch.problems)}")
    raise typer.Exit(1 if batch.problems else 0)
