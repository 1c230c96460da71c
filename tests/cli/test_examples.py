import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from examples import find_in_video, get_urdf, label_data_set, learn_from_bag, use_poses
from jostle import read_frames


def test_find_in_video(demo, video, capsys):
    find_in_video.main(str(demo / "objects"), str(video))
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) > 2 and all(re.fullmatch(r"frame 0: \w+ #\d is in view", line) for line in lines)


def test_learn_from_bag(recording, tmp_path, capsys):
    bags = pytest.importorskip("benchmarks.bags")
    frames = list(read_frames(recording))
    messages = [bags.camera_info("/camera/color/camera_info", frames[0].camera)]
    for time, frame in enumerate(frames):
        millimetres = np.rint(1000 * np.nan_to_num(frame.depth)).astype(np.uint16)
        messages.append(bags.image("/camera/color/image_raw", time, frame.rgb, "rgb8"))
        messages.append(bags.image("/camera/depth/image_raw", time, millimetres, "16UC1"))
    learn_from_bag.main(str(bags.write_bag(tmp_path / "push.bag", messages)), str(tmp_path / "a.jostle"))
    out = capsys.readouterr().out
    assert out.startswith("object-1 is new") and "found again in frame 1" in out and "object-2" not in out


def test_label_data_set(demo, tmp_path):
    label_data_set.main(str(demo / "demo.jostle"), str(demo / "scenes"), str(tmp_path))
    coco = json.loads((tmp_path / "coco/annotations.json").read_text())
    poses = json.loads((tmp_path / "bop/test/000000/scene_gt.json").read_text())
    assert len(coco["annotations"]) == sum(map(len, poses.values())) > 8


def test_get_urdf(two_states, tmp_path, capsys):
    get_urdf.main(str(two_states), str(tmp_path / "tool.urdf"))
    assert [joint.get("type") for joint in ElementTree.parse(tmp_path / "tool.urdf").iter("joint")] == [
        "revolute"
    ]
    assert "is revolute on" in capsys.readouterr().out


def test_use_poses(demo, capsys):
    use_poses.main(str(demo / "demo.jostle"), str(demo / "scenes"))
    targets = [json.loads(text) for text in re.findall(r"position (\[.*?\])", capsys.readouterr().out)]
    assert len(targets) > 8 and all(0 < z < 0.9 for _, _, z in targets)
