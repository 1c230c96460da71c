"""`jostle record`."""

from pathlib import Path
from typing import Annotated

import typer

from jostle.cli import options
from jostle.cli.inputs import open_named, save
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import complain, print_json
from jostle.runtime.batch import Batch


def record(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT", readable=False, help="A camera, a bag, a video, a data set's folder or pictures."
        ),
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    jpeg: Annotated[
        bool, typer.Option("--jpeg", help="Save colour as JPEG: smaller, and faster than PNG.")
    ] = False,
    camera: options.Camera = None,
    depth: options.Depth = None,
    right: options.Right = None,
    baseline: options.Baseline = None,
    frames: options.Frames = None,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
) -> None:
    """Save any input as a plain recording: pictures, depth, camera.json and poses.jsonl."""
    prepare_process()
    batch = Batch(complain, jobs)
    inputs = open_named([path], camera, depth, right, baseline, frames)
    count = save(inputs.complete(), folder, batch, ".jpg" if jpeg else ".png")
    if as_json:
        print_json({"recording": str(folder), "frames": count})
    raise typer.Exit(1 if batch.problems else 0)
