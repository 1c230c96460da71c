"""Where the object is in each view: on its mask, on a plain background, or on the table."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from jostle.articulation.mixture.furniture import find_furniture
from jostle.runtime.arrays import Mask, Rgb
from jostle.runtime.errors import InputError
from jostle.segmentation.scene import Scene, frame_name
from jostle.sensing.backdrop import unlike_backdrop
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame
from jostle.sensing.lens import straightened

_SIDE = 1024
"""In [px]: a photo is cut out at about this longer side."""

_SPECK = 0.03
"""Share of the largest piece below which another is dirt."""

_FEWEST = 100
"""Pixels or cells of an object."""


def has_foreground(frame: Frame) -> bool:
    """Whether a photo has a mask, or something that stands out from a plain background."""
    return frame.mask is not None or bool(_standing_out(frame.rgb, _SIDE // 4).sum() > _FEWEST)


def photo_foreground(frame: Frame) -> Mask:
    if frame.mask is None:
        frame = replace(frame, mask=_resized(_standing_out(frame.rgb, _SIDE), frame.rgb.shape))
    return _checked_mask(frame)


def depth_foregrounds(scenes: Sequence[Scene], camera: Camera) -> list[Mask]:
    """The cells of each scene's surface that its frame's mask covers, or else all but tables and walls."""
    found = find_furniture(scenes) or [scene.objects > 0 for scene in scenes]
    return [_checked_cells(scene, cells, camera) for scene, cells in zip(scenes, found, strict=True)]


def _checked_cells(scene: Scene, cells: Mask, camera: Camera) -> Mask:
    frame, surface = scene.frame, scene.surface
    if frame.mask is not None:
        cells = _resized(straightened(_checked_mask(frame), camera), cells.shape)
    cells = cells & np.isfinite(surface.normals[..., 0])
    if np.count_nonzero(cells) < _FEWEST:
        raise InputError(
            f"{frame_name(frame)} shows no object with depth. Check that the depth is not all holes, "
            "or give a mask, as STEM_mask.png."
        )
    return cells


def _checked_mask(frame: Frame) -> Mask:
    mask = np.asarray(frame.mask)
    if mask.shape != frame.rgb.shape[:2]:
        raise InputError(
            f"Expected a mask of shape {frame.rgb.shape[:2]} for {frame_name(frame)}, but got {mask.shape}."
        )
    if np.count_nonzero(mask) < _FEWEST:
        raise InputError(
            f"The mask of {frame_name(frame)} is empty or tiny. Paint the object white, and the rest black."
        )
    return np.ascontiguousarray(mask != 0)


def _standing_out(rgb: Rgb, side: int) -> Mask:
    """At about `side` [px]. Nothing does from a background that is not plain."""
    stride = max(1, round(max(rgb.shape) / side))
    unlike = unlike_backdrop(rgb[::stride, ::stride])
    if unlike is None:
        return np.zeros((1, 1), bool)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(unlike.view(np.uint8))
    areas = np.append(0, stats[1:, cv2.CC_STAT_AREA])
    return np.asarray((areas > _SPECK * areas.max())[pieces])


def _resized(mask: Mask, shape: Sequence[int]) -> Mask:
    return np.asarray(
        cv2.resize(mask * np.uint8(255), (shape[1], shape[0]), interpolation=cv2.INTER_LINEAR) > 127
    )
