import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from jostle import Library
from jostle.cli.options import parse_box, parse_frames


@pytest.fixture
def scene(demo):
    return demo / "scenes" / "color" / "table0.jpg"


@pytest.fixture
def library(demo, tmp_path):
    return Path(shutil.copy(demo / "demo.jostle", tmp_path))


def test_demo_finds_its_packages_with_poses(jostle):
    [score] = jostle("demo", "find", "--json").records
    assert score["found"] >= 0.9 * score["packages"] and score["false"] == 0
    assert score["rotation_error"] < np.radians(2)
    assert Path("out/demo/report.html").exists()
    assert jostle("demo", "find", "--json").records == [score]


def test_demo_spares_a_users_own_pictures(jostle):
    Path("objects").mkdir()
    assert jostle("demo", "find", "--out", ".").status == 1
    assert list(Path().iterdir()) == [Path("objects")]


def test_learn_then_find(jostle, demo):
    learned = jostle("learn", "new.jostle", demo / "objects", "--width", 0.12, "--json", "--out", "learned")
    assert learned.records[0]["objects"][0] == {"name": "biscuits", "new": True, "added": 1, "views": 1}
    result = jostle("find", "new.jostle", demo / "scenes", "--json", "--frames", "1:2", "--out", "found")
    assert (result.status, [record["frame"] for record in result.records]) == (0, [1, 2])
    detection = result.records[0]["detections"][0]
    assert list(detection) == ["name", "score", "box", "outline", "T_camera_object"]
    assert np.shape(detection["T_camera_object"]) == (4, 4)
    assert sorted(path.name for path in Path("found").iterdir()) == [
        "coco",
        "report.html",
        "table1_found.jpg",
        "table2_found.jpg",
    ]
    assert sorted(path.name for path in Path().iterdir()) == ["found", "learned", "new.jostle"]


def test_learning_again_adds_nothing(jostle, demo, library):
    result = jostle("learn", library, demo / "objects" / "tea.png", "--json")
    assert result.records == [{"objects": [{"name": "tea", "new": False, "added": 0, "views": 1}]}]


def test_name_and_box(jostle, demo):
    pictures = [demo / "objects" / name for name in ("tea.png", "rice.png")]
    assert jostle("learn", "new.jostle", *pictures, "--name", "both", "--box", "-5,20,300,220").status == 0
    [shown] = jostle("library", "show", "new.jostle", "both", "--json").records
    assert [view["size_px"] for view in shown["views"]] == [[300, 200]] * 2
    assert not shown["gives_poses"]


def test_a_width_that_may_not_be_meant_is_pointed_out(jostle, demo):
    front = np.asarray(Image.open(demo / "objects" / "tea.png")) // 2
    Image.fromarray(np.pad(front, ((60, 60), (60, 60), (0, 0)), constant_values=255)).save("cover.png")
    cut, whole = (
        jostle("learn", "new.jostle", "cover.png", "--width", *more)
        for more in ([0.2], [20, "--box", "0,0,999,999"])
    )
    assert cut.status == whole.status == 0
    assert "plain background" in cut.err and "metres" not in cut.err
    assert "plain background" not in whole.err and "20 m wide" in whole.err


def test_any_number_of_jobs_gives_one_result(jostle, demo):
    results = []
    for jobs in (1, 3):
        jostle("learn", f"{jobs}.jostle", demo / "objects", "--width", 0.12, "--jobs", jobs)
        results.append(jostle("find", f"{jobs}.jostle", demo / "scenes", "--json", "--jobs", jobs).out)
    assert results[0] == results[1] != ""


def test_results_refer_to_the_upright_picture_at_its_own_size(jostle, library, scene):
    tags = Image.Exif()
    tags[274] = 6
    with Image.open(scene) as image:
        image.resize((3072, 1920)).rotate(90, expand=True).save("phone.jpg", exif=tags)
    small, large = jostle("find", library, scene, "phone.jpg", "--json").records
    boxes = {detection["name"]: detection["box"] for detection in large["detections"]}
    best = small["detections"][0]
    assert boxes[best["name"]] == pytest.approx(3 * np.array(best["box"]), abs=15)


def test_world_pose_and_time_are_passed_on(jostle, library, demo):
    shutil.copytree(demo / "scenes", "scenes")
    T_world_camera = np.diag([-1.0, -1, 1, 1])
    line = {"frame": 0, "time": 1.5, "T_world_camera": T_world_camera.tolist()}
    Path("scenes/poses.jsonl").write_text(json.dumps(line))
    [record] = jostle("find", library, "scenes", "--frames", "0", "--json").records
    detection = record["detections"][0]
    assert record["time"] == 1.5
    assert detection["T_world_object"] == pytest.approx(
        T_world_camera @ detection["T_camera_object"], abs=1e-5
    )


def test_only_and_explain(jostle, library, scene):
    [record] = jostle("find", library, scene, "--json").records
    present = record["detections"][0]["name"]
    absent = min(set(Library(library).names) - {detection["name"] for detection in record["detections"]})
    [record] = jostle("find", library, scene, "--only", present, "--explain", present, "--json").records
    assert [detection["name"] for detection in record["detections"]] == [present]
    assert record["explanation"]["lost_at"] is None
    assert f"{absent} was lost at" in jostle("find", library, scene, "--explain", absent).out
    result = jostle("find", library, scene, "--explain", "tee")
    assert (result.status, result.out) == (1, "") and "'tea'" in result.err


