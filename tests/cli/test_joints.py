import re
from pathlib import Path

import cv2
import mujoco
import numpy as np
import pytest
from PIL import Image

from benchmarks import drawn
from jostle import Frame, InputError, infer_joints, read_frames
from jostle.formats.pictures import read_labels
from jostle.report.reel import Reel
from jostle.runtime.limits import MAX_JOINT_FRAMES


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """A folder of masked photos of a hinge on a busy background, and the pivots."""
    folder, (frames, pivots) = tmp_path_factory.mktemp("photos"), drawn.photos("hinge", 0, count=4)
    busy = np.random.default_rng(0).integers(255, size=(480, 640, 3), dtype=np.uint8)
    for frame in frames:
        mask = frame.rgb[..., 1] < 150
        Image.fromarray(np.where(mask[..., None], frame.rgb, busy)).save(folder / f"{frame.number}.bmp")
        Image.fromarray(mask).save(folder / f"{frame.number}_mask.png")
    return folder, pivots[0]


def test_photos_give_a_document_models_and_a_report(jostle, photos):
    folder, pivots = photos
    result = jostle("joints", folder, "--json", "--out", "out", "--size", 0.3, "--frames", "1:3")
    (document,) = result.records
    (joint,) = document["joints"]
    assert (result.status, document["metric"], joint["type"], joint["values"][0]) == (0, True, "revolute", 0)
    assert np.array([joint["pivot_px"][n] for n in "123"]) == pytest.approx(pivots[1:], abs=3)
    for name in ("model.urdf", "model.xml"):
        model = mujoco.MjModel.from_xml_path(f"out/{name}")
        assert model.jnt_range[0] == pytest.approx(joint["range"], abs=1e-5)
        assert 0.2 < model.stat.extent < 0.5
    html = Path("out/report.html").read_text("utf-8")
    links = re.findall(r'src="([^":]*)"', html)
    assert "revolute" in html and all(Path("out", link).is_file() for link in links)
    assert Image.open("out/links.webp").n_frames == 3


def test_the_table_has_a_row_for_each_joint(jostle, photos):
    heading, row = jostle("joints", photos[0], "--frames", "0:2").out.splitlines()
    assert heading.split()[:4] == ["Type", "Parent", "Child", "Sure"]
    assert row.split()[:4] == ["revolute", "base", "link1", "yes"]


def test_a_still_object_gives_no_joints_and_says_why(jostle, photos):
    result = jostle("joints", photos[0] / "0.bmp", photos[0] / "0.bmp", "--out", "out")
    assert (result.status, result.out) == (0, "")
    assert "Nothing moves" in result.err and "Nothing moves" in Path("out/report.html").read_text("utf-8")
    assert "With no joint to mark the object" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--frames", "2"], "but 1 could be read"),
        (["small.png"], "small.png is 50×40, but the frames before it are 640×480"),
        (["--box", "700,10,900,90"], "outside the picture, which is 640×480"),
        (["--box", "645,10,660,90"], "outside the picture, which is 640×480"),
        (["--links", "small.png"], "50×40, but the first frame is 640×480"),
        (["--links", "absent.png"], "absent.png"),
    ],
)
def test_bad_input_is_explained(jostle, photos, more, message):
    cv2.imwrite("small.png", np.full((40, 50), 1, np.uint8))
    result = jostle("joints", photos[0], *more)
    assert (result.status, result.out) == (1, "")
    assert message in result.err


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA", "I;16"])
def test_labels_are_read_however_they_are_saved(tmp_path, mode):
    labels = np.repeat([[0, 1, 2, 0]], 30, axis=0).repeat(10, axis=1)
    colours = np.array([(0, 0, 0, 0), (0, 0, 255, 255), (255, 0, 0, 255)], np.uint8)[labels]
    plain = Image.fromarray(labels.astype(np.uint16 if mode == "I;16" else np.uint8))
    picture = plain if mode in ("L", "I;16") else Image.fromarray(colours).convert(mode)
    picture.save(tmp_path / "links.png")
    assert (read_labels(tmp_path / "links.png") == labels).all()


def test_a_photo_is_no_label_picture(photos):
    with pytest.raises(InputError, match=r"0\.bmp is no label picture"):
        read_labels(photos[0] / "0.bmp")


def test_the_report_keeps_few_frames_of_a_long_video():
    reel, frame = Reel(), Frame(np.zeros((20, 1600, 3), np.uint8))
    assert sum(1 for _ in reel.watching([frame] * 5000)) == 5000
    assert [still.place for still in reel.stills] == list(range(0, 5000, 128))
    assert reel.stills[0].rgb.shape == (10, 800, 3)


@pytest.mark.parametrize(
    "content",
    [b"damaged", cv2.imencode(".png", np.ones((9, 9), np.uint8))[1].tobytes()],
    ids=["damaged", "small"],
)
def test_a_bad_mask_stops_only_joints(jostle, content):
    cv2.imwrite("a.png", np.zeros((40, 50), np.uint8))
    Path("a_mask.png").write_bytes(content)
    assert [frame.mask for frame in read_frames("a.png")] == [None]
    result = jostle("joints", "a.png", "a.png")
    assert result.status == 1 and "a_mask.png" in result.err
    result = jostle("record", "a.png", "copy")
    assert result.status == 0 and "a_mask.png" in result.err


def test_too_many_frames_are_refused_before_any_is_tracked(jostle, monkeypatch):
    writer = cv2.VideoWriter("long.avi", cv2.VideoWriter.fourcc(*"MJPG"), 30, (16, 16))
    for _ in range(MAX_JOINT_FRAMES + 1):
        writer.write(np.zeros((16, 16, 3), np.uint8))
    writer.release()
    assert jostle("joints", "long.avi", "--frames", "9995:20000").status == 0
    monkeypatch.setattr("jostle.articulation.inferring.track", lambda frames, _: list(frames))
    with pytest.raises(InputError, match="at most 10000 frames"):
        infer_joints(read_frames("long.avi"))
    monkeypatch.delattr("jostle.articulation.inferring.track")
    result = jostle("joints", "long.avi")
    assert result.status == 1 and "at most 10000 frames" in result.err
