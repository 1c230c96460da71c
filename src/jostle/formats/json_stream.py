"""JSON that is written as it comes, so that a long recording needs no memory."""

import json
from pathlib import Path


class JsonStream:
    """The members of a list or an object, one a line. `opening` is the text before the first."""

    def __init__(self, path: Path, opening: str) -> None:
        self._file = path.open("w", encoding="ascii")
        self._file.write(opening)
        self.count = 0

    def add(self, value: object, key: int | None = None) -> None:
        prefix = "" if key is None else f'"{key}": '
        self._file.write(f"{',' * bool(self.count)}\n{prefix}{json.dumps(value)}")
        self.count += 1

    def close(self, closing: str) -> None:
        with self._file:
            self._file.write(f"\n{closing}")
