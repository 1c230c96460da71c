"""A folder of results that replaces an earlier run's whole, and never anything of the user's."""

import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from uuid import uuid4

_SEAL = ".jostle"
"""Written last, so that a newer file is the user's."""


class StagedFolder:
    """Is filled under a hidden name, at `path`."""

    def __init__(self, parent: Path, name: str) -> None:
        self._parent, self._name = parent, name
        self.path = parent / f".{name}-{uuid4().hex}"
        self.path.mkdir(parents=True)

    def publish(self, spared: Iterable[Path] = ()) -> Path:
        """Give it its name, or that with `-2`, `-3`, ... where a folder holds any of `spared`, or edits."""
        (self.path / _SEAL).write_text("Written by jostle. A later run replaces it, unless it was edited.\n")
        kept = {folder for path in spared for folder in (path.resolve(), *path.resolve().parents)}
        names = (self._parent / f"{self._name}{f'-{n}' * (n > 1)}" for n in count(1))
        target = next(path for path in names if path.resolve() not in kept and _is_replaceable(path))
        if target.exists():
            shutil.rmtree(target)
        return self.path.rename(target)

    def discard(self) -> None:
        shutil.rmtree(self.path)


def _is_replaceable(folder: Path) -> bool:
    if folder.is_symlink() or not (folder / _SEAL).is_file():
        return not folder.is_symlink() and not folder.exists()
    sealed = (folder / _SEAL).stat().st_mtime_ns
    # The time of the last change of status also tells of a file that was moved in, with its old date.
    return all(
        path.is_dir() or path.lstat().st_ctime_ns <= sealed or path.name == _SEAL
        for path in folder.rglob("*")
    )
