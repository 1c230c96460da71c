"""Refining a rigid motion until both the shape and the print of a region line up."""

from dataclasses import dataclass

import cv2
import numpy as np

from jostle.geometry.transforms import apply, from_rotation_translation, rotation_from_vector
from jostle.runtime.arrays import Array, Mask, Points, Transform
from jostle.sensing.surface import Surface


@dataclass(frozen=True)
class AlignmentSettings:
    samples: int = 1200
    """Cells that take part: more do not steady six numbers."""
    reaches: tuple[float, ...] = (0.008, 0.008, 0.005, 0.005, 0.004, 0.004)
    """For each step, the gap to the other surface that halves a cell's weight, as a share of its depth."""
    detail_scale: float = 0.04
    """The difference in detail that weighs as much as such a gap."""


def align(
    source: Surface, target: Surface, region: Mask, T_target_source: Transform, settings: AlignmentSettings
) -> Transform:
    """Robust Gauss-Newton steps on point-to-plane distance and detail, from a motion that is nearly right."""
    cells = np.flatnonzero(region & source.valid)
    cells = cells[:: len(cells) // settings.samples + 1]
    points, detail = source.points.reshape(-1, 3)[cells].astype(float), source.detail.ravel()[cells]
    slopes = [cv2.Sobel(target.detail, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0)]
    shading = cv2.merge([target.detail, *slopes])
    T = T_target_source
    for reach in settings.reaches:
        T = _step(apply(T, points), detail, target, shading, reach, settings.detail_scale) @ T
    return T


def _step(
    points: Points, detail: Array, target: Surface, shading: Array, reach: float, detail_scale: float
) -> Transform:
    camera = target.camera
    pixels = camera.project(points)
    inside = (points[:, 2] > 0) & ((pixels >= 0) & (pixels <= (camera.width - 1, camera.height - 1))).all(
        axis=1
    )
    columns, rows = np.rint(np.where(inside[:, None], pixels, 0)).astype(int).T
    offsets = points - target.points[rows, columns]
    scale = reach * points[:, 2] + target.noise[rows, columns]
    near = inside & (np.abs(offsets[:, 2]) < 4 * scale)
    if near.sum() < 6:
        return np.eye(4)
    points, scale, normals = points[near], scale[near], target.normals[rows[near], columns[near]]
    seen = cv2.remap(shading, pixels[None, near].astype(np.float32), None, cv2.INTER_LINEAR)[0]
    sideways = seen[:, 1:] * (camera.fx, camera.fy) / points[:, 2:]
    uphill = np.column_stack([sideways, -(sideways * points[:, :2]).sum(axis=1) / points[:, 2]])
    gaps, differences = (
        (offsets[near] * normals).sum(axis=1) / scale,
        (seen[:, 0] - detail[near]) / detail_scale,
    )
    directions = np.concatenate([normals / scale[:, None], uphill / detail_scale])
    return _solve(np.tile(points, (2, 1)), directions, np.concatenate([gaps, differences]))


def _solve(points: Points, directions: Array, errors: Array) -> Transform:
    """The small motion that best cancels `errors`, each of which grows along its direction at its point."""
    centre = points.mean(axis=0)
    jacobian = np.hstack([np.cross(points - centre, directions), directions])
    weighted = jacobian.T / (1 + errors**2)
    hessian = weighted @ jacobian
    # Damped, so that a direction that nothing constrains stays where it was.
    damping = 1e-3 * np.repeat([np.trace(hessian[:3, :3]), np.trace(hessian[3:, 3:])], 3) + 1e-9
    twist = -np.linalg.solve(hessian + np.diag(damping), weighted @ errors)
    rotation = rotation_from_vector(twist[:3])
    return from_rotation_translation(rotation, centre + twist[3:] - rotation @ centre)
