"""Groups of points that may be objects: planes, spheres and cylinders compete, and the rest is clustered."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jostle.geometry.cylinder import fit_cylinder_by_gaussian_image
from jostle.geometry.plane import fit_plane_robust, height_above
from jostle.geometry.ransac import Consensus
from jostle.geometry.sphere import fit_sphere_robust
from jostle.geometry.xmeans import x_means
from jostle.runtime.arrays import Array, Points
from jostle.segmentation.method import Shape


@dataclass(frozen=True)
class HypothesisSettings:
    tolerance: float = 0.004
    """In [m] within a distance of 1 m, and growing with its square beyond: twice the noise of a point."""
    radii: tuple[float, float] = (0.015, 0.12)
    """In [m], from a ping-pong ball to a pot."""
    min_points: int = 10
    """Five points lie on some cylinder by chance."""
    curve_margin: float = 1.2
    """How many times the plane's points a curved shape needs, since it has more freedom."""
    resolution: float = 0.015
    """In [m]: see `x_means`. At less, it cuts balls and cans into flatter pieces."""
    max_gap: float = 0.03
    """In [m]: points with no chain of shorter steps between them are too thinly spread for one object."""
    max_length: float = 0.45
    """In [m]. A longer plane is a table or a wall."""
    plain_area: float = 0.0006
    """In [m²]: a colour region this large counts for `min_points`, so that it can be a hypothesis alone."""
    trials: int = 300


class Hypothesis(NamedTuple):
    members: Array
    """Numbers of points."""
    shape: Shape


def find_hypotheses(
    points: Points, areas: Array, settings: HypothesisSettings, rng: np.random.Generator
) -> list[Hypothesis]:
    """No point is in two, and the one with most points is first. `areas` [m²] are 0 for corners."""
    worth = np.clip(settings.min_points * areas / settings.plain_area, 1, settings.min_points)
    found = []
    for group in _connected(points, _off_broad_planes(points, settings, rng), settings.max_gap):
        shapes = list(_competing_shapes(points, group, settings, rng))
        rest = np.setdiff1d(group, np.concatenate([group[:0], *(shape.members for shape in shapes)]))
        clusters = _clusters(points, rest, settings, rng)
        # Beside a shape, a region is a part of its print and no plain object.
        enough = (c for c in clusters if (len(c) if shapes else worth[c].sum()) >= settings.min_points)
        found += [*shapes, *(Hypothesis(cluster, "other") for cluster in enough)]
    return sorted(found, key=lambda hypothesis: -len(hypothesis.members))


def trimmed(points: Points) -> Array:
    """Which points lie within twice the RMS distance from the centre.

    Twice the standard deviation of those distances would keep only a quarter of a square face.
    """
    squares = ((points - points.mean(axis=0)) ** 2).sum(axis=1)
    return np.asarray(squares <= 4 * squares.mean())


def tolerances(points: Points, near: float) -> Array:
    """`near` [m] within a distance of 1 m. Beyond, triangulation grows noisier with the square."""
    return np.asarray(near * np.maximum(points[:, 2], 1) ** 2)


def _off_broad_planes(points: Points, settings: HypothesisSettings, rng: np.random.Generator) -> Array:
    """The numbers of the points that are not on a table or a wall: a long plane with little behind it."""
    left = np.arange(len(points))
    margins = 2 * tolerances(points, settings.tolerance)
    searched = left
    for _ in range(4):
        fit = fit_plane_robust(points[searched], margins[searched] / 2, rng, settings.trials)
        if fit is None or fit.inliers.sum() < settings.min_points:
            break
        on = points[searched[fit.inliers]]
        heights = height_above(fit.model, points)
        sides = np.sqrt(12 * np.linalg.eigvalsh(np.cov(on.T)).clip(0))
        near = np.linalg.norm(points - on.mean(axis=0), axis=1) < sides[2] / 2
        if sides[2] > settings.max_length and (heights < -margins)[near].sum() <= 0.05 * near.sum():
            left = left[abs(heights[left]) > margins[left]]
        searched = searched[abs(heights[searched]) > margins[searched]]
    return left


def _competing_shapes(
    points: Points, left: Array, settings: HypothesisSettings, rng: np.random.Generator
) -> Iterator[Hypothesis]:
    """The shape with most points takes them, again and again."""
    while len(left) >= settings.min_points:
        cloud = points[left]
        tolerance = tolerances(cloud, settings.tolerance)
        fits: dict[Shape, Consensus | None] = {
            "plane": fit_plane_robust(cloud, tolerance, rng, settings.trials),
            "sphere": fit_sphere_robust(cloud, tolerance, settings.radii, rng, settings.trials),
            "cylinder": fit_cylinder_by_gaussian_image(cloud, tolerance, settings.radii, rng),
        }
        rivals = [
            Hypothesis(_core(points, left[fit.inliers], settings, rng), shape)
            for shape, fit in fits.items()
            if fit
        ]
        best = max(
            rivals,
            key=lambda h: len(h.members) / (1 if h.shape == "plane" else settings.curve_margin),
            default=None,
        )
        if best is None or len(best.members) < settings.min_points:
            return
        yield best
        left = np.setdiff1d(left, best.members)


def _core(points: Points, members: Array, settings: HypothesisSettings, rng: np.random.Generator) -> Array:
    """Without the points that lie on a shape by chance, or on another object in line with it."""
    return max(_clusters(points, members[trimmed(points[members])], settings, rng), key=len)


def _clusters(
    points: Points, members: Array, settings: HypothesisSettings, rng: np.random.Generator
) -> list[Array]:
    clusters = x_means(points[members], settings.resolution, rng)
    return [part for cluster in clusters for part in _connected(points, members[cluster], settings.max_gap)]


def _connected(points: Points, members: Array, max_gap: float) -> list[Array]:
    from scipy.cluster.hierarchy import fclusterdata  # Slow to import.

    if len(members) < 2:
        return [members] if len(members) else []
    groups = fclusterdata(points[members], max_gap, "distance")
    return [members[groups == group] for group in range(1, groups.max() + 1)]
