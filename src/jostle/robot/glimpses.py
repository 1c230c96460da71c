"""One hypothesis of one frame, as a body in the world."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from jostle.geometry.transforms import apply, inverse
from jostle.recognition.naming.odds import Odds
from jostle.recognition.naming.traits import Traits
from jostle.recognition.view import View
from jostle.runtime.arrays import Array, Mask, Points
from jostle.segmentation.labels import members
from jostle.segmentation.method import Observation, Shape
from jostle.sensing.frame import Frame

_SAMPLES = 400
"""Pixels that stand for a hypothesis."""

_STRAY = 2.5
"""A point whose neighbours are this many times as far as is usual hangs in the air behind an edge."""

_EDGE_PX = 3

_FEW_BINS = 8
"""Of the histogram of colours: what one colour fills, with its shading and the blur."""

_SYMMETRIC = 0.15
"""Share of a thing's mirror image that may be seen through, if it is to count as symmetric."""

_SAME_PLACE = 0.012
"""In [m]: the noise of depth and of the camera's pose, and the gaps between samples."""


@dataclass(frozen=True, eq=False)
class Glimpse:
    frame: Frame
    pixels: Array
    """Flat indices of its mask."""
    support: Array
    """Flat indices of the pixels that it rests on, and that have depth. Never empty."""
    shape: Shape

    @property
    def mask(self) -> Mask:
        mask = np.zeros(self.frame.rgb.shape[:2], bool)
        mask.ravel()[self.pixels] = True
        return mask

    @cached_property
    def points(self) -> Points:
        """A sample of it in the world's frame."""
        count = min(len(self.support), _SAMPLES)
        golden = np.arange(count) * 0.6180339887 % 1  # A fixed stride would fall in step with the rows.
        chosen = ((np.arange(count) + golden) * len(self.support) / count).astype(int)
        points = world_points(self.frame, self.support[chosen])
        gaps = KDTree(points).query(points, [min(6, count)])[0][:, 0]
        return np.asarray(points[gaps <= _STRAY * np.median(gaps)])

    @cached_property
    def footprint(self) -> Array:
        """Its convex outline from above, anticlockwise. Where it is hidden, it is taken to be symmetric.

        A bottle hides its own back, but its cap shows where its axis is.
        """
        crown = self.points[self.points[:, 2] > self.top - _SAME_PLACE / 2]
        mirrored = self.points * (-1, -1, 1) + (crown.min(axis=0) + crown.max(axis=0)) * (1, 1, 0)
        gaps = depth_gaps(mirrored, self.frame)
        is_hidden = (gaps < 0) & (gaps > -np.ptp(self.points, axis=0).max())
        back = mirrored[is_hidden] if np.mean(gaps > _SAME_PLACE) < _SYMMETRIC else mirrored[:0]
        return cv2.convexHull(np.vstack([self.points, back])[:, :2].astype(np.float32))[:, 0]

    @cached_property
    def centre(self) -> Array:
        """Of the footprint, at the mean height of the points."""
        centre, moments = self.points.mean(axis=0), cv2.moments(1000 * self.footprint)
        if moments["m00"] > 1:
            centre[:2] = np.array([moments["m10"], moments["m01"]]) / moments["m00"] / 1000
        return np.asarray(centre)

    @cached_property
    def top(self) -> float:
        return float(np.quantile(self.points[:, 2], 0.98))

    @cached_property
    def length(self) -> float:
        """The diagonal of its box in [m], which changes little as it turns or falls over."""
        return float(np.linalg.norm([*cv2.minAreaRect(self.footprint)[1], np.ptp(self.points[:, 2])]))

    @cached_property
    def colours(self) -> Array:
        """The roots of a histogram: the product of two is their likeness, from 0 to 1."""
        return _colours(self.frame, self.pixels)

    @property
    def camouflage(self) -> float:
        """The likeness of its colours to those around it."""
        mask = self.mask
        around = np.flatnonzero(cv2.dilate(mask.view(np.uint8), np.ones((21, 21), np.uint8)) > mask)
        return float(self.colours @ _colours(self.frame, around)) if len(around) else 0.0

    @cached_property
    def area(self) -> float:
        """In [m²], as seen."""
        assert self.frame.camera is not None and self.frame.depth is not None
        return (
            len(self.pixels)
            * float(np.median(self.frame.depth.take(self.support)) / self.frame.camera.fx) ** 2
        )

    @cached_property
    def is_cut(self) -> bool:
        """Whether the edge of the picture cuts it, or that of the strip which only one eye sees."""
        assert self.frame.depth is not None
        height, width = self.frame.depth.shape
        rows, columns = np.divmod(self.pixels, width)
        known = np.isfinite(self.frame.depth[rows[0] : rows[-1] + 1])
        first, last = known.argmax(axis=1), width - 1 - known[:, ::-1].argmax(axis=1)
        beyond = np.minimum(columns - first[rows - rows[0]], last[rows - rows[0]] - columns) < _EDGE_PX
        return bool(min(rows[0], height - 1 - rows[-1]) < _EDGE_PX or beyond.sum() > 10 * _EDGE_PX)

    @cached_property
    def is_round(self) -> bool:
        """Whether it is a plain ball or can. Its shading stays put as it turns, and feigns a known turn."""
        if self.shape not in ("sphere", "cylinder"):
            return False
        return bool(Traits.of(View.from_frame(self.frame, self.mask)).richness < Odds.marked[0])

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points)

    def share_on(self, other: Glimpse) -> float:
        """Of its points, those that lie on the surface of `other`."""
        if np.linalg.norm(self.centre - other.centre) > self.length + other.length:
            return 0.0
        return float(np.isfinite(other._tree.query(self.points, distance_upper_bound=_SAME_PLACE)[0]).mean())

    @property
    def is_one_colour(self) -> bool:
        return bool(np.sort(self.colours**2)[-_FEW_BINS:].sum() > 0.7)

    def gap_to(self, other: Glimpse) -> float:
        """In [m], between their nearest points."""
        return float(other._tree.query(self.points[::4])[0].min())

    def is_apart_from(self, other: Glimpse, gap: float) -> bool:
        """Whether they are over `gap` [m] apart, with nothing in front of the space between them."""
        gaps, nearest = other._tree.query(self.points)
        some = np.argsort(gaps)[:20]
        between = (self.points[some] + other.points[nearest[some]]) / 2
        return bool(gaps.min() > gap and np.mean(depth_gaps(between, self.frame) > 0) > 0.8)

    def share_within(self, other: Glimpse, margin: float) -> float:
        """Of its points, those that are within `margin` [m] of the footprint of `other`, seen from above."""
        if np.linalg.norm(self.centre - other.centre) > self.length + other.length:
            return 0.0
        places = self.points[:: len(self.points) // 40 + 1, :2].tolist()
        return float(np.mean([cv2.pointPolygonTest(other.footprint, p, True) > -margin for p in places]))

    def share_missing(self, frame: Frame) -> float:
        """Of its points, those that `frame` sees through. What is hidden or out of view is not missing."""
        return share_seen_through(self.points, frame)

    def share_shown(self, frame: Frame) -> float:
        """Of its points, those that `frame` has in view with nothing in front."""
        return float(np.mean(depth_gaps(self.points, frame) > -_SAME_PLACE))

    def share_behind(self, other: Glimpse) -> float:
        """Of its points, those that the mask of `other` hides in that one's frame."""
        return float(np.mean(hidden_behind(self.points, other)))

    def divided(self, seeds: Sequence[Points]) -> list[Glimpse | None]:
        """For each cloud in the world's frame, the part that is nearest to it."""
        owners = np.repeat(np.arange(len(seeds)), [len(cloud) for cloud in seeds])
        owner = owners[KDTree(np.vstack(seeds)).query(world_points(self.frame, self.support))[1]]
        width = self.frame.rgb.shape[1]
        places = (np.column_stack(np.divmod(flat, width)) for flat in (self.support, self.pixels))
        of_pixels = owner[KDTree(next(places)).query(next(places))[1]]
        return [
            replace(self, pixels=self.pixels[of_pixels == n], support=self.support[owner == n])
            if np.any(of_pixels == n)
            else None
            for n in range(len(seeds))
        ]


def glimpses_of(seen: Observation) -> dict[int, Glimpse]:
    """By number, for each hypothesis with any depth."""
    assert seen.frame.depth is not None
    pixels, supports = members(seen.labels), members(seen.support * np.isfinite(seen.frame.depth))
    return {
        number: Glimpse(seen.frame, pixels[number], supports[number], shape or "other")
        for number, shape in seen.shapes.items()
        if number in pixels and number in supports
    }


def joined(parts: Sequence[Glimpse]) -> Glimpse:
    """Parts of one frame as one."""
    if len(parts) == 1:
        return parts[0]
    return replace(
        max(parts, key=lambda part: len(part.pixels)),
        pixels=np.sort(np.concatenate([part.pixels for part in parts])),
        support=np.sort(np.concatenate([part.support for part in parts])),
    )


def world_points(frame: Frame, flat: Array) -> Points:
    assert frame.T_world_camera is not None
    points = frame.points_at(np.column_stack(np.divmod(flat, frame.rgb.shape[1])[::-1]))
    return apply(frame.T_world_camera, points)


def share_seen_through(points: Points, frame: Frame) -> float:
    return float(np.mean(depth_gaps(points, frame) > 2 * _SAME_PLACE))


def hidden_behind(points: Points, glimpse: Glimpse) -> Mask:
    """Which of the world's `points` the mask of `glimpse` hides in its frame."""
    covered = _sampled(glimpse.mask, _projected(points, glimpse.frame)[0], 0)
    return np.asarray((covered > 0) & (depth_gaps(points, glimpse.frame) < -_SAME_PLACE))


def _colours(frame: Frame, flat: Array) -> Array:
    lab = cv2.cvtColor(frame.rgb.reshape(-1, 1, 3)[flat[:: len(flat) // 2000 + 1]], cv2.COLOR_RGB2Lab)
    counts = gaussian_filter(cv2.calcHist([lab], [0, 1, 2], None, [5, 20, 20], [0, 256] * 3), 0.5)
    return np.asarray(np.sqrt(counts / counts.sum()).ravel())


def depth_gaps(points: Points, frame: Frame) -> Array:
    """How far behind each of the world's `points` the frame's surface is; NaN where it has none."""
    assert frame.depth is not None
    pixels, distances = _projected(points, frame)
    return np.asarray(_sampled(frame.depth, pixels, np.nan) - distances)


def _sampled(picture: Array, pixels: Array, outside: float) -> Array:
    columns, rows = np.rint(pixels.clip(-1, picture.shape[::-1])).astype(np.intp).T
    inside = (columns >= 0) & (columns < picture.shape[1]) & (rows >= 0) & (rows < picture.shape[0])
    return np.where(inside, picture[rows * inside, columns * inside], outside)


def _projected(points: Points, frame: Frame) -> tuple[Array, Array]:
    """The pixels and the depths of the world's `points`. Those behind the camera are off the picture."""
    assert frame.camera is not None and frame.T_world_camera is not None
    points = apply(inverse(frame.T_world_camera), points)
    pixels = frame.camera.project(np.where(points[:, 2:] > 0, points, (1e3, 0, 1)))
    return pixels, points[:, 2]
