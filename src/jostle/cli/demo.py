"""`jostle demo`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from jostle.cli import options
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import complain, print_json, print_line, tell
from jostle.runtime.batch import Batch


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("out/demo"),
    as_json: options.Json = False,
    seed: options.Seed = 0,
) -> None:
    """Learn generated packages from one picture each, find them with their poses, and write a report."""
    prepare_process()
    from jostle.demo.run import run_demo

    score, report = run_demo(out, seed, Batch(complain))
    if as_json:
        print_json(asdict(score))
    else:
        print_line(score.summary)
    tell(f"Wrote {report}")
