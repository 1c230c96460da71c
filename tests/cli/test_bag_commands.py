"""Commands on a bag that was cut off, taken through a fisheye."""

import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

pytest.importorskip("rosbags")
pytest.importorskip("mcap")

from benchmarks.bags import camera_info, image, write_bag
from jostle import InputError, Library, learn_moved, read_frames
from jostle.segmentation.pixels import overlap
from tests.cli.test_exports import posed_models, share_on
from tests.robot.test_hand import swap
from tests.segmentation.tabletop import CAMERA, Box, render
from tests.segmentation.things import TEA, at, table

LENS = replace(CAMERA, distortion=(0.02, 0, 0, 0), fisheye=True)
PUSHED, STILL = Box(1, -0.12, 0.0, 0.3), Box(2, 0.12, 0.05, -0.2)


@pytest.fixture(scope="module")
def cut(tmp_path_factory):
    """The bag, which has two whole frames, and the pushed box's mask in the second."""
    shots = [
        render([box, STILL], number=n, camera=LENS)
        for n, box in enumerate([PUSHED, PUSHED.pushed(-0.06, 0, 0.2)])
    ]
    messages = [camera_info("/camera_info", LENS)]
    for time, (frame, _) in enumerate([*shots, shots[0]]):
        messages += [image("/rgb", time, frame.rgb, "rgb8"), image("/depth", time, frame.depth, "32FC1")]
    path = write_bag(tmp_path_factory.mktemp("bags") / "run.bag", messages)
    os.truncate(path, path.stat().st_size - 100_000)
    return path, shots[1][1][0]


def test_segment_gives_what_moved_before_the_cut_in_the_bags_own_pixels(jostle, cut):
    result = jostle("segment", cut[0], "--json", "--out", "out")
    assert (result.status, result.err.count("is cut off")) == (1, 1)
    [moved] = [thing for thing in result.records[0]["objects"] if thing["moved"]]
    labels = cv2.imread(str(Path("out/labels/run_000001.png")), cv2.IMREAD_UNCHANGED)
    assert overlap(labels == moved["id"], cut[1]) > 0.85


def test_what_was_learned_before_the_cut_is_kept_and_found(jostle, cut):
    assert jostle("learn", "a.jostle", "--moved", cut[0]).status == 1
    with Library("a.jostle") as library:
        assert {view.camera.fisheye for view in library.views("object-1")} == {True}
    result = jostle("find", "a.jostle", cut[0], "--frames", "1:1", "--json")
    x, y, width, height = cv2.boundingRect(cut[1].view(np.uint8))
    assert result.status == 0
    assert result.records[0]["detections"][0]["box"] == pytest.approx([x, y, x + width, y + height], abs=6)


def test_views_that_came_before_the_cut_are_learned(jostle, cut):
    result = jostle("learn", "a.jostle", cut[0], "--frames", "0:", "--json")
    assert (result.status, result.records[0]["objects"][0]["views"]) == (1, 2)


def bag_of(frames, path):
    messages = [camera_info("/camera_info", frames[0].camera)]
    for frame in frames:
        messages.append(image("/rgb", frame.time, frame.rgb, "rgb8"))
        messages.append(image("/depth", frame.time, frame.depth, "32FC1"))
    return write_bag(path, messages)


def test_a_recording_of_a_bag_gives_what_the_bag_gives(jostle, tmp_path):
    jostle("record", bag_of([shot.frame for shot in swap()[:9]], tmp_path / "tea.bag"), "tea")
    for name in ("tea.bag", "tea"):
        [moments] = jostle("segment", name, "--json").records
        assert [frame["frame"] for frame in moments["frames"]] == [2, 7]
        assert [thing["state"] for thing in moments["objects"]] == ["moved"]
        [views] = jostle("learn", f"{name}.jostle", name, "--frames", "7:7", "--json").records
        assert [(entry["name"], entry["views"]) for entry in views["objects"]] == [("tea", 1)]


def test_python_too_keeps_what_was_learned_before_the_cut(cut):
    library = Library()
    with pytest.raises(InputError, match="is cut off"):
        learn_moved(library, read_frames(cut[0]))
    assert list(library.names) == ["object-1"]


def test_all_frames_of_a_bag_get_labels_and_poses_if_asked(jostle, tmp_path):
    frames = [table(at(TEA, 0.015 * n, 0, 0.08 * n)).photograph(0, n).frame for n in range(7)]
    path = bag_of([replace(frame, time=frame.number / 10) for frame in frames], tmp_path / "run.bag")
    assert len(jostle("segment", path, "--json").records[0]["frames"]) == 2
    assert jostle("segment", path, "--all-frames", "--out", "out", "--bop").status == 0
    models = list(posed_models("out"))
    assert [image for image, *_ in models] == list(range(7))
    assert min(share_on(mask, pixels) for _, _, mask, _, pixels, _ in models) > 0.95
