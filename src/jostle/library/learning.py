"""Learning a batch of reference pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from jostle.formats.references import Reference
from jostle.library.exchange import is_exported, read_exported, read_exported_joints
from jostle.library.library import Library
from jostle.library.shelving import PreparedView
from jostle.library.store import check_name
from jostle.recognition.cutout import cut_out
from jostle.recognition.view import View
from jostle.runtime.arrays import Mask
from jostle.runtime.batch import Batch
from jostle.runtime.errors import InputError


@dataclass(frozen=True)
class Hints:
    """What the user says of every picture in a batch. It goes before what the files say."""

    name: str | None = None
    box: tuple[int, int, int, int] | None = None
    width_m: float | None = None


@dataclass(frozen=True)
class _Ready:
    name: str
    view: PreparedView
    origin: Path
    """The same for views whose transforms lead to one frame: those that were exported together."""
    remarks: Sequence[str] = ()


def learn_references(
    library: Library, references: Sequence[Reference], hints: Hints, batch: Batch
) -> Iterator[str]:
    """Learn the references in order, giving an object's name each time that views of it are stored."""
    prepared = batch.map(partial(_prepare, library, hints), references, "Learning", len(references))
    for (name, origin), group in groupby(prepared, lambda ready: (ready.name, ready.origin)):
        together = list(group)
        library.add_prepared(name, [ready.view for ready in together])
        try:
            if origin.is_dir() and (articulation := read_exported_joints(origin)):
                library.set_articulation(name, articulation)
        except InputError as error:
            batch.refuse(str(error))
        batch.remarks += [remark for ready in together for remark in ready.remarks]
        yield name


def _prepare(library: Library, hints: Hints, reference: Reference) -> _Ready:
    path, name, view = reference.shot.path, reference.name, None
    if is_exported(reference.shot):
        name, view = read_exported(reference.shot)
    frame, mask = reference.shot.read_with_mask()
    try:
        check_name(name := name if hints.name is None else hints.name)
        if view is not None and hints.box is None and hints.width_m is None:
            return _Ready(name, library.prepare(view), path.parent)
        mask = mask if hints.box is None else _box_mask(hints.box, frame.rgb.shape)
        remarks = []
        if mask is None:
            mask = cut_out(frame.rgb)
            remarks = [] if hints.width_m is None or mask.all() else [_width_remark(path, mask)]
        return _Ready(name, library.prepare(View.from_frame(frame, mask, hints.width_m)), path, remarks)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _box_mask(box: tuple[int, int, int, int], shape: tuple[int, ...]) -> Mask:
    x0, y0, x1, y1 = (max(value, 0) for value in box)
    mask = np.zeros(shape[:2], bool)
    mask[y0:y1, x0:x1] = True
    if not mask.any():
        raise InputError(f"The box lies outside the picture, which is {shape[1]}×{shape[0]}.")
    return mask


def _width_remark(path: Path, cut: Mask) -> str:
    """A picture cannot tell a plain background from a cover's plain margin."""
    left, right = np.flatnonzero(cut.any(axis=0))[[0, -1]]
    return (
        f"{path}: the width is that of what stands out from the plain background, from x = {left} to "
        f"{right + 1} of {cut.shape[1]}. If that margin is part of the object, give --box or a mask."
    )
