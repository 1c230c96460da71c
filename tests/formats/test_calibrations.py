"""Calibrations as other tools write them."""

import json
import re
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inputs import chessboard_rows
from jostle import Camera, InputError
from jostle.formats.calibration import read_calibration
from jostle.formats.pictures import Picture
from jostle.geometry.transforms import from_rotation_translation, inverse, rotation_from_vector
from jostle.runtime.errors import InputWarning

LEFT = Camera(640, 480, 520.5, 521.0, 318.25, 241.5, (-0.25, 0.125, 0.001, -0.00002, 0.01))
RIGHT = Camera(640, 480, 530.0, 531.5, 322.0, 236.5, (-0.24, 0.1, 0.002, 0.0, 0.0))
BARE = replace(LEFT, distortion=())
T_LEFT_RIGHT = from_rotation_translation(rotation_from_vector((0.01, -0.03, 0.02)), (0.12, 0.002, -0.003))
PICTURE = Picture(np.zeros((480, 640, 3), np.uint8))


def opencv(suffix, **fields):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, value in fields.items():
        storage.write(name, value if isinstance(value, int) else np.array(value))
    return storage.releaseAndGetString()


def ros_eyes():
    T = inverse(T_LEFT_RIGHT)
    lenses = (value for eye in (LEFT, RIGHT) for value in (eye.matrix, np.array(eye.distortion)))
    R1, R2, P1, P2 = cv2.stereoRectify(*lenses, (640, 480), T[:3, :3].copy(), T[:3, 3:].copy())[:4]
    return [(LEFT, R1, P1), (RIGHT, R2, P2)]


def ros(camera, R, P):
    matrices = {"camera_matrix": camera.matrix, "distortion_coefficients": np.array([camera.distortion])}
    matrices |= {"rectification_matrix": R, "projection_matrix": P}
    fields = {
        name: {"rows": len(m), "cols": m.shape[1], "data": m.ravel().tolist()} for name, m in matrices.items()
    }
    fields |= {"image_width": 640, "image_height": 480, "distortion_model": "plumb_bob"}
    return yaml.safe_dump(fields, default_flow_style=None)


def ost(camera, R, P):
    parts = {
        "camera matrix": camera.matrix,
        "distortion": np.array([camera.distortion]),
        "rectification": R,
        "projection": P,
    }
    blocks = (
        "\n".join([name, *(" ".join(map(str, row)) for row in m.tolist())]) for name, m in parts.items()
    )
    return (
        "# oST version 5.0 parameters\n\n[image]\n\nwidth\n640\n\nheight\n480\n\n[narrow_stereo]\n\n"
        + "\n\n".join(blocks)
        + "\n"
    )


def kalibr(camera, model="radtan", **transforms):
    fields = {"camera_model": "pinhole", "intrinsics": [camera.fx, camera.fy, camera.cx, camera.cy]}
    fields |= {
        "distortion_model": model,
        "distortion_coeffs": list(camera.distortion[:4]),
        "resolution": [640, 480],
    }
    return fields | {name: T.tolist() for name, T in transforms.items()}


def chain(*cameras):
    return yaml.safe_dump({f"cam{n}": camera for n, camera in enumerate(cameras)}, default_flow_style=None)


def four(camera, fisheye=False):
    return replace(camera, distortion=camera.distortion[:4], fisheye=fisheye)


MONO = {
    "image_width": 640,
    "image_height": 480,
    "camera_matrix": LEFT.matrix,
    "distortion_coefficients": LEFT.distortion,
}
INTRINSICS = opencv(".yml", M1=LEFT.matrix, D1=LEFT.distortion, M2=RIGHT.matrix, D2=RIGHT.distortion)
EXTRINSICS = opencv(".yml", R=inverse(T_LEFT_RIGHT)[:3, :3], T=inverse(T_LEFT_RIGHT)[:3, 3])
T_IMU_LEFT = from_rotation_translation(rotation_from_vector((1.0, 0.5, -0.3)), (0.1, 0.2, 0.3))
ROS = ros(*ros_eyes()[0])
MIDDLEBURY = "cam0=[520.5 0 318.25; 0 521 241.5; 0 0 1]\ncam1=[520.5 0 350; 0 521 241.5; 0 0 1]\n"
MIDDLEBURY += "baseline=120\nwidth=640\nheight=480\n"
REALSENSE = {"width": 640, "height": 480, "fx": 520.5, "fy": 521.0, "ppx": 318.25, "ppy": 241.5}

