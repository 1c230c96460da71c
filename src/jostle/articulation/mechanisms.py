"""One tree of links, fitted as a whole and followed through every frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from jostle.articulation.adjustment.bundle import Bundle, Chain, Fit
from jostle.articulation.adjustment.search import best_relief, free_motion
from jostle.articulation.bodies import Body
from jostle.articulation.pins import pinned
from jostle.articulation.relations import JointSettings, Relation
from jostle.articulation.results import Joint, Link
from jostle.geometry.transforms import from_rotation_translation
from jostle.geometry.tree import Axis
from jostle.runtime.arrays import Array, Grey, Points

_RUN = 16
"""Frames that are located at once."""

_MOST_POINTS = 4000
"""Of a link, which are plenty for its shape."""


@dataclass(frozen=True, eq=False)
class Mechanism:
    chain: Chain
    """In every frame."""
    points: list[Points]
    """Of each link."""
    spread: Array
    """(joints, 2) standard deviations of each axis's direction and place."""
    sure: list[bool]

    def links(self, names: Sequence[str], bodies: Sequence[tuple[int, ...]]) -> list[Link]:
        poses = self.chain.poses.swapaxes(0, 1)
        return [Link(*link) for link in zip(names, self.points, poses, bodies, strict=True)]

    def joints(self, names: Sequence[str], settings: JointSettings) -> list[Joint]:
        """Each axis points so that its joint's widest value is positive."""
        joints = []
        for j, (parent, axis) in enumerate(zip(self.chain.parents, self.chain.axes, strict=True)):
            values, (tilt, shift) = self.chain.values[:, j], self.spread[j].tolist()
            sign = 1.0 if values.max() >= -values.min() else -1.0
            along, across = np.ptp(self.points[j + 1] @ axis.direction), axis.distance(self.points[j + 1])
            joints.append(
                Joint(
                    axis.type,
                    names[parent],
                    names[j + 1],
                    sign * axis.direction,
                    axis.origin,
                    sign * values + 0.0,
                    sure=bool(self.sure[j] and tilt < settings.sure_axis),
                    axis_std=tilt,
                    origin_std=shift if axis.type == "revolute" else 0.0,
                    length=float(max(along, 0.5 * across.max(), np.ptp(values) * (axis.type == "prismatic"))),
                )
            )
        return joints


def fit_mechanism(
    bodies: Sequence[Body],
    edges: Sequence[tuple[int, Relation]],
    settings: JointSettings,
    pictures: Sequence[Grey] = (),
) -> Mechanism:
    """Body 0 is the root. Edge j gives the number of body j + 1's parent, and how the two are related."""
    bundle = settings.trees(bodies)
    start = _assembled(bundle, edges) if edges else free_motion(bundle, 0, settings.unrest)[0]
    if len(bundle.owner) == 0:
        return Mechanism(between(start, bundle.frames), [np.empty((0, 3))], np.empty((0, 2)), [])
    rough = best_relief(bundle, start, 2.0, steps=10)
    tolerance = max(0.2, 1.5 * rough.error)
    fit = bundle.fit(_pivoted(bundle, rough), tolerance)
    chain = followed(bundle, _pivoted(bundle, fit), tolerance)
    if len(pictures) and (better := pinned(bundle, fit, chain, pictures, tolerance))[0] is not bundle:
        bundle, fit = better
        chain = followed(bundle, fit.chain, tolerance)
    sure = [relation.sure for _, relation in edges]
    return Mechanism(chain, _all_points(bundle, chain, tolerance), _spread(bundle, fit), sure)


def _assembled(bundle: Bundle, edges: Sequence[tuple[int, Relation]]) -> Chain:
    """The joints that were fitted to pairs, as one tree."""
    axes, values, roots = [], [], []
    for child, (_, relation) in enumerate(edges, start=1):
        assert relation.bundle and relation.chain
        pair = between(relation.chain, relation.bundle.frames, bundle.frames)
        backwards = relation.bundle.bodies[0] is bundle.bodies[child]
        axes.append(pair.axes[0])
        values.append(pair.values[:, 0] * (-1 if backwards else 1))
        roots.append(Chain.rigid(pair.poses[:, 1], still=False) if backwards else pair)
    parents = tuple(parent for parent, _ in edges)
    return replace(roots[0], parents=parents, axes=tuple(axes), values=np.column_stack(values), points=None)


