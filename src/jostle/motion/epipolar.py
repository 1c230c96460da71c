"""Matches between two pictures, grouped into rigid motions whose number is not known.

A fundamental matrix alone is a weak test: one bends to fit two small objects, and wrong matches fall on its
lines. So a motion starts from a smooth patch, and only takes in what is near it in both pictures.
"""

from dataclasses import dataclass, field

import numpy as np

from jostle.motion.patches import PatchSettings, find_patches
from jostle.runtime.arrays import Array

_SAMPLE = 8
"""Matches that fix a fundamental matrix by least squares."""

_REFITS = 3


@dataclass(frozen=True)
class MatchGroupSettings:
    """Lengths are for pictures of about 640×480."""

    patches: PatchSettings = field(default_factory=PatchSettings)
    min_matches: int = 8
    tolerance: float = 4.0
    """In [px], of the Sampson distance."""
    reach: float = 1.0
    """How far from its nearest member a match may join, in RMS radii of the group."""
    patch_reach: float = 2.0
    """The same for a whole patch."""
    relief: float = 0.25
    """How far from where the nearest members would take it, likewise. The body's depth accounts for that."""
    max_strain: float = 1.5
    """Factor by which joining two patches may raise the error of either."""
    large: int = 30
    """Matches of a patch that may well be a body by itself."""
    touch: float = 30.0
    max_jump: float = 6.0
    """In [px]: two such patches that come within `touch` must move alike there, to within this."""
    noise: float = 0.4
    """In [px]: an error below this is luck."""


def group_matches(matches: Array, settings: MatchGroupSettings | None = None) -> Array:
    """For (n, 4) matches x0, y0, x1, y1: the motion of each from 1, largest first, and 0 for a wrong one."""
    settings = settings or MatchGroupSettings()
    matches, copies = np.unique(np.asarray(matches, float).reshape(-1, 4), axis=0, return_inverse=True)
    patches = find_patches(matches, settings.patches)
    groups = [np.flatnonzero(patches == patch) for patch in np.unique(patches[patches > 0])]
    groups = _joined(matches, groups, settings)
    groups = _joined(matches, _grown(matches, groups, settings), settings)
    labels = np.zeros(len(matches), int)
    large = [group for group in _grown(matches, groups, settings) if len(group) >= settings.min_matches]
    for number, group in enumerate(sorted(large, key=len, reverse=True), start=1):
        labels[group] = number
    return labels[copies.ravel()]


def fit_fundamental(matches: Array) -> Array | None:
    """By least squares that forget the few matches that are far off; None if there are too few.

    Its rank is left free: forcing it to 2 puts a small body's matches several pixels off. OpenCV's robust
    fits are slower, and raise on some flat patches.
    """
    if len(matches) < _SAMPLE:
        return None
    middle, size = matches.mean(axis=0), radius(matches) / 2
    first, second = (
        np.array([[1, 0, -x], [0, 1, -y], [0, 0, size]]) / size for x, y in (middle[:2], middle[2:])
    )
    ours, theirs = (np.insert(half, 2, 1, axis=1) for half in np.hsplit((matches - middle) / size, 2))
    rows, weights = (theirs[:, :, None] * ours[:, None]).reshape(-1, 9), np.ones(len(matches))
    for _ in range(_REFITS):
        F = second.T @ np.linalg.eigh(rows.T * weights @ rows)[1][:, 0].reshape(3, 3) @ first
        weights = 1 / (1 + sampson(F, matches) ** 2) ** 2
    return np.asarray(F)


def sampson(F: Array, matches: Array) -> Array:
    """How far each match is from agreeing with `F`, in [px]."""
    forth, back = matches[:, :2] @ F[:, :2].T + F[:, 2], matches[:, 2:] @ F[:2] + F[2]
    error = (forth[:, :2] * matches[:, 2:]).sum(axis=1) + forth[:, 2]
    return np.asarray(np.abs(error) / np.sqrt((forth[:, :2] ** 2 + back[:, :2] ** 2).sum(axis=1) + 1e-18))


def radius(pixels: Array) -> float:
    """RMS."""
    return float(np.sqrt(pixels.var(axis=0).sum()))


def move_as_one(first: Array, second: Array, settings: MatchGroupSettings) -> bool:
    """Whether one fundamental matrix fits two sets of matches nearly as well as one each."""
    if (joint := fit_fundamental(np.vstack([first, second]))) is None:
        return False
    for matches in (first, second):
        own = fit_fundamental(matches) if len(matches) >= 2 * _SAMPLE else None
        alone = settings.noise if own is None else max(_error(own, matches, settings), settings.noise)
        if _error(joint, matches, settings) > settings.max_strain * alone:
            return False
    return True


def _error(F: Array, matches: Array, settings: MatchGroupSettings) -> float:
    return float(np.minimum(sampson(F, matches), settings.tolerance).mean())


def _joined(matches: Array, groups: list[Array], settings: MatchGroupSettings) -> list[Array]:
    """The faces of a box are separate patches."""
    wholes, rest = [], sorted(groups, key=len, reverse=True)
    while rest:
        whole = rest.pop(0)
        while parts := [
            n
            for n, part in enumerate(rest)
            if _remoteness(matches[whole], matches[part], settings.patch_reach, settings).min() < 1
            and not _slides_past(matches[whole], matches[part], settings)
            and move_as_one(matches[whole], matches[part], settings)
        ]:
            whole = np.concatenate([whole, rest.pop(parts[0])])
        wholes.append(whole)
    return wholes


def _slides_past(whole: Array, part: Array, settings: MatchGroupSettings) -> bool:
    """Whether two large patches touch, and jump where they do. Two faces of one body meet at their edge."""
    if len(part) < settings.large:
        return False
    distance, slip = _gaps(whole, part)
    touching = distance < settings.touch
    return bool(touching.sum() >= 3 and np.quantile(slip[touching], 0.25) > settings.max_jump)


def _grown(matches: Array, groups: list[Array], settings: MatchGroupSettings) -> list[Array]:
    """Each match goes to the group that explains it best, if any does."""
    costs = np.ones((len(groups) + 1, len(matches)))
    for cost, group in zip(costs[1:], groups, strict=True):
        remoteness = _remoteness(matches[group], matches, settings.reach, settings)
        F = fit_fundamental(matches[group])
        error = 0 if F is None else sampson(F, matches) / settings.tolerance
        cost[:] = np.where(np.maximum(error, remoteness) < 1, (error + remoteness) / 2, np.inf)
    best = costs.argmin(axis=0)
    return [np.flatnonzero(best == number) for number in np.unique(best[best > 0])]


def _remoteness(members: Array, others: Array, reach: float, settings: MatchGroupSettings) -> Array:
    """Below 1 for those of `others` that may lie on the same body as `members`."""
    distance, slip = _gaps(members, others)
    before, after = (radius(half) + settings.tolerance for half in np.hsplit(members, 2))
    return np.asarray(np.maximum(distance / before / reach, slip / after / settings.relief))


def _gaps(members: Array, others: Array) -> tuple[Array, Array]:
    """How far each of `others` is from the nearest member, and from where that would take it, in [px]."""
    from scipy.spatial import KDTree  # Late, because it is slow to import.

    centred = members - members.mean(axis=0)
    linear = np.linalg.lstsq(centred[:, :2], centred[:, 2:])[0]
    gaps = others - members[KDTree(members).query(others)[1]]
    return np.linalg.norm(gaps[:, :2], axis=1), np.linalg.norm(gaps[:, 2:] - gaps[:, :2] @ linear, axis=1)
