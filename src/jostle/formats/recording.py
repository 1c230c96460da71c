"""Writing any frames as a plain recording, which is whole after each of them."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jostle.formats.frames import read_masked_frame
from jostle.formats.pictures import encode_picture
from jostle.formats.shots import Shot
from jostle.runtime.arrays import Array, Depth
from jostle.runtime.errors import InputError, warn
from jostle.sensing.frame import Frame

_MILLIMETRES = 1000.0


@dataclass(frozen=True)
class Encoded:
    """One frame, ready to be written."""

    files: dict[str, bytes]
    """By their paths, with `{}` for the number. The colour picture is the last."""
    camera: dict[str, Any] | None
    """As in `camera.json`, less `T_left_right`."""
    line: dict[str, Any]
    """As in `poses.jsonl`."""

    @classmethod
    def of(cls, shot: Shot | InputError, suffix: str = ".png") -> Encoded:
        """Depth keeps its sensor's unit, or is rounded to millimetres if it has none as fine."""
        frame, files = read_masked_frame(shot), {}
        if frame.flaw is not None:
            warn(frame.flaw)
        own = shot.calibration.depth_units_per_m if isinstance(shot, Shot) and shot.calibration else None
        units_per_m = max(own or 0, _MILLIMETRES)
        if frame.has_own_depth and frame.depth is not None:
            files["depth/{}.png"] = encode_picture(_in_units(frame.depth, units_per_m), ".png")
        if frame.right is not None:
            files["right/{}" + suffix] = encode_picture(frame.right, suffix)
        if frame.mask is not None:
            files["color/{}_mask.png"] = encode_picture(255 * frame.mask.astype(np.uint8), ".png")
        files["color/{}" + suffix] = encode_picture(frame.rgb, suffix)
        known = {
            "time": frame.time,
            "filmed": frame.filmed or None,
            "T_world_camera": frame.T_world_camera,
            "T_left_right": frame.rig.T_left_right if frame.rig else None,
        }
        line = {name: np.asarray(value).tolist() for name, value in known.items() if value is not None}
        return cls(files, _calibration(frame, units_per_m), line)


class Recorder:
    """The first frame gives `camera.json`, and `poses.jsonl` tells how later ones differ."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists already. Record into a new or an empty folder.")
        self._folder = folder
        self.count = 0
        self._first: Encoded | None = None

    def add(self, frame: Encoded) -> None:
        """The colour picture comes last, so that a frame which is there at all has all its parts."""
        if self._first is None:
            self._first = frame
            self._folder.mkdir(parents=True, exist_ok=True)
            if frame.camera is not None:
                rig = {name: rows for name, rows in frame.line.items() if name == "T_left_right"}
                self._write("camera.json", json.dumps(frame.camera | rig).encode() + b"\n")
        line = frame.line | ({} if frame.camera == self._first.camera else {"camera": frame.camera})
        if line:
            with (self._folder / "poses.jsonl").open("a", encoding="utf-8") as poses:
                before = poses.tell()
                try:
                    poses.write(json.dumps({"frame": self.count} | line) + "\n")
                    poses.flush()
                except OSError:  # Half a line, from a full disk, would spoil the file.
                    os.truncate(poses.name, before)
                    raise
        for name, content in frame.files.items():
            self._write(name.format(f"{self.count:06d}"), content)
        self.count += 1

    def _write(self, name: str, content: bytes) -> None:
        """Under a hidden name first, which no reader lists."""
        path = self._folder / name
        path.parent.mkdir(exist_ok=True)
        partial = path.with_name(".partial")
        partial.write_bytes(content)
        partial.replace(path)


def _in_units(depth: Depth, units_per_m: float) -> Array:
    """What is too far for 16 bits becomes a hole."""
    units = np.rint(depth * np.float32(units_per_m))
    return np.where(units < 65535, units, 0).astype(np.uint16)


def _calibration(frame: Frame, units_per_m: float) -> dict[str, Any] | None:
    if frame.camera is None:
        return None
    right = {"right": frame.rig.right.as_json()} if frame.rig else {}
    return frame.camera.as_json() | {"depth_units_per_m": units_per_m} | right
