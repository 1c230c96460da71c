import os
import pickle
import sqlite3
import struct
import sys
from contextlib import closing, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rosbags")
pytest.importorskip("mcap")

from benchmarks.bags import EPOCH, camera_info, compressed_image, image, rgbd_messages, transform, write_bag
from jostle import Camera, Frame, InputError, JostleError, read_frames
from jostle.formats.frames import open_inputs
from jostle.formats.references import list_references
from jostle.formats.ros.images import Image
from jostle.formats.ros.rvl import decode_rvl
from jostle.formats.ros.storage import Log, Message, Topic, open_log
from jostle.formats.ros.topics import Feed, info_topic
from jostle.geometry.transforms import from_rotation_translation, rotation_from_vector
from jostle.runtime.errors import InputWarning

CAMERA = Camera(96, 64, 100.0, 101.0, 47.5, 31.5, (-0.1, 0.02, 0, 0, 0))
PINHOLE = replace(CAMERA, distortion=())
MILLIMETRES = (np.arange(96) + 500 + np.zeros((64, 1))).astype(np.uint16)
MILLIMETRES[3:9, 10:30] = 0
METRES = np.where(MILLIMETRES > 0, MILLIMETRES / 1000, np.nan)


def shifted(x):
    return np.eye(4) + x * np.eye(4, k=3)


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


@pytest.fixture
def bag(tmp_path):
    return lambda *messages: write_bag(tmp_path / "run.bag", messages)


@pytest.fixture
def film(rgb):
    return lambda length: rgbd_messages(Frame(rgb, METRES, CAMERA), length)


@pytest.mark.parametrize(
    ("name", "inner", "compressed"),
    [
        ("run.bag", "", False),
        ("run.bag", "", True),
        ("run", "", False),
        ("run", "", True),
        ("run", "run.db3", False),
        ("mcap", "", False),
        ("mcap", "mcap.mcap", False),
    ],
)
def test_each_kind_of_bag_gives_colour_depth_camera_time_and_pose(
    tmp_path, rgb, film, name, inner, compressed
):
    frames = list(read_frames(write_bag(tmp_path / name, film(30), compressed) / inner, frames=range(3, 29)))
    assert [frame.number for frame in frames] == list(range(3, 29))
    for frame in frames:
        assert (frame.camera, frame.time - EPOCH) == (CAMERA, pytest.approx(frame.number / 30, abs=1e-6))
        assert np.array_equal(frame.rgb, rgb)
        assert np.allclose(frame.depth, METRES, equal_nan=True)
        assert np.allclose(frame.T_world_camera, shifted(frame.number / 30), atol=1e-5)


def test_an_mcap_that_was_converted_from_ros_1(tmp_path, bag, film):
    from mcap.writer import Writer

    with open_log(bag(*film(3))) as log, (tmp_path / "run.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start("ros1")
        for message, _ in log.messages(log.topics):
            schema = writer.register_schema(message.type.replace("/msg", ""), "ros1msg", b"")
            channel = writer.register_channel(message.topic, "ros1", schema)
            writer.add_message(channel, int(message.logged * 1e9), message.raw, 0)
        writer.finish()
    assert [frame.camera for frame in read_frames(tmp_path / "run.mcap")] == [CAMERA] * 3


def test_a_shot_can_go_to_another_process(bag, film):
    [shot] = open_inputs(bag(*film(1)))
    assert np.allclose(pickle.loads(pickle.dumps(shot)).read().depth, METRES, equal_nan=True)


def mosaic(rgb):
    rows, columns = np.indices(rgb.shape[:2])
    return rgb[rows, columns, rows % 2 + columns % 2]


@pytest.mark.parametrize(
    "message",
    [
        lambda rgb: image("/i", 0, rgb[..., ::-1], "bgr8"),
        lambda rgb: image("/i", 0, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), "bgra8"),
        lambda rgb: image("/i", 0, np.pad(rgb, ((0, 0), (0, 2), (0, 0))), "rgb8", width=96),
        lambda rgb: image("/i", 0, (rgb * np.uint16(257)).astype(">u2"), "rgb16", is_bigendian=1),
        lambda rgb: image("/i", 0, mosaic(rgb), "bayer_rggb8"),
        lambda rgb: image("/i", 0, cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_UYVY), "yuv422"),
        lambda rgb: image("/i", 0, cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_YUY2), "yuv422_yuy2"),
        lambda rgb: compressed_image(
            "/i", 0, cv2.imencode(".jpg", rgb[..., ::-1])[1], "rgb8; jpeg compressed bgr8"
        ),
        lambda rgb: compressed_image("/i", 0, png(rgb[..., ::-1]), "png"),
        lambda rgb: compressed_image("/i", 0, png(mosaic(rgb)), "bayer_rggb8; png compressed "),
    ],
)
def test_each_encoding_gives_rgb(bag, rgb, message):
    [frame] = read_frames(bag(message(rgb)))
    assert np.abs(frame.rgb.astype(int) - rgb).mean() < 3
    assert frame.camera is frame.depth is frame.T_world_camera is None


