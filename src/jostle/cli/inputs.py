"""The inputs that a command's arguments name."""

from __future__ import annotations

import signal
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from jostle.cli.terminal import complain, tell

if TYPE_CHECKING:
    from jostle.formats.frames import Inputs


def open_named(
    paths: Sequence[Path],
    camera: Sequence[str] | None,
    depth: Sequence[Path] | None,
    right: Sequence[Path] | None,
    baseline: float | None,
    frames: range | None,
) -> Inputs:
    """The first Ctrl-C ends a live camera as a file would end, so the command still gives its results."""
    from jostle.formats.frames import open_inputs

    inputs = open_inputs(
        paths, camera=camera, depth=depth or (), right=right or (), baseline=baseline, frames=frames
    )
    if not inputs.files:  # Before any output is opened, so that a mistyped name replaces no earlier results.
        for error in inputs.parts:
            complain(str(error))
        raise typer.Exit(1)

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for live in inputs.live:
            live.stop.set()

    if inputs.live:
        signal.signal(signal.SIGINT, stop)
        tell("Press Ctrl-C to finish.")
    return inputs
