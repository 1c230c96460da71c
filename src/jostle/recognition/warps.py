"""Learning pays for invariance: a view's patches are described under many affine warps."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from jostle.recognition.canvas import FINEST, Canvas
from jostle.runtime.arrays import Array
from jostle.sensing.corners import Corners, find_corners, strongest
from jostle.sensing.descriptors import Descriptor
from jostle.sensing.pyramid import Layers

SCALES_AN_OCTAVE = 3

_PADDING = 10
"""Drawn around the object, in [px], for the patches at its rim."""


class Samples(NamedTuple):
    """The patches of one view."""

    descriptors: Array
    units: Array
    """(n, 2): their centres in unit coordinates."""
    patch_from_unit: Array
    """(n, 2, 2): maps a step in unit coordinates to one in samples of the patch."""


class Warps(Protocol):
    def sample(self, canvas: Canvas, descriptor: Descriptor, unit_m: float) -> Samples:
        """`unit_m` is the length of a unit in [m], or NaN."""


def stretch(along: float, across: float, direction: float) -> Array:
    """R⁻¹ S R: scale by `along` in `direction` [rad], and by `across` at a right angle to it."""
    c, s = math.cos(direction), math.sin(direction)
    shear = (along - across) * c * s
    return np.array([[along * c * c + across * s * s, shear], [shear, along * s * s + across * c * c]])


@dataclass(frozen=True)
class WarpedViews:
    """Warp the whole view and find its corners anew each time, as a search of such a picture would."""

    smallest: float = 32.0
    """In [px / unit]. Below it an object is hardly larger than a patch."""
    largest_tilted: float = 130.0
    """In [px / unit]. A larger object meets the tilted warps on a coarser level of the pyramid."""
    squeeze: float = 0.62
    """The cosine of the tilt."""
    directions: int = 4
    """Of the tilt. Every other scale turns them by half a step."""
    corners_a_pixel: float = 1.0
    """A warp of s [px / unit] keeps this times s corners."""
    min_strength: float = 1.0
    evenness: float = 0.5
    """As in `Looking`, but more even, so that every part of a half-hidden object has patches."""
    rim: float = 0.03
    """In [unit]: corners this far outside the mask count, since those of the outline lie on both sides."""

    def sample(self, canvas: Canvas, descriptor: Descriptor, unit_m: float) -> Samples:
        warps = self._warps(canvas.size, unit_m)
        origins = np.ceil(np.abs(warps) @ canvas.extent) + _PADDING
        layers = Layers.blank((2 * origins + 1).astype(int).tolist())
        for number, (warp, origin) in enumerate(zip(warps, origins, strict=True)):
            canvas.draw(warp, origin, layers.layer(number))
        inverses = np.linalg.inv(warps)

        def units(corners: Corners) -> Array:
            return _times(inverses[corners.layer], corners.pixels - origins[corners.layer])

        corners = find_corners(layers, self.min_strength)
        corners = corners.take(_on_object(canvas, units(corners), self.rim))
        budgets = (self.corners_a_pixel * np.sqrt(np.linalg.det(warps))).astype(np.int64)
        corners = strongest(corners, budgets, self.evenness)
        axes = descriptor.axes(layers, corners)
        return Samples(
            descriptor.describe(layers, corners, axes), units(corners), _inverse(axes) @ warps[corners.layer]
        )

    def _warps(self, size: float, unit_m: float) -> Array:
        """Scales a third of an octave apart. With a known size, their pixels measure 2^(n/3) metres."""
        largest = min(max(1.3 * size, 2 * self.smallest), FINEST)
        anchor = FINEST if math.isnan(unit_m) else unit_m
        top = SCALES_AN_OCTAVE * math.log2(largest / anchor)
        scales = anchor * 2 ** (np.arange(math.floor(top + 1e-6), top - 12, -1) / SCALES_AN_OCTAVE)
        warps = []
        for number, scale in enumerate(scales[scales > 0.95 * self.smallest]):
            warps.append(scale * np.eye(2))
            if 1.2 * self.smallest < scale <= self.largest_tilted:
                turns = (np.arange(self.directions) + number % 2 / 2) * math.pi / self.directions
                warps += [stretch(self.squeeze * scale, scale, turn) for turn in turns]
        return np.array(warps)


@dataclass(frozen=True)
class WarpedPatches:
    """The paper's way: find corners once, and cut the patch at each under random warps R(θ) R(φ)⁻¹ S R(φ)."""

    corners: int = 125
    warps_a_corner: int = 160
    scale: float = 400.0
    """The size of the training picture, in [px / unit]."""
    sizes: tuple[float, float] = (0.4, 0.8)
    aspect: float = 1.2
    """The largest ratio of the two scales in S, which a tilt of 33° gives."""
    turn: float = math.radians(25)
    stretch_direction: float = math.radians(45)
    """The largest θ and φ. The paper's list swaps them; its prose, and the geometry, have them so."""
    shift: float = 2.0
    """In [px]."""
    seed: int = 0

    def sample(self, canvas: Canvas, descriptor: Descriptor, unit_m: float) -> Samples:
        scale = self.scale * sum(self.sizes) / 2  # Corners that are strong at the middle size last best.
        origin = np.ceil(scale * canvas.extent) + _PADDING
        layers = Layers.blank([(2 * origin + 1).astype(int).tolist()])
        canvas.draw(scale * np.eye(2), origin, layers.layer(0))
        corners = find_corners(layers, min_strength=1.0)
        corners = corners.take(_on_object(canvas, (corners.pixels - origin) / scale, rim=0.0))
        corners = strongest(corners, np.array([self.corners]), evenness=0.5)
        corners = corners.take(np.repeat(np.arange(len(corners.layer)), self.warps_a_corner))
        rng = np.random.default_rng(self.seed)
        warps = self.scale * self._random_warps(rng, len(corners.layer))
        axes = scale * _inverse(warps)
        shifts = _times(axes, rng.uniform(-self.shift, self.shift, corners.pixels.shape))
        corners = corners._replace(pixels=corners.pixels + shifts)
        return Samples(descriptor.describe(layers, corners, axes), (corners.pixels - origin) / scale, warps)

    def _random_warps(self, rng: np.random.Generator, count: int) -> Array:
        sizes = np.zeros((count, 2, 2))
        sizes[:, 0, 0] = rng.uniform(*self.sizes, count)
        sizes[:, 1, 1] = sizes[:, 0, 0] * self.aspect ** rng.uniform(-1, 1, count)
        theta = _rotations(rng.uniform(-self.turn, self.turn, count))
        phi = _rotations(rng.uniform(-self.stretch_direction, self.stretch_direction, count))
        return np.asarray(theta @ phi.transpose(0, 2, 1) @ sizes @ phi)


def _on_object(canvas: Canvas, units: Array, rim: float) -> Array:
    """Which points lie on the mask, or within `rim` [unit] of it."""
    reach = 2 * round(rim * min(canvas.size, FINEST)) + 1
    grown = cv2.dilate(canvas.mask, np.ones((reach, reach), np.uint8))
    inside = (np.abs(units[:, 0]) <= canvas.extent[0] + rim) & (np.abs(units[:, 1]) <= canvas.extent[1] + rim)
    return np.flatnonzero(inside & (canvas.values_at(grown, units) > 127))


def _rotations(angles: Array) -> Array:
    return np.stack([np.cos(angles), -np.sin(angles), np.sin(angles), np.cos(angles)], axis=1).reshape(
        -1, 2, 2
    )


def _times(matrices: Array, vectors: Array) -> Array:
    return np.asarray(matrices[:, :, 0] * vectors[:, :1] + matrices[:, :, 1] * vectors[:, 1:])


def _inverse(matrices: Array) -> Array:
    """Of many 2×2 matrices, ten times faster than a general solver."""
    a, b, c, d = matrices.reshape(-1, 4).T
    return np.asarray((np.stack([d, -b, -c, a]) / (a * d - b * c)).T.reshape(-1, 2, 2))