def rvl(depth):
    numbers, last = [] if depth.flat[0] == 0 else [0], 0
    for known, run in groupby(depth.ravel().tolist(), bool):
        numbers.append(len(values := list(run)))
        for value in values if known else ():
            numbers.append(2 * (value - last) if value >= last else 2 * (last - value) - 1)
            last = value
    digits = [f"{number:o}"[::-1] for number in [*numbers, 0]]
    text = "".join("".join(f"{int(d) + 8:x}" for d in number[:-1]) + number[-1] for number in digits)
    words = [int(text[start : start + 8].ljust(8, "0"), 16) for start in range(0, len(text), 8)]
    return np.array([*depth.shape[::-1], *words], "<u4").tobytes()


INVERSE = np.nan_to_num(np.rint(10100 / METRES - 1009)).astype(np.uint16)


@pytest.mark.parametrize(
    "message",
    [
        image("/depth", 0, METRES.astype("f4"), "32FC1"),
        image("/depth", 0, MILLIMETRES.astype(">u2"), "mono16", is_bigendian=1),
        compressed_image("/d/compressed", 0, png(MILLIMETRES), "16UC1; png compressed"),
        compressed_image("/d/compressedDepth", 0, bytes(12) + png(MILLIMETRES), "16UC1; compressedDepth"),
        compressed_image("/d/compressedDepth", 0, bytes(12) + rvl(MILLIMETRES), "16UC1; compressedDepth rvl"),
        compressed_image(
            "/d", 0, struct.pack("<iff", 0, 10100, -1009) + png(INVERSE), "32FC1; compressedDepth png"
        ),
    ],
)
def test_each_encoding_of_depth_gives_metres(bag, rgb, message):
    [frame] = read_frames(bag(image("/color", 0, rgb, "rgb8"), message))
    assert np.allclose(frame.depth, METRES, atol=1e-4, equal_nan=True)


@given(st.lists(st.just(0) | st.integers(0, 65535), min_size=1), st.binary(max_size=12))
def test_rvl_is_decoded_or_refused(values, damage):
    depth = np.array([values], np.uint16)
    assert np.array_equal(decode_rvl(rvl(depth)), depth)
    with suppress(InputError):
        assert decode_rvl(rvl(depth)[:8] + damage).shape == depth.shape


@given(
    st.sampled_from(["rgb8", "mono16", "yuv422", "bayer_bggr16", "32fc1", "8uc4", "64fc1", "nv21", "8", ""]),
    st.none() | st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 20), st.booleans()),
    st.sampled_from(["jpeg", "compresseddepth", "compresseddepth rvl"]),
    st.binary(max_size=60),
)
def test_any_image_is_decoded_or_refused(encoding, layout, compression, content):
    message = Image("here", encoding, np.frombuffer(content, np.uint8), layout, compression)
    with suppress(InputError):
        assert message.picture().rgb.shape[2] == 3
    with suppress(InputError):
        assert message.depth().size


def test_depth_goes_with_the_nearest_colour_even_if_it_is_logged_late(bag, rgb):
    colours = [image("/color", n / 10, rgb, "rgb8") for n in range(20)]
    depths = [image("/depth", n / 10 - 0.03, MILLIMETRES + n, "16UC1") for n in range(20) if n != 7]
    with pytest.warns(InputWarning, match="1 of 20 frames were left out.*no message on /depth"):
        frames = list(read_frames(bag(*colours, *((t, time + 1.2, *rest) for t, time, *rest in depths))))
    assert [round(1000 * f.depth[0, 0]) - 500 for f in frames] == [f.number for f in frames]


