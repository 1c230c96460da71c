import json
from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from jostle.cli import main
from jostle.sim.jointed import tool
from jostle.sim.jointed_film import Film
from tests.segmentation.things import BALL, TEA, at, table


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


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """A box is pushed 5 cm beside a ball."""
    before = table(at(TEA, -0.1, 0), at(BALL, 0.1, 0))
    frames = [scene.photograph(0, n).frame for n, scene in enumerate([before, before.pushed(0, 0.03, -0.04)])]
    return recorded(tmp_path_factory.mktemp("push"), frames)


def recorded(folder, frames):
    for name in ("color", "depth"):
        (folder / name).mkdir()
    for number, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"color/{number}.png"), frame.rgb[..., ::-1])
        cv2.imwrite(
            str(folder / f"depth/{number}.png"), np.nan_to_num(1000 * frame.depth).round().astype(np.uint16)
        )
    lens = {key: getattr(frame.camera, key) for key in ("width", "height", "fx", "fy", "cx", "cy")}
    (folder / "camera.json").write_text(json.dumps(lens))
    return folder


@pytest.fixture(scope="session")
def video(demo):
    """Twelve frames that pan over the demo's first scene."""
    scene, path = cv2.imread(str(demo / "scenes/color/table0.jpg")), demo / "pan.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, scene.shape[1::-1])
    for step in range(12):
        writer.write(np.roll(scene, step, axis=1))
    writer.release()
    return path


@pytest.fixture(scope="session")
def two_states(tmp_path_factory):
    """A recording of a hinged tool, closed and open."""
    film = Film(tool(np.random.default_rng(0)), 0, length=2)
    return recorded(tmp_path_factory.mktemp("tool"), map(film.rgbd, range(2)))
