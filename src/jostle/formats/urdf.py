"""A model as one URDF file."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from jostle.formats.model import Model, ModelLink, words, write_xml
from jostle.geometry.boxes import Box
from jostle.geometry.transforms import from_rotation_translation
from jostle.runtime.arrays import Array

_EFFORT, _VELOCITY = "100", "10"
"""URDF demands both, and neither can be seen. These are high enough to hold nothing back."""


def write_urdf(path: Path, model: Model) -> None:
    """URDF has one root, so links that hang on no joint are fixed to the first."""
    robot = Element("robot", name=model.name)
    # Or else MuJoCo would melt the root into its world, and drop the colours.
    SubElement(SubElement(robot, "mujoco"), "compiler", fusestatic="false", discardvisual="false")
    for link in model.links:
        robot.append(_link(link, _solid(link, model)))
    for link in model.links[1:]:
        robot.append(_joint(link, model.links[0].name))
    write_xml(path, robot)


def _solid(link: ModelLink, model: Model) -> list[Box]:
    """The boxes that collide. MuJoCo lets a fixed root collide with its children, which would jam a joint."""
    swept = [
        Box(from_rotation_translation(np.eye(3), child.position) @ T @ box.pose, box.sides)
        for child in model.links
        if link.mount is None and child.mount and child.mount.parent == link.name
        for T in child.mount.axis.motion(np.array([0, *np.linspace(*child.mount.limits, 7)]))
        for box in child.boxes
    ]
    return [box for box in link.boxes if all(map(box.clears, swept))]


def _link(link: ModelLink, solid: Sequence[Box]) -> Element:
    element = Element("link", name=link.name)
    mass, centre, tensor = link.inertial
    inertial = SubElement(element, "inertial")
    SubElement(inertial, "origin", xyz=words(centre), rpy="0 0 0")
    SubElement(inertial, "mass", value=words(mass))
    entries = {f"i{'xyz'[a]}{'xyz'[b]}": words(tensor[a, b]) for a in range(3) for b in range(a, 3)}
    SubElement(inertial, "inertia", entries)
    for tag, boxes in (("visual", link.boxes), ("collision", solid)):
        for box in boxes:
            shape = SubElement(element, tag)
            SubElement(shape, "origin", xyz=words(box.pose[:3, 3]), rpy=words(*_roll_pitch_yaw(box.pose)))
            SubElement(SubElement(shape, "geometry"), "box", size=words(box.sides))
            if tag == "visual":
                SubElement(
                    SubElement(shape, "material", name=link.name), "color", rgba=words(*link.colour, 1)
                )
    return element


def _joint(link: ModelLink, root: str) -> Element:
    mount = link.mount
    name, kind = (mount.name, mount.axis.type) if mount else (f"{link.name} (no joint)", "fixed")
    element = Element("joint", name=name, type=kind)
    SubElement(element, "parent", link=mount.parent if mount else root)
    SubElement(element, "child", link=link.name)
    SubElement(element, "origin", xyz=words(link.position), rpy="0 0 0")
    if mount:
        SubElement(element, "axis", xyz=words(mount.axis.direction))
        lower, upper = map(words, mount.limits)
        SubElement(element, "limit", lower=lower, upper=upper, effort=_EFFORT, velocity=_VELOCITY)
    return element


def _roll_pitch_yaw(R: Array) -> tuple[float, float, float]:
    """About the fixed x, y and z. The roll makes up for the yaw, which is arbitrary at a pitch of 90°."""
    yaw = np.arctan2(R[1, 0], R[0, 0])
    cos, sin = np.cos(yaw), np.sin(yaw)
    roll = np.arctan2(sin * R[0, 2] - cos * R[1, 2], cos * R[1, 1] - sin * R[0, 1])
    return roll, np.arctan2(-R[2, 0], np.hypot(R[0, 0], R[1, 0])), yaw
