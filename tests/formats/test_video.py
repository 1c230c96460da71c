import re
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest

from jostle import InputError, infer_joints, read_frames
from jostle.runtime.errors import InputWarning


def film(path, codec="MJPG", count=20, height=96):
    """A white corner at the top left of a grainy picture."""
    picture = np.random.default_rng(0).integers(100, size=(height, 128, 3), dtype=np.uint8)
    picture[:20, :20] = 255
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 25, (128, height))
    for _ in range(count):
        writer.write(picture)
    writer.release()
    return bytearray(path.read_bytes())


def starts(content):
    return [found.start() for found in re.finditer(b"\xff\xd8\xff", content)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "codec"), [("a.avi", "MJPG"), ("a.mp4", "mp4v"), ("a.mkv", "mp4v")])
def test_a_whole_video_gives_no_warning(tmp_path, name, codec):
    film(tmp_path / name, codec)
    assert len(list(read_frames(tmp_path / name))) == 20
    assert len(list(read_frames(tmp_path / name, frames=range(15, 25)))) == 5


def test_a_video_that_ends_early_is_used_with_a_warning(tmp_path):
    content = film(path := tmp_path / "a.avi")
    path.write_bytes(content[: starts(content)[12] - 8])
    with pytest.warns(InputWarning, match=r"a\.avi ends after 12 frames, though its header says 20"):
        assert len(list(read_frames(path))) == 12


def test_a_damaged_frame_is_left_out_with_a_warning(tmp_path):
    content = film(path := tmp_path / "a.avi")
    content[starts(content)[8] : starts(content)[8] + 900] = bytes(900)
    path.write_bytes(content)
    with pytest.warns(InputWarning, match="damaged at frame 8"):
        assert [frame.number for frame in read_frames(path)] == [*range(8), *range(9, 20)]


def test_a_video_turned_by_its_metadata_is_read_upright(tmp_path):
    content = film(path := tmp_path / "a.mp4", "mp4v")
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 20] = struct.pack(
        ">5i", 0, 1 << 16, 0, -1 << 16, 0
    )  # A quarter turn clockwise.
    path.write_bytes(content)
    rgb = next(read_frames(path)).rgb
    assert rgb.shape == (128, 96, 3)
    assert rgb[:15, -15:].mean() > 230


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mjpeg", "MJPG"), ("a.ts", "mp4v"), ("a.mpg", "PIM1"), ("a.ts", "MPG2")]
)
def test_a_change_of_size_stops_only_joints(tmp_path, name, codec):
    path = tmp_path / "both.mpg"
    path.write_bytes(film(tmp_path / name, codec, 6) + film(tmp_path / name, codec, 6, height=64))
    frames = list(read_frames(path))
    assert {frame.rgb.shape for frame in frames} == {(96, 128, 3)}
    assert not any(frame.flaw for frame in frames[:6])
    with pytest.raises(InputError, match=r"both\.mpg changes size at frame 6, from 128×96 to 128×64"):
        infer_joints(frames)


def test_a_new_header_with_the_same_size_is_no_change(tmp_path):
    content = film(tmp_path / "a.mpg", "PIM1", 6)
    (path := tmp_path / "both.mpg").write_bytes(
        content + content.replace(b"\xb3\x08\x00\x60\x13", b"\xb3\x08\x00\x60\x23")
    )
    assert path.read_bytes() != 2 * content
    assert not any(frame.flaw for frame in read_frames(path))


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_a_change_of_size_is_seen_in_what_phones_film(codec):
    """Two clips of FFmpeg's test pattern, joined end to end with no new encoding."""
    flaws = [frame.flaw for frame in read_frames(Path(__file__).with_name(f"resized-{codec}.mp4"))]
    assert flaws[:3] == [None] * 3 and "frame 3, from 128×96 to 128×64" in flaws[-1]
