"""From a winner to what the user gets: pixels of the picture as given, and a pose."""

import numpy as np

from jostle.geometry.transforms import apply, inverse
from jostle.recognition.canvas import unit_frame
from jostle.recognition.gallery import Gallery
from jostle.recognition.pose import estimate_pose
from jostle.recognition.results import Detection
from jostle.recognition.scene import Scene
from jostle.recognition.winners import Winner
from jostle.runtime.arrays import Transform
from jostle.sensing.frame import Frame


def as_detection(winner: Winner, frame: Frame, scene: Scene, gallery: Gallery) -> Detection:
    outline = scene.to_frame(winner.outline)
    height, width = frame.rgb.shape[:2]
    x0, y0, x1, y1 = np.clip([outline.min(axis=0), outline.max(axis=0)], 0, (width, height)).ravel().tolist()
    pose = None if frame.camera is None else _pose(winner, frame, scene, gallery)
    T_world_object = None if pose is None or frame.T_world_camera is None else frame.T_world_camera @ pose
    return Detection(winner.name, winner.sides[0].score, (x0, y0, x1, y1), outline, pose, T_world_object)


def _pose(winner: Winner, frame: Frame, scene: Scene, gallery: Gallery) -> Transform | None:
    """`T_camera_object`, from the best side that gives one."""
    for side in winner.sides:
        view = gallery.entries[side.view].load_view() if np.isfinite(gallery.unit_m[side.view]) else None
        if view is None or view.T_object_view is None:
            continue
        if side.T_camera_view is not None:
            return side.T_camera_view @ inverse(view.T_object_view)
        centre, size, _ = unit_frame(view)
        points = apply(view.T_object_view, view.points_at(side.units * size + centre))
        pose = estimate_pose(points, scene.to_frame(side.pixels), frame)
        if pose is not None:
            return pose
    return None