def test_the_usual_topics_of_a_driver_need_no_choice(bag, rgb):
    other = replace(PINHOLE, fx=60)
    [frame] = read_frames(
        bag(
            image("/cam/infra1/image_rect_raw", 0, rgb[..., 0], "mono8", "ir"),
            image("/cam/depth/image_rect_raw", 0, MILLIMETRES + 100, "16UC1", "ir"),
            camera_info("/cam/depth/camera_info", other, "ir"),
            compressed_image("/cam/color/image_raw/compressed", 0, png(rgb), "png"),
            image("/cam/color/image_raw", 0, rgb, "rgb8"),
            ("/cam/color/image_raw/compressedDepth", 0, "sensor_msgs/msg/CompressedImage", None),
            camera_info("/cam/color/camera_info", CAMERA),
            image("/cam/aligned_depth_to_color/image_raw", 0, MILLIMETRES, "16UC1"),
        )
    )
    assert np.array_equal(frame.rgb, rgb)
    assert (frame.camera, frame.depth[0, 0]) == (CAMERA, 0.5)


def test_two_cameras_are_listed_and_one_can_be_named(bag, rgb):
    path = bag(
        *(image(f"/{name}/rgb", 0, rgb + n, "rgb8", name) for n, name in enumerate(["head", "wrist"])),
        *(
            image(f"/{name}/depth", 0, MILLIMETRES + n, "16UC1", name)
            for n, name in enumerate(["head", "wrist"])
        ),
    )
    with pytest.raises(
        InputError, match=r"several cameras.*run.bag:/head/rgb.*/head/rgb \(1\).*/wrist/rgb \(1\)"
    ):
        next(read_frames(path))
    [frame] = read_frames(f"{path}:/wrist/rgb")
    assert (frame.rgb[0, 0, 0], frame.depth[0, 0]) == (rgb[0, 0, 0] + 1, pytest.approx(0.501))
    assert next(read_frames(f"{path}:head/rgb", depth="none")).depth is None


@pytest.mark.parametrize(
    ("suffix", "options", "cause"),
    [
        ("", {}, r"no messages on /depth.*--depth none"),
        (":/silent", {}, r"no messages on /silent.*/color \(1\)"),
        (":/colour", {}, r"no topic /colour.*/color \(1\)"),
        ("", {"depth": "/color"}, "/color is the colour"),
        ("", {"depth": "none", "frames": range(4, 9)}, "has frames 0 to 0"),
        ("@map", {"depth": "none"}, "no TF from 'camera_optical' to 'map'"),
    ],
)
def test_a_topic_that_cannot_be_used_is_named(bag, rgb, suffix, options, cause):
    silent = [(name, 0, "sensor_msgs/msg/Image", None) for name in ("/depth", "/silent")]
    with pytest.raises(InputError, match=rf"run\.bag.*{cause}"):
        list(read_frames(f"{bag(image('/color', 0, rgb, 'rgb8'), *silent)}{suffix}", **options))


def test_depth_on_another_clock_is_named(bag, rgb):
    with pytest.raises(InputError, match=r"/depth within.*one clock"):
        list(read_frames(bag(image("/color", 0, rgb, "rgb8"), image("/depth", 9, MILLIMETRES, "16UC1"))))


def test_depth_of_a_second_sensor_is_registered_by_tf(tmp_path, rgb):
    depth = np.full((64, 96), 1000, np.uint16)
    depth[:, 40:50] = 500
    messages = [
        *(
            camera_info(f"/{name}/camera_info", replace(PINHOLE, cx=cx), name)
            for name, cx in (("rgb", 47.5), ("depth", 44.5))
        ),
        image("/rgb/image", 0, rgb, "rgb8", "rgb"),
        image("/depth/image", 0, depth, "16UC1", "depth"),
    ]
    with pytest.raises(InputError, match=r"second sensor, but no TF from 'depth' to 'rgb'.*depth_camera"):
        next(read_frames(write_bag(tmp_path / "a.bag", messages)))
    links = [
        transform("/tf_static", 5, "link", name, shifted(x)) for name, x in (("rgb", 0.01), ("depth", 0.06))
    ]
    [frame] = read_frames(write_bag(tmp_path / "b.bag", messages + links))
    assert np.flatnonzero(frame.depth[30] == 0.5).tolist() == list(range(53, 63))
    assert frame.T_world_camera is None


