"""Gathering what belongs to each picture file: mask, depth, second eye, calibration and pose."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from jostle.formats.calibration import Calibration, CameraSource, read_calibration
from jostle.formats.layout import SCENE_CAMERA, Folder
from jostle.formats.shots import Shot
from jostle.runtime.errors import InputError
from jostle.sensing.rig import check_baseline

if TYPE_CHECKING:
    from jostle.formats.poses_file import PoseLine


class Companions:
    """Finds them by the layout of the folders, reading each folder and each calibration once."""

    def __init__(self, camera: CameraSource | None = None, baseline_m: float | None = None) -> None:
        """`camera` and `baseline_m` take the place of what any calibration in the folders says."""
        if baseline_m is not None:
            check_baseline(baseline_m)
        self.baseline_m = baseline_m
        self.calibration = self._read(camera) if camera else None
        self.folder = cache(Folder)
        self._read_calibration = cache(self._read)
        self._poses = cache(self._read_poses)
        self._listed = cache(self._read_listed)

    def shots_in(self, path: Path) -> list[Shot]:
        """Of a folder of pictures, a recording, or a folder of BOP's scenes, which each count from 0."""
        folder = self.folder(path)
        if folder.is_tum:
            return list(self._listed(path).values())
        if folder.middlebury_files:
            left, right, calibration = folder.middlebury_files
            return [Shot(left, 0, self.calibration or self._read_calibration(calibration), right_path=right)]
        pictures = (
            self.folder(folder.colour_folder).pictures if folder.colour_folder else []
        ) or folder.pictures
        if pictures:
            return list(map(self.shot, pictures, count()))
        files = (
            file for levels in ("*", "*/*") for file in sorted(path.glob(f"{levels}/{SCENE_CAMERA}.json"))
        )
        return [shot for file in files for shot in self.shots_in(file.parent)]

    def shot(self, picture: Path, number: int = 0) -> Shot:
        folder = self.folder(picture.parent)
        depth, recording = folder.paired_depth_of(picture), folder.recording
        shot = Shot(picture, number, self.calibration, depth, folder.mask_of(picture))
        if recording is None:
            return replace(shot, calibration=self._calibration_in(folder.path)) if depth else shot
        depth = depth or self.folder(recording / "depth").depth_of(picture)
        if (listed := self._listed(recording).get(picture.name)) is not None:
            return replace(listed, path=picture, number=number, mask_path=shot.mask_path)
        calibration, line = self._calibration_in(recording), self._poses(folder, recording).get(picture.name)
        if line and line.camera and not self.calibration:
            calibration = self._with_baseline(line.camera.as_calibration(str(recording / "poses.jsonl")))
        if calibration and line and line.T_left_right:
            calibration = replace(
                calibration, T_left_right=np.array(line.T_left_right), baseline_m=self.baseline_m
            )
        # With no baseline the right eye is of no use, but the left pictures still are.
        right = (
            self.folder(recording / "right").right_of(picture)
            if calibration and calibration.is_stereo
            else None
        )
        shot = replace(shot, calibration=calibration, depth_path=depth, right_path=right)
        if line is None:
            return shot
        pose = None if line.T_world_camera is None else np.array(line.T_world_camera)
        return replace(shot, time=line.time, filmed=line.filmed, T_world_camera=pose)

    def with_named(self, shots: Sequence[Shot], depth: Sequence[Path], right: Sequence[Path]) -> list[Shot]:
        """`shots` with the depth and the right pictures that the user named."""
        depths = self._one_each(shots, depth, Folder.depth_of, "depth files")
        rights = self._one_each(shots, right, Folder.right_of, "right pictures")
        return [
            replace(shot, depth_path=own_depth or shot.depth_path, right_path=own_right or shot.right_path)
            for shot, own_depth, own_right in zip(shots, depths, rights, strict=True)
        ]

    def _one_each(
        self,
        shots: Sequence[Shot],
        paths: Sequence[Path],
        find: Callable[[Folder, Path], Path | None],
        kind: str,
    ) -> Sequence[Path | None]:
        """`paths` is nothing, a folder matched by name, or a file for each."""
        if not paths:
            return [None] * len(shots)
        if len(paths) == 1 and paths[0].is_dir():
            folder = self.folder(paths[0])
            paths = [find(folder, shot.path) or folder.path / f"{shot.path.stem}.png" for shot in shots]
        if len(paths) != len(shots) or not shots:
            raise InputError(
                f"Got {len(paths)} {kind} for {len(shots)} picture files. "
                "Give one for each, in order, or one folder of files named like the pictures."
            )
        return paths

    def _read(self, camera: CameraSource) -> Calibration:
        return self._with_baseline(read_calibration(camera))

    def _with_baseline(self, calibration: Calibration) -> Calibration:
        return replace(calibration, baseline_m=self.baseline_m or calibration.baseline_m)

    def _calibration_in(self, path: Path) -> Calibration | None:
        file = self.folder(path).camera_file
        return self.calibration or (self._read_calibration(file) if file else None)

    def _read_listed(self, recording: Path) -> dict[str, Shot]:
        """What the files of TUM's or BOP's layout say, by the name of the picture."""
        folder = self.folder(recording)
        if folder.is_tum:
            from jostle.formats.tum import read_tum  # pydantic is slow to load.

            shots = read_tum(recording, self._calibration_in(recording))
        elif folder.scene_camera_file and folder.colour_folder:
            from jostle.formats.bop_scene import read_bop_scene

            colour, depth = self.folder(folder.colour_folder), self.folder(recording / "depth")
            shots = read_bop_scene(folder.scene_camera_file, colour, depth, self.calibration)
        else:
            return {}
        return {shot.path.name: shot for shot in shots}

    def _read_poses(self, colour: Folder, recording: Path) -> dict[str, PoseLine]:
        """By the name of the picture."""
        if (file := self.folder(recording).file("poses", [".jsonl"])) is None:
            return {}
        from jostle.formats.poses_file import read_poses_file  # pydantic is slow to load.

        poses = read_poses_file(file, len(colour.pictures))
        return {path.name: poses[number] for number, path in enumerate(colour.pictures) if number in poses}
