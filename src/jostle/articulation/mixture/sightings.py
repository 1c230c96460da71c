"""The mixture's links as the bodies that the joint fitter takes."""

from dataclasses import replace

import numpy as np

from jostle.articulation.bodies import Body
from jostle.articulation.mixture.cloud import squares
from jostle.articulation.mixture.gaussians import Mixture, UpdateSettings, expect
from jostle.articulation.mixture.planes import find_planes
from jostle.articulation.mixture.views import Views
from jostle.geometry.rigid import fit_rigid
from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Array
from jostle.sensing.camera import Camera

_SEEN = 0.3
"""Samples of a view that a Gaussian must explain, to count as seen there."""

_MEETING = 0.03
"""Share of a link's Gaussians that lie where it meets another."""


def as_bodies(
    mixture: Mixture,
    views: Views,
    camera: Camera,
    settings: UpdateSettings,
    noise: float,
    rng: np.random.Generator,
) -> list[Body]:
    """Across its edge or surface a Gaussian is where its samples are, and along it where its link puts it.

    `noise` is the error in [unit] that the fitter is to expect.
    """
    mixture = _with_extent(mixture)
    units = np.array([cloud.unit for cloud in views.clouds])[:, None, None]
    placed = np.array([mixture.placed(view).points for view in range(len(units))]) * units
    gaps = np.array([_gaps(mixture, views, view, settings) for view in range(len(units))]) * units
    d, unit = placed.shape[2], views.clouds[0].unit
    if d == 2:
        rays = camera.backproject(placed.reshape(-1, 2)).reshape(*placed.shape[:2], 3)
        lifted = rays / (rays @ find_planes(rays, mixture.links, rng)[..., None])
        placed, unit = _stiffened(lifted, mixture, views.base), unit / camera.fx
        gaps = np.pad(gaps, ((0, 0), (0, 0), (0, 1))) * lifted[..., 2:] / camera.fx
    links = ((placed + gaps)[:, mixture.links == link] for link in np.unique(mixture.links))
    return [replace(Body.from_points(own, camera, noise * unit), metric=d == 3) for own in links]


def _with_extent(mixture: Mixture) -> Mixture:
    """A Gaussian that is a link by itself gives way to the ends of its axes, as one point shows no turn."""
    alone = np.bincount(mixture.links)[mixture.links] == 1
    sizes, axes = np.linalg.eigh(mixture.covariances[alone])
    ends = (axes * np.sqrt(3 * sizes)[:, None]).swapaxes(1, 2)
    d = ends.shape[1]
    spread = mixture.take(np.append(np.flatnonzero(alone).repeat(2 * d), np.flatnonzero(~alone)))
    spread.means.points[: 2 * d * len(ends)] += np.concatenate([ends, -ends], axis=1).reshape(-1, d)
    return spread


def _gaps(mixture: Mixture, views: Views, view: int, settings: UpdateSettings) -> Array:
    """From each Gaussian to its samples along its normal; NaN if it has none."""
    moments, normals = (
        expect(mixture, view, views.clouds[view].samples, settings),
        mixture.placed(view).normals,
    )
    gaps = normals * (normals * moments.offsets).sum(axis=1, keepdims=True)
    return np.where(moments.counts[:, None] > _SEEN, gaps, np.nan)


def _stiffened(points: Array, mixture: Mixture, base: int) -> Array:
    """(views, Gaussians, 3) with each link rigid, and true to the photos where it meets the others.

    No plane is quite right, and what is left of a link's stretch would otherwise shift its pivot.
    """
    stiff, used = points.copy(), np.unique(mixture.links)
    everywhere = apply(mixture.motions[:, used], mixture.means.points)
    for number, link in enumerate(used):
        own = np.flatnonzero(mixture.links == link)
        apart = squares(everywhere[:, :, own] - everywhere[:, [number]][:, :, own]).mean(axis=0)
        apart[number] = np.inf
        nearest = apart.min(axis=0).clip(max=1e12)
        weights = (nearest + np.quantile(nearest, _MEETING) + 1e-6) ** -2.0
        rigid = apply(fit_rigid(points[[base]][:, own], points[:, own]), points[base, own])
        stiff[:, own] = rigid + np.average(points[:, own] - rigid, axis=1, weights=weights, keepdims=True)
    return stiff