@pytest.mark.parametrize("name", ["image_raw", "image_rect"])
def test_a_stereo_pair_takes_its_rig_from_camera_info(bag, rgb, name):
    P = np.array([[90, 0, 48, 0], [0, 90, 32, 0], [0, 0, 1, 0.0]])
    [frame] = read_frames(
        bag(
            camera_info("/left/camera_info", CAMERA, p=P, r=np.eye(3)),
            camera_info("/right/camera_info", CAMERA, p=P - 9 * np.eye(3, 4, 3), r=np.eye(3)),
            image(f"/left/{name}", 0, rgb, "rgb8"),
            image(f"/right/{name}", 0, 255 - rgb, "rgb8"),
        )
    )
    assert frame.camera == (CAMERA if name == "image_raw" else Camera(96, 64, 90, 90, 48, 32))
    assert np.allclose(frame.rig.T_left_right, shifted(0.1))
    assert np.array_equal(frame.right, 255 - rgb)


@pytest.mark.parametrize(
    ("info", "camera"),
    [
        (camera_info("/camera_info", CAMERA, k=np.zeros(9)), None),
        (camera_info("/camera_info", CAMERA.resized(192, 128), binning_x=2, binning_y=2), CAMERA),
        (
            camera_info(
                "/camera_info",
                CAMERA.cropped(-8, -4, 200, 100),
                roi={"x_offset": 8, "y_offset": 4, "width": 96, "height": 64},
            ),
            CAMERA,
        ),
        (camera_info("/info", fisheye := replace(CAMERA, distortion=(0, 0, 0, 0), fisheye=True)), fisheye),
    ],
)
def test_camera_info_as_drivers_fill_it(bag, rgb, info, camera):
    path = bag(info, image("/image", 0, rgb, "rgb8"))
    assert next(read_frames(path)).camera == camera
    assert next(read_frames(path, camera=PINHOLE)).camera == PINHOLE


def test_the_pose_is_interpolated_along_the_chain_of_frames(bag, rgb):
    def turned(angle):
        return from_rotation_translation(rotation_from_vector((0, 0, angle)), (angle, 0, 0))

    path = bag(
        transform("/tf_static", 0, "base", "camera_optical", shifted(0.2)),
        *(transform("/tf", t, "/odom", "base", turned(2.5 + 2 * t)) for t in (0, 0.4, 0.8)),
        *(image("/image", t, rgb, "rgb8") for t in (0.1, 0.5, 3)),
    )
    first, second, late = (frame.T_world_camera for frame in read_frames(path))
    assert np.allclose([first, second], [turned(a) @ shifted(0.2) for a in (2.7, 3.5)], atol=1e-5)
    assert late is None
    assert np.allclose(next(read_frames(f"{path}@base")).T_world_camera, shifted(0.2))


@pytest.mark.parametrize(
    ("topic", "root", "known"),
    [
        ("/tf", "camera_link", False),
        ("/tf_static", "base_link", False),
        ("/tf", "arm0", True),
        ("/tf_static", "world", True),
    ],
)
def test_a_frame_that_may_move_with_the_camera_is_no_world(bag, rgb, topic, root, known):
    [frame] = read_frames(
        bag(transform(topic, 0, root, "camera_optical", shifted(1)), image("/i", 0, rgb, "rgb8"))
    )
    assert (frame.T_world_camera is not None) == known


@pytest.mark.parametrize(
    ("name", "inner", "compressed"), [("a.bag", "", False), ("a.bag", "", True), ("mcap", "mcap.mcap", False)]
)
def test_a_cut_off_bag_gives_its_frames_and_then_an_error(tmp_path, film, name, inner, compressed):
    path = write_bag(tmp_path / name, film(120), compressed)
    os.truncate(path / inner, (path / inner).stat().st_size * 2 // 3)
    if inner:
        (path / "metadata.yaml").unlink()
    *shots, error = open_inputs(path)
    assert 60 < len(shots) < 110
    assert np.allclose(shots[-1].read().depth, METRES, equal_nan=True)
    assert f"{name} is cut off" in str(error)


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "a.db3"])
@pytest.mark.parametrize(
    "content", [b"", b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n\x01" + b"\xff" * 40, bytes(range(256))]
)
def test_what_is_no_bag_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name} is cut off or damaged"):
        next(read_frames(tmp_path / name))


@pytest.fixture(scope="module", params=["small.bag", "mcap"])
def small(request, tmp_path_factory):
    frame = Frame(np.zeros((4, 6, 3), np.uint8), np.ones((4, 6)), CAMERA.resized(6, 4))
    path = write_bag(tmp_path_factory.mktemp("bags") / request.param, rgbd_messages(frame, 3))
    path = path / "mcap.mcap" if path.is_dir() else path
    return path, path.read_bytes()


