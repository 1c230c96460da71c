"""The objects in some frames, with their masks, motions and names."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from jostle.discovery.ledger import Ledger
from jostle.discovery.moments import steps
from jostle.discovery.results import Segmentation
from jostle.library import Library
from jostle.runtime.errors import InputError
from jostle.segmentation.choice import ByDepth
from jostle.segmentation.method import Method
from jostle.segmentation.scene import no_depth
from jostle.sensing.frame import Frame


def segment(
    *frames: Frame | Iterable[Frame],
    library: Library | None = None,
    method: Method[Any] | None = None,
    seed: int = 0,
    used: Callable[[Frame], None] = lambda frame: None,
) -> Segmentation:
    """The object hypotheses of one frame. With more frames, also what moved, and how.

    With no depth, only what moved is found, so that takes two frames. An iterable of them is read one by one.
    `library` names the objects that it knows, and `method` takes the place of `ByDepth()`. `used` is told of
    each frame that the result describes.
    """
    ledger = Ledger(library)
    for step in steps(checked_frames(frames), method or ByDepth(), np.random.default_rng(seed)):
        ledger.enter(step)
        used(step.after.seen.frame)
        del step
    result = ledger.result()
    if len(result.frames) == 1 and (only := result.frames[0]).T_first_camera is None:
        raise no_depth(only.source or "The frame", "so it takes a second frame, after something has moved")
    return result


def checked_frames(items: Iterable[Frame | Iterable[Frame]]) -> Iterator[Frame]:
    for item in items:
        for frame in (
            item if isinstance(item, Iterable) and not isinstance(item, np.ndarray | str) else [item]
        ):
            if not isinstance(frame, Frame):
                raise InputError(
                    f"Expected a Frame, but got {type(frame).__name__}. "
                    "Make one with jostle.Frame, or read some with jostle.read_frames."
                )
            yield frame