def test_bad_pictures_are_named_and_the_rest_is_done(jostle, library, scene):
    Path("cut.jpg").write_bytes(scene.read_bytes()[:5000])
    Image.new("RGB", (200, 200)).save("blank.png")
    result = jostle("find", library, "cut.jpg", "gone.jpg", "blank.png", scene, "--json", "--out", "found")
    assert (result.status, [bool(record["detections"]) for record in result.records]) == (1, [False, True])
    assert "cut.jpg is damaged" in result.err and "gone.jpg does not exist" in result.err
    assert "cut.jpg is damaged" in Path("found/report.html").read_text("utf-8")
    result = jostle("learn", "new.jostle", "cut.jpg", "blank.png", scene)
    assert (result.status, Library("new.jostle").names) == (1, ["table0"])
    assert "cut.jpg" in result.err and "blank.png: " in result.err


def test_progress_bar_leaves_results_and_messages_whole(jostle, library, scene, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    result = jostle("find", library, "[red]gone.jpg", scene, "--json")
    assert (result.status, len(result.records)) == (1, 1)
    assert "Finding" in result.err and "[red]gone.jpg does not exist" in result.err


def test_no_output_overwrites_an_input_or_another_output(jostle, library, scene):
    inputs = ["a.jpg", "a.jpeg", "a_found.jpg"]
    for name in inputs:
        shutil.copy(scene, name)
    assert jostle("find", library, *inputs, "--out", ".").status == 0
    assert all(Path(name).read_bytes() == scene.read_bytes() for name in inputs)
    assert len(list(Path().glob("a*"))) == 6


@pytest.mark.parametrize(
    "command",
    [
        ["find", "x.jostle", "."],
        ["library", "list", "x.jostle"],
        ["learn", "x.jostle", "gone.jpg"],
        ["learn", "x.jostle", "--moved", "gone"],
    ],
)
def test_failed_command_creates_no_library(jostle, command):
    result = jostle(*command)
    assert (result.status, result.out, list(Path().iterdir())) == (1, "", [])
    assert "does not exist" in result.err


@pytest.mark.parametrize(
    "options",
    [
        ["--width", "0"],
        ["--width", "nan"],
        ["--box", "1,2,3"],
        ["--box", "9,9,5,5"],
        ["--frames", "1:2"],
        ["--moved", "--frames", "5:2"],
        ["--moved", "--width", "1"],
        ["--colour"],
    ],
)
def test_wrong_usage_exits_with_2(jostle, scene, options):
    assert jostle("learn", "x.jostle", scene, *options).status == 2


def test_unwritable_out_is_a_message(jostle, library, scene):
    result = jostle("find", library, scene, "--out", library)
    assert result.status == 1 and str(library) in result.err


def test_nothing_moved_is_said(jostle, scene):
    Image.fromarray(np.full((640, 1024), 800, np.uint16)).save("depth.png")
    result = jostle(
        "learn", "x.jostle", "--moved", scene, scene, "--depth", "depth.png", "--depth", "depth.png"
    )
    assert (result.status, result.out) == (0, "")
    assert "Nothing moved" in result.err


def test_real_move_is_learned_and_found_with_a_pose(jostle, data):
    before, after, later = (data / "osd_tabletop" / "color" / f"test0{n}.jpg" for n in range(3))
    [learned] = jostle("learn", "t.jostle", "--moved", before, after, "--json", "--out", "out").records[0][
        "objects"
    ]
    assert (learned["name"], [sighting["frame"] for sighting in learned["sightings"]]) == ("object-1", [0, 1])
    [detection] = jostle("find", "t.jostle", later, "--json").records[0]["detections"]
    assert detection["T_camera_object"] is not None


def test_looking_after_a_library(jostle, library):
    name = "[red]<b>../\x1b[2J"
    assert jostle("library", "rename", library, "tea", name).status == 0
    assert jostle("library", "merge", library, "rice", name).status == 0
    assert jostle("library", "remove", library, "cocoa", "coffee").status == 0
    assert jostle("library", "list", library).out.splitlines()[-1].split() == [r"[red]<b>../\x1b[2J", "2"]
    assert "It gives poses" in jostle("library", "show", library, name).out
    assert jostle("library", "export", library, name, "--out", "views").status == 0
    jostle("learn", "copy.jostle", "views")
    assert jostle("library", "list", "copy.jostle", "--json").records == [
        {"objects": [{"name": name, "views": 2}]}
    ]


def test_runs_as_a_module():
    result = subprocess.run([sys.executable, "-m", "jostle", "--version"], capture_output=True, text=True)
    assert result.stdout.startswith("jostle ")


@given(st.integers(0, 10**6), st.integers(0, 10**6))
def test_frames_include_both_ends(first, more):
    assert parse_frames(f"{first}:{first + more}") == range(first, first + more + 1)
    assert first + more in parse_frames(f"{first}:") and 0 in parse_frames(f":{first}")


@given(st.text("0123456789:,.- einfa²", max_size=14), st.sampled_from([parse_frames, parse_box]))
def test_any_option_text_is_read_or_wrong_usage(text, parser):
    with suppress(typer.BadParameter):
        assert parser(text)
