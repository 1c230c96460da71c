"""Following an object that stood still into the next frame, where more or less of it may show."""

from collections.abc import Sequence

import cv2
import numpy as np

from jostle.geometry.transforms import inverse
from jostle.motion.agreement import agreement
from jostle.runtime.arrays import Mask
from jostle.segmentation.bodies import Change
from jostle.segmentation.claims import ClaimSettings
from jostle.segmentation.cut import cut_out


def follow_still(change: Change, objects: Sequence[Mask], settings: ClaimSettings) -> list[Mask | None]:
    """The cells afterwards of each of `objects`, given by their cells before; None for one that is gone."""
    if not objects:
        return []
    found = agreement(
        change.after.surface, change.before.surface, inverse(change.T_after_before), settings.agreement
    )
    unchanged = np.maximum(found.score, 0)
    followed = []
    for cells in objects:
        was_there = cv2.remap(cells.view(np.uint8), found.target, None, cv2.INTER_NEAREST) > 0
        evidence = np.where(was_there, found.score, -unchanged) - settings.doubt
        now = cut_out(change.after.segments, evidence, settings.cut)
        for body in change.bodies:
            now &= ~body.after
        convincing = found.score[now & was_there].sum() > settings.min_score * max(now.sum(), cells.sum() / 2)
        followed.append(now if convincing else None)
    return followed
