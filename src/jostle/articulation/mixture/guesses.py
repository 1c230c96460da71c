"""Motions that a part may have made, by vote. Pairs of samples vote too, so a part needs no keypoints."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from jostle.articulation.mixture.cloud import TILT, Samples, squares
from jostle.articulation.mixture.views import Matches
from jostle.geometry.transforms import from_rotation_translation
from jostle.runtime.arrays import Array


@dataclass(frozen=True)
class GuessSettings:
    samples: int = 200
    """Of the view, all of whose pairs are listed."""
    pairs: int = 700
    """Of the base, which look for their like in that list."""
    spans: tuple[float, float] = (3.0, 25.0)
    """In [unit]: a shorter pair gives no direction, and a longer one seldom lies on one link."""
    reach: float = 2.0
    """In [unit]: how near a motion must bring a match to get its vote."""
    turn: float = 0.25
    """In [rad]: how much their rotations may differ."""
    motions: int = 8
    """The most that one vote gives."""


def match_pairs(base: Samples, view: Samples, settings: GuessSettings, rng: np.random.Generator) -> Matches:
    """The middles of pairs of samples that have the same length, normals and looks in both."""
    ours, our_axes, our_traits = _pairs(base, settings.pairs, settings, rng)
    theirs, their_axes, their_traits = _pairs(view, settings.samples**2, settings, rng)
    tree = KDTree(their_traits, balanced_tree=False, compact_nodes=False)
    distances, nearest = tree.query(our_traits, k=3, eps=0.5, distance_upper_bound=2.5)
    first, second = np.nonzero(np.isfinite(distances))[0], nearest[np.isfinite(distances)]
    return Matches(ours[first], theirs[second], their_axes[second] @ our_axes[first].transpose(0, 2, 1))


def vote(matches: Matches, settings: GuessSettings) -> Array:
    """A stack of the rigid motions that most of `matches` agree on."""
    source, target, rotations = matches
    count, d = source.shape
    flat = rotations.reshape(count, d * d).astype(np.float32)
    motion, voter = np.nonzero(flat @ flat.T > d - 2 + 2 * np.cos(settings.turn))
    carried = np.einsum("nij,nj->ni", rotations[motion], source[voter] - source[motion]) + target[motion]
    slack = settings.reach**2 + squares(source[voter] - source[motion]) * (settings.turn / 3) ** 2
    near = squares(carried - target[voter]) < slack
    motion, voter = motion[near], voter[near]
    free, found = np.ones(count, bool), []
    for _ in range(settings.motions):
        votes = np.bincount(motion, free[voter], count) * free
        if votes.max(initial=0) < 2:
            break
        group = voter[motion == votes.argmax()]
        free[group] = False
        u, _, vt = np.linalg.svd(rotations[group].sum(axis=0))
        shift = np.median(target[group] - source[group] @ (u @ vt).T, axis=0)
        found.append(from_rotation_translation(u @ vt, shift))
    return np.reshape(found, (-1, d + 1, d + 1))


def _pairs(
    samples: Samples, most: int, settings: GuessSettings, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The middle, the axes and the traits of some pairs. No rigid motion changes the traits."""
    points, normals, looks = samples.take(rng.permutation(len(samples.points))[: settings.samples])
    spans = np.sqrt(squares(points[:, None] - points))
    a, b = rng.permutation(np.argwhere((spans > settings.spans[0]) & (spans < settings.spans[1])))[:most].T
    ahead = (points[b] - points[a]) / spans[a, b, None]
    if points.shape[1] == 2:
        axes = np.stack([ahead, ahead[:, ::-1] * (-1, 1)], axis=2)
    else:
        aside = np.cross(ahead, normals[a])
        aside /= np.maximum(np.sqrt(squares(aside)), 1e-9)[:, None]
        axes = np.stack([ahead, aside, np.cross(ahead, aside)], axis=2)
    facing = [np.einsum("ni,nij->nj", normals[end], axes) / (TILT / 2) for end in (a, b)]
    return (points[a] + points[b]) / 2, axes, np.column_stack([spans[a, b], *facing, looks[a], looks[b]])
