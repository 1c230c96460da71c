"""Joints from photos, corrected for the object not being flat."""

from dataclasses import replace

import numpy as np

from jostle.articulation.mixture.cloud import squares
from jostle.articulation.results import Articulation, Joint

_PLANE_DOUBT = 0.25
"""In [rad]: how well photos tell the tilt of the object's plane, which the fitter takes as given."""

_NEAR = 0.05
"""Share of two links' size within which their points show where they meet."""

_RELIEF = 3.5
"""How far out of the plane they may meet, as a multiple of how well those points show the place."""


def with_relief(found: Articulation) -> Articulation:
    joints = [_seated(found, joint) if joint.type == "revolute" else joint for joint in found.joints]
    return replace(found, joints=tuple(replace(j, axis_std=max(j.axis_std, _PLANE_DOUBT)) for j in joints))


def _seated(found: Articulation, joint: Joint) -> Joint:
    """With the pivot moved along its axis, to where the links meet in the picture.

    Their motions give the axis at the mean height of their edges, which in a slanted view is off the rivet.
    """
    links = [found.link(name).points for name in (joint.parent, joint.child)]
    offsets = [points * joint.origin[2] / points[:, 2:] - joint.origin for points in links]
    reach = _NEAR * np.linalg.norm(np.ptp(np.concatenate(offsets), axis=0))
    seen, height = joint.axis - joint.axis[2] * joint.origin / joint.origin[2], 0.0
    slant = max(float(np.linalg.norm(seen)) - _PLANE_DOUBT, 0.0)  # As much as is surely there.
    trust = slant**2 / (slant**2 + _RELIEF**-2)
    for _ in range(3):
        weights = [(squares(own - height * seen) + reach**2) ** -4.0 for own in offsets]
        meeting = np.mean([np.average(o, 0, w) for o, w in zip(offsets, weights, strict=True)], axis=0)
        height = float(trust * (meeting @ seen) / (seen @ seen + 1e-12))
    return replace(joint, origin=joint.origin + height * joint.axis)
