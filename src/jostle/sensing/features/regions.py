"""Maximally stable colour regions (Forssén): patches of one colour, where there are no corners."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Pixels, Rgb

OUTLINE_POINTS = 12

_TURNS = np.arange(OUTLINE_POINTS) * 2 * np.pi / OUTLINE_POINTS
_DIRECTIONS = np.array([np.cos(_TURNS), np.sin(_TURNS)])

_WORKING_AREA = 320 * 240
"""In [px]. Plain patches are large, and averaging keeps noise from making regions of its own."""


@dataclass(frozen=True)
class RegionSettings:
    areas: tuple[float, float] = (0.0003, 0.15)
    """As shares of the picture."""
    min_contrast: float = 12.0
    """In [levels]: between a region and the ring around it."""
    min_fill: float = 0.5
    """Of the ellipse with its moments. The centre of a ring or a hook is not on it."""


class Regions(NamedTuple):
    pixels: Pixels
    """The centroids."""
    outlines: Array
    """(n, `OUTLINE_POINTS`, 2): each region's outermost pixel in evenly spaced directions."""
    colours: Array
    """Mean red, green and blue."""
    axes: Array
    """Lengths in [px] of the two principal axes, the longer first."""


def find_regions(rgb: Rgb, settings: RegionSettings) -> Regions:
    height, width = rgb.shape[:2]
    scale = min(1.0, (_WORKING_AREA / (height * width)) ** 0.5)
    small = cv2.resize(
        rgb, (max(3, round(scale * width)), max(3, round(scale * height))), None, 0, 0, cv2.INTER_AREA
    )
    least, most = (max(9, round(share * small.size / 3)) for share in settings.areas)
    found = cv2.MSER.create(
        min_area=least, max_area=most, area_threshold=1.05, edge_blur_size=3
    ).detectRegions(small)[0]
    measured = [row for members in found if (row := _measured(small, np.asarray(members), settings))]
    shapes = (2,), (OUTLINE_POINTS, 2), (3,), (2,)
    pixels, outlines, colours, axes = (
        np.array([row[k] for row in measured]).reshape(-1, *shape) for k, shape in enumerate(shapes)
    )
    zoom, kept = np.array([width / small.shape[1], height / small.shape[0]]), _distinct(pixels, axes)
    return Regions(
        (pixels[kept] + 0.5) * zoom - 0.5,
        (outlines[kept] + 0.5) * zoom - 0.5,
        colours[kept],
        axes[kept] / scale,
    )


def describe_regions(regions: Regions, pixel_m: Array | float = 1.0) -> Array:
    """Hue with saturation, brightness and both axes. Lengths are in `pixel_m`, so distance leaves them alone.

    Each is scaled so that two looks at one region are about as far apart as two at one corner.
    """
    red, green, blue = np.log(regions.colours.T + 20)
    chroma = [red - green, (red + green) / 2 - blue]
    lengths = np.log(regions.axes.T * pixel_m)
    return 2 * np.column_stack([*chroma, (red + green + blue) / 9, *(lengths / 3)]).astype(np.float32)


def _measured(rgb: Rgb, members: Array, settings: RegionSettings) -> tuple[Array, ...] | None:
    """One region's row of `Regions`. None if it is faint or hollow, or if the picture's edge cuts it."""
    low, high = members.min(axis=0) - 2, members.max(axis=0) + 3
    if low.min() < 0 or (high > rgb.shape[1::-1]).any():
        return None
    window = rgb[low[1] : high[1], low[0] : high[0]]
    inside = np.zeros(window.shape[:2], np.uint8)
    inside[members[:, 1] - low[1], members[:, 0] - low[0]] = 1
    colour, ring = (
        np.array(cv2.mean(window, inside)[:3]),
        cv2.dilate(inside, np.ones((5, 5), np.uint8)) > inside,
    )
    axes = 4 * np.sqrt(np.linalg.eigvalsh(np.cov(members.T))[::-1] + 1 / 12)
    contrast = np.median(np.linalg.norm(window[ring] - colour, axis=1))
    if contrast < settings.min_contrast or len(members) < settings.min_fill * np.pi / 4 * axes.prod():
        return None
    return members.mean(axis=0), members[np.argmax(members @ _DIRECTIONS, axis=0)], colour, axes


def _distinct(pixels: Pixels, axes: Array) -> Array:
    """Of nested regions that are nearly the same, only the largest."""
    size = np.sqrt(axes.prod(axis=1))
    near = np.linalg.norm(pixels[:, None] - pixels, axis=2) < 0.15 * size
    rank = np.argsort(np.argsort(size))
    return np.asarray(~(near & (rank[:, None] < rank) & (size[:, None] > 0.75 * size)).any(axis=1))
