"""An object's links and joints as JSON text, in a library and in an export."""

import json
import math
from dataclasses import asdict, replace
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from jostle.articulation.results import Articulation, Joint, Link
from jostle.formats.camera_file import CameraFile
from jostle.formats.documents import Document, RigidRows, parse
from jostle.geometry.tree import JointType

_EXAMPLE = "the links.json that `jostle library export` writes"

_Vector = tuple[float, float, float]


def _unit(vector: _Vector) -> _Vector:
    if abs(math.hypot(*vector) - 1) > 0.01:
        raise ValueError("expected a vector of length 1")
    return vector


_Direction = Annotated[_Vector, AfterValidator(_unit)]


class _Link(Document):
    name: str
    points: list[_Vector]
    """None on a base that was not seen, such as the frame of a door."""
    poses: list[RigidRows]


class _Joint(Document):
    type: JointType
    parent: str
    child: str
    axis: _Direction
    origin: _Vector
    values: Annotated[list[float], Field(min_length=1)]
    sure: bool
    axis_std: float
    origin_std: float
    length: float


class _File(Document):
    links: list[_Link]
    joints: Annotated[list[_Joint], Field(min_length=1)]
    frames: tuple[int, ...]
    camera: CameraFile | None
    metric: bool
    up: _Direction

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        places = {link.name: place for place, link in enumerate(self.links)}
        if not all(0 <= places.get(j.parent, -1) < places.get(j.child, -1) for j in self.joints):
            raise ValueError("each joint must join two of the links, the parent listed first")
        children = {joint.child for joint in self.joints}
        if len(places) < len(self.links) or len(children) < len(self.joints):
            raise ValueError("each link must have a name of its own, and one parent at most")
        if not all(self.links[places[child]].points for child in children):
            raise ValueError("each link that has a parent must have points")
        counts = {*(len(link.poses) for link in self.links), *(len(joint.values) for joint in self.joints)}
        if counts != {len(self.frames)}:
            raise ValueError("each link must have a pose, and each joint a value, for each of the frames")
        return self


def joints_text(found: Articulation) -> str:
    links = [replace(link, points=link.points.round(5)) for link in found.links]
    facts = asdict(replace(found, links=tuple(links))) | {"camera": found.camera and found.camera.as_json()}
    return json.dumps(facts, default=lambda array: array.tolist(), ensure_ascii=False)


def parse_joints(text: str, where: str) -> Articulation:
    """An error starts with `where`."""
    file = parse(_File, text, where, _EXAMPLE)
    links = (Link(link.name, np.reshape(link.points, (-1, 3)), np.array(link.poses)) for link in file.links)
    arrays = "axis", "origin", "values"
    joints = (Joint(**{k: np.array(v) if k in arrays else v for k, v in joint}) for joint in file.joints)  # type: ignore[arg-type]
    camera = file.camera.as_camera() if file.camera else None
    return Articulation(tuple(links), tuple(joints), file.frames, camera, file.metric, up=file.up)
