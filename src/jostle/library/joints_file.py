"""An object's links and joints as JSON text, in a library and in an export."""

import json
from dataclasses import asdict, replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from jostle.articulation.results import Articulation, Joint, Link
from jostle.formats.camera_file import CameraFile
from jostle.formats.documents import Document, RigidRows, parse
from jostle.geometry.tree import JointType

_EXAMPLE = "the links.json that `jostle library export` writes"

_Vector = tuple[float, float, float]


class _Link(Document):
    name: str
    points: Annotated[list[_Vector], Field(min_length=1)]
    poses: list[RigidRows]


class _Joint(Document):
    type: JointType
    parent: str
    child: str
    axis: _Vector
    origin: _Vector
    values: Annotated[list[float], Field(min_length=1)]
    sure: bool
    axis_std: float
    origin_std: float
    length: float


class _File(Document):
    links: list[_Link]
    joints: list[_Joint]
    frames: tuple[int, ...]
    camera: CameraFile | None
    metric: bool
    up: _Vector

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        places = {link.name: place for place, link in enumerate(self.links)}
        if not all(0 <= places.get(j.parent, -1) < places.get(j.child, -1) for j in self.joints):
            raise ValueError("each joint must join two of the links, the parent listed first")
        return self


def joints_text(found: Articulation) -> str:
    links = [replace(link, points=link.points.round(5)) for link in found.links]
    facts = asdict(replace(found, links=tuple(links))) | {"camera": found.camera and found.camera.as_json()}
    return json.dumps(facts, default=lambda array: array.tolist(), ensure_ascii=False)


def parse_joints(text: str, where: str) -> Articulation:
    """An error starts with `where`."""
    file = parse(_File, text, where, _EXAMPLE)
    links = (Link(link.name, np.array(link.points), np.array(link.poses)) for link in file.links)
    arrays = "axis", "origin", "values"
    joints = (Joint(**{k: np.array(v) if k in arrays else v for k, v in joint}) for joint in file.joints)  # type: ignore[arg-type]
    camera = file.camera.as_camera() if file.camera else None
    return Articulation(tuple(links), tuple(joints), file.frames, camera, file.metric, up=file.up)
