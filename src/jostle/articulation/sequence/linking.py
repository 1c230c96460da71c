"""From the footage of a sequence to its links and joints."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from jostle.articulation.adjustment.bundle import Bundle
from jostle.articulation.adjustment.sampling import Sampling
from jostle.articulation.bodies import Body
from jostle.articulation.fitting import fit_articulation
from jostle.articulation.hints import Hint
from jostle.articulation.relations import Relation
from jostle.articulation.results import Articulation
from jostle.articulation.sequence.evidence import Evidence
from jostle.articulation.sequence.growth import Grower
from jostle.articulation.sequence.movers import Movers, find_background, find_movers
from jostle.articulation.sequence.parts import Link, Part
from jostle.articulation.sequence.ranged import link_solids
from jostle.articulation.sequence.scene import Scene
from jostle.articulation.sequence.selection import Selection
from jostle.articulation.sequence.settings import LinkSettings
from jostle.motion.aligning import aligned
from jostle.motion.groups import Flows
from jostle.runtime.arrays import Array
from jostle.sensing.footage import Footage
from jostle.sensing.tracks import Tracks

_ROUGH = 5.0
"""In [px]: how far outside a hint the object may still be."""

_ENOUGH = 200
"""Tracks of a link in each frame, for the last fit."""

_DENSE = Sampling(frames=100, points=60)
"""A still base has no unknowns, so its tree can afford the frames that short tracks need."""

_UNRELATED = Relation("independent", np.inf, np.inf, np.inf)


def link_sequence(footage: Footage, hint: Hint | None, settings: LinkSettings) -> Articulation:
    """Find what moves, set the limbs aside, grow links from the rest, and fit their tree to every frame."""
    keyframes = footage.keyframes(settings.stride, settings.keyframes)
    numbers = footage.lasting(keyframes, min(4, len(keyframes)))
    scene = Scene(footage.tracks(numbers, keyframes), settings.joints)
    flows = Flows(scene.tracks, settings.groups)
    ground = find_background(scene, flows, settings)
    painted = hint is not None and hint.names_links
    movers = find_movers(scene, flows, ground, _hinted(scene.tracks, hint, footage), painted, settings)
    if footage.depths and not painted and (solid := link_solids(footage, numbers, scene, movers, settings)):
        return solid
    evidence = Evidence(scene.tracks, movers, settings)
    patches = flows.groups(movers.members[movers.merit > settings.core])
    links = Selection(Grower(scene, movers, settings, movers.travel), evidence, ground, patches).links()
    bodies = {}
    for part in dict.fromkeys([*(link.parent for link in links), *links] or [ground]):
        tracks = footage.tracks(numbers[scene.tracks.best(part.members, _ENOUGH)])
        flat = part is not ground and not footage.depths and part.tilt < settings.aligned_tilt
        bodies[part] = Body.from_tracks(aligned(footage.pictures, tracks) if flat else tracks)
    found = _fitted(bodies, footage, keyframes, evidence)
    return (
        found if found.joints else replace(found, reason=_reason(found, movers, hint is not None, settings))
    )


def _fitted(bodies: dict[Part, Body], footage: Footage, keyframes: Array, evidence: Evidence) -> Articulation:
    """The tree of the joints that were grown, fitted as a whole. The first body is a root."""
    links, settings = [part for part in bodies if isinstance(part, Link)], evidence.settings
    relations = {
        frozenset((bodies[x.parent], bodies[x])): _relation(x, bodies, keyframes, evidence) for x in links
    }
    still = next(iter(bodies.values())).unrest <= settings.joints.unrest
    return fit_articulation(
        list(bodies.values()),
        camera=footage.camera,
        frames=footage.numbers,
        pictures=() if footage.depths else footage.pictures,
        settings=replace(settings.joints, trees=_DENSE) if still else settings.joints,
        relate=lambda a, b, _: relations.get(frozenset((a, b)), _UNRELATED),
    )


def _relation(link: Link, bodies: dict[Part, Body], keyframes: Array, evidence: Evidence) -> Relation:
    """A link's joint, as the tree's fit starts from it."""
    parent = bodies[link.parent]
    error, travel = (float(np.mean(errors[link.own])) for errors in (link.errors, link.travel))
    return Relation(
        link.chain.axes[0].type,
        noise=error,
        rigid_error=travel,
        error=error,
        sure=evidence.sure(link),
        bundle=Bundle((parent, bodies[link]), keyframes, ()),
        chain=replace(link.chain, still=parent.unrest <= evidence.settings.joints.unrest),
    )


def _hinted(tracks: Tracks, hint: Hint | None, footage: Footage) -> Array:
    """Each track's label in the first frame, and -1 where there is none."""
    labels, first = np.full(len(tracks), -1), tracks.seen[0]
    if hint is not None:
        around = (
            tracks.pixels[0, first] + _ROUGH * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])[:, None]
        )
        found = hint.at(footage.original(around.reshape(-1, 2))).reshape(5, -1)
        labels[first] = np.where((found[0] == 0) & found.any(axis=0), -1, found[0])
    return labels


def _reason(found: Articulation, movers: Movers, hinted: bool, settings: LinkSettings) -> str:
    if len(found.links[0].points) + len(movers.members) < settings.least_tracks:
        return "Nothing can be followed from frame to frame. Film in more light, and move more slowly."
    if (movers.travel > settings.limbs.travel).sum() < settings.least_tracks:
        return "Nothing moves against the background. Work the joint while the camera sees it."
    if (
        hinted
        and np.sum((movers.merit > settings.core) & (movers.travel > settings.limbs.travel))
        < settings.least_tracks
    ):
        return "Nothing that the hint marks is seen to move. Mark the object in the first frame."
    return (
        "What moves is a hand or one rigid body, or it moves too little: no hinge or slide explains it. "
        "Work the joint through its range while the camera sees it"
        + ("." if hinted else ", or mark the object with a box.")
    )
