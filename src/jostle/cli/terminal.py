"""Results on standard output, messages on standard error."""

from __future__ import annotations

import json
import sys
import unicodedata
from typing import TYPE_CHECKING, TextIO

from rich.cells import cell_len

if TYPE_CHECKING:
    from jostle.report.tables import Table


def print_json(record: object) -> None:
    print(json.dumps(record), flush=True)


def print_line(text: str) -> None:
    print(_as_text(text, sys.stdout))


def print_table(table: Table) -> None:
    """In plain columns that are never wrapped or cut, so that `grep` finds whole rows."""
    rows = [[_as_text(str(cell), sys.stdout) for cell in row] for row in (table.headings, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        print("  ".join(cells).rstrip())


def tell(message: str) -> None:
    sys.stdout.flush()  # Keeps the order where both streams go to one file.
    print(_as_text(message, sys.stderr), file=sys.stderr)


def complain(problem: object) -> None:
    tell(f"Error: {problem}")


def _as_text(text: str, stream: TextIO) -> str:
    """With control characters spelled out, since a name must not steer the terminal."""
    plain = "".join(ascii(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)
    encoding = stream.encoding or "utf-8"  # A progress bar's stand-in for the stream has none.
    return plain.encode(encoding, "backslashreplace").decode(encoding)
