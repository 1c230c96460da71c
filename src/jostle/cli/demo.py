"""`jostle demo`."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from jostle.cli import options
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import complain, print_json, print_line, tell
from jostle.runtime.batch import Batch


class Show(StrEnum):
    EXPLORE = "explore"
    FIND = "find"


def demo(
    show: Annotated[
        Show,
        typer.Argument(help="find: learn packages from one picture each, and find them with their poses."),
    ] = Show.EXPLORE,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("out/demo"),
    max_pushes: Annotated[int, typer.Option(min=0, metavar="N", help="At most, on each table.")] = 80,
    as_json: options.Json = False,
    seed: options.Seed = 0,
) -> None:
    """Watch a simulated robot learn a table of groceries by pushing, and recognise them again."""
    prepare_process()
    from jostle.demo import exploring, finding

    score, report = (
        exploring.run_demo(out, seed, max_pushes, tell)
        if show is Show.EXPLORE
        else finding.run_demo(out, seed, Batch(complain))
    )
    if as_json:
        print_json(asdict(score))
    else:
        print_line(score.summary)
    tell(f"Wrote {report}")
