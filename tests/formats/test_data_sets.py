"""Folders in the layouts of BOP and of TUM RGB-D."""

import json
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

from jostle import Camera, InputError, read_frames
from jostle.formats.pairing import MAX_OFFSET_S, Stamped, paired
from jostle.formats.trajectory import Sample, Trajectory


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.fixture
def scene(tmp_path, rgb):
    folder, entries = tmp_path / "test" / "000002", {}
    for number in (3, 12):
        save(folder / "rgb" / f"{number:06d}.jpg", rgb)
        save(folder / "depth" / f"{number:06d}.png", np.full((64, 96), 8000, np.uint16))
        entries[number] = {"cam_K": [100, 0, -number, 0, 101, 30, 0, 0, 1], "depth_scale": 0.1}
    entries[12] |= {"cam_R_w2c": [0, -1, 0, 1, 0, 0, 0, 0, 1], "cam_t_w2c": [100, 0, 500]}
    (folder / "scene_camera.json").write_text(json.dumps(entries))
    (tmp_path / "camera.json").write_text("{}")
    return folder


@pytest.mark.parametrize("up", [".", "..", "../.."])
def test_a_bop_scene_split_or_data_set_gives_each_picture_its_camera(scene, up):
    first, second = read_frames((scene / up).resolve())
    assert (first.camera, second.camera.cx) == (Camera(96, 64, 100, 101, -3, 30), -12)
    assert (first.depth[0, 0], first.T_world_camera) == (pytest.approx(0.8), None)
    assert np.allclose(second.T_world_camera @ (0.1, 1, 0.5, 1), (1, 0, 0, 1))


def test_one_picture_of_a_scene_keeps_its_unit_under_another_camera(scene):
    [frame] = read_frames(scene / "rgb" / "000012.jpg", camera="90,90,48,32")
    assert (frame.camera.fx, frame.depth[0, 0]) == (90, pytest.approx(0.8))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"12"', '"13"', "no entry for.*000012.jpg"),
        ("cam_K", "K", "3.cam_K: Field required"),
        ("[0, -1,", "[0, -2,", "not a rotation"),
    ],
)
def test_a_bad_scene_is_named_with_the_cause(scene, old, new, cause):
    file = scene / "scene_camera.json"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"scene_camera\.json.*{cause}"):
        next(read_frames(scene))


TUM = {
    "rgb.txt": "# color images\n9.95 rgb/9.95.png\n10.05 rgb/10.05.png\n10.5 rgb/10.5.png\n",
    "depth.txt": "9.97 depth/a.png\n10.51 depth/b.png\n",
    "groundtruth.txt": "# timestamp tx ty tz qx qy qz qw\n9.9 0 0 1 0 0 0 1\n10.0 1 0 1 0 0 0.7071 0.7071\n",
}


@pytest.fixture(scope="module")
def tum(tmp_path_factory, rgb):
    folder = tmp_path_factory.mktemp("tum")
    for name in ("9.95", "10.05", "10.5"):
        save(folder / "rgb" / f"{name}.png", rgb[:48, :64])
    for name, units in (("a", 5000), ("b", 6000)):
        save(folder / "depth" / f"{name}.png", np.full((48, 64), units, np.uint16))

    def written(change=str):
        for name, text in TUM.items():
            (folder / name).write_bytes(change(text).encode())
        return folder

    return written


@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n").replace("/", "\\"),
        lambda text: text.replace(" ", "\t").replace("10.0\t", "1.0e+01\t").replace("\n", " # note\n"),
        lambda text: "\n".join(reversed(text.replace(" ", ", ").splitlines())),
    ],
)
def test_tum_gives_paired_depth_its_camera_times_and_poses_however_it_was_saved(tum, change):
    first, last = read_frames(tum(change))
    assert [(f.number, f.time, f.depth[0, 0]) for f in (first, last)] == [
        (0, 9.95, 1),
        (2, 10.5, np.float32(1.2)),
    ]
    assert first.camera == Camera(640, 480, 525, 525, 319.5, 239.5).resized(64, 48)
    assert np.allclose(first.T_world_camera @ (2**0.5, 0, 0, 1), (1.5, 1, 1, 1), atol=1e-4)
    assert last.T_world_camera is None


