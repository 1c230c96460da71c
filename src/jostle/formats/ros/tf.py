"""The tree of coordinate frames that TF messages describe."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from jostle.formats.trajectory import Sample, Trajectory
from jostle.geometry.transforms import inverse
from jostle.runtime.arrays import Transform

_FIXED = re.compile(r"(.*[/_])?(world|map|odom|earth)([/_].*)?", re.IGNORECASE)
"""The names of frames that do not move with the robot."""


def seconds(header: Any) -> float:
    return float(header.stamp.sec + header.stamp.nanosec / 1e9)


def frame_of(header: Any) -> str:
    """ROS 1 allowed a slash in front."""
    return str(header.frame_id).lstrip("/")


def sample_of(transform: Any, time: float = 0.0) -> Sample:
    shift, turn = transform.translation, transform.rotation
    return Sample(time, (shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w))


class FrameTree:
    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._static: dict[str, Sample] = {}
        self._moving: defaultdict[str, Trajectory] = defaultdict(Trajectory)

    def add(self, message: Any, static: bool) -> None:
        for link in message.transforms:
            child, sample = link.child_frame_id.lstrip("/"), sample_of(link.transform, seconds(link.header))
            self._parents[child] = frame_of(link.header)
            if not static:
                self._moving[child].add(sample)
            elif sample.is_pose:
                self._static[child] = sample

    def forget_before(self, time: float) -> None:
        for trajectory in self._moving.values():
            trajectory.forget_before(time)

    @property
    def frames(self) -> list[str]:
        return sorted({*self._parents, *self._parents.values()})

    def world_of(self, camera: str) -> str | None:
        """The root above `camera`, unless that may be carried around with it.

        A driver publishes the camera's own frames, under a root such as `camera_link`, wherever it is held.
        """
        *links, root = self._ancestry(camera)
        own = re.split("[/_]", root)[0] == re.split("[/_]", camera)[0] and "base" not in root
        jointed = any(link not in self._static for link in links)
        return root if links and (_FIXED.fullmatch(root) or (jointed and not own)) else None

    def between(self, target: str, source: str, time: float) -> Transform | None:
        """`T_target_source`, or None if nothing links the two at that time."""
        up, down = self._ancestry(source), self._ancestry(target)
        if (fork := next((frame for frame in up if frame in down), None)) is None:
            return None
        T_fork_source, T_fork_target = (self._along(way[: way.index(fork)], time) for way in (up, down))
        if T_fork_source is None or T_fork_target is None:
            return None
        return inverse(T_fork_target) @ T_fork_source

    def are_linked(self, frame: str, other: str) -> bool:
        return self._ancestry(frame)[-1] == self._ancestry(other)[-1]

    def _ancestry(self, frame: str) -> list[str]:
        """From `frame` to its root. Two publishers may have made a loop."""
        line = {frame: None}
        while (frame := self._parents.get(frame, frame)) not in line:
            line[frame] = None
        return list(line)

    def _along(self, links: list[str], time: float) -> Transform | None:
        T = np.eye(4)
        for link in links:
            step = self._static[link].as_transform() if link in self._static else self._moving[link].at(time)
            if step is None:
                return None
            T = step @ T
        return T
