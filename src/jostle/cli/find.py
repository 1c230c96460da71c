"""`jostle find`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jostle.cli import options
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import complain, print_json, print_line, print_table, tell
from jostle.runtime.batch import Batch

if TYPE_CHECKING:
    from jostle.report.records import Record


def find(
    library_path: options.LibraryPath,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT", readable=False, help="Pictures, folders, recordings or videos."),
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
    camera: options.Camera = None,
    depth: options.Depth = None,
    right: options.Right = None,
    baseline: options.Baseline = None,
    frames: options.Frames = None,
    out: options.Out = None,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    seed: Annotated[
        int, typer.Option(metavar="N", help="Has no effect: a search draws nothing at random.")
    ] = 0,
) -> None:
    """Find every learned object, and every copy of it."""
    prepare_process()
    from jostle.formats.frames import open_inputs
    from jostle.library import Library
    from jostle.library.searching import Query
    from jostle.report.found import Findings
    from jostle.report.page import Page

    batch = Batch(complain, jobs)
    with Library(library_path, create=False) as library:
        if not library.names:
            tell(f"{library_path} holds no objects yet. Add some with `jostle learn`.")
        inputs = open_inputs(
            paths, camera=camera, depth=depth or (), right=right or (), baseline=baseline, frames=frames
        )
        page = None if out is None else Page(out, [library_path, *inputs.files])
        findings = Findings(library, page)
        records = findings.search(inputs, Query(min_score, only, explain), batch)
        if as_json:
            for record in records:
                print_json(record)
        else:
            _print_searches(list(records))
    if page is not None:
        title = f"Objects of {library_path.name}"
        tell(f"Wrote {page.write(title, [findings.section()], batch.problems)}")
    raise typer.Exit(1 if batch.problems else 0)


def _print_searches(records: Sequence[Record]) -> None:
    from jostle.report.tables import searches_table, stages_table, verdict

    if records:
        print_table(searches_table(records))
    for record in records:
        if explanation := record.get("explanation"):
            print()
            print_line(f"{record['image']}, frame {record['frame']}: {verdict(explanation)}")
            print_table(stages_table(explanation))
