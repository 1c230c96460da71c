"""`jostle joints`."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from jostle.cli import options
from jostle.cli.inputs import open_named
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import complain, print_json, print_table, tell
from jostle.runtime.batch import Batch


def joints(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT", readable=False, help="A video, a few photos, or RGB-D or stereo frames."
        ),
    ],
    box: Annotated[
        options.Box | None,
        typer.Option(
            parser=options.parse_box, metavar="x0,y0,x1,y1", help="Around the object in the first frame."
        ),
    ] = None,
    links: Annotated[
        Path | None,
        typer.Option(
            metavar="LABELS.png", readable=False, help="The first frame with each link in a colour, on black."
        ),
    ] = None,
    size: Annotated[
        float | None,
        typer.Option(
            metavar="METRES",
            callback=options.check_width,
            help="The object's longest side, if there is no depth.",
        ),
    ] = None,
    camera: options.Camera = None,
    depth: options.Depth = None,
    right: options.Right = None,
    baseline: options.Baseline = None,
    frames: options.Frames = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write model.urdf, model.xml and report.html here.")
    ] = None,
    rerun: options.Rerun = None,
    as_json: options.Json = False,
    seed: options.Seed = 0,
) -> None:
    """Find an object's links and the joints between them, from how they move."""
    prepare_process()
    from jostle.articulation.inferring import check_length, infer_joints
    from jostle.formats.frames import Inputs, read_frame, read_masked_frame
    from jostle.formats.pictures import read_labels
    from jostle.report.jointed import joints_table, write_results
    from jostle.report.page import Page
    from jostle.report.reel import Reel
    from jostle.report.viewer import Viewer
    from jostle.report.viewer_joints import show_joints
    from jostle.runtime.limits import MAX_JOINT_FRAMES
    from jostle.runtime.progress import with_progress

    batch = Batch(complain)
    inputs = open_named(paths, camera, depth, right, baseline, frames).complete(batch.refuse)
    check_length(inputs.at_least(MAX_JOINT_FRAMES + 1))
    labels = None if links is None else read_labels(links)
    page, reel = None if out is None else Page(out, [*filter(None, [links]), *inputs.files]), Reel()
    viewer = None if rerun is None else Viewer(rerun)
    if viewer is not None and inputs.live:  # Its frames are needed again.
        inputs = Inputs(list(inputs))
    seen = with_progress(map(read_masked_frame, inputs), "Watching", inputs.total)
    found = infer_joints(
        seen if page is None else reel.watching(seen),
        box=None if box is None else astuple(box),
        links=labels,
        size=size,
        seed=seed,
    )
    if as_json:
        print_json(found.as_json())
    elif found.joints:
        print_table(joints_table(found))
    if not found.joints:
        tell(f"No joints were found. {found.reason}")
    if page is not None:
        tell(f"Wrote {write_results(page, found, reel)}")
    if viewer is not None:
        with viewer:
            show_joints(viewer, found, map(read_frame, inputs))
    raise typer.Exit(1 if batch.problems else 0)
