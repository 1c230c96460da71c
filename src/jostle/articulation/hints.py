"""What a user says of the first frame: a box around the object, or its links painted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jostle.runtime.arrays import Array, Pixels
from jostle.runtime.errors import InputError

_OVERHANG = 0.05
"""Share of the picture's side by which a box may reach over its edge, as one that is drawn by hand does."""


@dataclass(frozen=True, eq=False)
class Hint:
    labels: Array
    """For each pixel of the first frame, 0 off the object."""
    names_links: bool
    """Whether each label is one link. A base that never moves may be left out."""

    @classmethod
    def given(cls, shape: tuple[int, ...], box: Sequence[float] | None, links: Array | None) -> Hint | None:
        """For a picture of `shape`. With both, it is the links inside the box."""
        if box is None and links is None:
            return None
        labels = np.ones(shape[:2], np.uint8) if links is None else _checked_labels(links, shape)
        if box is not None:
            labels = labels * _inside(box, shape)
        if not labels.any():
            raise InputError(
                "The hint marks no pixel. Paint each link on black, inside the box if there is one."
            )
        return cls(labels, links is not None)

    def at(self, pixels: Pixels) -> Array:
        """The label at each of `pixels`, and 0 outside the picture."""
        cells = np.rint(np.nan_to_num(pixels[:, ::-1], nan=-1))
        inside = cells.clip(0, np.array(self.labels.shape) - 1)
        return np.asarray(self.labels[*inside.astype(int).T] * (inside == cells).all(axis=1))


def _checked_labels(links: Array, shape: tuple[int, ...]) -> Array:
    labels = np.asarray(links)
    if labels.ndim != 2 or labels.dtype.kind not in "biu" or (labels < 0).any():
        raise InputError(
            f"Expected links as whole numbers from 0 of shape {shape[:2]}, "
            f"but got {labels.dtype} {labels.shape}."
        )
    if labels.shape != shape[:2]:
        raise InputError(
            f"The picture of links is {labels.shape[1]}×{labels.shape[0]}, but the first frame is "
            f"{shape[1]}×{shape[0]}. Paint them on that frame, at its own size."
        )
    return labels.astype(np.int32)


def _inside(box: Sequence[float], shape: tuple[int, ...]) -> Array:
    corners, size = np.asarray(box, float), np.array(shape[1::-1])
    if corners.shape != (4,) or not (corners[:2] < corners[2:]).all():
        raise InputError(f"Expected a box as x0, y0, x1, y1, the top left corner first, but got {box}.")
    beside = (corners[:2] >= size).any() or (corners[2:] <= 0).any()
    if beside or (corners[:2] < -_OVERHANG * size).any() or (corners[2:] > (1 + _OVERHANG) * size).any():
        raise InputError(
            f"The box {','.join(f'{value:g}' for value in corners)} reaches outside the picture, which is "
            f"{size[0]}×{size[1]}. Give x0,y0,x1,y1 in pixels of the first frame."
        )
    (x0, y0, x1, y1), inside = np.rint(corners).clip(0).astype(int), np.zeros(shape[:2], bool)
    inside[y0:y1, x0:x1] = True
    return inside
