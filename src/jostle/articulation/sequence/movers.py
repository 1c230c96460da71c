"""What moves against the background, and how much of it is a thing rather than a limb."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from jostle.articulation.sequence.parts import Part
from jostle.articulation.sequence.scene import Scene
from jostle.articulation.sequence.settings import LinkSettings
from jostle.motion.groups import Flows
from jostle.motion.kinship import Kinship
from jostle.motion.limbs import Limbs
from jostle.runtime.arrays import Array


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
    way: Array
    """From the border over moving points, in [px]."""
    kinship: Kinship


def find_background(scene: Scene, flows: Flows, settings: LinkSettings) -> Part:
    """It is flat at first. Where the camera moves, what is nearer or farther then joins it."""
    members = scene.spread(flows.background)
    if len(members) == 0 or scene.body(members).unrest <= settings.joints.unrest:
        return Part(members, np.tile(np.eye(4), (scene.tracks.frame_count, 1, 1)))
    everything = np.arange(len(scene.tracks))
    sample = scene.spread(everything)
    # A flat floor leaves two camera motions open, and a large mover can mislead: start from both sides.
    motions = [scene.motion(members), scene.motion(sample)]
    lives = scene.tracks.seen[:, sample].sum(axis=0)
    misfits = np.fmin(scene.errors(sample, *(each.roots for each in motions))[:, 0], 2 * settings.drift)
    motion = motions[np.argmin(misfits @ lives)]
    inliers = everything[scene.errors(everything, motion.roots)[0, 0] < 1.5 * settings.drift]
    if len(inliers) >= settings.least_tracks:
        members = scene.spread(inliers)
        motion = scene.motion(members, motion)
    if scene.tracks.depth is None and motion.points is not None:
        # The fits expect a link at a distance of 1, and what is being handled is among the nearest things.
        motion.roots[:, :3, 3] /= np.quantile(motion.points[:, 2], 0.2)
    return Part(members, motion.roots)


def find_movers(
    scene: Scene, flows: Flows, background: Part, hinted: Array, painted: bool, settings: LinkSettings
) -> Movers:
    """`hinted` is each track's label in a hint: 0 off the object, and -1 where the hint says nothing."""
    travel = scene.errors(flows.moving, background.poses)[0, 0]
    members, travel = flows.moving[travel > settings.drift], travel[travel > settings.drift]
    tracks, label, far = scene.tracks.take(members), hinted[members], travel > settings.limbs.travel
    limbs, kinship = Limbs.find(tracks, travel, settings.limbs), Kinship(tracks)
    hinting = kinship.leaning(label > 0, label == 0) if (hinted >= 0).any() else np.ones(len(members))
    meant = hinting > 0.5
    # A passing arm drags single points off the table, which lay still until then.
    loose = limbs.loose & (flows.motion[members] > settings.least_steps)
    loose &= kinship.around(loose, settings.touch) > 3
    vouched = (loose & meant) | ((label > 0) & painted)
    seeds = vouched
    if np.sum(vouched * far * tracks.worth) < settings.least_tracks:
        tips = limbs.farthest(far, settings.limbs) & meant
        seeds = vouched | (
            tips if tips.sum() > settings.least_tracks else limbs.farthest(far & meant, settings.limbs)
        )
    # A link may swing far out of its box. Only what has next to no tie to the box is something else.
    merit = kinship.leaning(seeds, limbs.entering | ((label == 0) & painted)) * (painted | (hinting > 0.1))
    named = np.zeros(len(members), int)
    if painted and len(names := np.unique(label[label > 0])):
        named = names[np.argmin([kinship.distance(label == name) for name in names], axis=0)]
    return Movers(members, travel, merit, vouched, named * (meant | loose), limbs.way, kinship)
