"""File names for results, which never leave their folder or land on another file of the same run."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path

from jostle.formats.names import file_stem


class OutputFolder:
    """Hands out paths in a folder, which it makes. Results of an earlier run are replaced."""

    def __init__(self, path: Path, inputs: Iterable[Path] = ()) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._inputs = {_identity(file) for file in inputs if file.exists()}
        self._taken: set[str] = set()

    def claim(self, name: str, suffix: str = "") -> Path:
        """A path named after `name` that is no input and was not handed out before, in any case."""
        stem = file_stem(name)
        paths = (self._path / f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
        path = next(filter(self._is_free, paths))
        self._taken.add(path.name.casefold())
        return path

    def _is_free(self, path: Path) -> bool:
        if path.name.casefold() in self._taken or path.is_symlink():
            return False
        return not path.exists() or _identity(path) not in self._inputs


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
