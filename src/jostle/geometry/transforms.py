"""Rigid transforms as 4×4 matrices, or 3×3 in a plane. `T_a_b` maps points in frame b to frame a."""

import numpy as np

from jostle.runtime.arrays import Array, Points, Transform


def from_rotation_translation(rotation: Array, translation: Array) -> Transform:
    """The transform that turns by a 3×3 `rotation`, then shifts in [m]. Stacks of both give a stack."""
    d = np.shape(rotation)[-1]
    T = np.zeros((*np.shape(rotation)[:-2], d + 1, d + 1))
    T[..., :d, :d], T[..., :d, d], T[..., d, d] = rotation, translation, 1.0
    return T


def rotation_from_vector(vector: Array) -> Array:
    """The 3×3 rotation about `vector` by its length in [rad]."""
    x, y, z = vector
    cross = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
    turns = np.linalg.norm(vector) / (2 * np.pi)
    return np.asarray(np.eye(3) + np.sinc(2 * turns) * cross + np.sinc(turns) ** 2 / 2 * cross @ cross)


def apply(T_a_b: Transform, points_b: Points) -> Points:
    """The same points in frame a. A stack of transforms gives a stack of clouds."""
    d = T_a_b.shape[-1] - 1
    return np.asarray(points_b @ np.swapaxes(T_a_b[..., :d, :d], -1, -2) + T_a_b[..., None, :d, d])


def inverse(T_a_b: Transform) -> Transform:
    """`T_b_a`."""
    rotation = T_a_b[:3, :3].T
    return from_rotation_translation(rotation, -rotation @ T_a_b[:3, 3])


def rotation_angle(T: Transform) -> float:
    """How far a transform or a 3×3 rotation turns, from 0 to π [rad]."""
    rotation = T[:3, :3]
    # The arc cosine of the trace alone loses half of its digits near 0 and π.
    sine = np.linalg.norm(rotation - rotation.T) / 8**0.5
    return float(np.arctan2(sine, (np.trace(rotation) - 1) / 2))


def displacement(T: Transform, points: Points) -> float:
    """Median distance in [m] that `points` travel.

    The translation alone will not do: a body spinning in place far from the origin has a large one.
    """
    return float(np.median(np.linalg.norm(apply(T, points) - points, axis=1)))
