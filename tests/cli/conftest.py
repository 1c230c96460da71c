import json
from dataclasses import dataclass

import pytest

from jostle.cli import main


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def jostle(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main(list(map(str, arguments)))
        return Result(ending.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder: `objects`, the recording `scenes`, and `demo.jostle`."""
    folder = tmp_path_factory.mktemp("demo")
    with pytest.raises(SystemExit, match="0"):
        main(["demo", "find", "--out", str(folder)])
    return folder
