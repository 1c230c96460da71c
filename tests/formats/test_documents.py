import json
from contextlib import suppress
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle import Camera, InputError
from jostle.formats.calibration import read_calibration
from jostle.formats.camera_file import CameraFile
from jostle.formats.documents import parse
from jostle.formats.layout import natural_order
from jostle.formats.names import file_stem
from jostle.formats.outputs import OutputFolder
from jostle.formats.poses_file import PoseLine, read_poses_file

TEXT = '{"width": 640, "height": 480, "fx": 525.0, "fy": 525.0, "cx": 319.5, "cy": 239.5}'

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=6
)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT.replace(", ", ",\r\n"),
        TEXT.replace("525.0", "5.25e2").replace("640", "640.0"),
        TEXT.replace("525.0", '"525"'),
        TEXT.replace("{", '{"serial": "A1", "distortion": null, '),
    ],
)
def test_camera_saved_in_ordinary_ways(tmp_path, text):
    (tmp_path / "camera.json").write_bytes(text.encode())
    assert read_calibration(tmp_path / "camera.json").intrinsics == Camera(640, 480, 525, 525, 319.5, 239.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT.replace('"fx"', '"f"'), "fx: Field required"),
        (TEXT.replace("319.5", "NaN"), "cx: .*finite"),
        (TEXT.replace("{", '{"distortion": [1, 2], '), "distortion values, but got 2"),
        ("// left camera\n" + TEXT, "not JSON.*// left camera"),
        ("[" * 100_000, "not JSON"),
        (" " * 2_000_000, "too large"),
    ],
    ids=range(6),
)
def test_bad_camera_names_the_cause(tmp_path, text, cause):
    (tmp_path / "camera.json").write_text(text)
    with pytest.raises(InputError, match=f"camera.json.*{cause}"):
        read_calibration(tmp_path / "camera.json")


@given(st.dictionaries(st.sampled_from(list(CameraFile.model_fields)), json_values, max_size=2))
def test_any_camera_document_gives_a_camera_or_a_message(changes):
    with suppress(InputError):
        assert parse(CameraFile, json.dumps(json.loads(TEXT) | changes), "file", "").as_camera().fx > 0


@given(st.lists(st.floats().map(repr) | st.text("0123456789.-e ", max_size=4), min_size=2, max_size=5))
def test_any_numbers_give_intrinsics_or_a_message(parts):
    with suppress(InputError):
        assert read_calibration(",".join(parts)).intrinsics.numbers == tuple(map(float, parts))


@given(st.dictionaries(st.sampled_from(list(PoseLine.model_fields)), json_values))
def test_any_pose_line_is_read_or_refused(fields):
    with suppress(InputError):
        parse(PoseLine, json.dumps(fields), "file", "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "0 lines for 2 pictures"),
        ('{"time": 0}', "1 lines for 2 pictures"),
        ('{"frame": 0}\n{"frame": 0}', "two lines for frame 0"),
        ('{}\n\n{"T_world_camera": [[2,0,0,0],[0,1,0,0],[0,0,1,0],[0,0,0,1]]}', "line 3.*not a rotation"),
        ('{}\n{"T_world_camera": [[1,0,0,0],[0,1,0,0],[0,0,1,0],[5,0,0,1]]}', "the last being 0, 0, 0, 1"),
    ],
)
def test_bad_poses_name_the_cause(tmp_path, text, cause):
    (tmp_path / "poses.jsonl").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_poses_file(tmp_path / "poses.jsonl", frames=2)


@given(st.lists(st.integers(0, 10**6), unique=True), st.text("ab_ ²"))
def test_natural_order_sorts_by_number(numbers, prefix):
    names = {f"{prefix}{number}.png": number for number in numbers}
    assert [names[name] for name in sorted(names, key=natural_order)] == sorted(numbers)


@given(
    st.text() | st.sampled_from(["..", "../up", "/etc/x", "C:\\x", "NUL", "茶" * 300, ".hidden", "\udcff"])
)
def test_any_name_becomes_one_visible_file_name(name):
    stem = file_stem(name)
    assert PurePosixPath(stem).parts == PureWindowsPath(stem).parts == (stem,)
    assert stem[0] != "." and len(stem.encode()) < 200


def test_outputs_avoid_inputs_and_each_other(tmp_path):
    (tmp_path / "a.jpg").touch()
    folder = OutputFolder(tmp_path, inputs=[tmp_path / "." / "a.jpg"])
    assert [folder.claim(name, ".jpg").name for name in ("a", "b", "B")] == ["a-2.jpg", "b.jpg", "B-2.jpg"]
