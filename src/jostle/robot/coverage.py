"""How much of the way round an object its views go."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from jostle.geometry.transforms import inverse, rotation_angle
from jostle.recognition.view import View

_WIDEST_GAP = math.radians(90)
"""Between two views. An object is still recognised from halfway between them."""

_UNPLACED = math.radians(55)
"""What a view counts for if its pose is not known: a little less than a push aims for."""


def coverage(views: Sequence[View]) -> float:
    """From 0, for one view, to 1 when no gap is left between neighbouring views.

    The shortest tree through the views is a full turn less its widest gap. That needs no upright, so it
    can be told from a library alone.
    """
    poses = [
        view.T_object_view for view in views if view.depth is not None and view.T_object_view is not None
    ]
    unplaced = sum(view.depth is not None for view in views) - max(len(poses), 1)
    angles = [[rotation_angle(inverse(a) @ b) for a in poses] for b in poses]
    tree = minimum_spanning_tree(np.clip(angles, 1e-6, _WIDEST_GAP)).sum() if poses else 0
    return float(np.clip((tree + _UNPLACED * unplaced) / (2 * math.pi - _WIDEST_GAP), 0, 1))


def turned(yaws: Sequence[float]) -> float:
    """The same for views at known `yaws` in [rad]."""
    around = np.sort(np.mod(yaws, math.tau))
    gaps = np.diff(around, append=around[:1] + math.tau)
    return min(float(np.sort(gaps)[:-1].clip(0, _WIDEST_GAP).sum()) / (math.tau - _WIDEST_GAP), 1.0)
