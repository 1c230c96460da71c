"""Refining a rigid motion until both the shape and the print of a region line up."""

from dataclasses import dataclass

import numpy as np

from jostle.geometry.transforms import apply
from jostle.motion.fitting import FREE, fit_regions
from jostle.motion.region import Region
from jostle.runtime.arrays import Mask, Transform
from jostle.sensing.surface import Surface, window_around


@dataclass(frozen=True)
class AlignmentSettings:
    samples: int = 1200
    """Cells that take part: more do not steady six numbers."""
    reaches: tuple[float, ...] = (0.008, 0.008, 0.005, 0.005, 0.004, 0.004, 0.004, 0.004)
    """For each step, the gap to the other surface that halves a cell's weight, as a share of its depth."""
    margin: int = 8
    """In cells: how far the region may have to travel."""


def align(
    source: Surface, target: Surface, region: Mask, T_target_source: Transform, settings: AlignmentSettings
) -> Transform:
    """Robust Gauss-Newton steps on point-to-plane distance and detail, from a motion that is nearly right."""
    cells = region & source.valid
    if not cells.any():
        return T_target_source
    ours = Region.cut(source, cells, settings.samples)
    points, near = apply(T_target_source, ours.points), np.zeros_like(target.valid)
    pixels = target.camera.project(points[points[:, 2] > 0]).clip(0, np.array(near.shape[::-1]) - 1)
    near[*pixels[:, ::-1].astype(int).T] = True
    near[window_around(near, settings.margin)] = True
    if not (near := near & target.valid).any():
        return T_target_source
    theirs = Region.cut(target, near, settings.samples)
    fits = fit_regions(ours, theirs, T_target_source[None], FREE, settings.reaches, (settings.samples, 0))
    return np.asarray(fits.T[0])
