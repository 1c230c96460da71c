"""Links and joints, as users get them. Everything stands in the first frame's camera frame."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from jostle.articulation.shapes import base_points, longest_side, without_strays
from jostle.formats.mjcf import write_mjcf
from jostle.formats.model import CAMERA_UP, Model, Mount, Part, build_model
from jostle.formats.urdf import write_urdf
from jostle.geometry.transforms import apply
from jostle.geometry.tree import Axis, JointType
from jostle.runtime.arrays import Array, Points, Transform
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera

_NEAREST = 1e-3
"""Depth in [m] in front of which a point is drawn, as one behind the camera has no pixel."""


@dataclass(frozen=True, eq=False)
class Link:
    """One rigid part."""

    name: str
    points: Points
    """Points on it, where they are in the first frame."""
    poses: Array
    """(frames, 4, 4) `T_camera_link`, which carries `points` to each frame. The first is the identity."""
    bodies: tuple[int, ...] = ()
    """Which of the bodies that were given to the fitter it is made of."""


@dataclass(frozen=True, eq=False)
class Joint:
    """How a child link moves on its parent."""

    type: JointType
    parent: str
    child: str
    axis: Array
    """(3,) of unit length. Values grow along it, or about it by the right-hand rule."""
    origin: Array
    """(3,) the pivot in [m]: the point of the axis that is nearest to where the links meet."""
    values: Array
    """One a frame, in [rad] or [m]. The first is 0."""
    sure: bool = True
    """False where the motion is too small to tell the joint's type or place."""
    axis_std: float = 0.0
    """Standard deviation of the axis's direction in [rad]."""
    origin_std: float = 0.0
    """Standard deviation of a hinge's place, across its axis, in [m]."""
    length: float = 0.1
    """How much of the axis runs along the links, in [m]. `axis_line_px` shows that much."""

    @property
    def name(self) -> str:
        return f"{self.parent}_{self.child}"

    @property
    def line(self) -> Axis:
        return Axis(self.type, self.axis, self.origin)

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest value seen."""
        return float(self.values.min()), float(self.values.max())


@dataclass(frozen=True, eq=False)
class Articulation:
    """Links, and the joints between them. A link that is no joint's child is a root, and moves freely."""

    links: tuple[Link, ...]
    """Each parent before its children."""
    joints: tuple[Joint, ...]
    """In the order of their children."""
    frames: tuple[int, ...]
    """The frames' numbers in the input."""
    camera: Camera | None = None
    """Of the user's pictures, guessed if they had no calibration. None where there were only 3-D points."""
    metric: bool = False
    """Whether lengths are in metres. If not, the object is about 1 from the camera."""
    reason: str | None = None
    """Why there are no joints, if there are none."""
    up: tuple[float, float, float] = CAMERA_UP
    """Which way is up, as the first frame's pose or its table tells. Failing those, up in the picture."""

    def link(self, name: str) -> Link:
        for link in self.links:
            if link.name == name:
                return link
        raise InputError(f"No link is named {name!r}. There are {[link.name for link in self.links]}.")

    def posed(self, values: Mapping[str, float]) -> dict[str, Transform]:
        """Each link's `T_root_link` with the joints, by name, at `values`. Those left out are at 0."""
        names = [joint.name for joint in self.joints]
        if unknown := sorted(set(values) - set(names)):
            raise InputError(f"No joint is named {unknown[0]!r}. There are {names}.")
        poses = {link.name: np.eye(4) for link in self.links}
        for joint in self.joints:
            poses[joint.child] = poses[joint.parent] @ joint.line.motion(values.get(joint.name, 0.0))
        return poses

    def pivot_px(self, joint: Joint) -> Array:
        """(frames, 2) where the joint's origin appears."""
        return self._pixels(joint, joint.origin[None])[:, 0]

    def axis_line_px(self, joint: Joint) -> Array:
        """(frames, 2, 2) two pixels on the joint's axis, in the axis's direction."""
        return self._pixels(joint, joint.origin + np.outer([-0.5, 0.5], joint.length * joint.axis))

    def sized(self, size: float) -> Articulation:
        """To scale, given the object's longest side in the first frame in [m]. A metric one stays as it is.

        It is measured on the model, so the room that a still base takes in does not count.
        """
        if not (np.isfinite(size) and size > 0):
            raise InputError(f"The size must be a positive number of metres, but got {size}.")
        if self.metric or not self.joints:
            return self
        return self.scaled(size / longest_side(np.concatenate([*self.shapes().values()])))

    def scaled(self, factor: float) -> Articulation:
        """With every length multiplied by `factor`, which makes it metric. Pixels stay where they are."""
        stretch = np.ones((4, 4))
        stretch[:3, 3] = factor
        links = [replace(x, points=x.points * factor, poses=x.poses * stretch) for x in self.links]
        joints = [
            replace(
                joint,
                origin=joint.origin * factor,
                values=joint.values * (factor if joint.type == "prismatic" else 1.0),
                origin_std=joint.origin_std * factor,
                length=joint.length * factor,
            )
            for joint in self.joints
        ]
        return replace(self, links=tuple(links), joints=tuple(joints), metric=True)

    def shapes(self) -> dict[str, Points]:
        """The points that the model is made of, by link. If there are joints, only links on one count."""
        if not self.joints:
            return {link.name: without_strays(link.points) for link in self.links if len(link.points)}
        shapes = {joint.child: without_strays(self.link(joint.child).points) for joint in self.joints}
        moving = np.concatenate([*shapes.values()])
        for root in {joint.parent for joint in self.joints} - set(shapes):
            pivots = np.array([joint.origin for joint in self.joints if joint.parent == root])
            shapes[root] = base_points(self.link(root).points, moving, pivots, np.array(self.up))
        return {link.name: shapes[link.name] for link in self.links if link.name in shapes}

    def as_model(self, name: str = "object") -> Model:
        """Upright, with boxes for the links' shapes and the ranges seen for limits."""
        mounts = {j.child: Mount(j.name, j.parent, j.line, j.range) for j in self.joints}
        parts = [Part(link, points, mounts.get(link)) for link, points in self.shapes().items()]
        return build_model(name, parts, self.up)

    def write_urdf(self, path: str | os.PathLike[str], name: str = "object") -> None:
        """One file, with z up. With all joints at 0 it shows the first frame."""
        write_urdf(Path(path), self.as_model(name))

    def write_mjcf(self, path: str | os.PathLike[str], name: str = "object") -> None:
        """The same model in MuJoCo's own format."""
        write_mjcf(Path(path), self.as_model(name))

    def as_json(self) -> dict[str, Any]:
        """The document that `jostle joints --json` prints."""
        return {
            "metric": self.metric,
            "frames": list(self.frames),
            "links": [{"name": link.name} for link in self.links],
            "joints": [self._joint_json(joint) for joint in self.joints],
            "reason": self.reason,
        }

    def _joint_json(self, joint: Joint) -> dict[str, Any]:
        def by_frame(pixels: Array) -> dict[str, Any]:
            return dict(zip(map(str, self.frames), pixels.round(2).tolist(), strict=True))

        return {
            "name": joint.name,
            "type": joint.type,
            "parent": joint.parent,
            "child": joint.child,
            "sure": bool(joint.sure),
            "axis": joint.axis.round(6).tolist(),
            "origin": joint.origin.round(6).tolist(),
            "axis_std": round(float(joint.axis_std), 6),
            "origin_std": round(float(joint.origin_std), 6),
            "range": [round(value, 6) for value in joint.range],
            "values": joint.values.round(6).tolist(),
            "pivot_px": by_frame(self.pivot_px(joint)) if self.camera else None,
            "axis_line_px": by_frame(self.axis_line_px(joint)) if self.camera else None,
        }

    def _pixels(self, joint: Joint, points: Points) -> Array:
        if self.camera is None:
            raise InputError("These joints were fitted to 3-D points with no camera, so they have no pixels.")
        seen = apply(self.link(joint.parent).poses, points)
        seen[..., 2] = np.maximum(seen[..., 2], _NEAREST)
        return self.camera.project(seen.reshape(-1, 3)).reshape(len(seen), -1, 2)
