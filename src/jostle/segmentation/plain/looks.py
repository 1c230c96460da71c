"""A photo as the cues that masks are cut by, on cells of 2×2 pixels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from jostle.motion.warps import Window
from jostle.runtime.arrays import Array, Grey, Mask, Rgb
from jostle.sensing.photo import Photo

_LOGS = np.log(np.arange(256, dtype=np.float32) + 12)
"""Raised, so that the noise of dark pixels is not taken for colour."""

_TO_HUES_AND_BRIGHTNESS = np.array([[1, -1, 0], [0, -1, 1], [1 / 3, 1 / 3, 1 / 3]], np.float32)

_HUE, _BRIGHTNESS = 0.09, 0.4
"""Differences of logarithms that count as a change. A soft shadow stays below both."""

_DARK, _BURNT = 45, 245
"""In [grey levels]. Below the first, a colour is mostly noise. From the second on, it may be any brighter."""

_STIFFNESS = np.diag([1e-6] * 6 + [3.0] * 3)
"""Of the terms of the light. A scene of one colour says nothing of what became of the others."""

_GRAIN = 0.02
"""Contrast in the logarithm of brightness below which a surface is plain."""

_BINS = np.array([48, 48, 16])
_LOWEST, _BIN = np.array([-1.2, -1.2, 2.4]), np.array([0.05, 0.05, 0.2])

_SHADE = sum(
    w * np.eye(_BINS[2], k=-step, dtype=np.float32) for step, w in enumerate((0.3, 0.3, 0.2, 0.1), 1)
)
"""How much a colour counts at each step below its own brightness."""

_HUES = np.indices(_BINS.tolist())[:2].reshape(2, -1).T * _BIN[:2] + _LOWEST[:2]
_COLOURED = np.interp(np.hypot(*_HUES.T), (0.1, 0.2), (0, 1)).astype(np.float32)


class Agreement(NamedTuple):
    """Of a photo's cells with the places that a warp gives them in another."""

    colour: Array
    """The difference, in units that make 1 a change."""
    print: Array
    """From 1 where detail is alike to −1 where it differs, and 0 where there is none."""
    shown: Mask
    """Whether the place is in the other picture."""
    colours: Array
    """Of the place, in this photo's light."""

    @property
    def change(self) -> Array:
        """From 0 for none to 1."""
        # Where the detail is still there, it is more likely the exposure that has changed the colour.
        by_colour = self.colour / (1 + 5 * self.print.clip(0)) - 0.5
        return np.asarray(np.maximum(by_colour, -self.print).clip(0, 1) * self.shown)


@dataclass(frozen=True, eq=False)
class Look:
    photo: Photo

    @cached_property
    def grey(self) -> Grey:
        """In pixels."""
        return cv2.cvtColor(self.photo.rgb, cv2.COLOR_RGB2GRAY)

    @cached_property
    def cells(self) -> Rgb:
        return to_cells(self.photo.rgb)

    @cached_property
    def colours(self) -> Array:
        """Two hues and the brightness, as logarithms, so that light adds to them."""
        return _logs(self.cells)

    @cached_property
    def bins(self) -> Array:
        """Each cell's place in a palette."""
        return binned(self.colours)

    @cached_property
    def edges(self) -> Array:
        return edges_of(self.colours)

    def hues(self, cells: Mask) -> Array:
        """A unit vector that shading does not change."""
        shares = cv2.GaussianBlur(self.palette(cells).reshape(_BINS).sum(axis=2), (0, 0), 1.5)
        return np.asarray(np.sqrt(shares / max(float(shares.sum()), 1e-9)).ravel())

    def palette(self, weights: Array, window: Window = np.s_[:, :]) -> Array:
        """The share of each colour among the cells of `window`, blurred by about a bin."""
        counts = np.bincount(self.bins[window].ravel(), weights.ravel(), _BINS.prod()).astype(np.float32)
        hues = cv2.GaussianBlur(counts.reshape(_BINS), (3, 3), 0.6)
        blurred = cv2.GaussianBlur(hues.reshape(-1, _BINS[2]), (5, 1), 0.9).ravel()
        return np.asarray(blurred / max(float(blurred.sum()), 1e-9))

    def agreement(self, other: Look, places: Array, window: Window, trusted: Mask | None = None) -> Agreement:
        """`places` are pixels of `other`, for the pixels of `window`, which is in cells.

        The light may differ: by what the `trusted` cells show, or else smoothly over the picture.
        """
        warped = cv2.remap(other.photo.rgb, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        ours, theirs = self.cells[window], to_cells(warped)
        shown = cv2.inRange(to_cells(places), (0, 0), other.photo.size) > 0
        if trusted is None:
            gain = _light(ours, theirs, shown)
        else:
            gain = np.full(ours.shape, np.median(_ratios(ours[trusted], theirs[trusted]), axis=0), np.float32)
        # What is burnt out in one photo is no brighter in the other.
        relit = cv2.multiply(theirs, cv2.exp(gain), dtype=cv2.CV_8U)
        ours, relit = _logs(ours), _logs(np.where(theirs >= _BURNT, np.maximum(ours, relit), relit))
        gaps = cv2.blur(ours - relit, (3, 3))
        colour = np.sqrt(cv2.transform(gaps * gaps, np.array([[_HUE, _HUE, _BRIGHTNESS]]) ** -2.0))
        colour /= np.sqrt(1 + (_DARK * np.exp(-np.maximum(ours[..., 2], relit[..., 2]))) ** 2)
        return Agreement(colour, _print(ours[..., 2], relit[..., 2]) * shown, shown, relit)


def edges_of(colours: Array) -> Array:
    """The largest step of colour around each cell."""
    return cv2.transform(
        cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), np.ones((1, 3))
    )


