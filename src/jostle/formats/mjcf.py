"""A model as one file of MuJoCo's MJCF."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from jostle.formats.model import Model, ModelLink, words, write_xml

_TYPES = {"revolute": "hinge", "prismatic": "slide"}

_GEOM = {"type": "box", "contype": "0", "conaffinity": "1"}
"""Links overlap at their joints. So they collide with other things, but not with each other."""


def write_mjcf(path: Path, model: Model) -> None:
    """Roots are fixed to the world, so `qpos` holds the joints' values and nothing else."""
    document = Element("mujoco", model=model.name)
    SubElement(document, "compiler", angle="radian")
    world, bodies = SubElement(document, "worldbody"), {}
    for link in model.links:
        bodies[link.name] = _body(link)
        (bodies[link.mount.parent] if link.mount else world).append(bodies[link.name])
    write_xml(path, document)


def _body(link: ModelLink) -> Element:
    body = Element("body", name=link.name, pos=words(link.position))
    mass, centre, tensor = link.inertial
    full = words(tensor[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]])
    SubElement(body, "inertial", pos=words(centre), mass=words(mass), fullinertia=full)
    if mount := link.mount:
        axis, limits = words(mount.axis.direction), words(*mount.limits)
        SubElement(body, "joint", name=mount.name, type=_TYPES[mount.axis.type], axis=axis, range=limits)
    for box in link.boxes:
        place = {"pos": words(box.pose[:3, 3]), "xyaxes": words(box.pose[:3, 0], box.pose[:3, 1])}
        SubElement(body, "geom", _GEOM | place, size=words(box.sides / 2), rgba=words(*link.colour, 1))
    return body
