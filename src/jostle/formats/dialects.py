"""Which tool wrote a calibration, told by its fields, and how that tool relates two eyes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import Field, PositiveFloat

from jostle.formats.bop_scene import read_scene_camera
from jostle.formats.calibration import Calibration, Lens, unknown_lens
from jostle.formats.camera_file import EXAMPLE, CameraFile
from jostle.formats.documents import D, Document, read_text, validated
from jostle.formats.eyes import (
    MATRIX_NAMES,
    Eye,
    Nine,
    Positive,
    Sixteen,
    Three,
    rigid,
    ros_pair,
    stray_distortion,
)
from jostle.formats.layout import SCENE_CAMERA
from jostle.formats.syntax import parse_any
from jostle.geometry.transforms import inverse
from jostle.runtime.arrays import Transform
from jostle.runtime.errors import InputError, blaming, warn
from jostle.runtime.limits import MAX_CALIBRATION_BYTES

Fields: TypeAlias = dict[str, Any]

_MAX_METRIC_BASELINE = 1.0
"""A longer T from OpenCV is taken to be in squares, centimetres or millimetres."""

_OPENCV_EYES = (("m{}", "d{}"), ("k{}", "d{}"), ("cameramatrix{}", "distcoeffs{}"))


class _Between(Document):
    """OpenCV's, from the left eye's frame to the right one's."""

    r: Nine
    t: Three


class _Baseline(Document):
    baseline: Positive


class _RealSense(Document):
    fx: PositiveFloat
    fy: PositiveFloat
    ppx: float
    ppy: float


class _Kalibr(Document):
    intrinsics: Annotated[list[float], Field(min_length=4, max_length=4)]
    resolution: list[Any]
    distortion_model: str
    t_cn_cnm1: Sixteen | None = None
    t_imu_cam: Sixteen | None = None
    t_cam_imu: Sixteen | None = None


def read_calibration_files(paths: Sequence[Path]) -> Calibration:
    """One file, or two that each hold an eye, or OpenCV's intrinsics and extrinsics, in any order."""
    source = " with ".join(map(str, paths))
    if len(paths) == 1 and paths[0].name.startswith(SCENE_CAMERA):
        return _bop_scene(paths[0])
    trees = [tree for path in paths for tree in parse_any(read_text(path, MAX_CALIBRATION_BYTES), str(path))]
    if len(trees) == 1 and ("cx" in trees[0] or trees[0].keys() & {"fx", "ppx", "ppy"} == {"fx"}):
        return _own(trees[0], source)
    if len(trees) > 2:
        raise InputError(
            f"{source} has {len(trees)} parts, but a calibration has two at most. Leave some out."
        )
    with blaming(source):
        return _foreign([_plain(tree) for tree in trees], source)


def _own(fields: Fields, source: str) -> Calibration:
    """Fields that are not ours are ignored, but a lens in one of them should not go unnoticed."""
    document = validated(CameraFile, fields, source, f"Write it like {EXAMPLE}")
    if document.distortion is None and (stray := stray_distortion(_plain(fields))):
        warn(f'{source} has {stray}, which is not used. Give the lens as "distortion": [k1, k2, p1, p2, k3].')
    with blaming(source):
        if isinstance(model := fields.get("distortion_model"), str) and document.distortion:
            document = document.model_copy(update=Lens.named(model, document.distortion)._asdict())
        return document.as_calibration(source)


def _foreign(trees: list[Fields], source: str) -> Calibration:
    merged = {name: value for tree in trees for name, value in tree.items()}
    if "cam0" in merged:
        return (_kalibr if isinstance(merged["cam0"], dict) else _middlebury)(merged, source)
    for spelling in _OPENCV_EYES:
        if any(isinstance(merged.get(spelling[0].format(eye)), dict | list) for eye in (1, 2)):
            return _opencv_pair(merged, spelling, source)
    if not merged.keys() & {*MATRIX_NAMES, "ppx", "ppy", "intrinsic"}:
        raise InputError(
            "There is no camera_matrix, K, M1, cam0 or fx. If the calibration has a second file, give that "
            f"too. Else write one like {EXAMPLE}"
        )
    eyes = list(map(_eye, trees))
    if len(eyes) == 1:
        return eyes[0].as_calibration(source)
    left, right = sorted(eyes, key=lambda eye: bool(eye.place()[:3, 3].any()))
    return ros_pair(left, right, source)


