"""`jostle record`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from jostle.cli import options
from jostle.cli.inputs import open_named
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import complain, print_json, tell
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
    from jostle.formats.recording import Encoded, Recorder

    batch, recorder = Batch(complain, jobs), Recorder(folder)
    inputs = open_named([path], camera, depth, right, baseline, frames)
    encode = partial(Encoded.of, suffix=".jpg" if jpeg else ".png")
    for frame in batch.map(encode, inputs, "Recording", inputs.total):
        recorder.add(frame)
    if as_json:
        print_json({"recording": str(folder), "frames": recorder.count})
    elif recorder.count:
        tell(f"Wrote frames 0 to {recorder.count - 1} to {folder}")
    raise typer.Exit(1 if batch.problems else 0)
