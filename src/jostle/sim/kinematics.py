"""Joint angles for a task, with a posture as the second task, in what freedom the first leaves."""

from collections.abc import Sequence
from functools import cache

import mujoco
import numpy as np

from jostle.runtime.arrays import Array

_DAMPING = 1e-4
"""Keeps steps small where the chain is stretched out."""

_POSTURE_GAIN = 0.1
_LONGEST_STEP = 0.4
"""In [rad]."""


class Chain:
    """Joints of a robot's own model of itself, in which there is no scene."""

    def __init__(self, robot: str, prefix: str) -> None:
        """The joints whose names start with `prefix`. The posture is the MJCF's first keyframe."""
        self.model = _model(robot)
        self.data = mujoco.MjData(self.model)
        names = [
            name for j in range(self.model.njnt) if (name := self.model.joint(j).name).startswith(prefix)
        ]
        self.joints = np.array([self.model.joint(name).id for name in names])
        self.servos = np.array([self.model.actuator(name).id for name in names])
        self.posture: Array = self.model.key_qpos[0, self.joints]
        self._low, self._high = self.model.jnt_range[self.joints].T
        self._jacobian = np.zeros((6, self.model.nv))

    def place(self, angles: Array) -> None:
        self.data.qpos[self.joints] = angles
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)

    def site(self, number: int) -> tuple[Array, Array, Array]:
        """As last placed: its position, its 3×3 rotation, and their 6×n Jacobian in the world's axes."""
        mujoco.mj_jacSite(self.model, self.data, self._jacobian[:3], self._jacobian[3:], number)
        rotation = self.data.site_xmat[number].reshape(3, 3)
        return self.data.site_xpos[number], rotation, self._jacobian[:, self.joints]

    def improved(self, angles: Array, error: Sequence[float] | Array, jacobian: Array) -> Array:
        """One step of damped least squares against `error`."""
        relax = _POSTURE_GAIN * (self.posture - angles)
        gram = jacobian @ jacobian.T
        gram.flat[:: len(gram) + 1] += _DAMPING
        step = relax + np.linalg.solve(gram, error - jacobian @ relax) @ jacobian
        step *= _LONGEST_STEP / max(np.abs(step).max(), _LONGEST_STEP)
        return np.asarray(np.minimum(np.maximum(angles + step, self._low), self._high))


@cache
def _model(robot: str) -> mujoco.MjModel:
    return mujoco.MjModel.from_xml_string(robot)
