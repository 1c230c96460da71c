"""Arguments and options that several commands share, and the parsers of their values."""

import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer


@dataclass(frozen=True)
class Box:
    """Not a tuple, which Typer would take for four arguments."""

    x0: int
    y0: int
    x1: int
    y1: int


def parse_frames(text: str) -> range:
    """`A:B` with both ends included, either of which may be left out, or one number."""
    match = re.fullmatch(r"\s*(\d{0,12})\s*(?::\s*(\d{0,12})\s*)?", text)
    if match is not None and text.strip():
        last = match[1] if match[2] is None else match[2]
        if numbers := range(int(match[1] or 0), int(last) + 1 if last else sys.maxsize):
            return numbers
    raise typer.BadParameter(f"expected A:B with A at most B, such as 10:50, but got {text!r}")


def parse_box(text: str) -> Box:
    try:
        x0, y0, x1, y1 = (round(float(part)) for part in text.strip("[]() ").split(","))
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"expected x0,y0,x1,y1, such as 40,60,300,420, but got {text!r}") from None
    if x1 <= x0 or y1 <= y0:
        raise typer.BadParameter("expected the top left corner and then the bottom right one, not a size")
    return Box(x0, y0, x1, y1)


def check_width(width_m: float | None) -> float | None:
    if width_m is not None and not 0 < width_m < math.inf:
        raise typer.BadParameter("expected a positive number of metres, such as 0.08")
    return width_m


LibraryPath = Annotated[
    Path, typer.Argument(metavar="LIBRARY", readable=False, help="The library, such as kitchen.jostle.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write pictures, exports and report.html here.")
]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, max=256, metavar="N", help="Pictures or episodes at once; by default, one a core."),
]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same input and seed give the same result.")]
Camera = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FILE|fx,fy,cx,cy", help="The calibration, which poses need. Twice, if it is two files."
    ),
]
Depth = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="A folder of depth files, a file for each picture, or a bag's topic."),
]
Right = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="A folder of right pictures, one for each picture, or a bag's topic."),
]
Baseline = Annotated[
    float | None, typer.Option(metavar="METRES", help="Between the eyes of a rectified stereo pair.")
]
Frames = Annotated[
    range | None, typer.Option(parser=parse_frames, metavar="A:B", help="Only frames A to B, both included.")
]
Bop = Annotated[
    bool, typer.Option("--bop", help="With --out: also write poses and models as a BOP data set.")
]
Rerun = Annotated[
    str | None, typer.Option(metavar="live|FILE.rrd", help="Show the run in Rerun, or save it for Rerun.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Hand the work to this Dask scheduler's workers.")
]


def check_bop(bop: bool, out: Path | None) -> None:
    if bop and out is None:
        raise typer.BadParameter("--bop goes with --out DIR")
