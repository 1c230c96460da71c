import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as rle
from pycocotools.coco import COCO

from jostle import Camera, Dataset, Detection, Frame, Library, read_frames
from jostle.formats.coco import run_lengths
from jostle.recognition.silhouette import filled

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")

SQUARE = np.array([[2, 2], [9, 2], [9, 9], [2, 9]], float)


def read(path):
    return json.loads(Path(path).read_text())


def annotations(folder):
    """For each image: its entry, and each annotation's name, mask and entry."""
    coco = COCO(f"{folder}/coco/annotations.json")
    for image in coco.dataset["images"]:
        picture = cv2.imread(f"{folder}/coco/images/{image['file_name']}")
        assert picture.shape[:2] == (image["height"], image["width"])
        found = coco.imgToAnns[image["id"]]
        for entry in found:
            assert entry["bbox"] == rle.toBbox(coco.annToRLE(entry)).tolist()
            assert entry["area"] == rle.area(coco.annToRLE(entry))
        yield image, [(coco.cats[a["category_id"]]["name"], coco.annToMask(a) > 0, a) for a in found]


def posed_models(folder):
    """By BOP's description: image, name, mask, and the model's vertices in the camera's frame and pixels."""
    scene, infos = Path(folder, "bop/test/000000"), read(f"{folder}/bop/models/models_info.json")
    for image, poses in read(scene / "scene_gt.json").items():
        K = np.reshape(read(scene / "scene_camera.json")[image]["cam_K"], (3, 3))
        for number, pose in enumerate(poses):
            model = trimesh.load(f"{folder}/bop/models/obj_{pose['obj_id']:06d}.ply", process=False)
            info = infos[str(pose["obj_id"])]
            assert model.bounds.sum(axis=0) == pytest.approx(0, abs=0.01)
            assert model.extents == pytest.approx([info[f"size_{axis}"] for axis in "xyz"], abs=0.01)
            assert model.extents.max() <= info["diameter"] + 0.01 <= np.linalg.norm(model.extents) + 0.02
            points = model.vertices @ np.reshape(pose["cam_R_m2c"], (3, 3)).T + pose["cam_t_m2c"]
            [mask] = scene.glob(f"mask*/{int(image):06d}_{number:06d}.png")
            pixels = (points / points[:, 2:]) @ K[:2].T
            yield int(image), info["name"], cv2.imread(str(mask), 0) > 0, points, pixels, model


def share_on(mask, pixels):
    columns, rows = np.rint(pixels).astype(int).clip(0, np.array(mask.shape[::-1]) - 1).T
    return (cv2.dilate(mask.view(np.uint8), np.ones((5, 5)))[rows, columns] > 0).mean()


@given(st.integers(1, 6), st.integers(1, 6), st.integers(0, 2**36 - 1))
def test_run_lengths_are_pycocotools(height, width, bits):
    mask = (bits >> np.arange(height * width) & 1).astype(bool).reshape(height, width)
    ours = rle.frPyObjects({"size": [height, width], "counts": run_lengths(mask)}, height, width)
    assert ours == rle.encode(np.asfortranarray(mask, np.uint8))


def test_find_exports_its_detections_and_their_poses_in_millimetres(jostle, demo):
    result = jostle("find", demo / "demo.jostle", demo / "scenes", "--json", "--out", "out", "--bop")
    for record, (image, found) in zip(result.records, annotations("out"), strict=True):
        assert image["source"] == record["image"]
        for detection, (name, mask, entry) in zip(record["detections"], found, strict=True):
            assert (name, entry["score"]) == (detection["name"], detection["score"])
            assert (mask ^ filled(np.array(detection["outline"]), mask.shape)).sum() < 0.02 * mask.sum()
    detections = [detection for record in result.records for detection in record["detections"]]
    for detection, (_, name, mask, points, pixels, model) in zip(
        detections, posed_models("out"), strict=True
    ):
        assert name == detection["name"] and share_on(mask, pixels) > 0.99
        assert model.extents[0] == pytest.approx(120, abs=1) and (model.vertex_normals[:, 2] < -0.99).all()
        assert points.mean(axis=0) == pytest.approx(
            1000 * np.array(detection["T_camera_object"])[:3, 3], abs=3
        )
    assert sum(t["inst_count"] for t in read("out/bop/test_targets_bop19.json")) == len(detections) > 8
    assert len(list(read_frames("out/bop"))) == len(result.records)


def test_video_is_followed_and_its_frames_and_tracks_are_exported(jostle, demo, video):
    records = jostle("find", demo / "demo.jostle", video, "--json", "--out", "out").records
    tracks = [sorted((d["name"], d["track"]) for d in record["detections"]) for record in records]
    assert len(tracks) == 12 and len(tracks[0]) > 2 and tracks == tracks[:1] * 12
    assert [
        sorted((name, a["track_id"]) for name, _, a in found) for _, found in annotations("out")
    ] == tracks
    assert jostle("find", demo / "demo.jostle", video, "--json", "--jobs", 1).records == records
    assert (
        "track" not in jostle("find", demo / "demo.jostle", video, "--json", "--each", "--frames", "0:1").out
    )
    assert "#1" in jostle("find", demo / "demo.jostle", video, "--frames", "0:1").out


