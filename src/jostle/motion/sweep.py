"""The motion of a thing that slid on a table, found by trying every turn; and whether a rotation is sure.

A low misfit does not show that a rotation is right, since a can fits at any. So rival optima are compared.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from jostle.geometry.transforms import apply, from_rotation_translation, rotation_from_vector
from jostle.motion.fitting import FREE, Fits, fit_regions
from jostle.motion.region import Region
from jostle.runtime.arrays import Array, Points, Transform


@dataclass(frozen=True)
class SweepSettings:
    turns: int = 30
    """Starts around the circle, 12° apart: about as far as the print of a can pulls a fit in."""
    rough_reaches: tuple[float, ...] = (0.03, 0.02, 0.015, 0.012, 0.01, 0.007, 0.005, 0.004)
    rough_samples: int = 100
    finalists: int = 6
    reaches: tuple[float, ...] = (0.005, 0.004, 0.004, 0.004)
    samples: int = 400
    weights: tuple[float, float, float, float] = (1.5, 0.7, 0.5, 0.3)
    """In the misfit, of shape, hue, clashing detail and matching detail. Shading spoils the last two."""
    doubt: float = 0.25
    """Misfit of a cell that is out of sight, so that hidden is never cheap."""
    distinct: float = 0.2
    """In [rad]: fits whose rotations differ by more are rivals."""
    min_lead: float = 0.07
    """In misfit, over every rival, for a rotation to be known."""
    max_sure_shape: float = 0.22
    max_sure_looks: float = 0.9
    """A worse fit suggests that the true optimum was missed."""
    unturned: float = 0.37
    """In [rad]. Shading and highlights stay with the light, so they speak for any turn smaller than this."""
    unturned_trust: float = 0.4
    """Such a turn is judged by shape and hue alone, and this share of its lead counts."""
    min_print: float = 0.2
    """Matching detail, short of which shape and hue alone count: a plain box fits after a half turn too."""
    min_painted: float = 0.15
    """Share of the cells that show their print in both frames, short of which shape alone counts."""
    tipping: float = 0.2
    """Misfit that is added for tipping or rolling, which is rarer than sliding."""
    shape_lead: float = 0.045
    max_rival_looks: float = 0.6
    min_rival_overlap: float = 0.45
    """What a turn needs to overrule print: a shape that much better, with these looks and this overlap."""
    probe: float = 0.45
    """In [rad]: how far off a rival is looked for."""


class Slide(NamedTuple):
    T_after_before: Transform
    shape: float
    """Misfit, as in `Fits`."""
    looks: float
    """Misfit of hue and detail: under 0.5 for one object, and over 1 for two with different print."""
    painted: float
    """Share of the cells that `looks` rests on."""
    rotation_known: bool


class Sweep:
    """Two regions that may be one object on a table whose normal, in the later frame, is `up`."""

    def __init__(
        self, ours: Region, theirs: Region, T_still: Transform, up: Array, settings: SweepSettings
    ) -> None:
        self._ours, self._theirs, self._T_still, self._up, self._settings = (
            ours,
            theirs,
            T_still,
            up,
            settings,
        )
        self._across = np.linalg.svd(up[None])[2][1:]
        self._twists = np.block([[up, np.zeros(3)], [np.zeros((2, 3)), self._across]])

    def best(self) -> Slide:
        """The best turn with a shift along the table. Of equals, the smallest."""
        fits = self._polished(self._finalists())
        return self._chosen(fits, _misfits(fits, self._settings))

    def against_hint(self, T_after_before: Transform) -> Slide:
        """The best of the turns and a motion that a few landmarks suggest, which shading may have given."""
        fits = self._polished(np.concatenate([T_after_before[None], self._finalists()]))
        backed = (_angles(fits.T, T_after_before) < self._settings.distinct) & ~self._is_unturned(fits)
        upright = fits.T[:, :3, :3] @ (self._up @ self._T_still[:3, :3]) @ self._up > np.cos(
            self._settings.distinct
        )
        favour = np.where(upright, self._settings.min_lead * backed, -self._settings.tipping)
        return self._chosen(fits, _misfits(fits, self._settings) - favour)

    def against_print(self, T_after_before: Transform) -> Slide | None:
        """A turn that fits the shape better than a motion that print supports: cartons repeat their faces."""
        settings = self._settings
        bar = self._polished(T_after_before[None]).shape[0] - settings.shape_lead
        if bar < settings.shape_lead / 2:
            return None
        fits = self._polished(self._finalists())
        better = (fits.shape < bar) & (_looks(fits) < settings.max_rival_looks)
        better &= (_angles(fits.T, T_after_before) > settings.distinct) & (
            fits.overlap > settings.min_rival_overlap
        )
        return self._chosen(fits, _misfits(fits, settings) + ~better) if better.any() else None

    def _finalists(self) -> Array:
        settings = self._settings
        start = _middle(apply(self._T_still, self._ours.points), self._across)
        turns = _about(self._up, np.arange(settings.turns) * 2 * np.pi / settings.turns)
        starts = from_rotation_translation(turns, _middle(self._theirs.points, self._across) - turns @ start)
        samples = settings.rough_samples, settings.rough_samples
        rough = fit_regions(
            self._ours, self._theirs, starts @ self._T_still, self._twists, settings.rough_reaches, samples
        )
        return np.asarray(
            rough.T[[int(_angles(rough.T, self._T_still).argmin()), *_distinct(rough, settings)]]
        )

    def _polished(self, starts: Array) -> Fits:
        samples = self._settings.samples, self._settings.samples
        return fit_regions(self._ours, self._theirs, starts, self._twists, self._settings.reaches, samples)

    def _is_unturned(self, fits: Fits) -> Array:
        return _angles(fits.T, self._T_still) < self._settings.unturned

    def _chosen(self, fits: Fits, misfits: Array) -> Slide:
        settings = self._settings
        best = int(np.argmin(misfits + settings.min_lead * _angles(fits.T, self._T_still) / np.pi))
        T = self._polished(fits.T[best, None]).T[0]
        clean = bool(_looks(fits)[best] < settings.max_sure_looks)
        bare = np.dot(settings.weights[:2], (fits.shape, fits.hue))
        if self._is_unturned(fits)[best]:
            misfits = bare * settings.unturned_trust
        elif fits.painted[best] < settings.min_painted:
            misfits = settings.weights[0] * fits.shape
        elif fits.match[best] < settings.min_print:
            misfits = bare
        known = (
            clean
            and _leads(fits, misfits, best, settings)
            and is_rotation_fixed(self._ours, self._theirs, T, settings)
        )
        return Slide(T, float(fits.shape[best]), float(_looks(fits)[best]), float(fits.painted[best]), known)


def is_rotation_fixed(
    ours: Region, theirs: Region, T_after_before: Transform, settings: SweepSettings
) -> bool:
    """Whether the regions fit worse when turned in the ways that their shape resists least."""
    starts = np.concatenate([np.eye(4)[None], _loosest_turns(theirs, settings.probe)]) @ T_after_before
    fits = fit_regions(ours, theirs, starts, FREE, settings.reaches[1:], (settings.samples // 2,) * 2)
    return _leads(fits, _misfits(fits, settings), 0, settings)


def _looks(fits: Fits) -> Array:
    return np.asarray(fits.hue + fits.clash - fits.match)


def _middle(points: Points, across: Array) -> Array:
    """Of the footprint. The centroid of what shows would lean towards the camera."""
    centre_mm, _ = cv2.minEnclosingCircle((1000 * points @ across.T).astype(np.float32))
    return np.asarray(np.array(centre_mm) @ across / 1000)


def _about(axis: Array, angles: Array) -> Array:
    """Rotations about one unit `axis`."""
    along, quarter = np.outer(axis, axis), rotation_from_vector(axis * np.pi / 2)
    cosine, sine = np.cos(angles)[:, None, None], np.sin(angles)[:, None, None]
    return np.asarray(along + cosine * (np.eye(3) - along) + sine * (quarter - along))


def _angles(stack: Array, T: Transform) -> Array:
    """In [rad], between the rotation of each transform in `stack` and that of `T`."""
    traces = stack[:, :3, :3].reshape(-1, 9) @ T[:3, :3].ravel()
    return np.asarray(np.arccos(np.clip((traces - 1) / 2, -1, 1)))


def _misfits(fits: Fits, settings: SweepSettings) -> Array:
    terms = fits.shape, fits.hue, fits.clash, -fits.match * fits.overlap
    return np.asarray(np.dot(settings.weights, terms) + settings.doubt * (1 - fits.overlap))


def _distinct(fits: Fits, settings: SweepSettings) -> list[int]:
    """The best fits that differ in their rotation."""
    misfits, chosen = _misfits(fits, settings), list[int]()
    while len(chosen) < settings.finalists and np.isfinite(misfits).any():
        chosen.append(int(misfits.argmin()))
        misfits[_angles(fits.T, fits.T[chosen[-1]]) < settings.distinct] = np.inf
    return chosen


def _leads(fits: Fits, misfits: Array, best: int, settings: SweepSettings) -> bool:
    """Whether one fit is good, and clearly better than all with another rotation."""
    rivals = _angles(fits.T, fits.T[best]) > settings.distinct
    return bool(
        fits.shape[best] < settings.max_sure_shape
        and (misfits[rivals] > misfits[best] + settings.min_lead).all()
    )


def _loosest_turns(region: Region, angle: float) -> Array:
    """Turns both ways about the two axes, through any point, that move the surface least off itself."""
    points, normals = region.points, region.normals
    centre = points.mean(axis=0)
    levers = np.cross(points - centre, normals)
    shifts = -np.linalg.solve(normals.T @ normals + 0.01 * len(points) * np.eye(3), normals.T @ levers)
    slips = levers + normals @ shifts
    turns = []
    for axis in np.linalg.eigh(slips.T @ slips)[1].T[:2]:
        pivot, rotations = centre + np.cross(axis, shifts @ axis), _about(axis, np.array([angle, -angle]))
        turns.append(from_rotation_translation(rotations, pivot - rotations @ pivot))
    return np.concatenate(turns)
