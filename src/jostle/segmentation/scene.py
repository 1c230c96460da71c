"""All that one RGB-D frame tells on its own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from jostle.runtime.arrays import Array
from jostle.runtime.errors import InputError
from jostle.segmentation.background import Background, BackgroundSettings, find_background
from jostle.segmentation.segments import Segments, SegmentSettings, find_segments
from jostle.sensing.frame import Frame
from jostle.sensing.landmarks import Landmarks, LandmarkSettings, find_landmarks
from jostle.sensing.surface import Surface


@dataclass(frozen=True)
class SceneSettings:
    background: BackgroundSettings = field(default_factory=BackgroundSettings)
    segments: SegmentSettings = field(default_factory=SegmentSettings)
    landmarks: LandmarkSettings = field(default_factory=LandmarkSettings)


@dataclass(frozen=True, eq=False)
class Scene:
    """A frame made ready to be compared with others. Masks are over the cells of `surface`."""

    frame: Frame
    surface: Surface
    background: Background
    segments: Segments
    objects: Array
    """The hypothesis of each cell; 0 for none."""
    landmarks: Callable[[], Landmarks]
    """Found on the first call, since one frame alone needs none."""

    @classmethod
    def from_frame(cls, frame: Frame, settings: SceneSettings, rng: np.random.Generator) -> Scene:
        if frame.depth is None:
            raise InputError(
                f"{frame_name(frame)} has no depth, which is needed to tell objects apart. "
                "Put it in a folder depth/ beside color/, or name it with --depth. "
                "For stereo, give --right and --baseline, or right/ and a camera.json with baseline_m."
            )
        if frame.camera is None:
            raise InputError(
                f"{frame_name(frame)} has no camera, which is needed to tell objects apart. "
                "Put a camera.json beside color/, or give --camera fx,fy,cx,cy."
            )
        surface = Surface.from_depth(frame.rgb, frame.depth, frame.camera)
        background = find_background(surface, settings.background, rng)
        segments = find_segments(surface, background.cells, settings.segments)
        landmarks = cache(partial(find_landmarks, surface, settings.landmarks))
        return cls(frame, surface, background, segments, segments.labels.astype(np.int32), landmarks)

    def with_objects(self, objects: Array) -> Scene:
        return replace(self, objects=objects)


def frame_name(frame: Frame) -> str:
    """What a message calls `frame`."""
    return frame.source or f"Frame {frame.number}"