def between(chain: Chain, known: Array, wanted: Array | None = None) -> Chain:
    """`chain`, which is in the `known` frames, interpolated to those `wanted`, or to all."""
    frames = np.arange(known[-1] + 1) if wanted is None else wanted
    rotations = Slerp(known, Rotation.from_matrix(chain.roots[:, :3, :3]))(frames).as_matrix()
    table = np.column_stack(
        [np.interp(frames, known, c) for c in (*chain.roots[:, :3, 3].T, *chain.values.T)]
    )
    return replace(chain, roots=from_rotation_translation(rotations, table[:, :3]), values=table[:, 3:])


def _pivoted(bundle: Bundle, fit: Fit) -> Chain:
    """With each hinge's origin where its links meet, and each slide's in its child's middle."""
    axes = []
    for j, (parent, axis) in enumerate(zip(fit.chain.parents, fit.chain.axes, strict=True)):
        child, other = fit.points[bundle.owner == j + 1], fit.points[bundle.owner == parent]
        if axis.type == "prismatic":
            axes.append(replace(axis, origin=np.median(child, axis=0)))
            continue
        along = _meeting(axis, child)
        # With no depth, a parent that never moves has no known distance.
        if len(other) and (bundle.metric or parent or not fit.chain.still):
            span = (child - axis.origin) @ axis.direction
            along = (along + np.clip(_meeting(axis, other), span.min(), span.max())) / 2
        axes.append(replace(axis, origin=axis.origin + along * axis.direction))
    return replace(fit.chain, axes=tuple(axes))


def _meeting(axis: Axis, points: Points) -> float:
    """How far along the axis a link comes nearest to it."""
    distance = axis.distance(points)
    weights = 1 / (distance**2 + np.quantile(distance, 0.03) ** 2 + 1e-12) ** 3
    return float(np.average((points - axis.origin) @ axis.direction, weights=weights))


def followed(bundle: Bundle, keyed: Chain, tolerance: float) -> Chain:
    """A tree that was fitted in the bundle's frames, located in all the others too."""
    assert keyed.points is not None
    chain = between(keyed, bundle.frames)
    if len(chain.roots) == len(bundle.frames) or (chain.still and not chain.axes):
        return chain
    for first in range(0, len(chain.roots) - 1, _RUN):
        frames = np.arange(first, min(first + _RUN + 1, len(chain.roots)))
        shown = [
            b.visible[frames][:, c].any(axis=0) for b, c in zip(bundle.bodies, bundle.chosen, strict=True)
        ]
        run = Bundle(bundle.bodies, frames, tuple(c[s] for c, s in zip(bundle.chosen, shown, strict=True)))
        if len(run.owner):
            points = keyed.points[np.concatenate(shown)]
            start = replace(chain, roots=chain.roots[frames], values=chain.values[frames], points=points)
            located = run.locate(start, 2 * tolerance).chain
            chain.roots[frames], chain.values[frames] = located.roots, located.values
    return chain


def _all_points(bundle: Bundle, chain: Chain, tolerance: float) -> list[Points]:
    """Each link's points that the keyframes show, also those that the fit did without."""
    shown = [np.flatnonzero(body.visible[bundle.frames].any(axis=0)) for body in bundle.bodies]
    whole = replace(bundle, chosen=tuple(s[:: 1 + len(s) // _MOST_POINTS] for s in shown))
    keyed = replace(chain, roots=chain.roots[bundle.frames], values=chain.values[bundle.frames], points=None)
    points = whole.fit(keyed, tolerance, steps=0).points
    measured = np.bincount(whole.point, whole.ranged) > 0
    kept = measured | (np.diff(whole.seen.first) > 1) & (not measured.any())
    links = [whole.owner == link for link in range(len(shown))]
    return [points[own & kept if (own & kept).any() else own] for own in links]


def _spread(bundle: Bundle, fit: Fit) -> Array:
    """From the fit's curvature. A track's errors persist, so its sightings count as about two."""
    count, lower = 4 * len(fit.chain.axes), np.tril(fit.solution.curvature)
    covariance = np.linalg.solve(lower + np.tril(lower, -1).T, np.eye(len(lower), count))
    persistence = max(1.0, len(bundle.point) / len(bundle.owner) / 2)
    variances = np.abs(covariance.diagonal()).reshape(-1, 2, 2).sum(axis=2)
    return np.asarray(np.sqrt(variances * persistence / 2) * max(fit.error, 0.1))
