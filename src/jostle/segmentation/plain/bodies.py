"""The bodies that moved between two photos."""

from __future__ import annotations

from dataclasses import dataclass, field

import cv2
import numpy as np

from jostle.motion.backdrop import Backdrop, BackdropSettings, find_backdrop, is_wide
from jostle.motion.epipolar import MatchGroupSettings, group_matches
from jostle.runtime.arrays import Array
from jostle.segmentation.plain.looks import Look
from jostle.segmentation.plain.printed import GrowthSettings, Seed, grown
from jostle.segmentation.plain.sides import Body, Side, contact
from jostle.sensing.camera import Camera
from jostle.sensing.photo import match_photos
from jostle.sensing.tracks import guessed_camera


@dataclass(frozen=True)
class BodySettings:
    groups: MatchGroupSettings = field(default_factory=MatchGroupSettings)
    backdrop: BackdropSettings = field(default_factory=BackdropSettings)
    growth: GrowthSettings = field(default_factory=GrowthSettings)
    min_shift: float = 4.0
    """In [px] at 640×480, of the median match."""
    min_changed: float = 0.25
    """Share of a body's cells that must differ from a still scene. Wood grain can be matched wrongly."""
    min_held: float = 0.4
    """Share of its matches that a body's masks must hold."""
    min_contact: float = 0.2
    """Share of a part's outline that runs along the whole."""
    max_part: float = 0.6
    """Its area, as a share of the whole's."""
    max_stray: float = 0.35
    """How far their shifts differ, as a share of the whole's."""


def matched(
    before: Look, after: Look, camera: Camera | None, settings: BodySettings
) -> tuple[Array, Backdrop]:
    """The matches between two photos, and the backdrop's motion. `camera` may be of any size."""
    matches, size = match_photos(before.photo, after.photo), before.photo.size
    camera = guessed_camera(*size) if camera is None else camera.resized(*size)
    return matches, find_backdrop(matches, group_matches(matches, settings.groups), camera, settings.backdrop)


def moved_groups(matches: Array, backdrop: Backdrop, settings: BodySettings) -> list[Array]:
    """The matches of each motion that is not the backdrop's."""
    matches = matches[backdrop.misses(matches) > settings.backdrop.tolerance]
    labels = group_matches(matches, settings.groups)
    groups = [matches[labels == number] for number in range(1, labels.max(initial=0) + 1)]
    return [
        group
        for group in groups
        if not is_wide(group, settings.backdrop)
        and backdrop.explains(group).mean() < 0.7
        and np.median(backdrop.misses(group)) > settings.min_shift
    ]


def printed_bodies(first: Side, second: Side, groups: list[Array], settings: BodySettings) -> list[Body]:
    """From the largest group down. One that lies on an earlier body is a part of that."""
    sides, bodies = (first, second), []
    matches = groups, [group[:, [2, 3, 0, 1]] for group in groups]
    seeds = [
        [Seed.of(side, group, settings.growth) for group in own]
        for side, own in zip(sides, matches, strict=True)
    ]
    taken = np.zeros((2, *first.here.grey.shape), bool)
    for number, group in enumerate(groups):
        if _held(taken, group) > 1 - settings.min_held:
            continue
        masks = grown(seeds, number, taken, settings.growth)
        if _held(masks, group) >= settings.min_held and all(
            side.is_outlined(cells) and side.change[cells].mean() > settings.min_changed
            for side, cells in zip(sides, masks[:, ::2, ::2], strict=True)
        ):
            bodies.append(Body(masks[0], masks[1], len(group)))
            taken |= masks
    return bodies


def without_parts(bodies: list[Body], settings: BodySettings) -> list[Body]:
    """Join to an earlier body each that lies along it in both photos and went its way, as a lid does."""
    wholes: list[Body] = []
    for body in bodies:
        number = next((n for n, whole in enumerate(wholes) if _is_part(body, whole, settings)), None)
        if number is not None:
            whole = wholes[number]
            wholes[number] = whole._replace(before=whole.before | body.before, after=whole.after | body.after)
        elif body.matches or not _is_hemmed_in(body, wholes, settings):
            wholes.append(body)
    return wholes


def _is_hemmed_in(body: Body, others: list[Body], settings: BodySettings) -> bool:
    """Then it is more likely their shadow, or a face of one of them."""
    return all(
        any(contact(mask, other.masks[k]) > settings.min_contact for other in others)
        for k, mask in enumerate(body.masks)
    )


def _is_part(part: Body, whole: Body, settings: BodySettings) -> bool:
    if (
        part.matches >= settings.groups.large
        or min(map(contact, part.masks, whole.masks)) < settings.min_contact
    ):
        return False
    ours, theirs = (
        np.subtract(*(np.argwhere(mask[::2, ::2]).mean(axis=0) for mask in body.masks))
        for body in (part, whole)
    )
    small = part.before.sum() < settings.max_part * whole.before.sum()
    return bool(small and np.linalg.norm(ours - theirs) < settings.max_stray * np.linalg.norm(theirs))


def _held(masks: Array, matches: Array) -> float:
    """A corner of an outline may lie just outside it."""
    masks = np.array([cv2.dilate(mask.view(np.uint8), np.ones((7, 7), np.uint8)) for mask in masks])
    x0, y0, x1, y1 = matches.astype(int).T
    return float(np.mean(masks[0, y0, x0] & masks[1, y1, x1]))
