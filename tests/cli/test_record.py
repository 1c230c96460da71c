import json
import signal
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from jostle import Camera, read_frames

CAMERA = Camera(96, 64, 100.0, 100.0, 47.5, 31.5, (0.01, 0, 0, 0), fisheye=True)
NOISE = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)


def shifted(x):
    return (np.eye(4) + x * np.eye(4, k=3)).tolist()


@pytest.fixture
def source(jostle):
    """With all that a frame can have, and a second frame whose camera and rig differ from the first's."""
    for name, pixels in (("left", NOISE), ("right", 255 - NOISE), ("depth", NOISE[..., 0] + np.uint16(3000))):
        Path("in", name).mkdir(parents=True)
        for number in range(3):
            cv2.imwrite(f"in/{name}/{number}.png", pixels + number)
    cv2.imwrite("in/left/1_mask.png", NOISE[..., 1])
    fields = CAMERA.as_json() | {"depth_units_per_m": 5000, "baseline_m": 0.06}
    Path("in/camera.json").write_text(json.dumps(fields))
    lines = [{"time": 1.7e9 + n / 30, "T_world_camera": shifted(n)} for n in range(3)]
    lines[1] |= {"T_left_right": shifted(0.07), "camera": fields | {"cx": 40}}
    Path("in/poses.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return "in"


def test_a_recording_reads_back_as_its_input(jostle, source):
    assert jostle("record", source, "out", "--json").records == [{"recording": "out", "frames": 3}]
    assert [frame.camera.cx for frame in read_frames("out")] == [47.5, 40, 47.5]
    for ours, theirs in zip(read_frames("out"), read_frames(source), strict=True):
        assert (ours.camera, ours.rig.right, ours.time) == (theirs.camera, theirs.rig.right, theirs.time)
        assert np.allclose(ours.rig.T_left_right, theirs.rig.T_left_right)
        for part in ("rgb", "depth", "right", "T_world_camera"):
            assert np.array_equal(getattr(ours, part), getattr(theirs, part))
    assert np.array_equal(cv2.imread("out/color/000001_mask.png")[..., 0] > 0, NOISE[..., 1] > 127)


def test_a_damaged_frame_is_named_and_the_others_keep_their_poses(jostle, source):
    Path("in/depth/1.png").write_bytes(b"")
    result = jostle("record", source, "out", "--jpeg")
    assert (result.status, "1.png is empty" in result.err) == (1, True)
    assert [(Path(f.source).name, f.T_world_camera[0, 3]) for f in read_frames("out")] == [
        ("000000.jpg", 0),
        ("000001.jpg", 2),
    ]


def test_nothing_is_overwritten_and_nothing_is_made_for_a_missing_input(jostle, source):
    assert "exists already" in jostle("record", source, source).err
    assert jostle("record", "absent.bag", "out").status == 1
    assert not Path("out").exists()


def test_a_full_disk_leaves_the_frames_before_it(jostle, source, monkeypatch):
    write, calls = Path.write_bytes, iter(range(99))

    def filling(path, content):
        if next(calls) == 6:
            write(path, content[:50])
            raise OSError(28, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", filling)
    assert "No space left" in jostle("record", source, "out").err
    assert [frame.time for frame in read_frames("out")] == [1.7e9]


@pytest.fixture
def own_interrupts():
    handler = signal.getsignal(signal.SIGINT)
    yield
    signal.signal(signal.SIGINT, handler)


def test_what_came_before_a_camera_was_unplugged_is_kept(jostle, unplugged_camera, own_interrupts):
    result = jostle("record", "camera:0", "out")
    assert (result.status, "stopped sending frames" in result.err) == (1, True)
    assert list(read_frames("out"))[-1].rgb[0, 0, 0] == 3


def test_ctrl_c_ends_a_camera_as_a_success(jostle, monkeypatch, own_interrupts):
    monkeypatch.setattr("cv2.VideoCapture", lambda _: Mock(read=lambda: (True, NOISE)))
    write = Path.write_bytes
    pressed = iter([lambda: signal.raise_signal(signal.SIGINT)])
    monkeypatch.setattr(Path, "write_bytes", lambda *a: (next(pressed, int)(), write(*a)))
    assert jostle("record", "camera:0", "out", "--jobs", 1).status == 0
    assert len(list(read_frames("out"))) == 1