def test_page_of_a_long_video_is_thinned(jostle, demo, video, monkeypatch):
    monkeypatch.setattr("jostle.report.found._MOST_CARDS", 4)
    jostle("find", demo / "demo.jostle", video, "--out", "out")
    assert Path("out/report.html").read_text().count("<article>") == 3
    assert len(list(Path("out").glob("*_found.jpg"))) == 12


def test_segment_exports_masks_and_the_models_that_its_frames_show(jostle, recording):
    assert jostle("segment", recording, "--out", "out", "--bop").status == 0
    for number, (_, found) in enumerate(annotations("out")):
        ids = cv2.imread(f"out/labels/{number}.png", cv2.IMREAD_UNCHANGED)
        assert len(found) == 2 and all((mask == (ids == a["track_id"])).all() for _, mask, a in found)
    models = list(posed_models("out"))
    assert [image for image, *_ in models] == [0, 0, 1, 1]
    for image, _, mask, points, pixels, _ in models:
        depth = cv2.imread(f"out/bop/test/000000/depth/{image:06d}.png", cv2.IMREAD_UNCHANGED)
        columns, rows = np.rint(pixels).astype(int).T
        assert share_on(mask, pixels) > 0.97 and np.median(np.abs(depth[rows, columns] - points[:, 2])) < 3


def test_explore_exports_its_looks_under_the_librarys_names(jostle):
    result = jostle("explore", "a.jostle", "--max-pushes", 2, "--seed", 1, "--json", "--out", "out", "--bop")
    names = {entry["name"] for entry in result.records[0]["objects"]}
    looks = list(annotations("out"))
    assert len(looks) >= 3 and all({name for name, *_ in found} == names != set() for _, found in looks)
    shares = [share_on(mask, pixels) for _, _, mask, _, pixels, _ in posed_models("out")]
    assert len(shares) >= 3 and min(shares) > 0.8
    assert "cam_R_w2c" in read("out/bop/test/000000/scene_camera.json")["0"]


def test_bop_without_poses_or_without_out_is_explained(jostle, demo, video):
    result = jostle("find", demo / "demo.jostle", video, "--frames", "0", "--out", "out", "--bop")
    assert "--camera" in result.err and {p.name for p in Path("out").iterdir() if p.is_dir()} == {"coco"}
    assert jostle("find", demo / "demo.jostle", video, "--bop").status == 2


def test_bop_pictures_are_straightened(tmp_path, demo):
    frame = next(read_frames(demo / "scenes"))
    camera = Camera(1024, 640, 900.0, 900.0, 511.5, 319.5, (-0.1, 0, 0, 0))
    frame = Frame(frame.rgb, camera=camera)
    with Library(demo / "demo.jostle") as library, Dataset(tmp_path, library, bop=True) as dataset:
        dataset.add(frame, library.find(frame))
    assert min(share_on(mask, pixels) for _, _, mask, _, pixels, _ in posed_models(tmp_path)) > 0.97


def labelled(folder, name, source=""):
    with Dataset(folder) as dataset:
        dataset.add(
            Frame(np.zeros((12, 12), np.uint8), source=source), [Detection(name, 1.0, (2, 2, 9, 9), SQUARE)]
        )
    return [path.name for path in dataset.written]


def test_a_run_replaces_its_own_data_set_but_no_input_and_no_edit(tmp_path):
    assert labelled(tmp_path, "a", "one.png") == labelled(tmp_path, '../"<茶>', "two.png") == ["coco"]
    assert [path.name for path in (tmp_path / "coco/images").iterdir()] == ["two.jpg"]
    assert [name for _, found in annotations(tmp_path) for name, *_ in found] == ['../"<茶>']
    assert labelled(tmp_path, "b", str(tmp_path / "coco/images/two.jpg")) == ["coco-2"]
    while (tmp_path / "coco/notes.txt").write_text("mine") and (
        (tmp_path / "coco/notes.txt").stat().st_ctime_ns <= (tmp_path / "coco/.jostle").stat().st_mtime_ns
    ):
        pass  # Until the file system's clock has ticked.
    assert labelled(tmp_path, "c") == ["coco-2"]
    shutil.rmtree(tmp_path / "coco-2")
    (tmp_path / "coco-2").mkdir()
    assert labelled(tmp_path, "d") == ["coco-3"] and (tmp_path / "coco/notes.txt").exists()


def test_frames_before_an_error_are_kept(tmp_path):
    with pytest.raises(KeyboardInterrupt), Dataset(tmp_path) as dataset:
        dataset.add(Frame(np.zeros((12, 12), np.uint8)), [])
        raise KeyboardInterrupt
    assert len(list(annotations(tmp_path))) == 1


@pytest.mark.parametrize("command", ["find", "segment"])
def test_a_mistyped_input_leaves_earlier_results_alone(jostle, demo, command):
    Path("out").mkdir()
    earlier = [Path("out/report.html"), Path("run.rrd")]
    for path in earlier:
        path.write_text("earlier")
    library = [demo / "demo.jostle"] if command == "find" else ["--each"]
    result = jostle(command, *library, "typo.mp4", "other.jpg", "--out", "out", "--rerun", "run.rrd")
    assert result.status == 1 and "typo.mp4" in result.err and "other.jpg" in result.err
    assert {path.read_text() for path in earlier} == {"earlier"}
