"""Where a joint between two bodies lies against them, and how far it takes the child."""

import numpy as np
from scipy.spatial import KDTree

from jostle.articulation.adjustment.bundle import Bundle, Chain
from jostle.geometry.transforms import apply
from jostle.geometry.tree import Axis

_FRAMES = 3
"""In which the gap is measured, as a hand may hide the joint in one."""


def gap(bundle: Bundle, chain: Chain) -> float:
    """From a hinge's axis to the farther body, or between a slide's two, as a share of the child's size.

    With no depth it is the gap in the picture. All of the bodies' points count, not only the bundle's.
    """
    shown = np.flatnonzero(bundle.bodies[1].visible[bundle.frames].any(axis=1))
    gaps, size = [], bundle.pixel
    for row in np.unique(shown[np.linspace(0, len(shown) - 1, _FRAMES).astype(int)]):
        parent, child = (body.places(int(bundle.frames[row])) for body in bundle.bodies)
        if len(child) == 0:
            continue
        size = max(size, float(np.linalg.norm(np.ptp(child, axis=0))))
        if chain.axes[0].type == "prismatic":
            gaps.append(KDTree(child).query(parent)[0].min() if len(parent) else 0.0)
            continue
        ends = apply(chain.roots[row], chain.axes[0].origin + np.outer([0, 1e-3], chain.axes[0].direction))
        ends = ends if bundle.metric else ends / np.maximum(ends[:, 2:], 1e-3)
        axis = Axis("revolute", (ends[1] - ends[0]) / (np.linalg.norm(ends[1] - ends[0]) + 1e-30), ends[0])
        gaps.append(max(axis.distance(points).min() for points in (parent, child) if len(points)))
    return float(min(gaps, default=np.inf) / size)


def travel(bundle: Bundle, chain: Chain) -> float:
    """The whole way in [px] that a fitted joint takes a typical point of its child, there and back."""
    assert chain.points is not None
    axis, child = chain.axes[0], chain.points[bundle.owner == 1]
    lever = np.median(axis.distance(child)) if axis.type == "revolute" else 1.0
    return float(np.abs(np.diff(chain.values[:, 0])).sum() * lever / bundle.pixel)