def binned(colours: Array) -> Array:
    steps = cv2.transform(colours, np.column_stack([np.diag(1 / _BIN), -_LOWEST / _BIN]))
    x, y, z = (part.astype(np.int32).clip(0, n - 1) for part, n in zip(cv2.split(steps), _BINS, strict=True))
    return np.asarray((x * _BINS[1] + y) * _BINS[2] + z)


def in_shade(palette: Array, grey: float, coloured: float) -> Array:
    """`palette`, with what shade makes of its colours, weighted by whether they are `grey` or `coloured`.

    A darker patch of the very hue of a coloured surface is its shadow. Of a grey one, it may be anything.
    """
    darker = (palette.reshape(-1, _BINS[2]) @ _SHADE).ravel()
    return np.asarray(palette + darker * (grey + (coloured - grey) * _COLOURED))


def to_cells(picture: Array) -> Array:
    return cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))


def _print(ours: Array, theirs: Array) -> Array:
    ours, theirs = (side - cv2.blur(side, (5, 5)) for side in (ours, theirs))
    shared, total = cv2.blur(2 * ours * theirs, (5, 5)), cv2.blur(ours * ours + theirs * theirs, (5, 5))
    # Detail that correlates by a half says nothing either way.
    return np.asarray(np.maximum((2 * shared - total) / (total + 2 * _GRAIN**2), -1))


def _logs(rgb: Rgb) -> Array:
    return cv2.transform(cv2.LUT(rgb, _LOGS), _TO_HUES_AND_BRIGHTNESS)


def _ratios(ours: Rgb, theirs: Rgb) -> Array:
    return np.asarray(np.log((ours + 2.0) / (theirs + 2.0)))


def _light(ours: Rgb, theirs: Rgb, shown: Mask) -> Array:
    """The logarithm of the gain that most cells follow: a quadratic field, and a camera's own tone curve."""
    few = np.s_[4::8, 4::8]
    y, x = (axis.ravel() / max(shown[few].shape) for axis in np.indices(shown[few].shape))
    values, tones = _ratios(ours[few], theirs[few]).reshape(-1, 3), _logs(theirs)
    terms = np.column_stack([x**0, x, y, x * x, x * y, y * y, tones[few].reshape(-1, 3)])
    field = np.median(values, axis=0)
    for scale in (0.3, 0.15, 0.08, 0.08):
        weights = (shown[few].ravel() / (1 + ((values - field) ** 2).sum(axis=1) / scale**2))[:, None]
        weighted = terms * weights
        fit = np.linalg.solve(weighted.T @ weighted + _STIFFNESS, weighted.T @ (values * weights))
        field = terms @ fit
    smooth = (terms[:, :6] @ fit[:6]).reshape(ours[few].shape).astype(np.float32)
    return np.asarray((cv2.resize(smooth, ours.shape[1::-1]) + cv2.transform(tones, fit[6:].T)).clip(-3, 3))
