"""All that one RGB-D frame tells on its own."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from jostle.runtime.arrays import Array
from jostle.runtime.errors import InputError
from jostle.segmentation.background import Background, BackgroundSettings, find_background
from jostle.segmentation.contacts import Contacts
from jostle.segmentation.grouping import GroupingSettings, group_segments
from jostle.segmentation.outlines import without_table
from jostle.segmentation.pieces import Pieces
from jostle.segmentation.rims import without_rims
from jostle.segmentation.segments import Segments, SegmentSettings, find_segments
from jostle.sensing.frame import Frame
from jostle.sensing.surface import Surface


@dataclass(frozen=True)
class SceneSettings:
    background: BackgroundSettings = field(default_factory=BackgroundSettings)
    segments: SegmentSettings = field(default_factory=SegmentSettings)
    grouping: GroupingSettings = field(default_factory=GroupingSettings)


@dataclass(frozen=True, eq=False)
class Scene:
    """A frame made ready to be compared with others. Masks are over the cells of `surface`."""

    frame: Frame
    surface: Surface
    background: Background
    segments: Segments
    objects: Array
    """The hypothesis of each cell; 0 for none."""

    @classmethod
    def from_frame(cls, frame: Frame, settings: SceneSettings, rng: np.random.Generator) -> Scene:
        if frame.depth is None:
            raise no_depth(frame_name(frame), "which this method needs")
        if frame.camera is None:
            raise InputError(
                f"{frame_name(frame)} has no camera, which is needed to tell objects apart. "
                "Put a camera.json beside color/, or give --camera fx,fy,cx,cy."
            )
        surface = Surface.from_depth(frame.rgb, frame.depth, frame.camera)
        background = find_background(surface, settings.background, rng)
        segments = find_segments(surface, background, settings.segments)
        objects = group_segments(surface, background, segments.labels, settings.grouping)
        peeled = without_rims if frame.has_own_depth else without_table
        return cls(frame, surface, background, segments, peeled(surface, background.cells, objects))

    def with_objects(self, objects: Array) -> Scene:
        return replace(self, objects=objects)

    @cached_property
    def pieces(self) -> Pieces:
        """Of the hypotheses."""
        return Pieces.measure(self.surface, self.objects, self.background.ground)

    @cached_property
    def neighbours(self) -> Array:
        """A square table: whether two hypotheses meet, and are near enough to be one object."""
        contacts = Contacts.measure(self.surface, self.objects, self.background.cells)
        centres, reach = self.pieces.centre, self.pieces.sides[:, 2] / 2
        near = np.linalg.norm(centres[:, None] - centres, axis=2) < reach[:, None] + reach
        meet = (contacts.touching > 0) | (near & (contacts.hidden + contacts.hidden.T > 0))
        meet[0] = meet[:, 0] = False
        return np.asarray(meet)


def no_depth(name: str, need: str) -> InputError:
    return InputError(
        f"{name} has no depth, {need}. "
        "If there is depth, put it in a folder depth/ beside color/, or name its file or topic with --depth. "
        "For stereo, give --right and --baseline, or right/ and a camera.json with baseline_m."
    )


def frame_name(frame: Frame) -> str:
    """What a message calls `frame`."""
    return frame.source or f"Frame {frame.number}"
