"""From a winner to what the user gets: pixels of the picture as given, and a pose."""

from functools import partial
from itertools import chain

import numpy as np

from jostle.geometry.transforms import inverse
from jostle.recognition.candidate import Candidate
from jostle.recognition.canvas import unit_frame
from jostle.recognition.gallery import Gallery
from jostle.recognition.pose import estimate_pose
from jostle.recognition.results import Detection
from jostle.recognition.scene import Scene
from jostle.recognition.silhouette import silhouette
from jostle.recognition.solids import SolidCheck
from jostle.recognition.view import View
from jostle.recognition.winners import Winner
from jostle.runtime.arrays import Transform

_CONFIRMED = 0.2
"""The score in 3-D below which the pose of a view that was found as a flat picture is not trusted."""


def as_detection(winner: Winner, scene: Scene, gallery: Gallery, solids: SolidCheck) -> Detection:
    frame, place = scene.frame, partial(_place, scene, gallery, solids)
    sides = [placed for side in winner.sides if (placed := place(side))]
    outline = scene.to_frame(winner.outline)
    if sides and frame.camera is not None and all(view.depth is not None for view, _ in sides):
        outline = silhouette(sides, frame.camera)  # A homography bends every face but one.
    views = chain(sides, filter(None, map(place, winner.runners_up)))
    pose = next(
        (T @ inverse(view.T_object_view) for view, T in views if view.T_object_view is not None), None
    )
    T_world_object = None if pose is None or frame.T_world_camera is None else frame.T_world_camera @ pose
    height, width = frame.rgb.shape[:2]
    x0, y0, x1, y1 = np.clip([outline.min(axis=0), outline.max(axis=0)], 0, (width, height)).ravel().tolist()
    return Detection(winner.name, winner.sides[0].score, (x0, y0, x1, y1), outline, pose, T_world_object)


def _place(
    scene: Scene, gallery: Gallery, solids: SolidCheck, side: Candidate
) -> tuple[View, Transform] | None:
    """The candidate's view and `T_camera_view`, where that can be known."""
    if scene.frame.camera is None or np.isnan(gallery.unit_m[side.view]):
        return None
    view = gallery.entries[side.view].load_view()
    if side.T_camera_view is not None:
        return view, side.T_camera_view
    centre, size, _ = unit_frame(view)
    pose = estimate_pose(view.points_at(side.units * size + centre), scene.to_frame(side.pixels), scene.frame)
    if pose is not None and view.depth is not None and scene.surface is not None:
        checked = solids.check(view, scene.surface, pose)
        return (view, checked.T_camera_view) if checked.score >= _CONFIRMED else None
    return None if pose is None else (view, pose)
