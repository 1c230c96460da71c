"""The pose of a view from the points at which it was seen."""

from __future__ import annotations

import cv2
import numpy as np

from jostle.geometry.rigid import fit_rigid, fit_rigid_robust
from jostle.geometry.transforms import apply, from_rotation_translation
from jostle.runtime.arrays import Array, Pixels, Points, Transform
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame

MIN_POINTS = 8
"""Twice what fixes a pose, so that a wrong point shows."""

_DEPTH_TOLERANCE = 0.012
"""As a share of the distance: a few times the noise of a depth camera."""


def estimate_pose(points: Points, pixels: Pixels, frame: Frame) -> Transform | None:
    """`T_camera_points`, or None where too few `points` are known (not NaN) or depth contradicts them."""
    known = np.isfinite(points).all(axis=1)
    points, pixels = points[known], pixels[known]
    if frame.camera is None or len(points) < MIN_POINTS:
        return None
    if frame.depth is not None:
        columns, rows = np.clip(np.rint(pixels), 0, np.array(frame.depth.shape[::-1]) - 1).astype(int).T
        seen = frame.camera.backproject(pixels, frame.depth[rows, columns])
        measured = np.isfinite(seen[:, 2])
        if measured.sum() >= max(MIN_POINTS, len(points) / 4):
            return _from_depth(points[measured], seen[measured])
    return _from_pixels(points, pixels, frame.camera)


def _from_depth(points: Points, seen: Points) -> Transform | None:
    fit = fit_rigid_robust(points, seen, _DEPTH_TOLERANCE * seen[:, 2], np.random.default_rng(0), trials=40)
    if fit is None or fit.inliers.sum() < max(MIN_POINTS, len(points) / 3):
        return None
    return fit_rigid(points[fit.inliers], seen[fit.inliers])


def _from_pixels(points: Points, pixels: Pixels, camera: Camera) -> Transform | None:
    rays = camera.backproject(pixels)[:, :2]
    fits = [_refined(start, points, rays) for start in _weak_perspective_poses(points, rays)]
    T_camera_points, errors = min(fits, key=lambda fit: float(np.sum(fit[1] ** 2)))
    for _ in range(2):
        good = errors <= 2.5 * np.median(errors)
        T_camera_points = _refined(T_camera_points, points[good], rays[good])[0]
        errors = _errors(T_camera_points, points, rays)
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


def _refined(start: Transform, points: Points, rays: Array) -> tuple[Transform, Array]:
    turn, shift = cv2.Rodrigues(start[:3, :3])[0], start[:3, 3:].copy()
    turn, shift = cv2.solvePnPRefineLM(
        points, np.ascontiguousarray(rays), np.eye(3), np.zeros(4), turn, shift
    )
    T_camera_points = from_rotation_translation(cv2.Rodrigues(turn)[0], shift.ravel())
    return T_camera_points, _errors(T_camera_points, points, rays)


def _errors(T_camera_points: Transform, points: Points, rays: Array) -> Array:
    placed = apply(T_camera_points, points)
    return np.asarray(np.linalg.norm(placed[:, :2] / placed[:, 2:] - rays, axis=1))