SINGLES = {
    "opencv yaml": (opencv(".yml", **MONO), LEFT),
    "old opencv yaml": (opencv(".yml", **MONO).replace("%YAML 1.2\n---", "%YAML:1.0"), LEFT),
    "opencv xml": (opencv(".xml", **MONO), LEFT),
    "opencv json": (opencv(".json", **MONO), LEFT),
    "opencv fisheye": (
        opencv(".yml", K=LEFT.matrix, D=LEFT.distortion[:4], fisheye_model=1),
        four(LEFT, True),
    ),
    "ros": (ROS, LEFT),
    "ost": (ost(*ros_eyes()[0]), LEFT),
    "kalibr": (chain(kalibr(LEFT)), four(LEFT)),
    "kalibr fisheye": (chain(kalibr(LEFT, "equidistant")), four(LEFT, True)),
    "open3d": (
        json.dumps({"width": 640, "height": 480, "intrinsic_matrix": LEFT.matrix.T.ravel().tolist()}),
        BARE,
    ),
    "bop": (json.dumps({"cam_K": LEFT.matrix.ravel().tolist(), "depth_scale": 0.1}), BARE),
    "realsense": (
        json.dumps(REALSENSE | {"model": "distortion.inverse_brown_conrady", "coeffs": LEFT.distortion}),
        LEFT,
    ),
    "middlebury": (MIDDLEBURY, BARE),
    "own with a model": (
        json.dumps(four(LEFT).as_json() | {"distortion_model": "equidistant"}),
        four(LEFT, True),
    ),
    "own in yaml": (yaml.safe_dump(four(LEFT, True).as_json()), four(LEFT, True)),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrations")

    def written(*texts):
        for number, text in enumerate(texts):
            (folder / f"camera{number}").write_bytes(text.encode())
        return read_calibration([folder / f"camera{number}" for number in range(len(texts))])

    return written


def saved_otherwise(text):
    yield text
    yield "\ufeff" + text.replace("\n", "  \r\n") + "\r\n"
    yield text.replace("520.5", "5205e-1").replace("318.25", "3.1825E+02")
    if text.startswith("<"):
        yield text.replace("<data>", "<!-- row by row --><data>")
    elif not text.startswith("{"):
        yield "# Bench camera, déc. 2024\n" + re.sub(r"(?m)(480)$", r"\1  # pixels", text)


@pytest.mark.parametrize(("text", "camera"), SINGLES.values(), ids=SINGLES)
def test_each_tools_file_gives_its_camera_however_it_was_saved(read, text, camera):
    for variant in saved_otherwise(text):
        assert read(variant).camera_of(PICTURE)[0] == camera


@pytest.mark.parametrize(
    "texts",
    [
        (INTRINSICS, EXTRINSICS),
        (EXTRINSICS, INTRINSICS),
        [ros(*eye) for eye in ros_eyes()],
        [ros(*eye) for eye in reversed(ros_eyes())],
        ["".join(ost(*eye) for eye in ros_eyes())],
        [chain(kalibr(LEFT), kalibr(RIGHT, T_cn_cnm1=inverse(T_LEFT_RIGHT)))],
        [
            chain(
                kalibr(LEFT, T_imu_cam=T_IMU_LEFT),
                kalibr(RIGHT, T_cam_imu=inverse(T_IMU_LEFT @ T_LEFT_RIGHT)),
            )
        ],
    ],
)
def test_each_tools_pair_gives_the_same_rig(read, texts):
    rig = read(*texts).rig_of(PICTURE, PICTURE)
    assert np.allclose(rig.T_left_right, T_LEFT_RIGHT, atol=1e-9)
    assert four(rig.right) == four(RIGHT)


def test_a_translation_in_chessboard_squares_needs_a_baseline(read):
    pair = read(INTRINSICS, opencv(".yml", R=np.eye(3), T=(-2.5, 0.0, 0.0)))
    assert pair.camera_of(PICTURE)[0] == LEFT
    with pytest.raises(InputError, match=r"unit of its chessboard.*--baseline"):
        pair.rig_of(PICTURE, PICTURE)
    assert replace(pair, baseline_m=0.06).rig_of(PICTURE, PICTURE).T_left_right[0, 3] == pytest.approx(0.06)


def test_a_file_with_no_size_is_refused_for_pictures_of_half_the_size(read):
    with pytest.raises(InputError, match="another size"):
        read(INTRINSICS).camera_of(Picture(np.zeros((270, 360, 3), np.uint8)))


def test_a_lens_in_fields_that_are_not_ours_is_remarked_on(read):
    with pytest.warns(InputWarning, match="k1, which is not used"):
        assert read(json.dumps(BARE.as_json() | {"distortion": None, "k1": -0.2})).intrinsics == BARE


LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing\n", "is empty"),
        ("Dear Bob", "no named fields"),
        (EXTRINSICS, "no camera_matrix.*second file"),
        (INTRINSICS.replace("D2", "E2"), "D2 is missing"),
        (INTRINSICS.replace("M1", "E1"), "M1 is missing"),
        (INTRINSICS + "T: [1, 0, 0]\n", "r: Field required"),
        (ROS.replace("image_height", "tall"), "height is missing"),
        (
            ROS.replace("distortion_coefficients", "lens"),
            "distortion_coefficients of the plumb_bob lens are missing",
        ),
        (ROS.replace("distortion_coefficients", "distort"), "give distort as distortion_coefficients"),
        (ROS.replace("520.5", "520,5"), "camera_matrix.*9 items"),
        (ROS.replace("520.5", ".nan"), "camera_matrix.0"),
        (ROS.replace("520.5, 0.0", "520.5, 9.0"), "Expected a camera matrix"),
        (ROS.replace("  rows", "\trows"), "not YAML.*line"),
        (ROS.replace("520.5", "1e20"), "under 1e"),
        (ROS.replace("0.125", "1e308"), "under 1e"),
        (ROS.replace("480", "9" * 400), "under 1e"),
        (ROS.replace("520.5", "1e-300"), "must be positive"),
        (ROS[:80], "not YAML"),
        (opencv(".yml", K=LEFT.matrix, D=LEFT.distortion[:4]), "could be a fisheye's"),
        (opencv(".xml", **MONO)[:300], "not XML"),
        (chain(kalibr(LEFT, "fov")), "lens model 'fov'"),
        (chain(kalibr(LEFT) | {"camera_model": "omni"}), "lens model 'omni'.*Calibrate the camera again"),
        (chain(kalibr(LEFT), kalibr(RIGHT, T_cn_cnm1=2 * np.eye(4))), "not a rotation"),
        (chain(kalibr(LEFT)).replace("intrinsics", "inner"), "intrinsics: Field required"),
        (MIDDLEBURY.replace("baseline", "base"), "baseline: Field required"),
        (json.dumps(REALSENSE).replace("ppy", "y"), "ppy: Field required"),
        (ost(*ros_eyes()[0]) * 3, "3 parts"),
        (LAUGHS, "aliases"),
        ("a: &a [*a]", "not YAML.*recursive"),
        ("a: " + "[" * 40 + "]" * 40, "nested over 32"),
        ("a:\n" + "- " * 100_000, "nested over 32"),
        ("<a>" * 100_000 + "</a>" * 100_000, "nested over 32"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a/>', "DOCTYPE"),
        ("a: !!python/object/apply:os.getcwd []", "no camera_matrix"),
        ('a: "\\UFFFFFFFF"', "not YAML"),
    ],
    ids=lambda value: value[:20] if len(value) < 60 else "",
)
def test_a_bad_file_is_named_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=f"camera0.*{cause}"):
        read(text)


