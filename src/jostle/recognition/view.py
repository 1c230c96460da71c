"""One side of an object, as a library keeps it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import cv2
import numpy as np

from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Array, Depth, Mask, Pixels, Points, Rgb, Transform
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame
from jostle.sensing.lens import straightened

if TYPE_CHECKING:
    from jostle.sensing.surface import Surface

MAX_SIDE = 1024
"""Longest side of a kept view in [px]: four times the detail that learning uses."""

MARGIN = 0.1
"""Surroundings kept on each side, as a share of the object's size: patches at its rim reach that far."""

_SPECK = 0.005
"""A piece of a mask whose box has less than this share of the largest piece's is a slip of the brush."""


@dataclass(frozen=True, eq=False)
class View:
    """A picture cropped to one object, and what is known of the object's size."""

    rgb: Rgb
    mask: Mask
    depth: Depth | None = None
    camera: Camera | None = None
    """Of the cropped picture. There is one exactly when there is depth."""
    width_m: float | None = None
    """Width of the mask, for an object that is taken to be flat and square to the camera."""
    T_object_view: Transform | None = None
    """Maps the view's own frame to the object's; None where that is not known, so that it gives no pose.

    The own frame is the camera's where there is depth, and else lies at the centre of the flat picture.
    """

    @classmethod
    def from_frame(cls, frame: Frame, mask: Array | None = None, width_m: float | None = None) -> View:
        """Crop `frame` to `mask` (nonzero on the object; None for all of it), as an object's first view.

        Depth on the object gives the size, unless `width_m` does.
        """
        mask = _checked_mask(mask, frame.rgb.shape[:2])
        if width_m is not None and not (math.isfinite(width_m) and width_m > 0):
            raise InputError(f"Expected a positive width in metres, but got {width_m}.")
        x0, y0, x1, y1 = _crop_box(mask)
        scale = min(1.0, MAX_SIDE / max(x1 - x0, y1 - y0))
        size = max(1, round((x1 - x0) * scale)), max(1, round((y1 - y0) * scale))
        rgb = cv2.resize(frame.rgb[y0:y1, x0:x1], size, interpolation=cv2.INTER_AREA)
        mask = _nearest(mask[y0:y1, x0:x1].astype(np.uint8), size).astype(bool)
        if width_m is not None:
            return cls(rgb, mask, width_m=width_m, T_object_view=np.eye(4))
        if frame.depth is None or frame.camera is None:
            return cls(rgb, mask)
        depth = _nearest(frame.depth[y0:y1, x0:x1], size)
        rows, columns = np.nonzero(mask & np.isfinite(depth))
        if len(rows) == 0:
            return cls(rgb, mask)
        camera = frame.camera.cropped(x0, y0, x1, y1).resized(*size)
        T_object_view = np.eye(4)
        T_object_view[:3, 3] = -camera.backproject(np.c_[columns, rows], depth[rows, columns]).mean(axis=0)
        return cls(rgb, mask, depth, camera, T_object_view=T_object_view)

    @property
    def pixel_m(self) -> float:
        """What a pixel measures on the object; NaN where that is not known."""
        if self.depth is not None and self.camera is not None:
            return float(np.nanmedian(self.depth[self.mask])) / self.camera.fx
        return (self.width_m or math.nan) / cv2.boundingRect(self.mask.view(np.uint8))[2]

    @cached_property
    def centroid(self) -> Array:
        """Of its points, in the object's frame; the origin where the view is not registered there."""
        if self.T_object_view is None:
            return np.zeros(3)
        return np.asarray(apply(self.T_object_view, self.cloud(200)[0]).mean(axis=0))

    def surface(self, cells_a_pixel: float) -> tuple[Surface, Mask]:
        """A view with depth on a grid of about that density, and the cells of the object."""
        from jostle.sensing.surface import Surface  # numba is slow to load, and a library lists without it.

        assert self.depth is not None and self.camera is not None
        surface = Surface.from_depth(self.rgb, self.depth, self.camera, cells_a_pixel**2 * self.mask.size)
        mask = straightened(self.mask, self.camera).view(np.uint8)
        mask = _nearest(mask, (surface.camera.width, surface.camera.height))
        return surface, mask.view(bool) & surface.valid

    def cloud(self, most: float = math.inf) -> tuple[Points, Array]:
        """The object's known points in the view's own frame, and their colours: about `most` at most."""
        known = self.mask if self.depth is None else self.mask & np.isfinite(self.depth)
        rows, columns = np.nonzero(known)
        step = max(1, int((len(rows) / most) ** 0.5))
        kept = (rows % step == rows[0] % step) & (columns % step == columns[0] % step)
        return self.points_at(np.c_[columns[kept], rows[kept]]), self.rgb[rows[kept], columns[kept]]

    def points_at(self, pixels: Pixels) -> Points:
        """The surface at `pixels`, in the view's own frame; NaN where it is not known."""
        if self.depth is not None and self.camera is not None:
            columns, rows = np.clip(np.rint(pixels), 0, np.array(self.mask.shape[::-1]) - 1).astype(int).T
            depth = np.where(self.mask[rows, columns], self.depth[rows, columns], np.nan)
            return self.camera.backproject(pixels, depth)
        if self.width_m is None:
            return np.full((len(pixels), 3), np.nan)
        x, y, width, height = cv2.boundingRect(self.mask.view(np.uint8))
        flat = (pixels - (x + (width - 1) / 2, y + (height - 1) / 2)) * self.width_m / width
        return np.column_stack([flat, np.zeros(len(flat))])


def _checked_mask(mask: Array | None, shape: tuple[int, ...]) -> Mask:
    if mask is None:
        return np.ones(shape, bool)
    if np.shape(mask) != shape:
        raise InputError(f"Expected a mask of the picture's shape {shape}, but got {np.shape(mask)}.")
    if not np.any(mask):
        raise InputError("The mask is empty. It must be nonzero (white) on the object.")
    return _without_far_specks(np.ascontiguousarray(mask, bool))


def _without_far_specks(mask: Mask) -> Mask:
    """Cut to the box of the larger pieces, since one stray pixel would set the width and the outline."""
    rims = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if len(rims) == 1:
        return mask
    areas = np.array([math.prod(cv2.boundingRect(rim)[2:]) for rim in rims])
    x, y, width, height = cv2.boundingRect(np.vstack(list(compress(rims, areas >= _SPECK * areas.max()))))
    kept = np.zeros_like(mask)
    kept[y : y + height, x : x + width] = mask[y : y + height, x : x + width]
    return kept


def _crop_box(mask: Mask) -> tuple[int, int, int, int]:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    margin = math.ceil(MARGIN * math.sqrt(width * height))
    x1, y1 = min(x + width + margin, mask.shape[1]), min(y + height + margin, mask.shape[0])
    return max(x - margin, 0), max(y - margin, 0), x1, y1


def _nearest(picture: Array, size: tuple[int, int]) -> Array:
    return cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST_EXACT)
