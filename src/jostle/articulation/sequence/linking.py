"""From the footage of a sequence to its links and joints."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from jostle.articulation.adjustment.bundle import Bundle
from jostle.articulation.bodies import Body
from jostle.articulation.fitting import fit_articulation
from jostle.articulation.hints import Hint
from jostle.articulation.relations import JointSettings, Relation
from jostle.articulation.results import Articulation
from jostle.articulation.sequence.growth import Grower
from jostle.articulation.sequence.movers import Movers, find_background, find_movers
from jostle.articulation.sequence.ranged import link_solids
from jostle.articulation.sequence.scene import Scene
from jostle.articulation.sequence.selection import Part, Selection
from jostle.articulation.sequence.settings import LinkSettings
from jostle.motion.aligning import aligned
from jostle.motion.groups import Flows
from jostle.runtime.arrays import Array
from jostle.sensing.footage import Footage
from jostle.sensing.tracks import Tracks


def link_sequence(footage: Footage, hint: Hint | None, settings: LinkSettings) -> Articulation:
    """Find what moves, set the limbs aside, grow links from the rest, and fit their tree to every frame."""
    keyframes = footage.keyframes(settings.stride, settings.keyframes)
    numbers = footage.lasting(keyframes, min(4, len(keyframes)))
    scene = Scene(footage.tracks(numbers, keyframes), settings.joints)
    flows = Flows(scene.tracks, settings.groups)
    background = find_background(scene, flows, settings)
    painted = hint is not None and hint.names_links
    movers = find_movers(scene, flows, background, _hinted(scene.tracks, hint, footage), painted, settings)
    ground = Part(background.members, background.poses)
    if footage.depths and not painted and (solid := link_solids(footage, numbers, scene, movers, settings)):
        return solid
    patches = flows.groups(movers.members[movers.merit > settings.core])
    links = Selection(Grower(scene, movers, settings, movers.travel), ground, patches).links()
    parts = list(dict.fromkeys([*(link.parent for link in links if link.parent), *links])) or [ground]
    tracks = {part: footage.tracks(numbers[scene.tracks.best(part.members, 200)]) for part in parts}
    bodies = {
        part: Body.from_tracks(
            each if part is ground or each.depth is not None else aligned(footage.pictures, each)
        )
        for part, each in tracks.items()
    }
    found = _fitted(bodies, keyframes, footage, settings)
    return found if links else replace(found, reason=_reason(movers, patches, settings))


def _hinted(tracks: Tracks, hint: Hint | None, footage: Footage) -> Array:
    """Each track's label in the first frame, and -1 where there is none."""
    labels, first = np.full(len(tracks), -1), tracks.seen[0]
    if hint is not None:
        labels[first] = hint.at(footage.camera.project(tracks.camera.backproject(tracks.pixels[0, first])))
    return labels


def _fitted(
    bodies: dict[Part, Body], keyframes: Array, footage: Footage, settings: LinkSettings
) -> Articulation:
    """The tree of the joints that were grown, fitted as a whole."""
    relations = {}
    for part, body in bodies.items():
        if part.parent and (growth := part.growth):
            pair, own = (bodies[part.parent], body), growth.own
            error, travel = float(np.mean(growth.errors[own])), float(np.mean(growth.travel[own]))
            chain = replace(growth.chain, still=pair[0].unrest <= settings.joints.unrest)
            bundle = Bundle(pair, keyframes, ())
            relations[frozenset(pair)] = Relation(
                chain.axes[0].type, error, travel, error, True, 0, bundle, chain
            )

    def relate(a: Body, b: Body, _: JointSettings) -> Relation:
        return relations.get(frozenset((a, b)), Relation("independent", np.inf, np.inf, np.inf))

    return fit_articulation(
        list(bodies.values()),
        camera=footage.camera,
        frames=footage.numbers,
        settings=settings.joints,
        relate=relate,
    )


def _reason(movers: Movers, patches: list[Array], settings: LinkSettings) -> str:
    if (movers.travel > settings.limbs.travel).sum() < settings.least_tracks:
        return "Nothing moves against the background. Work the joint while the camera sees it."
    return (
        "What moves is a hand or one rigid body, or it moves too little: no hinge or slide explains it. "
        "Work the joint through its range while the camera sees it, or mark the object with a box."
    )
