"""From a few unrelated views to links and joints."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from jostle.articulation.adjustment.sampling import Sampling
from jostle.articulation.fitting import fit_articulation
from jostle.articulation.hints import Hint
from jostle.articulation.mixture.cloud import Cloud
from jostle.articulation.mixture.foreground import depth_foregrounds, has_foreground, photo_foreground
from jostle.articulation.mixture.gaussians import Mixture, UpdateSettings, maximise
from jostle.articulation.mixture.growth import GrowingStart
from jostle.articulation.mixture.paper import PAPER_UPDATES, KeypointStart
from jostle.articulation.mixture.relief import with_relief
from jostle.articulation.mixture.sampling import (
    SamplingSettings,
    depth_cloud,
    depth_unit,
    photo_cloud,
    pixels,
)
from jostle.articulation.mixture.selection import borne_out, doubting_gaps, hinted, without_clutter
from jostle.articulation.mixture.sightings import as_bodies
from jostle.articulation.mixture.views import Views
from jostle.articulation.relations import JointSettings
from jostle.articulation.results import Articulation
from jostle.runtime.errors import InputError
from jostle.segmentation.scene import Scene, SceneSettings, frame_name
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame
from jostle.sensing.tracks import guessed_camera

_FEWEST_SAMPLES = 20

_MANY_POINTS = JointSettings(pairs=Sampling(frames=24, points=150), trees=Sampling(frames=24, points=200))
"""With so few frames the fitter can afford them, and needs them to see where links touch."""


@dataclass(frozen=True)
class MixtureSettings:
    sampling: SamplingSettings = field(default_factory=SamplingSettings)
    start: Callable[[Views, np.random.Generator], Mixture] = field(default_factory=GrowingStart)
    updates: UpdateSettings = field(default_factory=UpdateSettings)
    joints: JointSettings = _MANY_POINTS
    least_support: tuple[float, float] = (0.4, 0.7)
    """Share of a link without matches that must fit, in photos and with depth, which tells what is hidden."""
    noise: tuple[float, float] = (0.3, 0.25)
    """In [unit], in photos and with depth: how far from its true place a link may put a Gaussian."""
    most_views: int = 12
    """More frames are taken for a sequence. Photos with masks may be twice as many."""
    fewest_tracked: int = 5
    """With fewer frames, even those of a video are taken for views."""
    least_pause: float = 0.3
    """In [s]. Frames that follow each other sooner are a sequence."""

    @classmethod
    def paper(cls, gaussians: int = 3) -> MixtureSettings:
        """All the foreground's pixels, one Gaussian a link, no outliers, and matches only in the start."""
        stages = SamplingSettings(samples=pixels), KeypointStart(gaussians), PAPER_UPDATES
        return cls(*stages, least_support=(0, 0), noise=(1, 1))


def are_views(frames: Sequence[Frame], settings: MixtureSettings) -> bool:
    """Whether these are a few unrelated views of an object that can be told from its background."""
    times = [frame.time for frame in frames if frame.time is not None]
    filmed = (
        len(times) >= settings.fewest_tracked and np.median(np.abs(np.diff(times))) < settings.least_pause
    )
    masked = all(frame.mask is not None for frame in frames) and not any(map(_has_depth, frames))
    few = len(frames) <= settings.most_views * (2 if masked else 1)
    return few and not filmed and (all(map(_has_depth, frames)) or all(map(has_foreground, frames)))


def link_views(
    frames: Sequence[Frame], hint: Hint | None, settings: MixtureSettings, rng: np.random.Generator
) -> Articulation:
    camera = frames[0].camera or guessed_camera(*frames[0].rgb.shape[1::-1])
    with_depth = all(map(_has_depth, frames))
    views = Views.connect(_clouds(frames, camera, settings.sampling, rng))
    mixture = maximise(settings.start(views, rng), views, settings.updates)
    mixture = without_clutter(mixture if hint is None else hinted(mixture, views, hint, camera))
    mixture = borne_out(mixture, views, settings.least_support[with_depth])
    bodies = as_bodies(mixture, views, camera, settings.updates, settings.noise[with_depth], rng)
    numbers = [frame.number for frame in frames]
    distinct = len(set(numbers)) == len(numbers)
    found = fit_articulation(
        bodies, camera=camera, frames=numbers if distinct else None, settings=settings.joints
    )
    unit = views.clouds[0].unit
    return doubting_gaps(found, unit) if found.metric else with_relief(doubting_gaps(found, unit / camera.fx))


def _has_depth(frame: Frame) -> bool:
    return frame.has_own_depth or frame.pair is not None


def _clouds(
    frames: Sequence[Frame], camera: Camera, settings: SamplingSettings, rng: np.random.Generator
) -> list[Cloud]:
    if all(map(_has_depth, frames)):
        scenes = [Scene.from_frame(frame, SceneSettings(), rng) for frame in frames]
        cells = depth_foregrounds(scenes, camera)
        unit = depth_unit(scenes[0].surface, cells[0], settings)
        clouds = [depth_cloud(s.surface, own, unit, settings) for s, own in zip(scenes, cells, strict=True)]
    else:
        clouds = [photo_cloud(frame.rgb, photo_foreground(frame), settings) for frame in frames]
    for frame, cloud in zip(frames, clouds, strict=True):
        if len(cloud.samples.points) < _FEWEST_SAMPLES:
            raise InputError(
                f"{frame_name(frame)} shows too little of the object. Check its mask, or come closer."
            )
    return clouds
