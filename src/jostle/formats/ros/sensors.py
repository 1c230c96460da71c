"""What a bag tells of its cameras."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
from pydantic import PositiveFloat

from jostle.formats.calibration import Calibration, DepthSensor, units_per_metre
from jostle.formats.documents import Document, validated
from jostle.formats.eyes import Eye, ros_pair
from jostle.formats.ros.storage import Log
from jostle.formats.ros.tf import FrameTree, sample_of
from jostle.formats.ros.topics import NONE, Choice, Feed, info_topic
from jostle.geometry.transforms import inverse
from jostle.runtime.arrays import Transform
from jostle.runtime.errors import InputError, blaming, warn
from jostle.sensing.camera import Camera


class _Units(Document):
    data: PositiveFloat


class Sensors:
    """Each is described by its first `camera_info`. The user's calibration takes the place of those."""

    def __init__(self, log: Log, choice: Choice, given: Calibration | None, baseline_m: float | None) -> None:
        self._path, self._choice = log.path, choice
        partner = choice.depth or choice.right
        with blaming(log.path):
            eye, other = _eye(log, choice.colour), _eye(log, partner) if partner else None
            source = f"the camera_info of {choice.colour.name}"
            own = None if eye is None else eye.as_calibration(source)
            if eye is not None and other is not None and choice.right:
                own = ros_pair(eye, other, source)
            self._depth_camera = other.intrinsics() if other is not None and choice.depth else None
        self._colour_camera = known.intrinsics if (known := own or given) else None
        self.calibration = given if own is None else own.overridden_by(given)
        self._recorded = _sdk_transform(log, choice.colour, partner) if partner else None
        if self.calibration is not None:
            self.calibration = replace(
                self.calibration,
                baseline_m=baseline_m or self.calibration.baseline_m,
                depth_units_per_m=self.calibration.depth_units_per_m or _sdk_units(log, choice.depth),
            )

    @property
    def has_right_eye(self) -> bool:
        """Whether enough is known of it to match the two."""
        return self.calibration is not None and (self.calibration.is_stereo or self._recorded is not None)

    def at(self, time: float, tree: FrameTree) -> Calibration | None:
        """With the place of the second sensor, which TF may tell."""
        calibration, (colour, depth, right) = self.calibration, self._choice
        if calibration is None or (partner := depth or right) is None:
            return calibration
        T = self._recorded if self._recorded is not None else tree.between(colour.frame, partner.frame, time)
        if depth is not None:
            return calibration if calibration.depth else replace(calibration, depth=self._sensor(depth, T))
        if calibration.T_left_right is None and T is not None and T[:3, 3].any():
            return replace(calibration, T_left_right=T)
        return calibration

    def _sensor(self, depth: Feed, T_camera_depth: Transform | None) -> DepthSensor | None:
        """None if the depth is registered already."""
        camera, own = self._depth_camera, self._colour_camera
        if re.search("aligned|registered|to_(rgb|color)", depth.name) and "color_to" not in depth.name:
            return None
        at_one_place = T_camera_depth is not None and np.allclose(T_camera_depth, np.eye(4), atol=1e-5)
        if (at_one_place and camera is None) or (
            _alike(camera, own) and (at_one_place or T_camera_depth is None)
        ):
            return None
        if camera is None and T_camera_depth is None:
            warn(f"{self._path} has no camera_info or TF for {depth.name}, so it is taken to be registered.")
            return None
        if isinstance(camera, Camera) and T_camera_depth is not None:
            return DepthSensor(camera, T_camera_depth)
        lacking = (
            f"TF from {depth.frame!r} to {self._choice.colour.frame!r}" if camera else "camera_info for it"
        )
        raise InputError(
            f"{self._path} has {depth.name} from a second sensor, but no {lacking}. Describe it as "
            f'"depth_camera" in a camera.json for --camera, or give --depth {NONE}.'
        )


def _eye(log: Log, feed: Feed) -> Eye | None:
    """None for a camera that was never calibrated, whose matrix ROS fills with zeros."""
    topic = info_topic(log, feed)
    info = None if topic is None else log.first(topic)
    if info is None:
        return None
    fields = {name.lower(): np.asarray(value).tolist() for name, value in vars(info).items()}
    if not any(fields["k"]):
        return None
    if (roi := info.roi).width and roi.height:
        fields |= {"width": roi.width, "height": roi.height}
        for name, columns in (("k", 3), ("p", 4)):
            if any(fields[name]):
                fields[name][2] -= roi.x_offset
                fields[name][columns + 2] -= roi.y_offset
    eye = validated(Eye, fields, f"{topic}", "Give a calibration with --camera.")
    return eye.rectified() if re.search("[/_]rect", feed.name) else eye


def _alike(camera: object, other: object) -> bool:
    if not isinstance(camera, Camera) or not isinstance(other, Camera):
        return False
    return np.allclose(camera.resized(other.width, other.height).matrix, other.matrix, rtol=0, atol=0.6)


def _sdk_transform(log: Log, colour: Feed, partner: Feed) -> Transform | None:
    """A ROS 1 bag of RealSense's SDK has no TF, but the transform to each stream from one of them."""
    names = [topic.name for topic in log.topics.values() if topic.type == "geometry_msgs/msg/Transform"]
    found = [
        sample_of(fields)
        for feed in (colour, partner)
        for name in names
        if name.startswith(feed.name.removesuffix("image/data") + "tf/") and (fields := log.first(name))
    ]
    if len(found) != 2 or not all(sample.is_pose for sample in found):
        return None
    return found[0].as_transform() @ inverse(found[1].as_transform())


def _sdk_units(log: Log, depth: Feed | None) -> float | None:
    """RealSense's SDK keeps them among a sensor's options: as a number in ROS 1, and as text in ROS 2."""
    sensor = depth.base.rsplit("/", 3)[0] if depth else ""
    for name in (f"{sensor}/option/Depth{gap}Units/value" for gap in " _"):
        if name in log.topics and (fields := log.first(name)):
            return units_per_metre(
                validated(_Units, vars(fields), f"{log.path}:{name}", "Copy it again.").data
            )
    return None
