"""Results as JSON values. Scripts rely on these fields."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TypeAlias

import cv2
import numpy as np

from jostle.library.searching import Search
from jostle.recognition.results import Detection
from jostle.recognition.view import View
from jostle.runtime.arrays import Array, Mask

if TYPE_CHECKING:
    from jostle.articulation.results import Articulation
    from jostle.discovery.results import Sighting

Record: TypeAlias = dict[str, Any]


def search_record(search: Search) -> Record:
    frame = search.frame
    record: Record = {"image": frame.source, "frame": frame.number}
    if frame.time is not None:
        record["time"] = frame.time
    record["detections"] = [_detection_record(detection) for detection in search.detections]
    if search.explanation is not None:
        record["explanation"] = asdict(search.explanation) | {"lost_at": search.explanation.lost_at}
    return record


def sighting_record(sighting: Sighting) -> Record:
    record = {
        "image": sighting.source,
        "frame": sighting.frame,
        "box": _box(sighting.mask),
        "T_camera_object": rounded(sighting.T_camera_object, 6),
    }
    known = {"time": sighting.time, "T_world_object": rounded(sighting.T_world_object, 6)}
    return record | {key: value for key, value in known.items() if value is not None}


def object_record(name: str, views: Sequence[View]) -> Record:
    records = [_view_record(view) for view in views]
    return {"name": name, "gives_poses": any(record["gives_poses"] for record in records), "views": records}


def _detection_record(detection: Detection) -> Record:
    record = {
        "name": detection.name,
        "score": rounded(detection.score, 4),
        "box": rounded(detection.box, 1),
        "outline": rounded(detection.outline, 1),
        "T_camera_object": rounded(detection.T_camera_object, 6),
    }
    if detection.track is not None:
        record["track"] = detection.track
    if detection.T_world_object is not None:
        record["T_world_object"] = rounded(detection.T_world_object, 6)
    return record


def _view_record(view: View) -> Record:
    x0, y0, x1, y1 = _box(view.mask)
    points = view.points_at(np.argwhere(view.mask)[:, ::-1])
    points = points[np.isfinite(points[:, 0])]
    size_m = None
    if view.width_m is not None:
        size_m = np.array([1, (y1 - y0) / (x1 - x0)]) * view.width_m
    elif len(points):
        size_m = np.ptp(points[:, :2], axis=0)
    return {
        "size_px": [x1 - x0, y1 - y0],
        "size_m": rounded(size_m, 4),
        "has_depth": view.depth is not None,
        "gives_poses": view.T_object_view is not None and size_m is not None,
    }


def _box(mask: Mask) -> list[int]:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return [x, y, x + width, y + height]


def rounded(values: Array | Sequence[float] | float | None, decimals: int) -> Any:
    return None if values is None else np.round(np.asarray(values, float), decimals).tolist()


def joint_records(found: Articulation | None) -> list[Record]:
    """Of a learned object: each joint's type, and the range seen in [rad] or [m]."""
    joints = () if found is None else found.joints
    return [{"type": joint.type, "range": [round(end, 4) for end in joint.range]} for joint in joints]
