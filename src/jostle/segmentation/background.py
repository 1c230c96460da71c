"""The table, the floor and the walls."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.geometry.plane import fit_plane_robust, height_above
from jostle.runtime.arrays import Array, Mask
from jostle.sensing.surface import Surface


@dataclass(frozen=True)
class BackgroundSettings:
    max_planes: int = 3
    tolerance: float = 0.005
    """Distance from a plane as a share of the depth, beyond the noise."""
    min_share: float = 0.12
    """Of the cells with depth, in one piece: the level tops of many boxes are no table."""
    min_length: float = 0.45
    """In [m]: longer than the face of anything that a hand moves about a table."""
    samples: int = 1500
    """Points that a plane is fitted to."""


class Background(NamedTuple):
    cells: Mask
    planes: Array
    """(n, 4), in the form of `jostle.geometry.plane`."""


def find_background(surface: Surface, settings: BackgroundSettings, rng: np.random.Generator) -> Background:
    """The broad planes, of which there may be none."""
    points, valid = surface.points.reshape(-1, 3), surface.valid
    tolerance = (settings.tolerance * surface.depth + surface.noise).ravel()
    background, untried = np.zeros_like(valid), valid.copy()
    planes = []
    least = max(settings.min_share * valid.sum(), 3)
    for _ in range(settings.max_planes):
        if untried.sum() < least:
            break
        chosen = rng.choice(np.flatnonzero(untried), settings.samples)
        plane = fit_plane_robust(points[chosen].astype(float), tolerance[chosen], rng)
        if plane is None:
            break
        flat = (np.abs(height_above(plane.model, points)) < tolerance).reshape(valid.shape)
        piece = _largest_piece(flat & untried)
        if piece.sum() >= least and _length(surface, piece) >= settings.min_length:
            background |= flat
            planes.append(plane.model)
        untried &= ~flat
    return Background(background, np.reshape(planes, (-1, 4)))


def _largest_piece(mask: Mask) -> Mask:
    _, pieces = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    return np.asarray(mask & (pieces == np.bincount(pieces[mask], minlength=1).argmax()))


def _length(surface: Surface, piece: Mask) -> float:
    """The longer side in [m] of the rectangle with the same spread."""
    return float(np.sqrt(12 * np.linalg.eigvalsh(np.cov(surface.points[piece].T))[-1]))
