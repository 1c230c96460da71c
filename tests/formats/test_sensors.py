"""Depth and second eyes as users have them."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

from jostle import Camera, Frame, InputError, read_frames

CAMERA = {"width": 96, "height": 64, "fx": 100.0, "fy": 100.0, "cx": 47.5, "cy": 31.5}
METRES = np.where(np.arange(96) < 48, 0.5, 0.8) * np.ones((64, 1))


def shifted(x):
    return [[1, 0, 0, x], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


def recording(folder, rgb, depth=None, suffix=".png", **fields):
    for name in ("left", "right" if depth is None else "depth"):
        (folder / name).mkdir()
    for number in (0, 1):
        Image.fromarray(rgb).save(folder / f"left/{number}.png")
        if depth is None:
            Image.fromarray(255 - rgb).save(folder / f"right/{number}.png")
        elif suffix == ".npy":
            np.save(folder / f"depth/{number}.npy", depth)
        else:
            cv2.imwrite(str(folder / f"depth/{number}{suffix}"), depth)
    (folder / "camera.json").write_text(json.dumps(CAMERA | fields))
    return folder


def units(per_m):
    return np.rint(METRES * per_m).astype(np.uint16)


@pytest.mark.parametrize(
    ("depth", "suffix", "fields"),
    [
        (units(5000), ".png", {"depth_units_per_m": 5000}),
        (units(4000), ".png", {"depth_scale": 0.00025}),
        (units(10000), ".png", {"depth_scale": 0.1}),
        (units(5000), ".tif", {"depth_scale": 5000}),
        (1000 * METRES, ".npy", {"depth_units_per_m": 1000}),
        (units(1000).astype(">i4")[..., None], ".npy", {}),
        (units(1000)[::4, ::4], ".png", {}),
        (METRES.repeat(3, axis=0).repeat(3, axis=1).astype(np.float32), ".tiff", {}),
    ],
)
def test_depth_in_any_unit_and_size_becomes_metres_at_the_pictures_size(tmp_path, rgb, depth, suffix, fields):
    assert np.allclose(next(read_frames(recording(tmp_path, rgb, depth, suffix, **fields))).depth, METRES)


def test_zero_and_the_greatest_value_are_holes(tmp_path, rgb):
    depth = units(1000)
    depth[0, :2] = 0, 65535
    assert np.argwhere(np.isnan(next(read_frames(recording(tmp_path, rgb, depth))).depth)).tolist() == [
        [0, 0],
        [0, 1],
    ]


@pytest.mark.parametrize(
    ("depth", "suffix", "fields", "cause"),
    [
        (np.zeros((64, 96, 3), np.uint8), ".png", {}, "8-bit colour, so it is a picture of depth"),
        (np.zeros((64, 96, 3), np.uint16), ".png", {}, "picture of depth"),
        (units(255 / 0.8), ".png", {}, "picture of depth"),
        (units(255 / 0.8) * 257, ".png", {}, "picture of depth"),
        (1000 * METRES, ".npy", {}, "impossible scale.*depth_units_per_m"),
        (units(2), ".png", {}, "impossible scale"),
        (units(1000), ".png", {"depth_units_per_m": 0.001}, "impossible scale"),
        (units(1000), ".png", {"width": 100, "height": 100}, "100×100.*96×64.*cannot be scaled"),
        (units(1000), ".png", {"fx": 3.6, "fy": 3.6}, "not in millimetres"),
    ],
)
def test_depth_that_cannot_be_right_is_refused_by_its_cause(tmp_path, rgb, depth, suffix, fields, cause):
    with pytest.raises(InputError, match=f"0.(png|npy).*{cause}"):
        next(read_frames(recording(tmp_path, rgb, depth, suffix, **fields)))


def test_four_numbers_for_a_larger_picture_are_refused(tmp_path, rgb):
    with pytest.raises(InputError, match=r"principal point outside.*96×64.*another size"):
        next(read_frames(recording(tmp_path, rgb, units(1000), ".png"), camera="525,525,319.5,239.5"))


@pytest.mark.filterwarnings("error")
def test_half_floats_are_read_without_a_warning(tmp_path, rgb):
    frame = next(read_frames(recording(tmp_path, rgb, METRES.astype(np.float16), ".npy")))
    assert np.nanmax(frame.depth) == pytest.approx(np.nanmax(METRES), abs=0.001)


def test_an_array_of_float_millimetres_is_refused(rgb):
    with pytest.raises(InputError, match="in metres"):
        Frame(rgb, 1000 * METRES)


def test_a_calibration_for_another_size_is_scaled(tmp_path, rgb):
    fields = {"width": 192, "height": 128, "fx": 200, "fy": 200, "cx": 95.5, "cy": 63.5, "baseline_m": 0.06}
    frame = next(read_frames(recording(tmp_path, rgb, **fields)))
    assert frame.camera == frame.rig.right == Camera(**CAMERA)


@pytest.mark.parametrize(
    ("fields", "baseline", "expected"),
    [
        ({"baseline_m": 0.06}, None, (0.06, 47.5)),
        ({}, 0.08, (0.08, 47.5)),
        ({"baseline_m": 0.06, "right": CAMERA | {"cx": 50}}, None, (0.06, 50)),
        ({"right": CAMERA | {"cx": 50, "T_left_right": shifted(0.07)}}, None, (0.07, 50)),
        ({"T_left_right": shifted(0.07)}, 0.08, (0.08, 47.5)),
    ],
)
def test_a_recording_gives_its_right_eye(tmp_path, rgb, fields, baseline, expected):
    frame = next(read_frames(recording(tmp_path, rgb, **fields), baseline=baseline))
    assert np.array_equal(frame.right, 255 - rgb)
    assert (frame.rig.T_left_right[0, 3], frame.rig.right.cx) == pytest.approx(expected)


def test_the_eyes_may_move_from_frame_to_frame(tmp_path, rgb):
    (recording(tmp_path, rgb, baseline_m=0.06) / "poses.jsonl").write_text(
        json.dumps({"frame": 1, "T_left_right": shifted(0.09)})
    )
    assert [frame.rig.baseline_m for frame in read_frames(tmp_path)] == pytest.approx([0.06, 0.09])


def test_without_a_baseline_the_left_pictures_are_still_read_unless_the_right_were_named(tmp_path, rgb):
    assert next(read_frames(recording(tmp_path, rgb))).right is None
    with pytest.raises(InputError, match=r"no baseline.*--baseline"):
        next(read_frames(tmp_path, right=tmp_path / "right"))


def test_a_baseline_in_millimetres_is_refused(tmp_path, rgb):
    with pytest.raises(InputError, match=r"camera\.json.*63 m is impossible"):
        read_frames(recording(tmp_path, rgb, baseline_m=63))
    with pytest.raises(InputError, match="63 m is impossible"):
        read_frames(tmp_path, camera="100,100,48,32", baseline=63)


def test_the_rig_turns_with_the_pictures(tmp_path, rgb):
    exif = Image.Exif()
    exif[274] = 6  # A quarter turn clockwise, after which the right eye is below.
    recording(tmp_path, rgb, baseline_m=0.06)
    for name in ("left", "right"):
        Image.fromarray(rgb).save(tmp_path / name / "0.png", exif=exif)
    assert np.allclose(
        next(read_frames(tmp_path)).rig.T_left_right[:3], np.column_stack([np.eye(3), (0, 0.06, 0)])
    )


def test_depth_of_a_second_sensor_is_registered(tmp_path, rgb):
    sensor = {
        "width": 48,
        "height": 48,
        "fx": 50,
        "fy": 50,
        "cx": 23.5,
        "cy": 23.5,
        "T_camera_depth": shifted(0.05),
    }
    recording(tmp_path, rgb, units(1000)[:48, ::2], depth_camera=sensor)
    row = next(read_frames(tmp_path)).depth[30]
    assert np.flatnonzero(row == 0.5).tolist() == list(range(10, 58))
    assert np.isnan(row[:10]).all()
    with pytest.raises(InputError, match=r"50 m apart"):
        (tmp_path / "camera.json").write_text(
            json.dumps(CAMERA | {"depth_camera": sensor | {"T_camera_depth": shifted(50)}})
        )
        read_frames(tmp_path)
