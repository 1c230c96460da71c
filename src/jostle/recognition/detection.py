"""From a winner to what the user gets: pixels of the picture as given, and a pose."""

from collections.abc import Iterable
from functools import partial
from itertools import chain

import numpy as np

from jostle.geometry.transforms import inverse
from jostle.recognition.candidate import Candidate, Placement
from jostle.recognition.canvas import unit_frame
from jostle.recognition.gallery import Gallery
from jostle.recognition.pose import estimate_pose
from jostle.recognition.results import Detection
from jostle.recognition.scene import Scene, metres_a_pixel
from jostle.recognition.silhouette import silhouette
from jostle.recognition.solids import SolidCheck
from jostle.recognition.view import View
from jostle.recognition.winners import Winner
from jostle.runtime.arrays import Pixels, Transform
from jostle.sensing.frame import Frame

_SECOND_OPINIONS = 4
"""Runners-up that are asked for a pose, at a few milliseconds each."""


def as_detection(
    winner: Winner, scene: Scene, gallery: Gallery, solids: SolidCheck, expected: Transform | None = None
) -> Detection:
    """`expected` is the `T_camera_object` that earlier frames suggest."""
    frame, place = scene.frame, partial(_place, scene, gallery, solids, expected)
    sides = list(filter(None, map(place, winner.sides)))
    outline = scene.to_frame(winner.outline)
    if sides and frame.camera is not None and all(view.depth is not None for view, _ in sides):
        # A homography bends every face but one.
        outline = silhouette([(view, placement.T_camera_view) for view, placement in sides], frame.camera)
    pose = _object_pose(chain(sides, filter(None, map(place, winner.runners_up[:_SECOND_OPINIONS]))))
    T_world_object = None if pose is None or frame.T_world_camera is None else frame.T_world_camera @ pose
    return Detection(
        winner.name, winner.sides[0].score, box_of(outline, frame), outline, pose, T_world_object
    )


def box_of(outline: Pixels, frame: Frame) -> tuple[float, float, float, float]:
    height, width = frame.rgb.shape[:2]
    x0, y0, x1, y1 = np.clip([outline.min(axis=0), outline.max(axis=0)], 0, (width, height)).ravel().tolist()
    return x0, y0, x1, y1


def _place(
    scene: Scene, gallery: Gallery, solids: SolidCheck, expected: Transform | None, side: Candidate
) -> tuple[View, Placement] | None:
    if scene.frame.camera is None or np.isnan(gallery.unit_m[side.view]):
        return None
    view = gallery.entries[side.view].load_view()
    if side.placement is not None:
        return view, side.placement
    centre, size, _ = unit_frame(view)
    near = None if expected is None or view.T_object_view is None else expected @ view.T_object_view
    points = view.points_at(side.units * size + centre)
    pose = estimate_pose(points, scene.to_frame(side.pixels), scene.frame, near)
    if pose is None:
        return None
    if view.depth is None or scene.surface is None or not _has_depth(scene, side):
        return view, Placement(pose, sure=True)
    return view, solids.check(view, scene.surface, pose).placement


def _has_depth(scene: Scene, side: Candidate) -> bool:
    """Whether most of what was seen has depth to check a pose against."""
    pixel_m = metres_a_pixel(scene.frame, side.pixels, scene.reduction)
    return pixel_m is not None and bool(np.isfinite(pixel_m).mean() > 0.5)


def _object_pose(placed: Iterable[tuple[View, Placement]]) -> Transform | None:
    """`T_camera_object`, from the first view that is surely placed and is registered in the object."""
    for view, (T_camera_view, sure) in placed:
        if sure and view.T_object_view is not None:
            return T_camera_view @ inverse(view.T_object_view)
    return None
