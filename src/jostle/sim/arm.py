"""A simulated arm whose hand points down, with a force sensor in its wrist."""

from functools import cache

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from jostle.runtime.arrays import Array, Points
from jostle.sim.kinematics import Chain
from jostle.sim.world import World

_FORCE_NOISE_N = 0.1

_GRID = (np.linspace(-0.54, 0.54, 13), np.linspace(-0.48, 0.42, 11), np.linspace(-0.02, 0.46, 4))
"""The x, y and z of the reachability map, in [m]."""

_REACHED_M = 0.002


class Wrist:
    def __init__(self, world: World, name: str) -> None:
        self._world, self._sensor, self._site = world, world.data.sensor(name), world.data.site(name)

    def read(self) -> Array:
        """MuJoCo gives the force of the arm on the hand, in the site's axes."""
        force = -self._site.xmat.reshape(3, 3) @ self._sensor.data
        return np.asarray(force + self._world.rng.normal(0, _FORCE_NOISE_N, 3))


class SimulatedArm:
    """The MJCF has joints `NAME ...`, a site `NAME tip` with z up the hand, and a sensor `NAME wrist`."""

    period = 0.02

    def __init__(self, world: World, name: str, home: tuple[float, float, float], radius: float) -> None:
        self.home, self.radius, self.force = np.array(home), radius, Wrist(world, f"{name} wrist")
        self._world, self._name, self._tip = world, name, world.data.site(f"{name} tip")
        self._hand = _Hand(world.robot, name)
        self._angles = self._hand.reach(self.home, self._hand.posture, 60)
        world.pose(self._hand, self._angles)

    def position(self) -> Array:
        return np.array(self._tip.xpos)

    def move(self, point: Array) -> None:
        self._angles = self._hand.reach(point, self._angles, 1)
        self._world.data.ctrl[self._hand.servos] = self._angles
        self._world.advance(self.period)

    def stop(self) -> None:
        self._angles = self._world.data.qpos[self._hand.joints]
        self._world.data.ctrl[self._hand.servos] = self._angles

    def reachability(self, points: Points) -> Array:
        return np.asarray(_reachability_map(self._world.robot, self._name)(points).clip(0, 1))


class _Hand(Chain):
    def __init__(self, robot: str, name: str) -> None:
        super().__init__(robot, f"{name} ")
        self._tip = self.model.site(f"{name} tip").id

    def task(self, point: Array, angles: Array) -> tuple[Array, Array]:
        """Three errors of position and two of tilt, and their Jacobian. The hand's spin is free."""
        self.place(angles)
        position, rotation, jacobian = self.site(self._tip)
        return np.array([*(point - position), rotation[1, 2], -rotation[0, 2]]), jacobian[:5]

    def reach(self, point: Array, angles: Array, steps: int) -> Array:
        for _ in range(steps):
            angles = self.improved(angles, *self.task(point, angles))
        return angles


@cache
def _reachability_map(robot: str, name: str) -> RegularGridInterpolator:
    """Manipulability where the hand arrives. Elsewhere it is negative, so that blending finds the border."""
    hand, cells = _Hand(robot, name), np.stack(np.meshgrid(*_GRID, indexing="ij"), axis=-1)
    ease, miss = np.zeros((2, *cells.shape[:3]))
    for index in np.ndindex(ease.shape):
        error, jacobian = hand.task(cells[index], hand.reach(cells[index], hand.posture, 8))
        ease[index], miss[index] = abs(np.linalg.det(jacobian @ jacobian.T)) ** 0.5, np.linalg.norm(error)
    values = np.where(miss < _REACHED_M, ease / ease.max(), -0.5 - 10 * miss)
    return RegularGridInterpolator(_GRID, values, bounds_error=False, fill_value=0.0)
