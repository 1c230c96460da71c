"""Scoring links and joints against a simulated film's truth."""

import numpy as np

from jostle.geometry.transforms import apply, inverse


def true_link(film, points):
    """The link that most of `points`, in the first frame, lie on. None for the table of a carried one."""
    poses, on = film.poses(0), np.full(len(points), -1 if film.thing.carried else 0)
    nearest = np.full(len(points), 0.01)
    for link, (mesh, T_link_box) in film.thing.parts:
        local = apply(inverse(poses[link] @ T_link_box), points)
        beyond = np.maximum(mesh.vertices.min(axis=0) - local, local - mesh.vertices.max(axis=0))
        distance = np.abs(beyond.max(axis=1))
        on[distance < nearest] = link
        nearest = np.minimum(nearest, distance)
    most = int(np.bincount(on + 1).argmax()) - 1
    return None if most < 0 else most


def score(film, found):
    """Whether the tree is right, and the errors of each true joint.

    A right tree has each true joint once, of its type, between its links and sure, and no other joint.
    A hinge's place is the distance from the true pivot to the axis found.
    """
    links = {link.name: true_link(film, link.points) for link in found.links if len(link.points)}
    by_pair = {(frozenset((links.get(j.parent), links.get(j.child))), j.type): j for j in found.joints}
    degrees, millimetres, sigmas, sure = [], [], [], 0
    for child, (parent, axis) in enumerate(zip(film.thing.parents, film.axes, strict=True), start=1):
        if joint := by_pair.get((frozenset((parent, child)), axis.type)):
            angle = np.arcsin(min(1, np.linalg.norm(np.cross(joint.axis, axis.direction))))
            degrees.append(float(np.degrees(angle)))
            sigmas.append(float(angle / joint.axis_std))
            millimetres += [1000 * float(joint.line.distance(axis.origin))] * (axis.type == "revolute")
            sure += joint.sure
        else:
            degrees.append(np.inf)
            millimetres += [np.inf] * (axis.type == "revolute")
    right = sure == len(film.axes) == len(found.joints)
    return {"right": right, "degrees": degrees, "millimetres": millimetres, "sigmas": sigmas}