def test_one_picture_of_tum_finds_its_depth_and_unit(tum):
    [frame] = read_frames(tum() / "rgb" / "10.5.png", camera="50,50,32,24")
    assert (frame.camera.fx, frame.depth[0, 0]) == (50, pytest.approx(1.2))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("9.9 0 0 1", "9.9 0 1", "groundtruth.txt, line 2"),
        ("9.97", "9,97", "depth.txt, line 1"),
        (" depth/", "e9 depth/", "one clock"),
    ],
)
def test_a_bad_line_of_tum_is_named(tum, old, new, cause):
    with pytest.raises(InputError, match=cause):
        next(read_frames(tum(lambda text: text.replace(old, new))))


@pytest.mark.filterwarnings("error")
@given(st.sampled_from(["9.9", "0.7071", " 1", "rgb/", "\n"]), st.floats().map(repr) | st.text(max_size=3))
def test_any_damage_to_tum_gives_frames_or_a_message(tum, old, new):
    with suppress(InputError):
        for frame in read_frames(tum(lambda text: text.replace(old, new))):
            assert frame.T_world_camera is None or np.isfinite(frame.T_world_camera).all()


ticks = st.sets(st.integers(0, 300), min_size=1, max_size=40).map(sorted)


@given(ticks, ticks, st.floats(-1, 1))
def test_the_mutually_nearest_are_paired_whichever_lags(leads, partners, lag):
    leads, partners = np.array(leads) / 50, np.array(partners) / 50 + 0.003
    items = [Stamped(time, time, kind is leads) for kind in (leads, partners) for time in kind]
    apart = np.abs(leads[:, None] - partners)
    arrived = sorted(items, key=lambda item: item.time + lag * item.leads)
    found = [partner for _, partner in paired(arrived, alone=False)]
    for i, (j, partner) in enumerate(zip(apart.argmin(axis=1), found, strict=True)):
        if apart[:, j].argmin() == i and apart[i, j] <= MAX_OFFSET_S:
            assert partner == partners[j]
        elif partner is not None:
            assert abs(partner - leads[i]) == np.abs(partner - leads).min() <= MAX_OFFSET_S


def test_pictures_do_not_pile_up_behind_a_sensor_that_died():
    colours = (Stamped(n / 30, n, True) for n in range(1000))
    assert next(paired(colours, alone=False))[1] is None
    assert next(colours).value < 100


@given(st.integers(0, 1000), st.floats(0, 1))
def test_a_pose_between_two_lies_on_the_shorter_arc(seed, share):
    ends, trajectory = Rotation.random(2, np.random.default_rng(seed)), Trajectory()
    for time, xyzw in enumerate(ends.as_quat()):
        trajectory.add(Sample(time, (time, 0, 0), tuple(xyzw)))
    expected = ends[0] * Rotation.from_rotvec(share * (ends[0].inv() * ends[1]).as_rotvec())
    assert np.allclose(trajectory.at(share)[:3], np.c_[expected.as_matrix(), (share, 0, 0)])


def test_a_middlebury_scene_is_one_stereo_frame(tmp_path, rgb):
    for name in ("im0", "im1", "mask0nocc"):
        cv2.imwrite(str(tmp_path / f"{name}.png"), rgb)
    eyes = "cam0=[100 0 40; 0 100 31; 0 0 1]\ncam1=[100 0 52; 0 100 31; 0 0 1]\n"
    (tmp_path / "calib.txt").write_text(f"{eyes}baseline=80\nwidth=96\nheight=64\n")
    [frame] = read_frames(tmp_path)
    assert (frame.camera.cx, frame.rig.right.cx, frame.rig.T_left_right[0, 3]) == (40, 52, 0.08)