PAIRS = [INTRINSICS + EXTRINSICS.split("---")[1], "".join(ost(*eye) for eye in ros_eyes())]
PAIRS += [chain(kalibr(LEFT), kalibr(RIGHT, T_cn_cnm1=T_LEFT_RIGHT))]
WORDS = [
    "",
    "0",
    "-1",
    "1e308",
    "1e-320",
    "9" * 400,
    "nan",
    "[]",
    "{}",
    "null",
    "[[1]]",
    "cam0",
    "fx",
    "#",
    "\n",
    "data",
]


@pytest.mark.filterwarnings("ignore::jostle.runtime.errors.InputWarning")
@settings(max_examples=150)
@given(
    st.sampled_from([text for text, _ in SINGLES.values()] + PAIRS),
    st.lists(
        st.tuples(st.integers(0, 500), st.sampled_from(WORDS) | st.text(max_size=3)), min_size=1, max_size=3
    ),
)
def test_any_damage_gives_a_camera_or_a_message(read, text, changes):
    tokens = re.findall(r"[\w.+-]+|\s+|.", text)
    for place, word in changes:
        tokens[place % len(tokens)] = word
    with suppress(InputError):
        calibration = read("".join(tokens))
        assert calibration.camera_of(PICTURE)[0].pinhole.width <= 1280
        assert not calibration.is_stereo or calibration.rig_of(PICTURE, PICTURE).baseline_m > 0


