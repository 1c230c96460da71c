"""How well a rigid motion carries each cell of one frame onto what the other frame shows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Mask, Transform
from jostle.runtime.kernels import kernel
from jostle.sensing.surface import Surface, intrinsics

_HIDDEN, _LANDED, _FLOATING = 0, 1, 2


@dataclass(frozen=True)
class AgreementSettings:
    depth_tolerance: float = 0.008
    """As a share of the depth, beyond three times the noise: sensors bend a scene by about this much."""
    min_facing: float = 0.2
    """Cosine between the normal and the line of sight, below which a surface gives no depth."""
    window: int = 7
    """Side in cells over which print is correlated."""
    plain_contrast: float = 0.02
    """Contrast that shading and noise give a plain surface."""
    hue_tolerance: float = 0.4
    """Change in the logarithm of a ratio of two colours that counts half against a cell."""
    gain_tolerance: float = 1.2
    """The same for the brightness, which changes much more when a face turns from the light."""
    neutral: float = 0.35
    """The likeness, of at most 1, that speaks neither for nor against a cell."""


class Agreement(NamedTuple):
    """One value for each cell of the first frame."""

    score: Array
    """From −1 (the other frame contradicts it) to 1 (confirms it). 0 where it would be out of sight."""
    landed: Mask
    """The other frame has a surface there."""
    floating: Mask
    """The other frame sees through the place."""
    printed: Array
    """From 0 to 1: how far the score rests on print, which shape and colour alone could not fake."""
    detail: Array
    """The other frame's detail at the place."""
    target: Array
    """(rows, columns, 2) x and y of the place in the other frame."""


def agreement(
    source: Surface, target: Surface, T_target_source: Transform, settings: AgreementSettings
) -> Agreement:
    """Move all of `source`, and compare its depth, colour and print with `target`."""
    place, fate = _land(
        source.points,
        source.normals,
        np.ascontiguousarray(T_target_source),
        target.depth,
        target.noise,
        intrinsics(target.camera),
        settings.depth_tolerance,
        settings.min_facing,
    )
    landed, floating = fate == _LANDED, fate == _FLOATING
    detail = cv2.remap(target.detail, place, None, cv2.INTER_LINEAR)
    colour = cv2.remap(target.colour, place, None, cv2.INTER_LINEAR)
    correlation, printed = _correlate(source.detail, detail, landed, settings)
    # Glare washes colour out, so it counts in full only where there is no print to go by.
    likeness = np.minimum(correlation, _colour_likeness(colour - source.colour, 1 - 0.75 * printed, settings))
    verdict = np.clip((likeness - settings.neutral) / (1 - settings.neutral), -1, 1)
    # Colour and depth are registered only to a cell or two, so a mismatch at an outline says little.
    inner = cv2.erode(landed.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    verdict = np.where(inner, verdict, np.maximum(verdict, 0))
    score = np.where(landed, verdict, -floating.astype(np.float32))
    return Agreement(score, landed, floating, printed * landed, detail, place)


def _correlate(ours: Array, theirs: Array, landed: Mask, settings: AgreementSettings) -> tuple[Array, Array]:
    """Local correlation over the landed cells, which is 1 between plain patches; and how printed both are."""
    weight = landed.astype(np.float32)
    ours, theirs = ours * weight, theirs * weight
    count, shared, our_energy, their_energy = (
        cv2.blur(product, (settings.window, settings.window))
        for product in (weight, ours * theirs, ours * ours, theirs * theirs)
    )
    floor = (count + np.float32(1e-3)) * np.float32(settings.plain_contrast**2)
    energy = np.sqrt((our_energy + floor) * (their_energy + floor))
    return (shared + floor) / energy, 1 - floor / energy


def _colour_likeness(change: Array, weight: Array, settings: AgreementSettings) -> Array:
    red, green, blue = cv2.split(change)
    hue = ((red - green) ** 2 + (blue - green) ** 2) / np.float32(settings.hue_tolerance**2)
    gain = ((red + green + blue) / np.float32(3 * settings.gain_tolerance)) ** 2
    return np.asarray(1 / (1 + weight * (hue + gain)))


@kernel
def _land(
    points: Array,
    normals: Array,
    T: Transform,
    depth: Array,
    noise: Array,
    lens: tuple[float, float, float, float],
    tolerance: float,
    min_facing: float,
) -> tuple[Array, Array]:
    """Where each point appears, and its fate there. It may miss by a cell, as edges in depth do."""
    fx, fy, cx, cy = lens
    place = np.full((*points.shape[:2], 2), -1, np.float32)
    fate = np.full(points.shape[:2], _HIDDEN, np.uint8)
    for row in range(points.shape[0]):
        for column in range(points.shape[1]):
            x, y, z = _turned(T, points[row, column, 0], points[row, column, 1], points[row, column, 2])
            x, y, z = x + T[0, 3], y + T[1, 3], z + T[2, 3]
            u, v = fx * x / z + cx, fy * y / z + cy
            if not (z > 0 and 1 <= u < depth.shape[1] - 2 and 1 <= v < depth.shape[0] - 2):
                continue
            place[row, column] = u, v
            i, j = int(v + 0.5), int(u + 0.5)
            reach, gap = tolerance * z + 3 * noise[i, j], depth[i, j] - z
            if gap > reach:
                for k in range(9):
                    if depth[i + k // 3 - 1, j + k % 3 - 1] - z < gap:
                        gap = max(depth[i + k // 3 - 1, j + k % 3 - 1] - z, 0.0)
            a, b, c = _turned(T, normals[row, column, 0], normals[row, column, 1], normals[row, column, 2])
            facing = -(a * x + b * y + c * z) / np.sqrt(x * x + y * y + z * z)
            if gap * max(abs(facing), 0.5) > reach:
                fate[row, column] = _FLOATING
            elif facing > min_facing and gap * max(facing, 0.5) > -reach:
                fate[row, column] = _LANDED
    return place, fate


@kernel
def _turned(T: Transform, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        T[0, 0] * x + T[0, 1] * y + T[0, 2] * z,
        T[1, 0] * x + T[1, 1] * y + T[1, 2] * z,
        T[2, 0] * x + T[2, 1] * y + T[2, 2] * z,
    )
