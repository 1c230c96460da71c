"""Links and joints from a sequence with depth, where bodies can be told apart before any joint is known."""

from dataclasses import replace

import numpy as np

from jostle.articulation.bodies import Body
from jostle.articulation.fitting import fit_articulation
from jostle.articulation.results import Articulation
from jostle.articulation.sequence.movers import Movers
from jostle.articulation.sequence.scene import Scene
from jostle.articulation.sequence.settings import LinkSettings
from jostle.articulation.sequence.solids import solid_groups
from jostle.runtime.arrays import Array
from jostle.sensing.footage import Footage

_TRACKS = 400
"""Of a link in each frame, which are plenty for its motion and its shape."""


def link_solids(
    footage: Footage, numbers: Array, scene: Scene, movers: Movers, settings: LinkSettings
) -> Articulation | None:
    """The links that have joints, among the bodies that are no limbs. `numbers` are the scene's tracks.

    None if there is no sure joint, as where the links are too plain to have corners.
    """
    merit = np.zeros(len(scene.tracks))
    merit[movers.members] = movers.merit - settings.solids.least_merit
    background, *others = solid_groups(scene, settings.solids)
    groups = [background, *(members for members in others if merit[members].sum() > 0)]
    bodies = [Body.from_tracks(footage.tracks(numbers[scene.tracks.best(each, _TRACKS)])) for each in groups]
    found = fit_articulation(bodies, camera=footage.camera, frames=footage.numbers, settings=settings.joints)
    if not any(joint.sure for joint in found.joints):
        return None
    jointed = {name for joint in found.joints for name in (joint.parent, joint.child)}
    return replace(found, links=tuple(link for link in found.links if link.name in jointed))
