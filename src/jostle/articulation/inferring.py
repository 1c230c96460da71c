"""From frames of any kind to links and joints."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from jostle.articulation.hints import Hint
from jostle.articulation.mixture.linking import MixtureSettings, are_views, link_views
from jostle.articulation.results import Articulation
from jostle.articulation.sequence.linking import link_sequence
from jostle.articulation.sequence.settings import LinkSettings
from jostle.articulation.upright import find_up
from jostle.runtime.arrays import Array, Rgb
from jostle.runtime.errors import InputError, warn
from jostle.runtime.limits import MAX_JOINT_FRAMES
from jostle.segmentation.scene import frame_name
from jostle.sensing.footage import track
from jostle.sensing.frame import Frame, as_frame


def infer_joints(
    frames: Iterable[Frame | Rgb],
    *,
    box: Sequence[float] | None = None,
    links: Array | None = None,
    size: float | None = None,
    mixture: MixtureSettings | None = None,
    sequence: LinkSettings | None = None,
    seed: int = 0,
) -> Articulation:
    """The links of what moves in `frames`, and the joints between them. Frames are read once, one by one.

    `box` (x0, y0, x1, y1) and `links` (0, and a number for each link) are optional hints on the first frame.
    `size` is the object's longest side in [m], which gives the scale where there is no depth.
    `mixture` has the settings for a few unrelated views, and `sequence` those for a film.
    """
    rest, mixture, rng = _checked(frames), mixture or MixtureSettings(), np.random.default_rng(seed)
    sequence = sequence or LinkSettings()
    head = list(islice(rest, 2))
    if len(head) < 2:
        raise InputError(
            f"Joints show only between frames, but {len(head)} could be read. "
            "Give a video, or two or more pictures."
        )
    hint, up = Hint.given(head[0].rgb.shape, box, links), find_up(head[0], rng)
    while are_views(head, mixture) and (frame := next(rest, None)) is not None:
        head.append(frame)
    if are_views(head, mixture):
        found = link_views(head, hint, mixture, rng)
    else:
        found = link_sequence(track(chain(head, rest), sequence.tracking), hint, sequence)
        if all(frame.mask is not None for frame in head):
            warn(
                "These frames were tracked as a film, so their masks are not used. If they are separate "
                f"views, give at most {mixture.most_views}, or twice as many photos."
            )
        elif head[0].time is None and len(found.frames) <= mixture.most_views:
            warn(
                "These pictures were tracked as a film. If they are separate photos, give each a mask "
                "as STEM_mask.png, or take them on a plain background."
            )
    if found.metric and head[0].camera is None:
        warn(
            f"{frame_name(head[0])} has depth but no camera, so its focal length is guessed, and lengths "
            "and axes are rough. Give its calibration, as with --camera fx,fy,cx,cy."
        )
    if size is not None and found.metric:
        warn("The size is not used, as the frames' depth gives the scale.")
    return replace(found if size is None else found.sized(size), up=up)


def check_length(count: int) -> None:
    if count > MAX_JOINT_FRAMES:
        raise InputError(
            f"Joints are sought in at most {MAX_JOINT_FRAMES} frames, but there are more. "
            "Choose up to a minute in which they are worked, as with --frames 0:1799."
        )


def _is_one(frames: object) -> bool:
    """Whether it is a single item, though a path and a picture can be iterated."""
    is_picture = isinstance(frames, np.ndarray) and frames.shape[2:] == (3,)
    return is_picture or isinstance(frames, Frame | str | os.PathLike)


def _checked(frames: Any) -> Iterator[Frame]:
    shape = None
    for count, item in enumerate([frames] if _is_one(frames) else frames, start=1):
        if isinstance(item, str | os.PathLike):
            raise InputError(f"Expected frames, but got the path {item}. Pass it to read_frames first.")
        frame = as_frame(item)
        check_length(count)
        if frame.flaw is not None:
            raise InputError(frame.flaw)
        shape = shape or frame.rgb.shape
        if frame.rgb.shape != shape:
            raise InputError(
                f"{frame_name(frame)} is {frame.rgb.shape[1]}×{frame.rgb.shape[0]}, but the frames before it "
                f"are {shape[1]}×{shape[0]}. Give frames of one size."
            )
        yield frame
