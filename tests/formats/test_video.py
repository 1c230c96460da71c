import re
import struct

import cv2
import numpy as np
import pytest

from jostle import read_frames
from jostle.runtime.errors import InputWarning


def film(path, codec="MJPG", count=20):
    """A white corner at the top left of a grainy picture."""
    picture = np.random.default_rng(0).integers(100, size=(96, 128, 3), dtype=np.uint8)
    picture[:20, :20] = 255
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 25, (128, 96))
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
