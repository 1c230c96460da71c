import json

import cv2
import pytest

from tests.robot.test_hand import flip, swap


def saved(shots, path):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 4, shots[0].frame.rgb.shape[1::-1])
    for shot in shots:
        writer.write(shot.frame.rgb[..., ::-1].copy())
    writer.release()
    return path


def test_a_video_of_a_person_is_explored_and_reported(jostle, tmp_path):
    video = saved(flip(), tmp_path / "flip.avi")
    result = jostle("explore", "a.jostle", "--robot", "hand", video, "--json", "--out", "out")
    assert result.status == 0 and "Show the next side of object-1" in result.err
    document = json.loads(result.out)
    assert document["pushes"] == 1 and [entry["views"] for entry in document["objects"]] == [2]
    assert "Push 1: object-1" in (tmp_path / "out/report.html").read_text()
    images = json.loads((tmp_path / "out/coco/annotations.json").read_text())["images"]
    assert {image["source"] for image in images} == {str(video)}


def test_a_video_in_which_the_hand_never_leaves_is_explained(jostle, tmp_path):
    result = jostle("explore", "a.jostle", "--robot", "hand", saved(flip()[:5], tmp_path / "held.avi"))
    assert result.status == 0 and "Nothing was learned" in result.err


def test_segment_labels_only_the_still_moments_of_a_video(jostle, tmp_path):
    result = jostle("segment", saved(swap()[:9], tmp_path / "push.avi"), "--json", "--out", "out")
    (thing,) = json.loads(result.out)["objects"]
    assert (thing["moved"], thing["shape"], thing["T_after_before"], thing["shift"]) == (
        True,
        None,
        None,
        None,
    )
    assert sorted(path.stem for path in (tmp_path / "out/labels").iterdir()) == ["push_000002", "push_000007"]


@pytest.mark.parametrize("arguments", [["a.avi"], ["--robot", "hand", "--recognise"]])
def test_options_of_another_robot_are_wrong_usage(jostle, arguments):
    assert jostle("explore", "a.jostle", *arguments).status == 2


def test_a_missing_video_makes_no_library(jostle, tmp_path):
    result = jostle("explore", "a.jostle", "--robot", "hand", "gone.mp4")
    assert result.status == 1 and "gone.mp4" in result.err and not (tmp_path / "a.jostle").exists()
