"""Arguments in, results out.

Commands import the rest of jostle inside their bodies, so that `--help` does not wait for it.
"""

import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from jostle import __version__
from jostle.cli import demo, explore, find, joints, learn, library, record, segment
from jostle.cli.terminal import complain, tell
from jostle.runtime.errors import JostleError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command(no_args_is_help=True)(learn.learn)
app.command(no_args_is_help=True)(find.find)
app.command(no_args_is_help=True)(segment.segment)
app.command(no_args_is_help=True)(joints.joints)
app.command(no_args_is_help=True)(explore.explore)
app.command(no_args_is_help=True)(record.record)
app.command()(demo.demo)
app.add_typer(library.app, name="library")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"jostle {__version__}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Learn objects from a photo or a move, and find them again."""


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
            app(arguments, prog_name="jostle")
    except JostleError as error:
        complain(error)
        sys.exit(1)
    except OSError as error:
        complain(
            f"{error.filename or 'Output'}: {error.strerror}. Check the path, its permissions and the disk."
        )
        sys.exit(1)
