"""The pose of a view from the points at which it was seen."""

from __future__ import annotations

import cv2
import numpy as np

from jostle.geometry.rigid import fit_rigid, fit_rigid_robust
from jostle.geometry.transforms import apply, from_rotation_translation
from jostle.recognition.reprojection import refine_pose
from jostle.runtime.arrays import Array, Pixels, Points, Transform
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame

MIN_POINTS = 8
"""Twice what fixes a pose, so that a wrong point shows."""

_DEPTH_TOLERANCE = 0.012
"""As a share of the distance: a few times the noise of a depth camera."""

_CLEARLY_BETTER = 0.6
"""Of the squared error: what the mirrored tilt must get below to replace one that was expected."""


def estimate_pose(
    points: Points, pixels: Pixels, frame: Frame, expected: Transform | None = None
) -> Transform | None:
    """`T_camera_points`, or None where too few `points` are known (not NaN) or depth contradicts them.

    An `expected` pose decides between two tilts that the pixels fit about equally well.
    """
    known = np.isfinite(points).all(axis=1)
    points, pixels = points[known], pixels[known]
    if frame.camera is None or len(points) < MIN_POINTS:
        return None
    if frame.depth is not None:
        seen = frame.points_at(pixels)
        measured = np.isfinite(seen[:, 2])
        if measured.sum() >= max(MIN_POINTS, len(points) / 4):
            return _from_depth(points[measured], seen[measured])
    return _from_pixels(points, pixels, frame.camera, expected)


def _from_depth(points: Points, seen: Points) -> Transform | None:
    fit = fit_rigid_robust(points, seen, _DEPTH_TOLERANCE * seen[:, 2], np.random.default_rng(0), trials=40)
    if fit is None or fit.inliers.sum() < max(MIN_POINTS, len(points) / 3):
        return None
    return fit_rigid(points[fit.inliers], seen[fit.inliers])


def _from_pixels(
    points: Points, pixels: Pixels, camera: Camera, expected: Transform | None
) -> Transform | None:
    rays = camera.backproject(pixels)[:, :2]
    if expected is None:
        starts, bar = _weak_perspective_poses(points, rays), 1.0
    else:
        starts, bar = [expected, _mirrored(expected, points)], _CLEARLY_BETTER
    first, second = (refine_pose(start, points, rays, np.ones(len(points), bool)) for start in starts)
    T_camera_points, errors = second if second[1] @ second[1] < bar * (first[1] @ first[1]) else first
    for _ in range(2):
        good = errors <= 2.5 * np.sort(errors)[len(errors) // 2]
        T_camera_points, errors = refine_pose(T_camera_points, points, rays, good)
    # The points, not their origin: that of a view with depth is its camera, which may lie behind this one.
    in_front = np.isfinite(T_camera_points).all() and (apply(T_camera_points, points)[:, 2] > 0).all()
    return T_camera_points if in_front else None


def _weak_perspective_poses(points: Points, rays: Array) -> list[Transform]:
    """The two mirrored tilts that explain how the points' plane is squeezed.

    Unlike the closed forms for a plane, this has no singularity where the plane faces the camera.
    """
    centre, sight = points.mean(axis=0), np.append(rays.mean(axis=0), 1.0)
    in_plane = np.linalg.svd(points - centre, full_matrices=False)[2][:2]
    linear = np.linalg.lstsq((points - centre) @ in_plane.T, rays - sight[:2])[0].T
    _, (larger, smaller), directions = np.linalg.svd(linear)
    poses = []
    for sign in (1, -1):
        rise = sign * np.sqrt(1 - (smaller / larger) ** 2) * directions[1]
        axes = np.vstack([linear / larger, rise])
        poses.append(fit_rigid(points, (points - centre) @ in_plane.T @ axes.T + sight / larger))
    return poses


def _mirrored(T_camera_points: Transform, points: Points) -> Transform:
    """With the points' plane tilted the other way, which looks nearly the same."""
    centre = np.ones(len(points)) @ points / len(points)
    normal = cv2.eigen((points - centre).T @ (points - centre))[2][2]
    rotation = T_camera_points[:3, :3]
    place = rotation @ centre + T_camera_points[:3, 3]
    rotation = rotation - (2 * rotation @ normal)[:, None] * normal
    rotation -= (2 / (place @ place) * place)[:, None] * (place @ rotation)
    return from_rotation_translation(rotation, place - rotation @ centre)
