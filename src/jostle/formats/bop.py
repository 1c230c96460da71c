"""Pictures with poses and models, as a BOP data set of one scene. Its lengths are in [mm]."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jostle.formats.bop_models import MM, BopModels
from jostle.formats.json_stream import JsonStream
from jostle.formats.labels import Label, xywh_of
from jostle.formats.pictures import encode_picture
from jostle.geometry.transforms import inverse
from jostle.runtime.arrays import Array, Depth, Mask, Transform
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame
from jostle.sensing.lens import straightened


class BopWriter:
    """It leaves out frames with no camera and labels with no pose, which the format cannot hold."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._scene = folder, folder / "test" / "000000"
        self._scene.mkdir(parents=True)
        self._models = BopModels(folder / "models")
        self._cameras, self._poses, self._infos = (
            JsonStream(self._scene / f"scene_{part}.json", "{") for part in ("camera", "gt", "gt_info")
        )
        self._targets = JsonStream(folder / "test_targets_bop19.json", "[")

    def add(self, frame: Frame, labels: Sequence[Label]) -> None:
        """BOP knows no lens, so the pictures of one that distorts are straightened."""
        if (camera := frame.camera) is None:
            return
        image = self._cameras.count
        if image == 0:
            self._describe(camera.pinhole)
        self._save("rgb", f"{image:06d}", straightened(frame.rgb, camera))
        depth = None if frame.depth is None else straightened(frame.depth, camera)
        if depth is not None:
            self._save("depth", f"{image:06d}", _millimetres(depth))
        self._cameras.add(_camera_entry(frame, camera.pinhole), image)
        poses: list[dict[str, object]] = []
        infos = []
        for label in labels:
            if label.shape is not None and label.T_camera_object is not None:
                mask = straightened(label.mask, camera)
                name = f"{image:06d}_{len(poses):06d}"
                self._save("mask" if label.whole else "mask_visib", name, mask.view(np.uint8) * np.uint8(255))
                pose = label.T_camera_object @ self._models.T_object_model(label.name, label.shape)
                poses.append({"obj_id": label.shape.number} | _pose_entry(pose, "m2c"))
                infos.append(_info_entry(mask, label.whole, depth))
        self._poses.add(poses, image)
        self._infos.add(infos, image)
        for number, copies in Counter(pose["obj_id"] for pose in poses).items():
            self._targets.add({"scene_id": 0, "im_id": image, "obj_id": number, "inst_count": copies})

    @property
    def has_poses(self) -> bool:
        return self._targets.count > 0

    def close(self) -> None:
        for stream in (self._cameras, self._poses, self._infos):
            stream.close("}\n")
        self._targets.close("]\n")
        self._models.close()

    def _describe(self, camera: Camera) -> None:
        values = {key: float(getattr(camera, key)) for key in ("fx", "fy", "cx", "cy")}
        size = {"width": int(camera.width), "height": int(camera.height), "depth_scale": 1.0}
        (self._folder / "camera.json").write_text(json.dumps(values | size) + "\n")

    def _save(self, kind: str, name: str, pixels: Array) -> None:
        (self._scene / kind).mkdir(exist_ok=True)
        (self._scene / kind / f"{name}.png").write_bytes(encode_picture(pixels, ".png"))


def _millimetres(depth: Depth) -> Array:
    """0 in holes, and beyond what 16 bits hold."""
    rounded = np.rint(depth * MM)
    return np.where(rounded < 2**16, rounded, 0).astype(np.uint16)


def _camera_entry(frame: Frame, pinhole: Camera) -> dict[str, object]:
    entry: dict[str, object] = {"cam_K": pinhole.matrix.ravel().tolist(), "depth_scale": 1.0}
    world = {} if frame.T_world_camera is None else _pose_entry(inverse(frame.T_world_camera), "w2c")
    return entry | world | {"source": frame.source, "frame": frame.number}


def _pose_entry(pose: Transform, kind: str) -> dict[str, object]:
    rotation, translation = pose[:3, :3].round(8), (pose[:3, 3] * MM).round(3)
    return {f"cam_R_{kind}": rotation.ravel().tolist(), f"cam_t_{kind}": translation.tolist()}


def _info_entry(mask: Mask, whole: bool, depth: Depth | None) -> dict[str, object]:
    """Only what the mask tells: a whole one does not say which part shows, nor the other way round."""
    if not whole:
        return {"bbox_visib": xywh_of(mask), "px_count_visib": int(np.count_nonzero(mask))}
    valid = 0 if depth is None else int(np.isfinite(depth[mask]).sum())
    return {"bbox_obj": xywh_of(mask), "px_count_all": int(np.count_nonzero(mask)), "px_count_valid": valid}
