"""Two pictures and their calibration, matched when that is first asked for."""

from __future__ import annotations

from dataclasses import dataclass, field

import cv2
import numpy as np

from jostle.runtime.arrays import Depth, Grey, Mask, Rgb
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera
from jostle.sensing.rig import Rig
from jostle.sensing.stereo.blanks import blank_patches, with_blanks_flattened
from jostle.sensing.stereo.disparity import from_right, match_both_ways, snapped_to_colour, without_specks
from jostle.sensing.stereo.rectification import Rectified
from jostle.sensing.stereo.refinement import refined, without_ramps
from jostle.sensing.stereo.rims import without_rims
from jostle.sensing.stereo.survey import Survey


@dataclass(frozen=True)
class StereoSettings:
    most_pixels: int = 960 * 540
    """Larger pictures are matched at this size: time and memory grow with the cube of the side."""
    colour_eighths: int = 3
    """The weight of colour beside the census, up to 8. More helps plain objects, and harms shiny ones."""
    min_area: int = 60
    """In [px]: a smaller patch at a depth of its own is a mismatch."""

    def __post_init__(self) -> None:
        if not 0 <= self.colour_eighths <= 8:  # Costs would overflow their bytes.
            raise InputError(f"Expected colour_eighths from 0 to 8, but got {self.colour_eighths}.")


@dataclass(eq=False)
class StereoPair:
    left: Rgb
    right: Rgb
    camera: Camera
    rig: Rig
    name: str = "The stereo pair"
    """For messages."""
    settings: StereoSettings = field(default_factory=StereoSettings)
    # Not `cached_property`, whose lock in Python 3.11 would make threads match one pair at a time.
    _survey: Survey | None = field(default=None, init=False)
    _depth: Depth | None = field(default=None, init=False)

    def survey(self) -> Survey:
        """Raises `InputError` for pictures that are no pair, or are swapped."""
        if self._survey is None:
            rectified = Rectified.of(self.left, self.right, self.camera, self.rig, self.settings.most_pixels)
            try:
                self._survey = Survey.of(rectified)
            except InputError as error:
                raise InputError(f"{self.name}: {error}") from error
        return self._survey

    def depth(self) -> Depth:
        """At each pixel of `left`. What only that eye sees is a hole."""
        if self._depth is None:
            self._depth = _dense_depth(self.survey(), self.camera, self.settings)
        return self._depth

    def gave(self, depth: Depth | None) -> bool:
        return depth is self._depth


def _dense_depth(survey: Survey, camera: Camera, settings: StereoSettings) -> Depth:
    pair, searched = survey.pair, survey.disparities
    if not searched:
        return np.full((camera.height, camera.width), np.nan, np.float32)
    disparities = match_both_ways(pair.left.rgb, pair.right.rgb, searched, settings.colour_eighths)
    seen = pair.left.seen & from_right(_inner(pair.right.seen), disparities).view(bool)
    disparities = without_specks(np.where(seen, disparities, np.nan), settings.min_area)
    disparities = snapped_to_colour(disparities, pair.left.rgb, searched)
    disparities, patches = refined(disparities, pair.left.rgb, pair.right.rgb), blank_patches(pair.left.rgb)
    disparities = without_rims(with_blanks_flattened(disparities, patches), patches)
    return pair.depth_for(camera, without_specks(without_ramps(disparities), settings.min_area))


def _inner(seen: Mask) -> Grey:
    """What has no match is drawn to the nearest that there is, in the picture's last columns."""
    return cv2.erode(seen.view(np.uint8), np.ones((1, 7), np.uint8), borderValue=(0,))
