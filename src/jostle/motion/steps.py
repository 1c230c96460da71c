"""Tracks as steps between pairs of frames, and the flow of a nearly flat body through those pairs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from jostle.runtime.arrays import Array
from jostle.runtime.kernels import inlined, kernel
from jostle.sensing.tracks import Tracks, across

_LAGS = (1, 3, 9, 27)
"""In frames. Short ones reach tracks that soon end, and long ones tell slow motions apart."""

_FEWEST = 3
"""Tracks that it takes to know a body's flow between two frames."""

_STIFFNESS = np.diag([1e-4, 1e-4, 1e-6, 1e-6, 2e-4, 2e-4, 3e-3, 3e-3])
"""Against shift, turn and zoom, shear, and perspective: a thin part shows only the first four."""


@dataclass(frozen=True, eq=False)
class Steps:
    """Each step is one track's displacement over one pair of frames. A track's steps stand together."""

    first: Array
    """(tracks + 1,) where each track's steps begin."""
    pair: Array
    rows: Array
    """(steps, 7) the start in focal lengths from the centre, the displacement in [px], the edge, and the
    inverse square of the tolerance."""
    pair_count: int

    @classmethod
    def from_tracks(cls, tracks: Tracks, noise: float, slack: float) -> Steps:
        """A step's tolerance grows from `noise` [px] by the share `slack` of its length."""
        count, camera = tracks.frame_count, tracks.camera
        lags = sorted({min(lag, count - 1) for lag in _LAGS})
        starts = [np.unique(np.r_[: count - lag : max(1, lag // 2), count - lag - 1]) for lag in lags]
        start = np.concatenate(starts)
        end = start + np.repeat(lags, [len(some) for some in starts])
        seen = tracks.seen.T
        track, pair = np.nonzero(seen[:, start] & seen[:, end])
        before = tracks.pixels[start[pair], track]
        shift = tracks.pixels[end[pair], track] - before
        edge = 0 * shift if tracks.edges is None else tracks.edges[end[pair], track].astype(np.float32)
        length = np.hypot(*across(shift, edge).T)
        places = (before - np.array([camera.cx, camera.cy], "f")) / camera.fx
        rows = np.column_stack([places, shift, edge, 1 / (noise**2 + (slack * length) ** 2)])
        return cls(np.searchsorted(track, np.arange(len(tracks) + 1)), pair, rows.astype("f"), len(start))

    def fit(self, members: Array, guess: float = np.nan) -> Array:
        """(pairs, 10) the flow of the tracks numbered `members`, `guess` where too few are seen.

        Steps that do not follow count less. With a guess of 0, that is at first those that move.
        """
        flows = np.full((self.pair_count, 10), guess)
        for _ in range(3):
            systems, centres = _systems(self.first, self.pair, self.rows, members, flows)
            known = centres[:, 2] >= _FEWEST
            stiff = (
                systems[known, :, :8] + _STIFFNESS * (centres[known, 3] / centres[known, 2])[:, None, None]
            )
            flows[known] = np.c_[np.linalg.solve(stiff, systems[known, :, 8:])[..., 0], centres[known, :2]]
        return flows

    def costs(self, flows: Array) -> Array:
        """For each step, from 0 where it follows `flows` to 1 where it does not."""
        return _costs(self.pair, self.rows, flows)

    def votes(self, flows: Array, tracks: Array, unexplained: Array) -> Array:
        """(2, tracks) how many of each one's `unexplained` steps follow `flows`, and how many do not."""
        return _votes(self.first, self.pair, self.rows, tracks, flows, unexplained)

    def totals(self, values: Array) -> Array:
        """The sum over each track's steps."""
        return np.diff(np.append(0, np.cumsum(values, dtype=np.float64))[self.first])


@inlined
def _misfit(rows: Array, i: int, flows: Array, pair: int) -> float:
    """The squared error of step i in tolerances, without what runs along its edge."""
    x, y = rows[i, 0] - flows[pair, 8], rows[i, 1] - flows[pair, 9]
    zoom = flows[pair, 2] + flows[pair, 6] * x + flows[pair, 7] * y
    dx = flows[pair, 0] + (zoom + flows[pair, 4]) * x + (flows[pair, 5] - flows[pair, 3]) * y - rows[i, 2]
    dy = flows[pair, 1] + (zoom - flows[pair, 4]) * y + (flows[pair, 5] + flows[pair, 3]) * x - rows[i, 3]
    along = dx * rows[i, 4] + dy * rows[i, 5]
    return float(((dx - along * rows[i, 4]) ** 2 + (dy - along * rows[i, 5]) ** 2) * rows[i, 6])


@inlined
def _cost(misfit: float) -> float:
    """Next to nothing within one tolerance, so that noise does not add up over a long rest."""
    return misfit * misfit / (misfit * misfit + 9)


@kernel
def _systems(first: Array, pair: Array, rows: Array, members: Array, flows: Array) -> tuple[Array, Array]:
    """Each pair's normal equations about the members' centre; and that centre, their count and weight."""
    systems, centres = np.zeros((len(flows), 8, 9)), np.zeros((len(flows), 4))
    for track in members:
        for i in range(first[track], first[track + 1]):
            centres[pair[i], 2] += 1
            for k in range(2):
                centres[pair[i], k] += (rows[i, k] - centres[pair[i], k]) / centres[pair[i], 2]
    for track in members:
        for i in range(first[track], first[track + 1]):
            misfit = _misfit(rows, i, flows, pair[i])
            weight = 1.0 if np.isnan(misfit) else 1 / (1 + misfit)
            centres[pair[i], 3] += weight
            x, y = rows[i, 0] - centres[pair[i], 0], rows[i, 1] - centres[pair[i], 1]
            along_x = (1.0, 0.0, x, -y, x, y, x * x, x * y, np.float64(rows[i, 2]))
            along_y = (0.0, 1.0, y, x, -y, x, x * y, y * y, np.float64(rows[i, 3]))
            ex, ey = rows[i, 4], rows[i, 5]
            for j in range(8):
                along = (2 - ex * ex - ey * ey) * (ex * along_x[j] + ey * along_y[j])
                a, b = weight * (along_x[j] - ex * along), weight * (along_y[j] - ey * along)
                for k in range(9):
                    systems[pair[i], j, k] += a * along_x[k] + b * along_y[k]
    return systems, centres


@kernel
def _costs(pair: Array, rows: Array, flows: Array) -> Array:
    costs = np.empty(len(pair), np.float32)
    for i in range(len(pair)):
        costs[i] = _cost(_misfit(rows, i, flows, pair[i]))
    return costs


@kernel
def _votes(first: Array, pair: Array, rows: Array, tracks: Array, flows: Array, unexplained: Array) -> Array:
    votes = np.zeros((2, len(tracks)))
    for n, track in enumerate(tracks):
        for i in range(first[track], first[track + 1]):
            if not np.isnan(flows[pair[i], 0]):
                cost = _cost(_misfit(rows, i, flows, pair[i]))
                votes[0, n] += unexplained[i] * (1 - cost)
                votes[1, n] += cost
    return votes
