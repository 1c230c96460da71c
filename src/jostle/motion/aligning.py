"""Aligning one picture of a flat link to all the others, which gives tracks that neither drift nor end.

A patch on a plain blade is soon lost on its own. Here the link's motion carries all of its patches, and
each only corrects its place. Patches join or leave by how well that works, so a stretch of blade that had
no tracks is found, and the hand on its handle is shed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from scipy.spatial import KDTree

from jostle.motion.homography import Shifts, fit_homography, local_maps
from jostle.runtime.arrays import Array, Grey, Pixels
from jostle.sensing.templates import REACH, align_templates, cut_templates
from jostle.sensing.tracks import Tracks, across


@dataclass(frozen=True)
class AlignmentSettings:
    """Lengths are in [px] of the pictures."""

    min_edge: float = 5.0
    """In [grey levels / px]. Those of most shadows are softer."""
    spacing: int = 4
    most: int = 800
    """Patches that are tried, nearest to the link's tracks first."""
    guides: int = 100
    """Patches that find the link's motion in a frame."""
    frames: int = 30
    """Frames in which it is decided which patches are the link's."""
    min_score: float = 0.8
    """Correlation below which a patch is hidden."""
    stray: float = 2.0
    """How far a patch may be from where the link's motion puts it: a rivet's head stands above the blades."""
    rounds: int = 2
    loyalty: float = 0.6
    """Share of the frames in which it must be that near."""
    least: int = 40
    """Patches that it takes to follow a link. As many corners that last need no help."""
    kept: float = 0.6
    """Share of the first patches that must stay in number, or else the link is not flat, or turns away."""
    coverage: float = 0.9
    """Share of the frames that patches and corners must last for."""


def aligned(pictures: Sequence[Grey], link: Tracks, settings: AlignmentSettings | None = None) -> Tracks:
    """Better tracks of `link`, or the same if there are none."""
    settings = settings or AlignmentSettings()
    home = int(np.argmax(link.seen.sum(axis=1)))
    own = link.pixels[home, link.seen[home]]
    lasting = (link.seen.mean(axis=0) > settings.coverage) & (link.edginess < 0.5)
    if len(own) < 3 or lasting.sum() >= settings.least:
        return link
    spots = _spots(pictures[home], own, settings)
    members = np.flatnonzero(KDTree(own).query(spots)[0] < REACH)
    if len(members) < settings.least:
        return link
    patches, motions = _Patches(pictures[home], spots, settings), _chained(link, home)
    few = np.union1d(np.linspace(0, len(pictures) - 1, settings.frames).astype(int), home)
    trials, guesses, needed = [pictures[frame] for frame in few], motions[few], settings.kept * len(members)
    for _ in range(settings.rounds):
        guesses, _ = patches.follow(trials, guesses, int(np.searchsorted(few, home)), members, members[:0])
        members = patches.loyal(trials[::2], guesses[::2])
        if len(members) < needed:
            return link
    _, found = patches.follow(pictures, motions, home, members, members)
    good = np.array([s.found & (s.strays < 2 * settings.stray) for s in found])
    if np.mean(good.mean(axis=1) > 0.4) < settings.coverage:
        return link
    pixels = np.where(good[..., None], [s.pixels + s.shifts for s in found], np.nan)
    return Tracks(pixels, link.camera, None, np.array([s.edges for s in found]))


class _Patches:
    """How some spots of one picture look."""

    def __init__(self, picture: Grey, spots: Pixels, settings: AlignmentSettings) -> None:
        self._spots, self._templates, self._settings = spots, cut_templates(picture, spots), settings

    def follow(
        self, pictures: Sequence[Grey], guesses: Array, home: int, members: Array, wanted: Array
    ) -> tuple[Array, list[Shifts]]:
        """The link's (frames, 3, 3) motions from `home`, and the `wanted` patches' shifts beyond those.

        Only the steps between `guesses` are used, so these may drift.
        """
        guides = members[np.unique(np.linspace(0, len(members) - 1, self._settings.guides).astype(int))]
        motions, found = guesses.copy(), {}
        for before, frame in [(home, home), *_outwards(home, len(pictures))]:
            picture = pictures[frame]
            motion = guesses[frame] @ np.linalg.inv(guesses[before]) @ motions[before]
            for noise in (2.0, 0.7):
                motion = fit_homography(self._shifts(picture, motion, guides), noise) @ motion
            motions[frame], found[frame] = motion, self._shifts(picture, motion, wanted)
        return motions, [found[frame] for frame in range(len(pictures))]

    def loyal(self, pictures: Sequence[Grey], motions: Array) -> Array:
        """The patches that go with `motions`, judged where those would have shown if they did not."""
        near, telling = np.zeros((2, len(self._spots)))
        for picture, motion in zip(pictures, motions, strict=True):
            seen = self._shifts(picture, motion, np.arange(len(self._spots)))
            moved = np.hypot(*across(seen.pixels - self._spots, seen.edges).T) > REACH / 2
            near += moved & seen.found & (seen.strays < self._settings.stray)
            telling += moved
        return np.flatnonzero(near >= self._settings.loyalty * np.maximum(telling, len(pictures) / 3))

    def _shifts(self, picture: Grey, motion: Array, which: Array) -> Shifts:
        maps, first = local_maps(motion, self._spots[which]).astype(np.float32), self._templates.edges[which]
        pixels, edges = maps[..., 2].astype(float), (maps[..., :2] @ first[..., None])[..., 0]
        edges *= (np.hypot(*first.T) / (np.hypot(*edges.T) + 1e-9))[:, None]
        scores = align_templates(picture, self._templates.patches, self._templates.filters, which, maps, 6)
        return Shifts(pixels, maps[..., 2] - pixels, edges, scores > self._settings.min_score)


def _outwards(home: int, count: int) -> list[tuple[int, int]]:
    """Each frame but `home`, after its neighbour on the side of `home`."""
    return [*pairwise(range(home, count)), *pairwise(range(home, -1, -1))]


def _chained(link: Tracks, home: int) -> Array:
    """(frames, 3, 3) from the frame `home`, by the link's tracks."""
    motions, seen = np.tile(np.eye(3), (link.frame_count, 1, 1)), link.seen
    for before, frame in _outwards(home, link.frame_count):
        both = np.flatnonzero(seen[before] & seen[frame])
        start, end = (link.pixels[f, both].astype(float) for f in (before, frame))
        edges = np.zeros_like(end) if link.edges is None else link.edges[frame, both].astype(float)
        motions[frame] = fit_homography(Shifts(start, end - start, edges, both >= 0), 0.5) @ motions[before]
    return motions


def _spots(grey: Grey, own: Pixels, settings: AlignmentSettings) -> Pixels:
    """Whole pixels on edges, those nearest to `own` first."""
    edges = cv2.Canny(
        grey, 8 * settings.min_edge, 8 * settings.min_edge, L2gradient=True
    )  # Sobel's gain is 8.
    margin = REACH + 2
    spots = np.argwhere(edges[margin:-margin, margin:-margin])[:, ::-1] + margin
    spots = spots[np.unique(spots // settings.spacing @ (1, 1 << 16), return_index=True)[1]]
    return np.asarray(spots[np.argsort(KDTree(own).query(spots)[0], kind="stable")[: settings.most]])
