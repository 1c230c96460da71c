"""A jointed object on a table, filmed while its joints are worked, with the truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jostle.geometry.transforms import apply, from_rotation_translation, inverse
from jostle.geometry.tree import Axis, forward_kinematics
from jostle.runtime.arrays import Array, Transform
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame
from jostle.sensing.rig import Rig
from jostle.sim import shapes
from jostle.sim.jointed import Jointed, standing
from jostle.sim.mesh import Body
from jostle.sim.rendering import Light, Rendering, look_at, render
from jostle.sim.sensor import Sensor

_BASELINE = 0.063
"""Between the eyes in [m]."""

_CAMERA = Camera(640, 480, 525.0, 525.0, 319.5, 239.5)


@dataclass(frozen=True, eq=False)
class Film:
    """Each joint goes through its range in a stretch of its own, and the stretches overlap.

    With two frames, these are the states before and after. With an odd seed, the camera moves too.
    """

    thing: Jointed
    seed: int
    length: int = 40
    """In frames."""
    camera: Camera = _CAMERA
    sensor: Sensor = Sensor()  # noqa: RUF009 (frozen)

    def rgbd(self, number: int) -> Frame:
        rng, seen = np.random.default_rng([self.seed, number]), self._render(number)
        rgb = self.sensor.colour(seen.rgb, self.sensor.gain(rng), rng)
        return Frame(rgb, self.sensor.depth(seen.depth, rng), self.camera, number=number)

    def stereo(self, number: int) -> Frame:
        rng = np.random.default_rng([self.seed, number])
        gain = self.sensor.gain(rng)
        left, right = (self.sensor.colour(self._render(number, x).rgb, gain, rng) for x in (0.0, _BASELINE))
        rig = Rig.from_baseline(self.camera, _BASELINE)
        return Frame(left, None, self.camera, right=right, rig=rig, number=number)

    def labels(self, number: int) -> Array:
        """Each pixel's link, from 1; 0 for the table and beyond."""
        return np.array([0, 0, *(link + 1 for link, _ in self.thing.parts)])[self._render(number).labels]

    @cached_property
    def values(self) -> Array:
        """(frames, joints)"""
        count = len(self.thing.ranges)
        turns = np.random.default_rng(self.seed).permutation(count)
        span = 2 / (count + 1)
        done = np.clip((self._times[:, None] - turns * span / 2) / span, 0, 1)
        start, end = np.transpose(self.thing.ranges)
        return np.asarray(start + (end - start) * (1 - np.cos(np.pi * done)) / 2)

    @cached_property
    def axes(self) -> list[Axis]:
        """In the first frame's camera frame."""
        poses = self.poses(0)[self.thing.parents]
        return [
            Axis(axis.type, T[:3, :3] @ axis.direction, apply(T, axis.origin[None])[0])
            for axis, T in zip(self.thing.axes, poses, strict=True)
        ]

    def poses(self, number: int) -> Array:
        """(links, 4, 4) `T_camera_link`, with the links' frames as the object was built."""
        links = forward_kinematics(self.thing.parents, self.thing.axes, self.values[number])
        return np.asarray(inverse(self._eye(number)) @ self._base(number) @ links)

    @cached_property
    def _times(self) -> Array:
        return np.linspace(0, 1, self.length)

    @cached_property
    def _chance(self) -> Array:
        return np.random.default_rng([self.seed, 1 << 20]).uniform(-1, 1, 4)

    @cached_property
    def _table(self) -> Body:
        return Body(shapes.slab(1.6, 1.2, 0.03, shapes.wood(self.seed)), np.eye(4))

    def _base(self, number: int) -> Transform:
        time = self._times[number] * self.thing.carried
        return standing(0.45 * self._chance[0] - 0.4 * time, -0.05 * time, 0.03 * np.sin(4 * time))

    def _eye(self, number: int) -> Transform:
        height = max(float(apply(T, mesh.vertices)[:, 2].max()) for _, (mesh, T) in self.thing.parts)
        time = self._times[number] * (self.seed % 2)
        rise = (0.5 if height > 0.06 else 0.9) + 0.12 * self._chance[1] + 0.03 * np.sin(5 * time)
        around, far = 0.2 * time * np.sign(self._chance[2]), 0.68 + 0.05 * self._chance[3]
        target = np.array([0.01 * np.sin(7 * time), -0.02, height / 2])
        way = np.array([np.sin(around) * np.cos(rise), -np.cos(around) * np.cos(rise), np.sin(rise)])
        return look_at(target + far * way, target)

    def _render(self, number: int, to_the_right: float = 0.0) -> Rendering:
        bodies = [self._table, *self.thing.bodies(self.values[number], self._base(number))]
        eye = self._eye(number) @ from_rotation_translation(np.eye(3), np.array([to_the_right, 0, 0]))
        return render(bodies, self.camera, eye, Light())
