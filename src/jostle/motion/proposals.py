"""Rigid motions suggested by the landmarks that two frames share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from jostle.geometry.rigid import fit_rigid_robust
from jostle.runtime.arrays import Array, Transform
from jostle.runtime.kernels import kernel
from jostle.sensing.landmarks import Landmarks


@dataclass(frozen=True)
class ProposalSettings:
    min_similarity: float = 0.8
    """Cosine between descriptors, below which a match is nearly always chance."""
    max_matches: int = 1500
    """The most distinctive are kept: grouping takes time with their square."""
    max_twist: float = 0.5
    """In [rad]: how far the rotations that two matches on one body suggest may differ."""
    tolerance: float = 0.008
    """Of a matched point, as a share of its depth."""
    min_matches: int = 5
    """Few, because every proposal is checked against the pixels afterwards."""
    max_tries: int = 30
    """Groups fitted for one pair of frames."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """A motion, and the cells of the landmarks that follow it."""

    T_after_before: Transform
    cells_before: Array
    cells_after: Array


def propose_motions(
    before: Landmarks, after: Landmarks, settings: ProposalSettings, rng: np.random.Generator
) -> Iterator[Proposal]:
    """Motions from the best supported down. The camera's own is among them if the background has print."""
    return group_matches(before, after, *_match(before, after, settings), settings, rng)


def group_matches(
    before: Landmarks,
    after: Landmarks,
    first: Array,
    second: Array,
    settings: ProposalSettings,
    rng: np.random.Generator,
) -> Iterator[Proposal]:
    """The same for given matches: landmark `first[i]` of `before` is `second[i]` of `after`."""
    source, target = before.points[first], after.points[second]
    rotations = after.axes[second] @ before.axes[first].transpose(0, 2, 1)
    tolerance = settings.tolerance * np.maximum(source[:, 2], target[:, 2])
    fits = _compatible(source, target, rotations, tolerance, settings.max_twist)
    votes, free = fits.sum(axis=1), np.ones(len(first), bool)
    for _ in range(settings.max_tries):
        if votes.max(initial=0) < settings.min_matches:
            return
        seed = votes.argmax()
        group = np.flatnonzero(fits[seed] & free)
        found = fit_rigid_robust(source[group], target[group], tolerance[group], rng, trials=40)
        used = group if found is None else group[found.inliers]
        if found is not None and len(used) >= settings.min_matches:
            yield Proposal(found.model, before.cells[first[used]], after.cells[second[used]])
        free[used] = False
        votes -= fits[used].sum(axis=0)
        votes[used] = votes[seed] = 0


def _match(before: Landmarks, after: Landmarks, settings: ProposalSettings) -> tuple[Array, Array]:
    """Numbers of landmarks that are each other's nearest, the most distinctive first."""
    rows = [np.empty((0, 3))]
    for size in np.intersect1d(before.size, after.size):
        ours, theirs = np.flatnonzero(before.size == size), np.flatnonzero(after.size == size)
        similarity = before.descriptors[ours] @ after.descriptors[theirs].T
        each, nearest = np.arange(len(ours)), similarity.argmax(axis=1)
        best = similarity[each, nearest]
        keep = (best >= similarity.max(axis=0)[nearest]) & (best > settings.min_similarity)
        similarity[each, nearest] = 0
        ratio = (1 - best) / np.maximum(1 - similarity.max(axis=1), 1e-6)
        rows.append(np.column_stack([ours, theirs[nearest], ratio])[keep])
    matches = np.concatenate(rows)
    first, second = matches[np.argsort(matches[:, 2])[: settings.max_matches], :2].astype(int).T
    return first, second


@kernel
def _compatible(source: Array, target: Array, rotations: Array, tolerance: Array, max_twist: float) -> Array:
    """(n, n): whether two matches keep their distance, turn alike, and lie where that turn puts them."""
    fits = np.eye(len(source), dtype=np.bool_)
    min_trace = 1 + 2 * np.cos(max_twist)
    for i in range(len(source)):
        for j in range(i):
            trace = span_before = span_after = miss = 0.0
            for a in range(3):
                span_before += (source[j, a] - source[i, a]) ** 2
                span_after += (target[j, a] - target[i, a]) ** 2
            span = np.sqrt(span_before)
            if abs(span - np.sqrt(span_after)) > tolerance[i]:
                continue
            for a in range(3):
                offset = target[i, a] - target[j, a]
                for b in range(3):
                    trace += rotations[i, a, b] * rotations[j, a, b]
                    offset += (rotations[i, a, b] + rotations[j, a, b]) / 2 * (source[j, b] - source[i, b])
                miss += offset * offset
            if trace > min_trace and np.sqrt(miss) < tolerance[i] + span * max_twist / 2:
                fits[i, j] = fits[j, i] = True
    return fits
