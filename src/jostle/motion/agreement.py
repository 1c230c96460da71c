"""How well a rigid motion carries each cell of one frame onto what the other frame shows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.motion.twists import turned
from jostle.runtime.arrays import Array, Mask, Transform
from jostle.runtime.kernels import kernel
from jostle.sensing.surface import Surface, intrinsics, window_around

_LANDED, _FLOATING = 1, 2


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
    """The other frame's detail at the place, for the landed cells."""
    target: Array
    """(rows, columns, 2) x and y of the place in the other frame."""


def agreement(
    source: Surface,
    target: Surface,
    T_target_source: Transform,
    settings: AgreementSettings,
    cells: Mask | None = None,
) -> Agreement:
    """Move `cells` of `source`, by default all, and compare their depth, colour and print with `target`."""
    cells = source.valid if cells is None else cells
    place, landed, floating, detail = land(source, target, T_target_source, settings, cells)
    score, printed = -floating.astype(np.float32), np.zeros_like(detail)
    window = window_around(cells, settings.window)
    weight = landed[window].astype(np.float32)
    ours, theirs = source.detail[window] * weight, detail[window]
    products = weight, ours * theirs, ours * ours, theirs * theirs
    sums = cv2.blur(cv2.merge(products), (settings.window, settings.window))
    # Colour and depth are registered only to a cell or two, so a mismatch at an outline says little.
    inner = cv2.erode(landed[window].view(np.uint8), np.ones((5, 5), np.uint8))
    tolerances = settings.plain_contrast, settings.hue_tolerance, settings.gain_tolerance, settings.neutral
    corner = window[0].start, window[1].start
    _judge(sums, inner, corner, landed, place, source.colour, target.colour, tolerances, score, printed)
    return Agreement(score, landed, floating, printed, detail, place)


def land(
    source: Surface, target: Surface, T_target_source: Transform, settings: AgreementSettings, cells: Mask
) -> tuple[Array, Mask, Mask, Array]:
    """`target`, `landed`, `floating` and `detail` of an `Agreement`, which are quick to get."""
    place, detail = np.full((*cells.shape, 2), -1, np.float32), np.zeros(cells.shape, np.float32)
    fate = _land(
        cells,
        source.points,
        source.normals,
        np.ascontiguousarray(T_target_source),
        target.depth,
        target.noise,
        target.detail,
        intrinsics(target.camera),
        (settings.depth_tolerance, settings.min_facing),
        place,
        detail,
    )
    return place, fate == _LANDED, fate == _FLOATING, detail


@kernel
def _judge(
    sums: Array,
    inner: Array,
    corner: tuple[int, int],
    landed: Mask,
    place: Array,
    ours: Array,
    theirs: Array,
    tolerances: tuple[float, float, float, float],
    score: Array,
    printed: Array,
) -> None:
    """The lesser of the likeness of colour and the local correlation, which is 1 between plain patches."""
    plain_contrast, hue_tolerance, gain_tolerance, neutral = tolerances
    for i in range(inner.shape[0]):
        for j in range(inner.shape[1]):
            y, x = corner[0] + i, corner[1] + j
            if not landed[y, x]:
                continue
            floor = (sums[i, j, 0] + 1e-3) * plain_contrast**2
            energy = np.sqrt((sums[i, j, 2] + floor) * (sums[i, j, 3] + floor))
            printed[y, x] = 1 - floor / energy
            v, u = int(place[y, x, 1] + 0.5), int(place[y, x, 0] + 0.5)
            red, green = theirs[v, u, 0] - ours[y, x, 0], theirs[v, u, 1] - ours[y, x, 1]
            blue = theirs[v, u, 2] - ours[y, x, 2]
            hue = ((red - green) ** 2 + (blue - green) ** 2) / hue_tolerance**2
            gain = ((red + green + blue) / (3 * gain_tolerance)) ** 2
            # Glare washes colour out, so it counts in full only where there is no print to go by.
            colour = 1 / (1 + (1 - 0.75 * printed[y, x]) * (hue + gain))
            likeness = min((sums[i, j, 1] + floor) / energy, colour)
            score[y, x] = min(max((likeness - neutral) / (1 - neutral), -1.0 if inner[i, j] else 0.0), 1.0)


@kernel
def _land(
    cells: Mask,
    points: Array,
    normals: Array,
    T: Transform,
    depth: Array,
    noise: Array,
    detail: Array,
    lens: tuple[float, float, float, float],
    limits: tuple[float, float],
    place: Array,
    seen: Array,
) -> Array:
    """The fate of each point where it appears. It may miss by a cell, as edges in depth do."""
    (fx, fy, cx, cy), (tolerance, min_facing) = lens, limits
    fate = np.zeros(cells.shape, np.uint8)
    for row in range(points.shape[0]):
        for column in range(points.shape[1]):
            if not cells[row, column]:
                continue
            x, y, z = turned(T, points[row, column, 0], points[row, column, 1], points[row, column, 2])
            x, y, z = x + T[0, 3], y + T[1, 3], z + T[2, 3]
            u, v = fx * x / z + cx, fy * y / z + cy
            if not (z > 0 and 1 <= u < depth.shape[1] - 2 and 1 <= v < depth.shape[0] - 2):
                continue
            place[row, column, 0], place[row, column, 1] = u, v
            i, j = int(v + 0.5), int(u + 0.5)
            reach, gap = tolerance * z + 3 * noise[i, j], depth[i, j] - z
            if gap > reach:
                for k in range(9):
                    if depth[i + k // 3 - 1, j + k % 3 - 1] - z < gap:
                        gap = max(depth[i + k // 3 - 1, j + k % 3 - 1] - z, 0.0)
            a, b, c = turned(T, normals[row, column, 0], normals[row, column, 1], normals[row, column, 2])
            facing = -(a * x + b * y + c * z) / np.sqrt(x * x + y * y + z * z)
            if gap * max(abs(facing), 0.5) > reach:
                fate[row, column] = _FLOATING
            elif facing > min_facing and gap * max(facing, 0.5) > -reach:
                fate[row, column] = _LANDED
                i, j = int(v), int(u)
                upper = detail[i, j] * (1 + j - u) + detail[i, j + 1] * (u - j)
                lower = detail[i + 1, j] * (1 + j - u) + detail[i + 1, j + 1] * (u - j)
                seen[row, column] = upper * (1 + i - v) + lower * (v - i)
    return fate