@pytest.mark.filterwarnings("ignore::jostle.runtime.errors.InputWarning")
@given(st.floats(0, 1), st.binary(min_size=1, max_size=8), st.booleans())
def test_any_damage_gives_frames_or_a_message(small, where, damage, cut):
    path, content = small
    place = int(where * len(content))
    path.write_bytes(content[:place] + damage + (b"" if cut else content[place + len(damage) :]))
    with suppress(InputError):
        assert 0 < len(list(read_frames(path))) <= 3


def test_a_stray_message_of_another_type_is_passed_over():
    stray = Message("/camera_info", "sensor_msgs/msg/Image", 0, b"", ros1=True)
    topics = {stray.topic: Topic(stray.topic, "sensor_msgs/msg/CameraInfo", 1)}
    assert Log(Path("run.bag"), topics, lambda _: [stray]).first(stray.topic) is None


def test_frames_before_the_map_appears_are_left_out(bag, rgb):
    path = bag(
        *(image("/i", t, rgb, "rgb8") for t in range(5)),
        transform("/tf", 4, "map", "camera_optical", shifted(1)),
    )
    with pytest.warns(InputWarning, match="4 of 5 frames were left out.*no TF"):
        assert list(read_frames(f"{path}@map"))[-1].T_world_camera[0, 3] == 1


def test_depth_of_which_nothing_is_known_is_taken_as_it_is(bag, rgb):
    path = bag(
        camera_info("/rgb/camera_info", CAMERA),
        image("/rgb/i", 0, rgb, "rgb8"),
        image("/d", 0, MILLIMETRES, "16UC1", "d"),
    )
    with pytest.warns(InputWarning, match="taken to be registered"):
        assert np.allclose(next(read_frames(path)).depth, METRES, equal_nan=True)


def test_a_topic_whose_name_was_lost_does_not_spoil_the_listing(tmp_path, rgb):
    path = write_bag(tmp_path / "run", [image(name, 0, rgb, "rgb8") for name in ("/a", "/b")]) / "run.db3"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "CREATE TABLE t AS SELECT * FROM topics; DROP TABLE topics; ALTER TABLE t RENAME TO topics;"
            "UPDATE topics SET name = NULL WHERE name = '/b'"
        )
    assert next(read_frames(path)).rgb.shape == rgb.shape


def test_an_index_that_promises_a_camera_info_in_vain(rgb):
    first = Image("", "rgb8", rgb.ravel())
    log = Log(
        Path("run.mcap"),
        {"/b/camera_info": Topic("/b/camera_info", "sensor_msgs/msg/CameraInfo", 1)},
        lambda _: [],
    )
    assert info_topic(log, Feed("/a/image", "optical", first)) is None


@pytest.mark.parametrize("x", [np.nan, 1e300])
def test_a_pose_that_is_no_place_is_unknown(bag, rgb, x):
    lost = np.eye(4)
    lost[0, 3] = x
    [frame] = read_frames(
        bag(transform("/tf", 0, "map", "camera_optical", lost), image("/i", 0, rgb, "rgb8"))
    )
    assert frame.T_world_camera is None


def test_chosen_frames_of_a_bag_are_views_to_learn(bag, film):
    path = bag(*film(5))
    assert "Add --moved" in str(list_references([path])[0])
    assert [(r.name, r.shot.number) for r in list_references([path], frames=range(1, 3))] == [
        ("run", 1),
        ("run", 2),
    ]


def test_the_missing_extra_is_named(bag, film, monkeypatch):
    path = bag(*film(1))
    monkeypatch.setitem(sys.modules, "rosbags", None)
    with pytest.raises(JostleError, match=r'pip install "\.\[ros\]"'):
        read_frames(path)


def test_real_bags(data):
    [aruco] = read_frames(data / "ros_bags" / "aruco_images.bag")
    assert (aruco.rgb.shape, round(aruco.camera.fx), aruco.depth) == ((960, 1280, 3), 1014, None)
    [office] = read_frames(data / "ros_bags" / "single_depth_color_640x480.bag")
    assert (round(office.camera.fx), office.time) == (613, pytest.approx(360.713523))
    assert np.isfinite(office.depth).mean() > 0.95
