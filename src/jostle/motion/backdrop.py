"""How all that stood still moved between two pictures with no depth: a homography, and parallax."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Mask, Pixels
from jostle.sensing.camera import Camera


@dataclass(frozen=True)
class BackdropSettings:
    """Lengths are in [px], for pictures of about 640×480."""

    tolerance: float = 2.5
    cell: int = 24
    """Matches count once in a square of this side, so that a wide faint backdrop beats a busy object."""
    min_cells: int = 8
    min_area: float = 0.35 * 640 * 480
    """Within the outermost of matches that can only be the backdrop's."""
    fixed: float = 1.5
    """A camera that moved the backdrop by less has no parallax."""
    max_height: float = 0.7
    """Parallax of what is nearest, as a share of the backdrop's own. That is 40% of the way to the camera."""
    max_veer: float = 0.2
    """In [rad]: how far parallax may point past an epipole that rests on a guessed focal length."""


@dataclass(frozen=True, eq=False)
class Backdrop:
    H: Array
    """Takes its main plane from the first picture to the second."""
    epipoles: Array
    """(k, 3) in the second picture, one for each way in which the camera may have gone."""
    max_parallax: float
    """In [px]."""
    known: bool
    """False if nothing showed how the camera moved. It is then taken as fixed."""
    settings: BackdropSettings

    def inverse(self) -> Backdrop:
        H = np.linalg.inv(self.H)
        return Backdrop(H, self.epipoles @ H.T, self.max_parallax, self.known, self.settings)

    def misses(self, matches: Array) -> Array:
        """How far each match is from where the plane would take it, in [px]."""
        return _misses(self.H, matches)

    def explains(self, matches: Array) -> Mask:
        """Which matches may have stood still, on the plane or off it."""
        start = transformed(self.H, matches[:, :2])
        shifts = matches[:, 2:] - start
        length = np.linalg.norm(shifts, axis=1)
        still = length < self.settings.tolerance
        for epipole in self.epipoles:
            slack = self.settings.tolerance / 2 + self.settings.max_veer * length
            still |= (_sideways(epipole, start, shifts) < slack) & (length < self.max_parallax)
        return np.asarray(still)


def find_backdrop(matches: Array, groups: Array, camera: Camera, settings: BackdropSettings) -> Backdrop:
    """`groups` are the motions of the `matches`. The backdrop is the widest, or the one that is at rest."""
    planes = [np.eye(3)]
    for group in range(1, groups.max(initial=0) + 1):
        if (
            H := fit_homography(_thinned(matches[groups == group], settings), settings.tolerance)
        ) is not None:
            planes.append(H)
    best, most = None, settings.min_cells - 1
    for H in planes:
        held = _thinned(matches[_on_plane(H, matches, settings)], settings)
        if len(held) > most and (is_wide(held, settings) or _is_fixed(held, settings)):
            best, most = H, len(held)
    if best is None:
        return Backdrop(np.eye(3), np.empty((0, 3)), 0.0, False, settings)
    held = matches[_on_plane(best, matches, settings)]
    H = best if (refit := fit_homography(held, settings.tolerance)) is None else refit
    if _is_fixed(held, settings):
        return Backdrop(H, np.empty((0, 3)), 0.0, True, settings)
    epipoles, parallax = _of_the_plane(H, camera)
    off = _thinned(matches[(groups > 0) & ~_on_plane(H, matches, settings)], settings)
    if (seen := _of_the_relief(H, off, settings)) is not None:
        return Backdrop(H, seen[0][None], max(seen[1], settings.max_height * parallax), True, settings)
    return Backdrop(H, epipoles, settings.max_height * parallax, True, settings)


def is_wide(matches: Array, settings: BackdropSettings) -> bool:
    return cv2.contourArea(cv2.convexHull(matches[:, :2].astype(np.float32))) > settings.min_area


def fit_homography(matches: Array, tolerance: float) -> Array | None:
    if len(matches) < 6:
        return None
    return cv2.findHomography(matches[:, :2], matches[:, 2:], cv2.USAC_DEFAULT, tolerance, maxIters=500)[0]


def transformed(H: Array, pixels: Pixels) -> Pixels:
    return cv2.perspectiveTransform(pixels[None], H)[0] if len(pixels) else pixels


def _of_the_plane(H: Array, camera: Camera) -> tuple[Array, float]:
    """The epipoles that a homography allows, and how far the camera's shift alone moves its plane."""
    shifts = np.nan_to_num(np.reshape(cv2.decomposeHomographyMat(H, camera.matrix)[2][::2], (-1, 3)))
    return shifts @ camera.matrix.T, camera.fx * float(np.linalg.norm(shifts[0]))


def _of_the_relief(H: Array, off: Array, settings: BackdropSettings) -> tuple[Array, float] | None:
    """The epipole and the greatest parallax, if matches from all over that are `off` the plane agree."""
    if len(off) < 2 * settings.min_cells:
        return None
    start = transformed(H, off[:, :2])
    lines = np.cross(np.insert(start, 2, 1, axis=1), np.insert(off[:, 2:], 2, 1, axis=1))
    crossings = np.cross(lines, np.roll(lines, len(lines) // 2, axis=0))
    agree = np.array([_sideways(point, start, off[:, 2:] - start) for point in crossings]) < 1
    held = agree[best := agree.sum(axis=1).argmax()]
    if held.sum() < 2 * settings.min_cells or not is_wide(off[held], settings):
        return None
    return crossings[best], 1.5 * float(np.quantile(np.linalg.norm(off[:, 2:] - start, axis=1)[held], 0.9))


def _sideways(epipole: Array, start: Pixels, shifts: Array) -> Array:
    """How much of each shift is across the line to `epipole`."""
    along = epipole[:2] - epipole[2] * start
    across = along[:, 0] * shifts[:, 1] - along[:, 1] * shifts[:, 0]
    length = np.hypot(along[:, 0], along[:, 1])
    return np.asarray(np.divide(np.abs(across), length, out=np.full(len(start), np.inf), where=length > 0))


def _on_plane(H: Array, matches: Array, settings: BackdropSettings) -> Mask:
    return _misses(H, matches) < settings.tolerance


def _misses(H: Array, matches: Array) -> Array:
    return np.asarray(np.linalg.norm(transformed(H, matches[:, :2]) - matches[:, 2:], axis=1))


def _is_fixed(matches: Array, settings: BackdropSettings) -> bool:
    return bool(np.median(np.linalg.norm(matches[:, 2:] - matches[:, :2], axis=1)) < settings.fixed)


def _thinned(matches: Array, settings: BackdropSettings) -> Array:
    return np.asarray(
        matches[np.unique(matches[:, :2] // settings.cell @ (1, 1 << 16), return_index=True)[1]]
    )
