"""What moves against the background, and how much of it is a thing rather than a limb."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from jostle.articulation.sequence.scene import Scene
from jostle.articulation.sequence.settings import LinkSettings
from jostle.motion.groups import Flows
from jostle.motion.kinship import Kinship
from jostle.motion.limbs import Limbs
from jostle.runtime.arrays import Array


@dataclass(frozen=True, eq=False)
class Background:
    members: Array
    poses: Array


@dataclass(frozen=True, eq=False)
class Movers:
    """The arrays have one entry for each of `members`."""

    members: Array
    travel: Array
    """From where the background would have it, in [px]."""
    merit: Array
    """From 0 on a limb to 1 on a thing."""
    vouched: Array
    """Whether it is known to be on a thing: it was left alone, or the user painted it."""
    label: Array
    """The link that it was painted as, or 0."""
    kinship: Kinship


def find_background(scene: Scene, flows: Flows, settings: LinkSettings) -> Background:
    """It is flat at first. Where the camera moves, what is nearer or farther then joins it."""
    members = scene.spread(flows.background)
    if scene.body(members).unrest > settings.joints.unrest:
        members = scene.spread(np.arange(len(scene.tracks)))
        for tolerance in (3 * settings.drift, settings.drift):
            errors = scene.errors(flows.moving, scene.poses(members, 100))[0]
            members = scene.spread(np.r_[flows.background, flows.moving[errors < tolerance]])
    return Background(members, scene.poses(members, 100))


def find_movers(
    scene: Scene, flows: Flows, background: Background, hinted: Array, painted: bool, settings: LinkSettings
) -> Movers:
    """`hinted` is each track's label in a hint: 0 off the object, and -1 where the hint says nothing."""
    travel = scene.errors(flows.moving, background.poses)[0]
    members, travel = flows.moving[travel > settings.drift], travel[travel > settings.drift]
    tracks, label, far = scene.tracks.take(members), hinted[members], travel > settings.limbs.travel
    limbs, kinship = Limbs.find(tracks, travel, settings.limbs), Kinship(tracks)
    meant = kinship.leaning(label > 0, label == 0) > 0.5 if (hinted >= 0).any() else label < 0
    vouched = (limbs.loose & meant) | ((label > 0) & painted)
    seeds = vouched
    if (vouched & far).sum() < settings.least_tracks:
        seeds = vouched | limbs.farthest(far & meant, settings.limbs)
    merit = kinship.leaning(seeds, limbs.entering | (label == 0))
    return Movers(members, travel, merit, vouched, label.clip(0) * painted, kinship)
