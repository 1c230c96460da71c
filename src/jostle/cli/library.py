"""`jostle library ...`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jostle.cli.options import Json, LibraryPath
from jostle.cli.startup import prepare_process
from jostle.cli.terminal import print_json, print_line, print_table, tell
from jostle.report.tables import Table, counted, views_table

if TYPE_CHECKING:
    from jostle.library import Library

app = typer.Typer(no_args_is_help=True, help="Look after a library.")


@app.command("list")
def list_objects(library_path: LibraryPath, as_json: Json = False) -> None:
    """List the objects."""
    with _open(library_path) as library:
        counts = library.view_counts
    if as_json:
        print_json({"objects": [{"name": name, "views": views} for name, views in counts.items()]})
    else:
        print_table(Table(("Object", "Views"), list(counts.items())))


@app.command()
def show(
    library_path: LibraryPath, name: Annotated[str, typer.Argument(metavar="NAME")], as_json: Json = False
) -> None:
    """Show an object's views, its size, and whether it gives poses."""
    with _open(library_path) as library:
        from jostle.report.records import joint_records, object_record

        record = object_record(name, library.views(name))
        record["joints"] = joint_records(library.articulation(name))
    if as_json:
        print_json(record)
        return
    poses = (
        "It gives poses."
        if record["gives_poses"]
        else "For poses, learn its first view with --width or depth."
    )
    joints = "".join(f" and a {joint['type']} joint" for joint in record["joints"])
    print_line(f"{name} has {counted(len(record['views']), 'view')}{joints}. {poses}")
    print_table(views_table(record))


@app.command()
def rename(
    library_path: LibraryPath,
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
) -> None:
    """Give an object another name."""
    with _open(library_path) as library:
        library.rename(old, new)
    tell(f"Renamed {old!r} to {new!r}.")


@app.command()
def merge(
    library_path: LibraryPath,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The object that goes.")],
    into: Annotated[str, typer.Argument(metavar="INTO", help="The one that keeps its name and its frame.")],
) -> None:
    """Make the views of one object views of another."""
    with _open(library_path) as library:
        library.merge(source, into)
        tell(f"Merged {source!r} into {into!r}, which has {counted(library.view_counts[into], 'view')}.")


@app.command()
def remove(library_path: LibraryPath, names: Annotated[list[str], typer.Argument(metavar="NAME")]) -> None:
    """Remove objects."""
    with _open(library_path) as library:
        library.remove(*names)
    tell(f"Removed {', '.join(map(repr, names))}.")


@app.command()
def export(
    library_path: LibraryPath,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a new folder for each object.")],
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME", help="By default, all.")] = None,
    as_json: Json = False,
) -> None:
    """Write objects as views that `jostle learn` reads back, as PLY points and, if jointed, as URDF."""
    with _open(library_path) as library:
        from jostle.library.exchange import export_objects

        folders = export_objects(library, names or library.names, out)
    if as_json:
        print_json({"objects": [{"name": name, "folder": str(folder)} for name, folder in folders.items()]})
    else:
        print_table(Table(("Object", "Folder"), list(folders.items())))


def _open(path: Path) -> Library:
    prepare_process()
    from jostle.library import Library

    return Library(path, create=False)
