"""First guesses at poses, axes and values, from which a fit can descend."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from jostle.articulation.adjustment.bundle import Bundle, Chain
from jostle.geometry.rigid import fit_rigid
from jostle.geometry.transforms import apply, from_rotation_translation
from jostle.geometry.tree import Axis
from jostle.runtime.arrays import Array, Points

_SLANT = 0.8
"""In [rad] from the line of sight: the axes that are tried between those along it and those across it."""


def chained_poses(bundle: Bundle) -> Array:
    """(frames, 4, 4) of one body, each frame fitted to the sightings before it."""
    before, frame = _steps(bundle), bundle.seen.frame
    poses = np.tile(np.eye(4), (len(bundle.frames), 1, 1))
    for number in range(1, len(poses)):
        earlier = before[frame[before + 1] == number]
        poses[number] = poses[number - 1]
        if len(earlier) >= 3:
            source, target = (
                _carried_back(poses[frame[earlier]], bundle.places[earlier]),
                bundle.places[earlier + 1],
            )
            errors = np.linalg.norm(apply(fit_rigid(source, target), source) - target, axis=1)
            good = np.argsort(errors)[: max(3, 3 * len(errors) // 4)]
            poses[number] = fit_rigid(source[good], target[good])
    return poses


def mirrored(chain: Chain, centre: Array) -> Chain:
    """The tree with its relief about `centre` turned inside out. From afar it looks the same."""
    centres = apply(chain.roots, centre[None])[:, 0]
    sights = _unit(centres)
    mirrors = np.eye(3) - 2 * sights[:, :, None] * sights[:, None]
    rotations = mirrors @ chain.roots[:, :3, :3] @ mirrors[0]
    roots = from_rotation_translation(rotations, centres - rotations @ centre)
    axes = tuple(mirrored_axis(axis, centre) for axis in chain.axes)
    return replace(chain, roots=roots, axes=axes, points=None)


def mirrored_axis(axis: Axis, centre: Array) -> Axis:
    mirror = np.eye(3) - 2 * np.outer(_unit(centre), _unit(centre))
    handedness = -1 if axis.type == "revolute" else 1
    return Axis(axis.type, handedness * mirror @ axis.direction, centre + mirror @ (axis.origin - centre))


def hinge_of_poses(T_parent_child: Array, near: Array) -> Axis:
    """The line that a stack of poses moves least, with its origin beside the point `near`.

    It is solved once for all frames: one frame's I − R magnifies noise, and is singular along the axis.
    """
    turns = np.eye(3) - T_parent_child[:, :3, :3]
    shifts = T_parent_child[:, :3, 3] - turns @ near
    vectors = Rotation.from_matrix(T_parent_child[:, :3, :3]).as_rotvec()
    ways = np.linalg.eigh(vectors.T @ vectors)[1]
    across = np.linalg.lstsq(turns.reshape(-1, 3) @ ways[:, :2], shifts.ravel())[0]
    return Axis("revolute", ways[:, 2], near + ways[:, :2] @ across)


class Strides:
    """The steps that a child's points take from one sighting to the next, as its parent sees them."""

    def __init__(self, child: Bundle, roots: Array) -> None:
        before, frame = _steps(child), child.seen.frame
        places = _carried_back(roots[frame], child.places)
        self._roots, self._metric, self._point = roots, child.metric, child.point[before]
        self._from, self._to = frame[before], frame[before + 1]
        self._ends = places[[before, before + 1]]
        self._middles, self._chords = self._ends.mean(axis=0), self._ends[1] - self._ends[0]
        eyes = _carried_back(roots[self._from], np.zeros((len(before), 3)))
        self._blind = np.zeros_like(eyes) if child.metric else _unit(self._middles - eyes)
        self.centre = np.median(places, axis=0)
        self._reach = float(np.sqrt(np.mean(np.sum((places - self.centre) ** 2, axis=1))))
        self._flow = np.linalg.eigh(self._chords.T @ self._chords)[1][:, 2]

    def slides(self) -> list[Axis]:
        """Along the flow, and with no depth also partly towards the camera and away from it."""
        leans = (0.0,) if self._metric else (0.0, 1.0, -1.0)
        return [Axis("prismatic", _unit(self._flow + k * _unit(self.centre)), self.centre) for k in leans]

    def hinges(self) -> Iterator[Axis]:
        """With depth, square to the plane of the paths. With none, in directions all round."""
        if self._metric:
            spread = self._about_own_means(self._ends)
            yield self._centred(np.linalg.eigh(spread.T @ spread)[1][:, 0])
            return
        sight = _unit(self.centre)
        side = _unit(np.cross(sight, self._flow))
        flow = np.cross(side, sight)
        yield self._centred(sight)
        for lean in (side, -side, flow, -flow):
            yield self._centred(np.cos(_SLANT) * sight + np.sin(_SLANT) * lean)
        for direction in (side, _unit(side + flow), _unit(side - flow)):
            for behind in (1, -1):
                for beside in (-1, 0, 1):
                    offset = behind * sight + beside * np.cross(direction, sight)
                    yield Axis("revolute", direction, self.centre + self._reach * offset)

    def chains(self, axes: Sequence[Axis]) -> list[Chain]:
        """For each axis, the values that best explain the steps, one frame after another."""
        directions, origins = (
            np.array(part)[:, None] for part in zip(*((a.direction, a.origin) for a in axes), strict=True)
        )
        slides = np.array([axis.type == "prismatic" for axis in axes])[:, None]
        ways = np.where(slides[..., None], directions, np.cross(directions, self._middles - origins))
        ways -= self._blind * np.sum(ways * self._blind, axis=2, keepdims=True)
        weights = np.sum(ways**2, axis=2) + 1e-12
        amounts = np.sum(ways * self._chords, axis=2) / weights
        # A chord of a turn by q is 2 tan(q / 2) times its middle's velocity, however large q is.
        amounts = np.where(slides, amounts, 2 * np.arctan(amounts / 2))
        values = np.zeros((len(axes), len(self._roots)))
        for frame in range(1, len(self._roots)):
            own = self._to == frame
            reached = values[:, self._from[own]] + amounts[:, own]
            values[:, frame] = np.average(reached, 1, weights[:, own]) if own.any() else values[:, frame - 1]
        return [Chain(self._roots, (0,), (a,), v[:, None], True) for a, v in zip(axes, values, strict=True)]

    def _centred(self, direction: Array) -> Axis:
        """The line in a direction about which each point's path is most nearly a circle.

        By Taubin's fit, which unlike plain least squares does not curl a short arc up.
        """
        plane = np.linalg.svd(direction[None])[2][1:]
        ends = (self._ends - self.centre) @ plane.T
        scale = 2 * np.sqrt(np.mean(ends**2) * 2) + 1e-12
        terms = self._about_own_means(np.dstack([np.sum(ends**2, axis=2) / scale, ends]))
        bend, *normal = np.linalg.eigh(terms.T @ terms)[1][:, 0]
        radius = -scale / (2 * np.copysign(max(abs(bend), 1e-3), bend))
        return Axis("revolute", direction, self.centre + radius * (normal @ plane))

    def _about_own_means(self, ends: Array) -> Array:
        """(2, steps, k) values at the steps' ends as (2 × steps, k), less the mean over each one's point."""
        sums = np.stack([np.bincount(self._point, column) for column in ends.mean(axis=0).T], axis=1)
        return np.concatenate(ends - sums[self._point] / np.bincount(self._point)[self._point, None])


def _steps(bundle: Bundle) -> Array:
    """The sightings after which the same point is seen again, with depth both times if any have it."""
    again = bundle.point[:-1] == bundle.point[1:]
    ranged = again & bundle.ranged[:-1] & bundle.ranged[1:]
    return np.flatnonzero(ranged if ranged.any() else again)


def _carried_back(poses: Array, places: Points) -> Points:
    """Each of `places` in the frame of its own pose."""
    return np.asarray(np.einsum("nij,ni->nj", poses[:, :3, :3], places - poses[:, :3, 3]))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-30))