def _eye(fields: Fields) -> Eye:
    if isinstance(inner := fields.get("intrinsic"), dict):  # Open3D's, beside a pose.
        fields = _plain(inner)
    if fields.keys() & {"ppx", "ppy"}:
        its = _checked(_RealSense, fields)
        fields = fields | {"k": _matrix(its.fx, its.fy, its.ppx, its.ppy)}
    return _checked(Eye, fields)


def _opencv_pair(fields: Fields, spelling: tuple[str, str], source: str) -> Calibration:
    shared = {name: value for name, value in fields.items() if not name.startswith("dist") or "model" in name}
    eyes = []
    for number in (1, 2):
        names = [name.format(number) for name in spelling]
        if absent := [name for name in names if name not in fields]:
            raise InputError(f"{absent[0].upper()} is missing.")
        eyes.append(_checked(Eye, shared | {"camera_matrix": fields[names[0]], "d": fields[names[1]]}))
    pair = Calibration(source, eyes[0].intrinsics(), right=eyes[1].intrinsics())
    if not fields.keys() & {"r", "t"}:
        return pair
    between = _checked(_Between, fields)
    metric = math.hypot(*between.t) < _MAX_METRIC_BASELINE
    return replace(pair, T_left_right=inverse(rigid(between.r, between.t)), in_metres=metric)


def _middlebury(fields: Fields, source: str) -> Calibration:
    if absent := [name for name in ("cam1", "width", "height") if name not in fields]:
        raise InputError(f"{absent[0]} is missing.")
    left, right = (_checked(Eye, fields | {"k": fields[name]}).intrinsics() for name in ("cam0", "cam1"))
    return Calibration(source, left, right=right, baseline_m=_checked(_Baseline, fields).baseline / 1000)


def _kalibr(fields: Fields, source: str) -> Calibration:
    cameras = [_plain(fields[name]) for name in ("cam0", "cam1") if isinstance(fields.get(name), dict)]
    for camera in cameras:
        if (model := str(camera.get("camera_model", "pinhole"))).casefold() != "pinhole":
            raise unknown_lens(model)
    links = [_checked(_Kalibr, camera) for camera in cameras]
    eyes = [
        _checked(Eye, camera | {"k": _matrix(*link.intrinsics)}).intrinsics()
        for camera, link in zip(cameras, links, strict=True)
    ]
    if len(eyes) == 1:
        return Calibration(source, eyes[0])
    left, right = map(_from_imu, links)
    T_right_left = _transform(links[1].t_cn_cnm1)
    if T_right_left is None and left is not None and right is not None:
        T_right_left = right @ inverse(left)
    T_left_right = None if T_right_left is None else inverse(T_right_left)
    return Calibration(source, eyes[0], right=eyes[1], T_left_right=T_left_right)


def _from_imu(link: _Kalibr) -> Transform | None:
    T_imu_cam = _transform(link.t_imu_cam)
    return _transform(link.t_cam_imu) if T_imu_cam is None else inverse(T_imu_cam)


def _bop_scene(path: Path) -> Calibration:
    calibrations = {id(view.calibration): view.calibration for view in read_scene_camera(path).values()}
    if len(calibrations) > 1:
        raise InputError(
            f"{path} has a camera for each picture. Leave it in its scene's folder, and name that."
        )
    return calibrations.popitem()[1]


def _transform(numbers: tuple[float, ...] | None) -> Transform | None:
    if numbers is None:
        return None
    T = np.reshape(numbers, (4, 4))
    return rigid(T[:3, :3], T[:3, 3])


def _matrix(fx: float, fy: float, cx: float, cy: float) -> list[float]:
    return [fx, 0, cx, 0, fy, cy, 0, 0, 1]


def _plain(tree: Fields) -> Fields:
    return {name.strip().casefold().replace(" ", "_"): value for name, value in tree.items()}


def _checked(schema: type[D], fields: Fields) -> D:
    return validated(schema, fields, "It", "Correct that, or save it again from the tool that made it.")
