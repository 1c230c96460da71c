"""Maximally stable colour regions (Forssén): patches of one colour, where there are no corners."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Pixels, Rgb
from jostle.sensing.features.evolution import stable_patches

OUTLINE_POINTS = 12

_TURNS = np.arange(OUTLINE_POINTS) * 2 * np.pi / OUTLINE_POINTS
_DIRECTIONS = np.array([np.cos(_TURNS), np.sin(_TURNS)])

_WORKING_AREA = 320 * 240
"""In [px]. Plain patches are large, and averaging keeps noise from making regions of its own."""


@dataclass(frozen=True)
class RegionSettings:
    areas: tuple[float, float] = (0.0003, 0.15)
    """As shares of the picture."""
    min_margin: float = 5.0
    """In [levels]: how much more a region differs from all around it than from pixel to pixel within."""
    min_fill: float = 0.5
    """Of the ellipse with its moments. The centre of a ring or a hook is not on it."""


class Regions(NamedTuple):
    pixels: Pixels
    """The centroids."""
    outlines: Array
    """(n, `OUTLINE_POINTS`, 2): a convex polygon around each."""
    colours: Array
    """Mean red, green and blue."""
    axes: Array
    """Lengths in [px] of the two principal axes, the longer first."""


def find_regions(rgb: Rgb, settings: RegionSettings) -> Regions:
    """None that the picture's edge cuts, since the other eye would see another part of it."""
    size = np.array(rgb.shape[1::-1])
    working = np.maximum(np.rint(size * min(1.0, (_WORKING_AREA / size.prod()) ** 0.5)), 1).astype(int)
    small, zoom = cv2.resize(rgb, working.tolist(), interpolation=cv2.INTER_AREA), size / working
    y, x = (np.indices(small.shape[:2]).reshape(2, -1) + 0.5) * zoom[::-1, None] - 0.5
    least, most = (max(9.0, share * len(x)) for share in settings.areas)
    powers = np.column_stack([np.ones(len(x)), x, y, x * x, x * y, x * y, y * y, small.reshape(-1, 3)])
    extents = (np.column_stack([x, y]) @ _DIRECTIONS).astype(np.float32)
    sums, extents, margins = stable_patches(small, powers, extents, (least, most), settings.min_margin)
    means = sums / sums[:, :1]
    pixels = means[:, 1:3]
    covariances = means[:, 3:7].reshape(-1, 2, 2) - pixels[:, :, None] * pixels[:, None]
    axes = 4 * np.sqrt(np.linalg.eigvalsh(covariances)[:, ::-1] + zoom.prod() / 12)
    outlines = _corners(extents + zoom.mean() / 2)
    kept = ((outlines > 0) & (outlines < size - 1)).all(axis=(1, 2))
    kept &= sums[:, 0] * zoom.prod() >= settings.min_fill * np.pi / 4 * axes.prod(axis=1)
    kept[kept] = _distinct(pixels[kept], axes[kept], margins[kept])
    return Regions(pixels[kept], outlines[kept], means[kept, 7:], axes[kept])


def describe_regions(regions: Regions, pixel_m: Array | float = 1.0) -> Array:
    """Hue with saturation, brightness and both axes. Lengths are in `pixel_m`, so distance leaves them alone.

    Each is scaled so that two looks at one region are about as far apart as two at one corner.
    """
    red, green, blue = np.log(regions.colours.T + 20)
    chroma = [red - green, (red + green) / 2 - blue]
    lengths = np.log(regions.axes.T * pixel_m)
    return 2 * np.column_stack([*chroma, (red + green + blue) / 9, *(lengths / 3)]).astype(np.float32)


def _corners(extents: Array) -> Array:
    """Of the polygons that reach that far in each of `_DIRECTIONS`."""
    sides = np.stack([_DIRECTIONS.T, np.roll(_DIRECTIONS.T, -1, axis=0)], axis=1)
    reaches = np.stack([extents, np.roll(extents, -1, axis=1)], axis=2)
    return np.asarray(np.linalg.inv(sides) @ reaches[..., None])[..., 0]


def _distinct(pixels: Pixels, axes: Array, margins: Array) -> Array:
    """Of nested regions that are nearly the same, only the most stable."""
    size, rank = np.sqrt(axes.prod(axis=1)), np.argsort(np.argsort(margins))
    near = np.linalg.norm(pixels[:, None] - pixels, axis=2) < 0.15 * size
    alike = abs(np.log(size[:, None] / size)) < 0.3
    return np.asarray(~(near & alike & (rank[:, None] < rank)).any(axis=1))
