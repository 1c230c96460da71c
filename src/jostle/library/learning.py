"""Learning a batch of reference pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from jostle.formats.references import Reference
from jostle.library.exchange import is_exported, read_exported
from jostle.library.library import Library, reference_view
from jostle.library.shelving import PreparedView
from jostle.library.store import check_name
from jostle.runtime.arrays import Mask
from jostle.runtime.errors import InputError
from jostle.runtime.parallel import or_refusal, ordered_map
from jostle.runtime.progress import with_progress


@dataclass(frozen=True)
class Hints:
    """What the user says of every picture in a batch. It goes before what the files say."""

    name: str | None = None
    box: tuple[int, int, int, int] | None = None
    width_m: float | None = None


@dataclass(frozen=True)
class Stored:
    name: str
    views: int
    """How many were new to the object."""


@dataclass(frozen=True)
class _Ready:
    name: str
    view: PreparedView
    frame_key: tuple[str, Path]
    """The same for views whose transforms lead to one frame: those that were exported together."""


def learn_references(
    library: Library, references: Sequence[Reference], hints: Hints, jobs: int | None = None
) -> Iterator[Stored | InputError]:
    """Learn each reference in order, giving an error in place of one that cannot be learned."""
    prepare = or_refusal(partial(_prepare, library, hints))
    prepared = with_progress(ordered_map(prepare, references, jobs), "Learning", len(references))
    for _, group in groupby(prepared, lambda item: item.frame_key if isinstance(item, _Ready) else None):
        outcomes = list(group)
        yield from (outcome for outcome in outcomes if isinstance(outcome, InputError))
        if ready := [outcome for outcome in outcomes if isinstance(outcome, _Ready)]:
            yield Stored(ready[0].name, library.add_prepared(ready[0].name, [item.view for item in ready]))


def _prepare(library: Library, hints: Hints, reference: Reference) -> _Ready:
    path, name, view = reference.shot.path, reference.name, None
    if is_exported(reference.shot):
        name, view = read_exported(reference.shot)
    frame, mask = reference.shot.read_with_mask()
    try:
        check_name(name := name if hints.name is None else hints.name)
        if view is not None and hints.box is None and hints.width_m is None:
            return _Ready(name, library.prepare(view), (name, path.parent))
        mask = mask if hints.box is None else _box_mask(hints.box, frame.rgb.shape)
        return _Ready(name, library.prepare(reference_view(frame, mask, hints.width_m)), (name, path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _box_mask(box: tuple[int, int, int, int], shape: tuple[int, ...]) -> Mask:
    x0, y0, x1, y1 = (max(value, 0) for value in box)
    mask = np.zeros(shape[:2], bool)
    mask[y0:y1, x0:x1] = True
    if not mask.any():
        raise InputError(f"The box lies outside the picture, which is {shape[1]}×{shape[0]}.")
    return mask
