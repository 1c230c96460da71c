"""A scene in BOP's layout."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat

from jostle.formats.calibration import Calibration, Lens, Sizeless
from jostle.formats.documents import Document, parse_json, read_text, validated
from jostle.formats.eyes import Nine, Three, pinhole_numbers, rigid
from jostle.formats.layout import Folder
from jostle.formats.shots import Shot
from jostle.geometry.transforms import inverse
from jostle.runtime.arrays import Transform
from jostle.runtime.errors import InputError, blaming
from jostle.runtime.limits import MAX_POSES_BYTES

_CURE = 'Write it like {"0": {"cam_K": [525, 0, 319.5, 0, 525, 239.5, 0, 0, 1], "depth_scale": 1.0}}'


class _Entry(Document):
    cam_K: Nine
    depth_scale: PositiveFloat = 1.0
    """Millimetres a unit."""
    cam_R_w2c: Nine | None = None
    cam_t_w2c: Three | None = None
    """In [mm]."""


class _Scene(Document):
    pictures: dict[NonNegativeInt, _Entry] = Field(min_length=1)


class SceneView(NamedTuple):
    calibration: Calibration
    """The same object for all pictures that share it."""
    T_world_camera: Transform | None


def read_bop_scene(path: Path, colour: Folder, depth: Folder, given: Calibration | None) -> list[Shot]:
    """The pictures in `colour`, as the `scene_camera.json` at `path` describes them."""
    views, shots = read_scene_camera(path), []
    for picture in colour.pictures:
        if not picture.stem.isdecimal() or (view := views.get(int(picture.stem))) is None:
            raise InputError(f"{path} has no entry for {picture}. Add one, or move the picture away.")
        calibration = view.calibration.overridden_by(given)
        shots.append(
            Shot(picture, 0, calibration, depth.depth_of(picture), T_world_camera=view.T_world_camera)
        )
    return shots


def read_scene_camera(path: Path) -> dict[int, SceneView]:
    """By the number that each picture is named with."""

    @cache
    def calibration(matrix: tuple[float, ...], depth_scale: float) -> Calibration:
        # A crop may have its principal point anywhere.
        return Calibration(
            str(path), Sizeless(pinhole_numbers(matrix), Lens(), leeway=math.inf), 1000 / depth_scale
        )

    tree = parse_json(read_text(path, MAX_POSES_BYTES), str(path), _CURE)
    entries = validated(_Scene, {"pictures": tree}, str(path), _CURE).pictures
    with blaming(path):
        return {
            n: SceneView(calibration(its.cam_K, its.depth_scale), _pose(its)) for n, its in entries.items()
        }


def _pose(entry: _Entry) -> Transform | None:
    if entry.cam_R_w2c is None or entry.cam_t_w2c is None:
        return None
    return inverse(rigid(entry.cam_R_w2c, np.divide(entry.cam_t_w2c, 1000)))
