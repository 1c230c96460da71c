"""Gathering what belongs to each picture file: mask, depth, calibration and pose."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from jostle.formats.calibration import Calibration, read_calibration
from jostle.formats.layout import Folder
from jostle.formats.shots import Shot
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera

if TYPE_CHECKING:
    from jostle.formats.poses_file import PoseLine


class Companions:
    """Finds them by the layout of the folders, reading each folder and each calibration once."""

    def __init__(self, camera: Camera | str | Path | None = None) -> None:
        """`camera` takes the place of any calibration in the folders."""
        self.calibration = None if camera is None else read_calibration(camera)
        self.folder = cache(Folder)
        self._read_calibration = cache(read_calibration)
        self._poses = cache(self._read_poses)

    def pictures_in(self, path: Path) -> list[Path]:
        """Of a folder of pictures, or of a recording."""
        folder = self.folder(path)
        return (self.folder(folder.colour_folder).pictures if folder.colour_folder else []) or folder.pictures

    def shot(self, picture: Path, number: int = 0) -> Shot:
        folder = self.folder(picture.parent)
        depth, recording = folder.paired_depth_of(picture), folder.recording
        shot = Shot(picture, number, self.calibration, depth, folder.mask_of(picture))
        if recording is None:
            return replace(shot, calibration=self._calibration_in(folder.path)) if depth else shot
        depth = depth or self.folder(recording / "depth").depth_of(picture)
        shot = replace(shot, calibration=self._calibration_in(recording), depth_path=depth)
        if (line := self._poses(folder, recording).get(picture.name)) is None:
            return shot
        pose = None if line.T_world_camera is None else np.array(line.T_world_camera)
        return replace(shot, time=line.time, T_world_camera=pose)

    def with_depth(self, shots: Sequence[Shot], depth: Sequence[Path]) -> list[Shot]:
        """`shots` with the depth that the user named: a folder matched by name, or a file for each."""
        if not depth:
            return list(shots)
        if len(depth) == 1 and depth[0].is_dir():
            folder = self.folder(depth[0])
            depth = [folder.depth_of(shot.path) or folder.path / f"{shot.path.stem}.png" for shot in shots]
        if len(depth) != len(shots) or not shots:
            raise InputError(
                f"Got {len(depth)} depth files for {len(shots)} picture files. "
                "Give one for each, in order, or one folder of files named like the pictures."
            )
        return [replace(shot, depth_path=path) for shot, path in zip(shots, depth, strict=True)]

    def _calibration_in(self, path: Path) -> Calibration | None:
        file = self.folder(path).camera_file
        return self.calibration or (self._read_calibration(file) if file else None)

    def _read_poses(self, colour: Folder, recording: Path) -> dict[str, PoseLine]:
        """By the name of the picture."""
        if (file := self.folder(recording).file("poses", [".jsonl"])) is None:
            return {}
        from jostle.formats.poses_file import read_poses_file  # pydantic is slow to load.

        poses = read_poses_file(file, len(colour.pictures))
        return {path.name: poses[number] for number, path in enumerate(colour.pictures) if number in poses}
