from pathlib import Path

import cv2
import numpy as np
import pytest


def test_a_pair_gives_one_document_labels_pictures_and_a_report(jostle, recording):
    result = jostle("segment", recording, "--json", "--out", "out")
    (document,) = result.records
    tea, ball = sorted(document["objects"], key=lambda thing: thing["box"][0])
    assert (tea["shape"], tea["moved"], tea["rotation_known"]) == ("plane", True, True)
    assert (ball["shape"], ball["moved"], ball["rotation_known"]) == ("sphere", False, False)
    assert tea["shift"] == pytest.approx(0.05, abs=0.002)
    x, y, width, height = cv2.boundingRect(
        (cv2.imread("out/labels/1.png", cv2.IMREAD_UNCHANGED) == tea["id"]).view(np.uint8)
    )
    assert tea["box"] == [x, y, x + width, y + height]
    for name in ("hypotheses.jpg", "motions.jpg", "0_masks.jpg", "1_masks.jpg"):
        assert name in Path("out/report.html").read_text() and Path("out", name).exists()


def test_the_table_tells_what_moved(jostle, recording):
    heading, *rows = jostle("segment", recording).out.splitlines()
    assert "Shift [m]" in heading
    assert sorted("moved" in row for row in rows) == [False, True]


def test_each_frame_by_itself_goes_on_past_a_bad_one(jostle, recording):
    cv2.imwrite("flat.png", np.zeros((8, 8, 3), np.uint8))
    result = jostle("segment", "flat.png", recording, "--each", "--json", "--out", "out")
    assert result.status == 1 and "flat.png has no depth" in result.err
    assert [(o["frame"], o["moved"]) for o in result.records[0]["objects"]] == [(0, None)] * 2 + [
        (1, None)
    ] * 2
    assert sorted(path.name for path in Path("out/labels").iterdir()) == ["0.png", "1.png"]


def test_a_bad_frame_ends_a_sequence(jostle, recording):
    Path("bad.png").write_bytes(b"")
    result = jostle("segment", recording, "bad.png")
    assert (result.status, result.out) == (1, "") and "bad.png is empty" in result.err


def test_a_library_names_the_objects(jostle, recording):
    jostle("learn", "things.jostle", "--moved", recording, "--name", "tea")
    (document,) = jostle("segment", recording / "color/1.png", "--library", "things.jostle", "--json").records
    assert {thing["shape"]: thing["name"] for thing in document["objects"]} == {
        "plane": "tea",
        "sphere": None,
    }
    assert jostle("segment", recording, "--library", "none.jostle").status == 1
