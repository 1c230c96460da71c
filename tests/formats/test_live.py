"""Live cameras. The libraries play files in their place, and stand-ins are unplugged."""

import subprocess
import sys
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.inputs import registration
from jostle import Camera, InputError, read_frames
from jostle.formats import live
from jostle.formats.frames import open_inputs
from jostle.formats.shots import Shot


def test_a_slow_reader_gets_the_newest_frame_and_the_device_is_closed():
    asked, sent, closed = threading.Semaphore(0), threading.Semaphore(0), threading.Event()

    def device(path, calibration):
        try:
            for burst in range(99):
                yield from (Shot(path, time=10 * burst + n) for n in range(10 if burst else 1))
                sent.release()
                asked.acquire(timeout=1)
        finally:
            closed.set()

    shots, times = live.Live(Path("camera:0"), device, None, range(3)).shots(), []
    for shot in shots:
        times.append((shot.number, shot.time))
        if shot.number == 0:
            sent.acquire()
        asked.release()
        sent.acquire()
        if shot.number == 2:
            asked.release()
    assert times == [(0, 0), (1, 19), (2, 29)]
    assert closed.wait(5)


def test_opencv_plays_a_video_as_a_camera_until_it_ends_or_is_stopped(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 100, (96, 64))
    for number in range(20):
        writer.write(np.full((64, 96, 3), (0, 0, 10 * number), np.uint8))
    writer.release()
    frames = list(read_frames(f"camera:{tmp_path}/clip.avi", camera="100,100,48,32"))
    assert [frame.number for frame in frames] == list(range(len(frames)))
    assert frames[-1].rgb[0, 0] == pytest.approx((190, 0, 0), abs=5)
    assert frames[-1].camera == Camera(96, 64, 100, 100, 48, 32)
    assert (np.diff([frame.time for frame in frames]) > 0).all()
    inputs = open_inputs(f"camera:{tmp_path}/clip.avi")
    assert len([inputs.live[0].stop.set() for _ in inputs]) == 1


def test_a_camera_that_is_left_open_is_closed_before_python_ends():
    script = """
import itertools
from jostle.formats.live import Live, Shot
def device(path, calibration):
    try:
        yield from itertools.repeat(Shot(path))
    finally:
        print("closed")
import atexit
atexit.register(print, "ended")
shots = Live("camera:0", device, None, range(9)).shots()
next(shots)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["closed", "ended"]


def test_an_unplugged_camera_gives_its_last_frame_and_then_an_error(unplugged_camera):
    *shots, error = open_inputs("camera:0")
    assert shots[-1].read().rgb[0, 0, 0] == 3
    assert "camera:0 stopped sending frames" in str(error)


def test_a_camera_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(live, "PATIENCE_S", 0.05)
    freed = threading.Event()

    def device(path, calibration):
        freed.wait()
        yield Shot(path)

    with pytest.raises(InputError, match="stopped sending"):
        next(live.Live(Path("camera:0"), device, None, range(9)).shots())
    freed.set()


@pytest.mark.parametrize(("name", "cause"), [("front", "names no camera"), ("{}/empty", "cannot be opened")])
def test_a_camera_that_is_not_there_is_named(tmp_path, name, cause):
    (tmp_path / "empty").touch()
    with pytest.raises(InputError, match=f"camera:.* {cause}"):
        next(read_frames(f"camera:{name.format(tmp_path)}"))


@pytest.fixture
def rs():
    return pytest.importorskip("pyrealsense2", exc_type=ImportError)


@pytest.fixture
def sdk_recording(rs, tmp_path, rgb):
    """Made by the SDK from a device in software: a post at 0.5 m, seen by depth from 5 cm to the right."""
    device, streams = rs.software_device(), []
    kinds = [(rs.stream.depth, rs.format.z16, 2), (rs.stream.color, rs.format.rgb8, 3)]
    for uid, (kind, format, bpp) in enumerate(kinds):
        sensor, its, stream = (
            device.add_sensor(["Stereo Module", "RGB Camera"][uid]),
            rs.intrinsics(),
            rs.video_stream(),
        )
        its.width, its.height, its.fx, its.fy, its.ppx, its.ppy = 96, 64, 100, 100, 47.5, 31.5
        stream.type, stream.uid, stream.fmt, stream.bpp, stream.intrinsics = kind, uid, format, bpp, its
        stream.width, stream.height, stream.fps = 96, 64, 30
        streams.append((sensor, sensor.add_video_stream(stream, True), bpp))
    streams[0][0].add_read_only_option(rs.option.depth_units, 0.0001)
    between = rs.extrinsics()
    between.rotation, between.translation = np.eye(3).ravel().tolist(), [0.05, 0, 0]
    streams[0][1].register_extrinsics_to(streams[1][1], between)
    depth = np.full((64, 96), 10000, np.uint16)
    depth[:, 40:50] = 5000
    recorder = rs.recorder(str(path := tmp_path / "sdk.db3"), device)
    for sensor, profile, _ in streams:
        sensor.open(profile)
        sensor.start(lambda frame: None)
    for number in range(5):
        for (sensor, profile, bpp), pixels in zip(streams, (depth, rgb), strict=True):
            frame = rs.software_video_frame()
            frame.pixels, frame.bpp, frame.stride = pixels, bpp, 96 * bpp
            frame.timestamp, frame.frame_number, frame.depth_units = 1000 + number * 100 / 3, number, 0.0001
            frame.domain, frame.profile = (
                rs.timestamp_domain.hardware_clock,
                profile.as_video_stream_profile(),
            )
            sensor.on_video_frame(frame)
        time.sleep(1 / 30)  # The recorder logs each frame by the clock.
    for sensor, _, _ in streams:
        sensor.stop()
        sensor.close()
    del recorder
    return path


@pytest.mark.parametrize("prefix", ["realsense:", ""])
def test_what_the_sdk_recorded_is_registered_when_played_and_when_read_as_a_bag(sdk_recording, rgb, prefix):
    *_, frame = read_frames(f"{prefix}{sdk_recording}")
    assert np.array_equal(frame.rgb, rgb)
    assert frame.camera == Camera(96, 64, 100, 100, 47.5, 31.5)
    assert np.flatnonzero(frame.depth[30] == 0.5).tolist() == list(range(50, 60))


def test_an_unplugged_realsense_is_named(rs, sdk_recording, monkeypatch):
    def unplugged(*_):
        raise RuntimeError("Device disconnected")

    monkeypatch.setattr(rs.pipeline, "try_wait_for_frames", unplugged)
    with pytest.raises(InputError, match=r"realsense:.* stopped sending frames"):
        next(read_frames(f"realsense:{sdk_recording}"))


def test_real_depth_is_registered_as_the_sdk_aligns_it(rs, data):
    assert registration(data)["within_2_percent"] > 0.99
