"""Detections against the truth of generated scenes."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.demo.scenes import Placed
from jostle.report.records import Record


@dataclass(frozen=True)
class Score:
    packages: int
    found: int
    false: int
    rotation_error: float | None
    """The median in [rad], or None if there was no pose."""
    position_error: float | None
    """The median in [m]."""

    @property
    def summary(self) -> str:
        text = f"Found {self.found} of {self.packages} packages; false detections: {self.false}."
        if self.rotation_error is None or self.position_error is None:
            return text
        degrees, millimetres = np.degrees(self.rotation_error), 1000 * self.position_error
        return f"{text} Median pose error: {degrees:.2f}° and {millimetres:.1f} mm."


def score_searches(searches: Sequence[Record], truths: Sequence[Sequence[Placed]]) -> Score:
    """A package counts as found by the best detection of its name whose box holds its centre."""
    found, errors = 0, []
    for search, truth in zip(searches, truths, strict=True):
        for placed in truth:
            if hit := next((d for d in search["detections"] if _hits(d, placed)), None):
                found += 1
                errors += [_pose_error(hit, placed)] if hit["T_camera_object"] else []
    false = sum(len(search["detections"]) for search in searches) - found
    rotation, position = np.median(errors, axis=0).tolist() if errors else (None, None)
    return Score(sum(map(len, truths)), found, false, rotation, position)


def _hits(detection: Record, placed: Placed) -> bool:
    (x0, y0, x1, y1), (x, y) = detection["box"], placed.outline.mean(axis=0)
    return bool(detection["name"] == placed.name and x0 < x < x1 and y0 < y < y1)


def _pose_error(detection: Record, placed: Placed) -> tuple[float, float]:
    error = np.linalg.inv(placed.T_camera_object) @ detection["T_camera_object"]
    return float(np.linalg.norm(cv2.Rodrigues(error[:3, :3])[0])), float(np.linalg.norm(error[:3, 3]))
