"""The second eye of a stereo camera."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from jostle.geometry.transforms import from_rotation_translation, rotation_angle
from jostle.runtime.arrays import Transform
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera

BASELINES_M = (0.001, 3.0)
"""From an endoscope to a lorry. A larger number is in centimetres or millimetres."""

_MAX_TURN = math.radians(60)
"""Between the eyes, and of the line between them out of the picture's plane. Beyond, rows do not align."""


@dataclass(frozen=True, eq=False)
class Rig:
    """The right eye, and where it is. Eyes that move have another rig for each frame."""

    right: Camera
    T_left_right: Transform

    def __post_init__(self) -> None:
        T = np.array(self.T_left_right, np.float64)
        if T.shape != (4, 4) or not np.isfinite(T).all():
            raise InputError(f"Expected T_left_right as a finite 4×4 matrix, but got {T.tolist()}.")
        if not np.allclose(T[:3, :3] @ T[:3, :3].T, np.eye(3), atol=5e-3) or np.linalg.det(T[:3, :3]) < 0:
            raise InputError("The upper left 3×3 of T_left_right is not a rotation.")
        u, _, vt = np.linalg.svd(T[:3, :3])  # Rounded values would bend the rows.
        object.__setattr__(self, "T_left_right", from_rotation_translation(u @ vt, T[:3, 3]))
        check_baseline(self.baseline_m)
        if max(rotation_angle(T), math.asin(abs(T[2, 3]) / self.baseline_m)) > _MAX_TURN:
            raise InputError(
                "By T_left_right, the eyes do not look the same way from side by side. "
                "Give it in optical frames: x right, y down, z forward."
            )

    @classmethod
    def from_baseline(cls, right: Camera, baseline_m: float) -> Rig:
        """Of rectified pictures: the right eye is that far along the left one's x axis."""
        check_baseline(baseline_m)
        return cls(right, from_rotation_translation(np.eye(3), np.array([baseline_m, 0, 0])))

    @property
    def baseline_m(self) -> float:
        return math.hypot(*self.T_left_right[:3, 3])


def check_baseline(baseline_m: float) -> None:
    if not BASELINES_M[0] <= baseline_m <= BASELINES_M[1]:
        raise InputError(
            f"A baseline of {baseline_m:g} m is impossible. Give the distance between the eyes in metres, "
            f"from {BASELINES_M[0]:g} to {BASELINES_M[1]:g}, such as 0.063."
        )
