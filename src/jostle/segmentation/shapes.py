"""Whether an object is made of planes, or is a sphere or a cylinder. All objects are fitted at once."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from jostle.geometry.sphere import fit_sphere, with_radius_between
from jostle.runtime.arrays import Array
from jostle.segmentation.labels import members
from jostle.segmentation.method import Shape
from jostle.sensing.surface import Surface

_SHAPES: tuple[Shape, ...] = ("other", "plane", "sphere", "cylinder")


@dataclass(frozen=True)
class ShapeSettings:
    samples: int = 80
    """Points of each object: enough to know a share to 5%."""
    min_share: float = 0.68
    """Of the points, on the shape. Normals are blurred at edges, and a mug has a handle."""
    max_tilt: float = 0.24
    """In [rad]: between a point's normal and the shape's, beyond the sensor's roughness."""
    tolerance: float = 0.1
    """Distance from a round shape, as a share of its radius, beyond the noise."""
    radii: tuple[float, float] = (0.006, 0.15)
    """In [m]."""
    min_corner: float = 1.2
    """In [rad]: between the normals of two faces."""
    faces: int = 3
    """The most that a box shows."""


def classify_shapes(
    surface: Surface, objects: Array, roughness: float, settings: ShapeSettings
) -> dict[int, Shape]:
    """The shape that most of each object's points lie on, if enough do."""
    settings = replace(settings, max_tilt=settings.max_tilt + roughness)
    # Normals are bent at an outline, so it is left out wherever enough remains.
    inner = members(objects * cv2.erode((objects > 0).view(np.uint8), np.ones((5, 5), np.uint8)))
    cells = members(objects) | {n: each for n, each in inner.items() if len(each) >= settings.samples}
    if not cells:
        return {}
    chosen = np.array(
        [each[np.arange(settings.samples) * len(each) // settings.samples] for each in cells.values()]
    )
    points = surface.points.reshape(-1, 3)[chosen].astype(float)
    normals, noise = surface.normals.reshape(-1, 3)[chosen].astype(float), surface.noise.ravel()[chosen]
    shares = [
        np.full(len(cells), settings.min_share),
        _on_faces(normals, settings).mean(axis=1),
        _on_sphere(fit_sphere(points), points, normals, noise, settings).mean(axis=1),
        _on_cylinder(points, normals, noise, settings).mean(axis=1),
    ]
    return {number: _SHAPES[best] for number, best in zip(cells, np.argmax(shares, axis=0), strict=True)}


def _on_faces(normals: Array, settings: ShapeSettings) -> Array:
    """The points on the largest faces. Faces are far from parallel, unlike the strips of a cylinder."""
    cosines, each = normals @ normals.transpose(0, 2, 1), np.arange(len(normals))
    alike = cosines > np.cos(settings.max_tilt)
    on_faces, free = np.zeros(normals.shape[:2], bool), np.ones(normals.shape[:2], bool)
    for _ in range(settings.faces):
        seed = (alike.sum(axis=2) * free).argmax(axis=1)
        on_faces |= alike[each, seed] & free
        free &= cosines[each, seed] < np.cos(settings.min_corner)
    return on_faces


def _on_sphere(spheres: Array, points: Array, normals: Array, noise: Array, settings: ShapeSettings) -> Array:
    """Inside or outside, so that a bowl is a sphere. Also for circles."""
    spheres = with_radius_between(spheres, settings.radii)[:, None]
    outwards, radius = points - spheres[..., :-1], spheres[..., -1]
    distance = np.linalg.norm(outwards, axis=2)
    facing = np.abs((outwards * normals).sum(axis=2)) > np.cos(settings.max_tilt) * distance
    return np.asarray(facing & (np.abs(distance - radius) < settings.tolerance * radius + noise))


def _on_cylinder(points: Array, normals: Array, noise: Array, settings: ShapeSettings) -> Array:
    """The points on the wall, and on the ends unless hardly any wall shows."""
    axes = _cylinder_axes(normals, settings)
    along = np.abs(normals @ axes[..., :1])[..., 0]
    wall, ends = along < np.sin(settings.max_tilt), along > np.cos(settings.max_tilt)
    flat = points @ axes[..., 1:]
    # The wall's points, repeated to make up the number.
    repeats = np.arange(wall.shape[1]) % np.maximum(wall.sum(axis=1, keepdims=True), 1)
    chosen = np.take_along_axis(np.argsort(~wall, axis=1, kind="stable"), repeats, axis=1)
    circles = fit_sphere(np.take_along_axis(flat, chosen[..., None], axis=1))
    wall = _on_sphere(circles, flat, normals @ axes[..., 1:], noise, settings)
    return np.asarray(wall | (ends & (5 * wall.sum(axis=1) > ends.sum(axis=1))[:, None]))


def _cylinder_axes(normals: Array, settings: ShapeSettings) -> Array:
    """(n, 3, 3): in the first column, the direction that most normals are square or parallel to."""
    crossed = np.cross(normals, np.roll(normals, 3, axis=1))
    crossed = np.hstack([crossed[:, ::2], normals[:, ::4]])
    trials = crossed / np.maximum(np.linalg.norm(crossed, axis=2, keepdims=True), 1e-9)
    along = np.abs(trials @ normals.transpose(0, 2, 1))
    wall, ends = along < np.sin(settings.max_tilt), along > np.cos(settings.max_tilt)
    each, best = np.arange(len(normals)), (wall | ends).sum(axis=2).argmax(axis=1)
    weights = wall[each, best].astype(float) - ends[each, best]
    return np.asarray(np.linalg.eigh(normals.transpose(0, 2, 1) @ (normals * weights[..., None]))[1])
