import json
import os
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from jostle import Camera, InputError, read_frames
from jostle.formats.references import list_references

CAMERA = {"width": 96, "height": 64, "fx": 100.0, "fy": 101.0, "cx": 47.5, "cy": 31.5}


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, pixels) if path.suffix == ".npy" else Image.fromarray(pixels).save(path)


def flat(value, dtype=np.uint16):
    return np.full((64, 96), value, dtype)


@pytest.fixture
def recording(tmp_path, rgb):
    for number in (1, 2, 10):
        save(tmp_path / "color" / f"{number}.jpg", rgb)
        save(tmp_path / "depth" / f"{number}.png", flat(100 * number))
    (tmp_path / "camera.json").write_text(json.dumps(CAMERA))
    return tmp_path


@pytest.fixture
def video(tmp_path, rgb):
    writer = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (96, 64))
    for _ in range(30):
        writer.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
    writer.release()
    return tmp_path / "clip.avi"


def test_folder_is_read_in_natural_order_without_stray_files(tmp_path, rgb):
    for name in ("s10.png", "S2.JPG", "s1.png", "s1_mask.png", "._s1.png", "sub/s0.png"):
        save(tmp_path / name, rgb)
    (tmp_path / "Thumbs.db").write_text("stray")
    frames = [(Path(frame.source).name, frame.number) for frame in read_frames(tmp_path)]
    assert frames == [("s1.png", 0), ("S2.JPG", 1), ("s10.png", 2)]


def test_recording_gives_depth_and_camera(recording):
    frames = list(read_frames(recording))
    assert [frame.depth[0, 0] for frame in frames] == pytest.approx([0.1, 0.2, 1.0])
    assert frames[0].camera == Camera(**CAMERA)


def test_a_recording_stays_one_with_its_bag_beside_it(recording):
    (recording / "source.mcap").touch()
    assert len(list(read_frames(recording))) == 3


def test_one_picture_finds_its_recording_from_any_working_folder(recording, monkeypatch):
    monkeypatch.chdir(recording / "color")
    (recording / "poses.jsonl").write_text('{"time": 1}\n{"time": 2}\n{"time": 3}\n')
    [frame] = read_frames("10.jpg")
    assert (frame.depth[0, 0], frame.camera.fx, frame.time) == (1, 100, 3)


def test_chosen_frames_keep_their_numbers(recording):
    assert [frame.number for frame in read_frames(recording, frames=range(1, 9))] == [1, 2]
    with pytest.raises(InputError, match="There are 3"):
        read_frames(recording, frames=range(5, 9))


def test_frames_are_read_only_when_asked_for(recording):
    (recording / "color" / "2.jpg").write_bytes(b"")
    frames = read_frames(recording)
    assert next(frames).number == 0
    with pytest.raises(InputError, match=r"2\.jpg"):
        next(frames)


def test_a_shell_wildcard_may_take_in_masks_and_depth(tmp_path, rgb):
    save(tmp_path / "0-color.png", rgb)
    save(tmp_path / "0-color_mask.png", rgb)
    save(tmp_path / "0-depth.png", flat(500))
    [frame] = read_frames(sorted(tmp_path.iterdir()))
    assert frame.depth[0, 0] == 0.5


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("d.png", flat(750)),
        ("d.TIF", flat(750)),
        ("d.tiff", flat(0.75, "f4")),
        ("d.npy", flat(0.75, "f8")[..., None]),
    ],
)
def test_depth_formats_give_metres_and_holes(tmp_path, rgb, name, values):
    values = values.copy()
    values[0, 0] = 0
    save(tmp_path / name, values)
    save(tmp_path / "a.jpg", rgb)
    [frame] = read_frames(tmp_path / "a.jpg", depth=tmp_path / name, camera="100,101,47.5,31.5")
    assert np.isnan(frame.depth[0, 0])
    assert (frame.depth[1, 1], frame.camera) == (0.75, Camera(**CAMERA))


def test_named_depth_folder_and_units(recording, rgb):
    save(recording / "other" / "1.png", flat(5000))
    (recording / "camera.json").write_text(json.dumps(CAMERA | {"depth_units_per_m": 5000}))
    assert next(read_frames(recording, depth=recording / "other")).depth[0, 0] == 1
    with pytest.raises(InputError, match="1 depth files for 3 picture"):
        read_frames(recording, depth=recording / "other" / "1.png")


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("d.png", flat(9, np.uint8), "is 8-bit"),
        ("d.png", flat(900)[:32], "96×32, but its picture is 96×64"),
        ("d.npy", np.array([{"code": 1}]), "not a plain NumPy array"),
        ("d.npy", np.zeros((64, 96, 3)), "not one number a pixel"),
    ],
)
def test_wrong_depth_is_refused(tmp_path, rgb, name, values, cause):
    save(tmp_path / name, values)
    save(tmp_path / "a.jpg", rgb)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        next(read_frames(tmp_path / "a.jpg", depth=tmp_path / name))


def test_calibration_of_another_size_is_refused(recording):
    (recording / "camera.json").write_text(json.dumps(CAMERA | {"width": 640}))
    with pytest.raises(InputError, match=r"1\.jpg.*camera\.json is for 640×64"):
        next(read_frames(recording))


def test_poses_go_by_their_frame_numbers(recording):
    pose = np.eye(4)
    pose[0, 3] = 2
    (recording / "poses.jsonl").write_text(json.dumps({"frame": 1, "T_world_camera": pose.tolist()}))
    first, second, _ = read_frames(recording)
    assert first.T_world_camera is None
    assert np.array_equal(second.T_world_camera, pose)


def test_video_frames_have_numbers_and_times(video, rgb):
    frames = list(read_frames(video, frames=range(3, 5)))
    assert [(frame.number, frame.time) for frame in frames] == [
        (3, pytest.approx(0.3)),
        (4, pytest.approx(0.4)),
    ]
    assert np.abs(frames[0].rgb.astype(int) - rgb).mean() < 6


@pytest.mark.parametrize("size", [0, 100])
def test_damaged_video_is_named(video, size):
    os.truncate(video, size)
    with pytest.raises(InputError, match=r"clip\.avi is damaged"):
        list(read_frames(video))


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are not Unicode")
def test_video_names_that_opencv_would_misread(video):
    video = video.rename(video.with_name("茶:%03d.avi"))
    assert len(list(read_frames(video))) == 30
    with pytest.raises(InputError, match="Rename it"):
        next(read_frames(video.rename(video.with_name(os.fsdecode(b"caf\xe9.avi")))))


def test_references_are_named_by_stem_or_folder(tmp_path, rgb):
    for name in ("cafe\u0301.png", "left/1.png", "left/1_mask.png", "tea v1.2/1.png", "tea v1.2/2.png"):
        save(tmp_path / name, rgb)
    references = list_references([tmp_path])
    assert [reference.name for reference in references] == ["café", "left", "tea v1.2", "tea v1.2"]
    assert references[1].shot.mask_path == tmp_path / "left" / "1_mask.png"


def test_depth_of_a_recording_is_no_reference(recording):
    assert [reference.name for reference in list_references([recording])] == ["1", "2", "10"]


def test_real_recording(data):
    [frame] = read_frames(data / "osd_tabletop" / "color" / "test00.jpg")
    assert frame.camera.fx == 525
    assert 0.5 < np.nanmedian(frame.depth) < 1.5
