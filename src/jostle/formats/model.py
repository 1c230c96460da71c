"""A jointed object as URDF and MJCF need it: upright, with a frame, a shape and a mass for each link."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from jostle.geometry.boxes import Box, fit_boxes, inertia
from jostle.geometry.transforms import apply, from_rotation_translation, inverse
from jostle.geometry.tree import Axis
from jostle.runtime.arrays import Array, Points, Transform
from jostle.runtime.errors import InputError

CAMERA_UP = (0.0, -1.0, 0.0)
"""In the frame of a camera that is held level."""

DENSITY = 500.0
"""In [kg / m³], as of wood or hollow plastic. A camera cannot weigh."""

_THINNEST = 0.015
"""Of a link, as a share of the object's size, and at least a millimetre: a camera sees only its surface."""

_LEAST_RANGE = 1e-4
"""In [rad] or [m]. MuJoCo refuses limits that are equal."""

_COLOURS = ((0.95, 0.8, 0.1), (0.1, 0.75, 0.9), (0.45, 0.8, 0.15), (0.9, 0.45, 0.75), (0.95, 0.55, 0.2))


@dataclass(frozen=True, eq=False)
class Mount:
    """The joint by which a part hangs on another."""

    name: str
    parent: str
    axis: Axis
    limits: tuple[float, float]
    """In [rad] or [m]."""


@dataclass(frozen=True, eq=False)
class Part:
    """One link. All parts share one frame, in which they stand with their joints at 0."""

    name: str
    points: Points
    """Spread over its surface."""
    mount: Mount | None = None


@dataclass(frozen=True, eq=False)
class ModelLink:
    """Its frame has the model's axes when all joints are at 0, and its origin is on its joint."""

    name: str
    mount: Mount | None
    """With the axis in this frame."""
    position: Array
    """In its parent's frame, or the model's."""
    boxes: Sequence[Box]
    colour: tuple[float, float, float]

    @property
    def inertial(self) -> tuple[float, Array, Array]:
        return inertia(self.boxes, DENSITY)


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    links: Sequence[ModelLink]
    """Each parent before its children."""
    T_model_source: Transform
    """From the frame of the parts. The model's z is up, and it stands on its origin."""


def build_model(name: str, parts: Sequence[Part], up: Array | Sequence[float] = CAMERA_UP) -> Model:
    """`parts` have each parent before its children, and `up` is in their frame."""
    if not parts or not all(len(part.points) and np.isfinite(part.points).all() for part in parts):
        raise InputError(f"There is no model to write: {name!r} needs a link, and points on every link.")
    everything = np.concatenate([part.points for part in parts])
    T = _upright(everything, np.asarray(up, float))
    thinnest = max(_THINNEST * float(np.ptp(apply(T, everything), axis=0).max()), 1e-3)
    names = dict(zip((part.name for part in parts), _distinct(part.name for part in parts), strict=True))
    joints = iter(_distinct(part.mount.name for part in parts if part.mount))
    origins: dict[str, Array] = {}
    links = []
    for number, part in enumerate(parts):
        mount, origin, position = part.mount, np.zeros(3), np.zeros(3)
        if mount is not None:
            origin = apply(T, mount.axis.origin[None])[0]
            position = origin - origins[mount.parent]
            axis = Axis(mount.axis.type, T[:3, :3] @ mount.axis.direction, np.zeros(3))
            low, high = mount.limits
            mount = Mount(next(joints), names[mount.parent], axis, (low, max(high, low + _LEAST_RANGE)))
        origins[part.name] = origin
        boxes = fit_boxes(apply(T, part.points) - origin, thinnest)
        links.append(ModelLink(names[part.name], mount, position, boxes, _COLOURS[number % len(_COLOURS)]))
    return Model(_printable(name), links, T)


def words(*values: float | Array) -> str:
    """Numbers as an XML attribute."""
    return " ".join(f"{value:.9g}" for value in np.hstack(values) + 0.0)


def write_xml(path: Path, root: ElementTree.Element) -> None:
    ElementTree.indent(root)
    path.write_bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n")


def _upright(points: Points, up: Array) -> Transform:
    """`T_model_source`. The model's x is as near to the source's as can be, so a camera looks along y."""
    z = up / np.linalg.norm(up)
    y = np.cross(z, (1, 0, 0) if abs(z[0]) < 0.95 else (0, 1, 0))
    y /= np.linalg.norm(y)
    axes = np.column_stack([np.cross(y, z), y, z])
    low, high = (points @ axes).min(axis=0), (points @ axes).max(axis=0)
    return inverse(from_rotation_translation(axes, axes @ [*(low + high)[:2] / 2, low[2]]))


def _printable(name: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return "".join(character if character.isprintable() else "_" for character in name) or "_"


def _distinct(names: Iterable[str]) -> list[str]:
    taken = ["world"]  # MuJoCo's own.
    for name in map(_printable, names):
        taken.append(next(n for n in chain([name], (f"{name}-{k}" for k in count(2))) if n not in taken))
    return taken[1:]