@pytest.mark.parametrize(
    ("files", "size", "numbers", "k1", "units_per_m", "right_x"),
    [
        ("bop_scene_camera/*", (1280, 720), (901.406, 901.278, 642.597, 371.691), None, 10000, None),
        ("bop_single/*", (640, 480), (572.411, 573.570, 325.261, 242.049), None, 1000, None),
        ("kalibr_mono/*", (1280, 720), (863.728, 863.222, 637.524, 385.529), 0.0885, None, None),
        ("*euroc/*", (752, 480), (458.654, 457.296, 367.215, 248.375), -0.2834, None, 0.1101),
        ("*fisheye/*", (512, 512), (190.978, 190.973, 254.932, 256.897), 0.0035, None, 0.1011),
        ("open3d/*", (1280, 720), (650.148, 649.321, 628.510, 358.240), None, None, None),
        ("opencv_mono_xml/*", (640, 480), (1199.864, 1199.864, 319.5, 239.5), 0.0510, None, None),
        ("opencv_stereo/*", (1280, 720), (865.564, 865.564, 616.216, 379.267), -0.4379, None, 2.4562),
        ("opencv_stereo_zed/*", (1280, 720), (698.400, 698.400, 677.166, 331.148), -0.1649, None, 4.7229),
        ("realsense/*", (640, 480), (611.087, 610.209, 322.642, 242.486), None, 1000, None),
        ("ros_stereo/*", (640, 480), (429.854, 429.247, 304.367, 208.454), -0.3841, None, 0.0628),
        ("*images/*.yaml", (1024, 768), (1316.084, 1316.418, 506.400, 372.835), -0.4654, None, 0.1190),
        ("*images/ost.txt", (1024, 768), (1316.084, 1316.418, 506.400, 372.835), -0.4654, None, 0.1190),
    ],
)
def test_real_files(data, files, size, numbers, k1, units_per_m, right_x):
    calibration = read_calibration(sorted((data / "calibration_files").glob(files)))
    camera = calibration.camera_of(Picture(np.zeros((*size[::-1], 3), np.uint8)))[0]
    assert (camera.fx, camera.fy, camera.cx, camera.cy) == pytest.approx(numbers, abs=1e-3)
    assert camera.distortion[:1] == pytest.approx([k1] if k1 else [], abs=1e-4)
    assert (camera.fisheye, calibration.depth_units_per_m) == ("fisheye" in files, units_per_m)
    assert (right_x and calibration.T_left_right[0, 3]) == pytest.approx(right_x, abs=1e-4)
    assert calibration.is_stereo == (right_x is not None)


def test_real_middlebury_files(data):
    pairs = [read_calibration(path) for path in sorted(data.glob("middlebury_stereo/*/calib.txt"))]
    assert [pair.baseline_m for pair in pairs[:2]] == pytest.approx([0.16, 0.193001])
    assert pairs[1].intrinsics == Camera(741, 497, 999.421, 999.421, 294.182, 252.932)
    assert (len(pairs), pairs[1].right.cx) == (4, 326.96)


def test_the_real_chessboard_is_rectified_to_its_rows(data):
    assert chessboard_rows(data)["jostle_px"] < 0.3
