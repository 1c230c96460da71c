"""How a flat-bottomed thing slides and turns ahead of a round hand.

The motion is quasi-static, with an ellipsoidal limit surface: a force f at r from the centre moves the thing
along f, and turns it by r × f / c², where c is the mean distance of its rim from the centre: few
things have so flat a base that they rest on its middle.
"""

from typing import NamedTuple

import numpy as np

from jostle.runtime.arrays import Array

_FRICTION = 0.33
"""Between hand and thing."""

_ROUND = np.exp(2j * np.pi * np.arange(16) / 16)


class Slides(NamedTuple):
    """Each field has a row for each push and a column for each step. Places are complex: x + iy in [m]."""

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
        self._mean_radius = max(float(self._offsets[-len(_ROUND) :].mean()), 0.005)

    def reach(self, directions: Array) -> Array:
        """How far it extends from its centre along each unit direction."""
        return np.asarray(_dot(self.corners, directions[..., None]).max(axis=-1))

    def rim(self) -> Array:
        """Sixteen points around it, from its centre."""
        corners = self.corners[_dot(self.corners[:, None], _ROUND[::2]).argmax(axis=0)]
        return np.append(corners, (corners + np.roll(corners, 1)) / 2)

    def approach(self, through: Array, directions: Array, distance: float) -> Array:
        """Where a point that travels along each line first comes within `distance` of it."""
        closing = _dot(directions[:, None], self._normals)
        gaps = self._offsets + distance - _dot(through[:, None] - self.centre, self._normals)
        along = np.where(closing < -1e-6, gaps / np.minimum(closing, -1e-6), -np.inf).max(axis=1)
        return np.asarray(through + along * directions)

    def slide(self, tips: Array, radius: float) -> Slides:
        """Push it with a hand of `radius` [m] along each row of `tips`, whose steps are shorter than that."""
        headings = np.gradient(tips, axis=1)
        centres, turns = np.empty_like(tips), np.empty(tips.shape)
        centre, turn = np.full(len(tips), self.centre), np.zeros(len(tips))
        normals, gyration = as_places(self._normals).T, self._mean_radius**2
        for k in range(tips.shape[1]):
            spin = np.exp(1j * turn)
            tip, heading = (tips[:, k] - centre) / spin, headings[:, k] / spin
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
        return Slides(centres, turns)


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(a.real * b.real + a.imag * b.imag)
