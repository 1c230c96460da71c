"""Masks grown from groups of matches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from jostle.motion.warps import Window, body_warp
from jostle.runtime.arrays import Array, Mask
from jostle.segmentation.plain.looks import Agreement, to_cells
from jostle.segmentation.plain.sides import Side, distances, whole
from jostle.segmentation.plain.tiles import Tiles, in_pixels


@dataclass(frozen=True)
class GrowthSettings:
    """What each cue weighs at a cell. Any one of them alone is often wrong."""

    follows: float = 1.0
    """Its detail moved with the body."""
    stays: float = 1.5
    """Its detail stood still, or moved with another body."""
    colour: float = 0.8
    """Its colour is the body's rather than that of the still surroundings."""
    among: float = 0.4
    """It lies among the body's matches."""
    differs: float = 0.4
    """Its colour is not where the body's motion takes it. Weak, since a face may have turned away."""
    both: float = 0.2
    """The motion takes it into the body's mask in the other photo."""
    far: float = 1.0
    """It is as far from the matches as the root of their area."""
    large: int = 30
    """Matches of another body that keep the cells among them its own, however well the flow follows."""
    margin: float = 0.6
    """Share of their extent beyond which nothing is looked at."""


@dataclass(frozen=True, eq=False)
class Seed:
    """One body's matches in one photo, and how well the cells around them follow it."""

    side: Side
    window: Window
    corners: Mask
    hull: Mask
    places: Array
    own: Agreement

    @classmethod
    def of(cls, side: Side, matches: Array, settings: GrowthSettings) -> Seed:
        corners, hull = np.zeros((2, *side.change.shape), bool)
        cells = (matches[:, :2] / 2).astype(np.int32)
        corners[*cells.T[::-1]] = True
        cv2.fillConvexPoly(hull.view(np.uint8), cv2.convexHull(cells), 1)
        window = side.window(hull, settings.margin)
        places = body_warp(side.here.grey, side.there.grey, matches, in_pixels(window))
        own = side.here.agreement(side.there, places, window, corners[window])
        return cls(side, window, corners[window], hull[window], places, own)


def grown(seeds: Sequence[Sequence[Seed]], number: int, taken: Array, settings: GrowthSettings) -> Array:
    """The pixels in both photos of body `number`, among those that are not `taken`. `seeds` are by photo."""
    own = [side[number] for side in seeds]
    tiles = [Tiles.of(seed.side.here, seed.window) for seed in own]
    evidence = [_evidence(seeds[k], number, taken[k], settings) for k in range(2)]
    insides, masks = (
        [seed.hull & (some > 0) for seed, some in zip(own, evidence, strict=True)],
        np.zeros_like(taken),
    )
    for weight in (0.0, settings.both):
        earlier = masks.astype(np.uint8)
        for k, seed in enumerate(own):
            there = cv2.remap(earlier[1 - k], to_cells(seed.places), None, cv2.INTER_NEAREST) - 0.5
            colour = seed.side.likeness(insides[k], seed.window)
            core = seed.hull | earlier[k, ::2, ::2][seed.window].view(bool)
            away = distances(core) / np.sqrt(core.sum())
            cut = tiles[k].cut_out(
                evidence[k] + settings.colour * colour + 2 * weight * there - settings.far * away
            )
            insides[k], masks[k] = cut[::2, ::2], whole(cut, seed.corners, seed.window, taken[k])
    return masks


def _evidence(seeds: Sequence[Seed], number: int, taken: Mask, settings: GrowthSettings) -> Array:
    """That of motion and place, for each cell of the body's window."""
    seed = seeds[number]
    rival, foreign = seed.side.still.print.clip(0), np.zeros_like(seed.side.change)
    for other in (*seeds[:number], *seeds[number + 1 :]):
        np.maximum(rival[other.window], other.own.print * other.hull, out=rival[other.window])
        if other.corners.sum() >= settings.large:
            foreign[other.window][other.hull] = 1 / (1 + distances(other.corners)[other.hull])
    lead = seed.own.print.clip(0) - rival[seed.window]
    return np.asarray(
        np.where(lead > 0, settings.follows, settings.stays) * lead
        + settings.among * seed.hull
        - settings.stays * (foreign[seed.window] > 1 / (1 + distances(seed.corners)))
        - settings.differs * np.clip(seed.own.colour - 0.5, 0, 1)
        - 9.0 * taken[::2, ::2][seed.window]
    )
