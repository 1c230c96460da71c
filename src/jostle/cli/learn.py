"""`jostle learn`."""

from __future__ import annotations

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from jostle.cli import options
from jostle.cli.inputs import open_named
from jostle.cli.options import Box, check_width, parse_box
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import complain, print_json, print_table, tell
from jostle.runtime.batch import Batch

_WIDEST_USUAL = 3.0
"""In [m]: a larger width is more likely one in centimetres."""


def learn(
    library_path: options.LibraryPath,
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH",
            readable=False,
            help="A picture is an object, named by its stem. So is each picture in a folder, "
            "where each sub-folder is the views of one.",
        ),
    ],
    moved: Annotated[
        bool, typer.Option("--moved", help="Learn whatever moved between these frames, or in this video.")
    ] = False,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Put all under this name.")
    ] = None,
    box: Annotated[
        Box | None,
        typer.Option(parser=parse_box, metavar="x0,y0,x1,y1", help="Where the object is, in pixels."),
    ] = None,
    width: Annotated[
        float | None,
        typer.Option(callback=check_width, metavar="METRES", help="The width of a flat object, for poses."),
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
    """Learn objects from pictures of them, or from a move. Makes the library if there is none."""
    if moved and (box or width):
        raise typer.BadParameter("--moved finds the outline and the size itself: leave out --box and --width")
    prepare_process()
    from jostle.formats.references import has_frames, list_references
    from jostle.library import Library
    from jostle.library.learning import Hints
    from jostle.report.learned import Lessons
    from jostle.report.page import Page
    from jostle.report.tables import learned_table

    if frames and not moved and not all(map(has_frames, paths)):
        raise typer.BadParameter("--frames goes with --moved, a video, a bag, a camera or a recording")
    if moved:
        inputs = open_named(paths, camera, depth, right, baseline, frames).complete()
        batch = Batch(complain, 1 if inputs.live else jobs)
        files = inputs.files
    else:
        batch = Batch(complain, jobs)
        references = list(
            batch.sift(list_references(paths, camera, depth or (), right or (), baseline, frames))
        )
        files = [reference.shot.path for reference in references]
    if not files:
        raise typer.Exit(1)
    with Library(library_path) as library:
        page = None if out is None else Page(out, [library_path, *files])
        lessons = Lessons(library, batch)
        if moved:
            lessons.from_move(inputs, name, seed)
        else:
            lessons.from_references(references, Hints(name, astuple(box) if box else None, width))
        for remark in batch.remarks:
            tell(remark)
        if width and width > _WIDEST_USUAL:
            tell(f"--width is in metres, so this is {width:g} m wide. To correct that, learn it again.")
        objects = lessons.records()
        if as_json:
            print_json({"objects": objects})
        elif objects:
            print_table(learned_table(objects))
        if moved and not objects:
            tell("Nothing moved between the frames, so nothing was learned.")
        if page is not None:
            title = f"Objects of {library_path.name}"
            tell(f"Wrote {page.write(title, [lessons.section(page)], batch.problems)}")
    raise typer.Exit(1 if batch.problems else 0)
