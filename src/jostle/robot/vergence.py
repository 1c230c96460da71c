"""The offset of the angle between two eyes, from their pictures.

A tenth of a degree shifts depth by a centimetre, and the hand then misses flat things. Along the rows it
looks like depth. Across them it shifts a point by x·y times the angle: 0.2 px in a picture's corners.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import least_squares

from jostle.geometry.transforms import apply, from_rotation_translation, inverse, rotation_from_vector
from jostle.runtime.arrays import Array
from jostle.sensing.frame import Frame


@dataclass(frozen=True)
class VergenceSettings:
    corners: int = 1500
    min_corners: int = 200
    noise: float = 0.05
    """In [px]: of a corner's row. One that is further off has ever less say."""
    offsets: tuple[float, float] = (math.radians(0.04), math.radians(1))
    """A smaller one is left, as it may be the lenses' distortion. A larger one is a failed fit."""
    significance: float = 5.0
    """In standard errors."""


def vergence_offset(frame: Frame, settings: VergenceSettings) -> float:
    """In [rad], about the right eye's y axis, beyond what `frame.rig` says. 0 unless it is sure."""
    if frame.rig is None or frame.right is None or frame.has_own_depth:
        return 0.0
    offset, error = _fitted(frame, settings)
    if not max(settings.offsets[0], settings.significance * error) < abs(offset) < settings.offsets[1]:
        return 0.0
    # Tracking exaggerates a shift of a fraction of a pixel, so what is left over is measured again.
    return offset + _fitted(with_vergence(frame, offset), settings)[0]


def _fitted(frame: Frame, settings: VergenceSettings) -> tuple[float, float]:
    """The offset and its standard error."""
    assert frame.rig is not None
    left, right = _matched_rays(frame, settings)
    if len(left) < settings.min_corners:
        return 0.0, math.inf
    T, focal = frame.rig.T_left_right, frame.rig.right.fy
    normals = np.cross(T[:3, 3], left) @ T[:3, :3]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    # Each right ray lies in its epipolar plane, once it is turned about three axes and zoomed.
    slopes = focal * np.column_stack([np.cross(right, normals), normals[:, 2]])
    gaps = focal * (normals * right).sum(axis=1)
    fit = least_squares(lambda x: gaps + slopes @ x, np.zeros(4), loss="cauchy", f_scale=settings.noise)
    error = 1.4826 * np.median(np.abs(fit.fun)) * np.linalg.pinv(slopes.T @ slopes)[1, 1] ** 0.5
    return float(fit.x[1]), float(error)


def with_vergence(frame: Frame, offset: float) -> Frame:
    if frame.rig is None or offset == 0:
        return frame
    turn = from_rotation_translation(rotation_from_vector(np.array([0, offset, 0])), np.zeros(3))
    return frame.changed(rig=replace(frame.rig, T_left_right=frame.rig.T_left_right @ turn))


def _matched_rays(frame: Frame, settings: VergenceSettings) -> tuple[Array, Array]:
    """The right picture is first warped onto the left by the depth, or slants would bias the rows."""
    camera, rig, depth = frame.camera, frame.rig, frame.depth
    assert camera is not None and rig is not None and depth is not None and frame.right is not None
    pixels = np.indices(depth.shape)[::-1].reshape(2, -1).T
    points = apply(inverse(rig.T_left_right), camera.backproject(pixels, np.nan_to_num(depth.ravel(), nan=1)))
    places = rig.right.project(points).reshape(*depth.shape, 2).astype(np.float32)
    left, right = (cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) for rgb in (frame.rgb, frame.right))
    warped = cv2.remap(right, places, None, cv2.INTER_LANCZOS4)
    whole = cv2.erode(np.isfinite(depth).view(np.uint8), np.ones((15, 15), np.uint8))
    corners = cv2.goodFeaturesToTrack(left, settings.corners, 1e-4, 10, mask=whole)
    if corners is None:
        return np.empty((0, 3)), np.empty((0, 3))
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        left, warped, corners, corners.copy(), winSize=(15, 15), maxLevel=1
    )
    kept = found.ravel() > 0
    columns, rows = corners[kept].reshape(-1, 2).astype(int).T
    matches = places[rows, columns] + (moved - corners)[kept].reshape(-1, 2)
    return camera.backproject(np.column_stack([columns, rows])), rig.right.backproject(matches)
