"""`jostle find`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jostle.cli import options
from jostle.cli.inputs import open_named
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import complain, print_json, print_line, print_table, tell
from jostle.runtime.batch import Batch
from jostle.runtime.workers import open_workers

if TYPE_CHECKING:
    from jostle.report.records import Record

_FRAMES, _LIVE_FRAMES = 300, 15
"""In one table. The next starts anew, so a long video takes no memory and a camera is heard from."""


def find(
    library_path: options.LibraryPath,
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT", readable=False, help="Pictures, folders, recordings, videos, bags or a camera."
        ),
    ],
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="SCORE", help="The least score to report.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Report only this object. May be repeated.")
    ] = None,
    explain: Annotated[
        str | None, typer.Option(metavar="NAME", help="Show at which stage this object is lost.")
    ] = None,
    each: Annotated[
        bool, typer.Option("--each", help="Search every frame of a video, and follow nothing.")
    ] = False,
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
    seed: Annotated[
        int, typer.Option(metavar="N", help="Has no effect: a search draws nothing at random.")
    ] = 0,
) -> None:
    """Find every learned object, and every copy of it."""
    options.check_bop(bop, out)
    prepare_process()
    from jostle.library import Library
    from jostle.library.searching import Query, search_inputs
    from jostle.report.found import Findings
    from jostle.report.outputs import Outputs, Wanted

    with Library(library_path, create=False) as library:
        if not library.names:
            tell(f"{library_path} holds no objects yet. Add some with `jostle learn`.")
        inputs = open_named(paths, camera, depth, right, baseline, frames)
        with (
            open_workers(1 if inputs.live else jobs, scheduler) as workers,
            Outputs(Wanted(out, bop, rerun), library, inputs.files, tell) as outputs,
        ):
            batch, findings = Batch(complain, workers), Findings(library, outputs.page)
            searches = search_inputs(library, inputs, Query(min_score, only, explain, each), batch)
            records = findings.records(outputs.passing(searches), workers.jobs)
            if as_json:
                for record in records:
                    print_json(record)
            else:
                while table := list(islice(records, _LIVE_FRAMES if inputs.live else _FRAMES)):
                    _print_searches(table)
            outputs.write_page(f"Objects of {library_path.name}", [findings.section()], batch.problems)
    raise typer.Exit(1 if batch.problems else 0)


def _print_searches(records: Sequence[Record]) -> None:
    from jostle.report.tables import searches_table, stages_table, verdict

    print_table(searches_table(records))
    for record in records:
        if explanation := record.get("explanation"):
            print()
            print_line(f"{record['image']}, frame {record['frame']}: {verdict(explanation)}")
            print_table(stages_table(explanation))
