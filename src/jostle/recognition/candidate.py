"""A place with a score."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Pixels, Transform


class Placement(NamedTuple):
    T_camera_view: Transform
    sure: bool
    """False where only a part fits, such as the lid of a can: the rest may be turned another way."""


class Candidate(NamedTuple):
    """All pixels are the scene's."""

    view: int
    score: float
    odds: float
    """Log-odds that it shows the view. They still rank look-alikes whose scores are all near 1."""
    outline: Pixels
    facing: float
    """Cosine of the angle between the view's own line of sight and the present one."""
    units: Array
    """(n, 2): the points of the view that were seen to agree."""
    pixels: Pixels
    """Where they were seen."""
    placement: Placement | None = None
    """Where the search has already found it."""
    homography: Array | None = None
    """From [unit] to pixels, unless it was found as a solid."""
    corners: float = 0.0
    """How many of the picture's corners vouch for it."""

    @classmethod
    def flat(
        cls, view: int, score: float, odds: float, homography: Array, outline: Array, matched: Array
    ) -> Candidate:
        """`outline` is in [unit], and `matched` has rows of u, v, x and y."""
        jacobian = homography[:2, :2] - np.outer(homography[:2, 2], homography[2, :2])
        larger, smaller = cv2.SVDecomp(jacobian)[0].ravel()
        pixels = cv2.perspectiveTransform(outline[None], homography)[0]
        return cls(
            view, score, odds, pixels, smaller / larger, matched[:, :2], matched[:, 2:], None, homography
        )
