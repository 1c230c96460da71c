"""How a flat-bottomed thing slides and turns ahead of a round hand.

The motion is quasi-static, with an ellipsoidal limit surface: a force f at r from the centre moves the thing
along f, and turns it by r × f / c², where c is the mean distance of its base from the centre.
"""

from typing import NamedTuple

import numpy as np

from jostle.runtime.arrays import Array

_FRICTION = 0.4
"""Between hand and thing."""

_ROUND = np.exp(2j * np.pi * np.arange(16) / 16)


class Slides(NamedTuple):
    """Each field has a row for each push and a column for each step. Places are complex: x + iy in [m]."""

    tips: Array
    centres: Array
    turns: Array
    """In [rad]."""


def as_complex(places: Array) -> Array:
    return np.asarray(places[..., 0] + 1j * places[..., 1].astype(float))


def as_places(numbers: Array) -> Array:
    return np.stack([numbers.real, numbers.imag], axis=-1)


class Footprint:
    """A convex outline around its centre, as half-planes."""

    def __init__(self, outline: Array, centre: Array) -> None:
        self.centre = complex(*centre[:2])
        self.corners = as_complex(outline) - self.centre
        sides = np.roll(self.corners, -1) - self.corners
        sides = sides[np.abs(sides) > 0.005]
        self._normals = np.append(-1j * sides / np.abs(sides), _ROUND)
        self._offsets = _dot(self.corners[:, None], self._normals).max(axis=0)
        self._mean_radius = max(2 / 3 * float(self._offsets[-len(_ROUND) :].mean()), 0.005)

    def reach(self, directions: Array) -> Array:
        """How far it extends from its centre along each unit direction."""
        return np.asarray(_dot(self.corners, directions[..., None]).max(axis=-1))

    def rim(self) -> Array:
        """Its corners and the middles between them, thinned to a few dozen."""
        corners = self.corners[_dot(self.corners[:, None], _ROUND).argmax(axis=0)]
        return np.append(corners, (corners + np.roll(corners, 1)) / 2)

    def approach(self, through: Array, directions: Array, distance: float) -> Array:
        """Where a point that travels along each line first comes within `distance` of it."""
        closing = _dot(directions[:, None], self._normals)
        gaps = self._offsets + distance - _dot(through[:, None] - self.centre, self._normals)
        along = np.where(closing < -1e-6, gaps / np.minimum(closing, -1e-6), -np.inf).max(axis=1)
        return np.asarray(through + along * directions)

    def slide(self, starts: Array, directions: Array, radius: float, step: float, steps: int) -> Slides:
        """Push it with a hand of `radius` from each start, in `steps` of `step` [m]."""
        tips = starts[:, None] + directions[:, None] * step * np.arange(1, steps + 1)
        centres, turns = np.empty_like(tips), np.empty(tips.shape)
        centre, turn = np.full(len(starts), self.centre), np.zeros(len(starts))
        normals, gyration = as_places(self._normals).T, self._mean_radius**2
        for k in range(steps):
            spin = np.exp(1j * turn)
            tip, heading = (tips[:, k] - centre) / spin, directions / spin
            gaps = as_places(tip) @ normals - self._offsets
            gap, inwards = gaps.max(axis=1), -self._normals[gaps.argmax(axis=1)]
            lever = 1j * (tip + gap * inwards)
            sticking = heading - lever * _dot(lever, heading) / (gyration + np.abs(lever) ** 2)
            cone = np.arctan(_FRICTION)
            force = inwards * np.exp(1j * np.angle(sticking / inwards).clip(-cone, cone))
            torque = _dot(lever, force) / gyration
            scale = np.maximum(radius - gap, 0) / np.maximum(_dot(force + torque * lever, inwards), 0.3)
            centre, turn = centre + scale * force * spin, turn + scale * torque
            centres[:, k], turns[:, k] = centre, turn
        return Slides(tips, centres, turns)


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(a.real * b.real + a.imag * b.imag)
