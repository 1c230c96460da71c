"""A picture made ready for a search: its pyramid, and the patches at its corners."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from jostle.recognition.warps import SCALES_AN_OCTAVE
from jostle.runtime.arrays import Array, Pixels, Rgb
from jostle.sensing.corners import find_corners, strongest
from jostle.sensing.descriptors import Descriptor
from jostle.sensing.frame import Frame
from jostle.sensing.pyramid import Layers, octaves
from jostle.sensing.surface import GRID_AREA, Surface

_VGA = 640 * 480


@dataclass(frozen=True)
class Looking:
    """Where a picture is looked at."""

    corners: int = 2000
    """For 640×480 pixels. The number grows with the picture's side."""
    octaves: int = 8
    """Levels of the pyramid that give corners, each half as many as the one before."""
    min_strength: float = 1.0
    """In [grey levels / px]: about what noise gives."""
    evenness: float = 0.3
    """See `strongest`."""
    most_pixels: int = 4_000_000
    """A larger picture is reduced by a whole factor first."""
    sized_by_depth: bool = True
    """Where there is depth, cut patches at a learned size in metres, and drop matches of another size."""


@dataclass(frozen=True, eq=False)
class Scene:
    frame: Frame
    rgb: Rgb
    """Reduced by `reduction`. All pixels here are this picture's."""
    reduction: int
    levels: Layers
    layer: Array
    """The level of each corner."""
    pixels: Pixels
    axes: Array
    step: float
    """The usual distance between a patch's samples, in the pixels of its level."""
    descriptors: Array
    pixel_m: Array | None
    """What a pixel measures at each corner, where patches are sized by depth."""

    @classmethod
    def of(cls, frame: Frame, descriptor: Descriptor, looking: Looking) -> Scene:
        rgb, reduction = _reduced(frame.rgb, looking.most_pixels)
        levels = octaves(rgb)
        shares = 0.5 ** np.arange(min(looking.octaves, len(levels.layout)))
        budgets = looking.corners * math.sqrt(rgb.size / 3 / _VGA) * shares / shares.sum()
        corners = find_corners(levels._replace(layout=levels.layout[: len(shares)]), looking.min_strength)
        corners = strongest(corners, budgets.astype(np.int64), looking.evenness)
        zoom = (1 << corners.layer).astype(np.float32)
        pixels, axes = corners.pixels * zoom[:, None], descriptor.axes(levels, corners)
        pixel_m = metres_a_pixel(frame, pixels, reduction) if looking.sized_by_depth else None
        if pixel_m is not None:
            axes = axes * _to_learned_size(pixel_m)[:, None, None]
        descriptors = descriptor.describe(levels, corners, axes)
        return cls(
            frame,
            rgb,
            reduction,
            levels,
            corners.layer,
            pixels,
            axes * zoom[:, None, None],
            descriptor.step,
            descriptors,
            pixel_m,
        )

    @classmethod
    def glanced(cls, frame: Frame, looking: Looking) -> Scene:
        """With no corners: enough to check places that are known."""
        rgb, reduction = _reduced(frame.rgb, looking.most_pixels)
        none = np.zeros(0)
        pixel_m = metres_a_pixel(frame, np.zeros((0, 2)), reduction) if looking.sized_by_depth else None
        return cls(frame, rgb, reduction, octaves(rgb), none, none, none, 0.0, none, pixel_m)

    @cached_property
    def surface(self) -> Surface | None:
        """With at least two pixels to a cell each way, so that a crop is judged as its frame would be."""
        depth, camera = self.frame.depth, self.frame.camera
        if depth is None or camera is None:
            return None
        return Surface.from_depth(self.frame.rgb, depth, camera, min(GRID_AREA, depth.size / 4))

    def from_frame(self, pixels: Pixels) -> Pixels:
        return (pixels + 0.5) / self.reduction - 0.5

    def to_frame(self, pixels: Pixels) -> Pixels:
        return (pixels + 0.5) * self.reduction - 0.5


def _reduced(rgb: Rgb, most_pixels: int) -> tuple[Rgb, int]:
    height, width = rgb.shape[:2]
    factor = min(math.ceil(math.sqrt(height * width / most_pixels)), height, width)
    if factor == 1:
        return rgb, 1
    whole = rgb[: height // factor * factor, : width // factor * factor]
    return cv2.resize(whole, (width // factor, height // factor), interpolation=cv2.INTER_AREA), factor


def metres_a_pixel(frame: Frame, pixels: Pixels, reduction: int) -> Array | None:
    if frame.depth is None or frame.camera is None:
        return None
    columns, rows = np.clip(pixels * reduction, 0, np.array(frame.depth.shape[::-1]) - 1).astype(np.int64).T
    return np.asarray(frame.depth[rows, columns] * reduction / frame.camera.fx, np.float32)


def _to_learned_size(pixel_m: Array) -> Array:
    """The factor near 1 that makes a pixel of each patch measure 2^(n/3) metres; 1 in holes."""
    steps = SCALES_AN_OCTAVE * np.log2(pixel_m)
    return np.asarray(2 ** (np.nan_to_num(np.rint(steps) - steps) / SCALES_AN_OCTAVE))
