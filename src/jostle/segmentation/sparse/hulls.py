"""Masks from features: the convex hull of each object's."""

from collections.abc import Mapping

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Points
from jostle.sensing.camera import Camera
from jostle.sensing.features.extraction import Features


def hull_labels(features: Features, groups: Mapping[int, Array], shape: tuple[int, ...]) -> Array:
    """A picture of each group's number over the hull of those features. Nearer groups cover further ones."""
    labels = np.zeros(shape, np.int32)
    for number in sorted(groups, key=lambda n: -features.points[groups[n], 2].mean()):
        outline = np.rint(features.outlines[groups[number]]).astype(np.int32).reshape(-1, 2)
        cv2.fillConvexPoly(labels, cv2.convexHull(outline), (number,))
    return labels


def point_labels(features: Features, groups: Mapping[int, Array], shape: tuple[int, ...]) -> Array:
    """A picture of each group's number at its features' own pixels."""
    labels = np.zeros(shape, np.int32)
    for number, members in groups.items():
        columns, rows = np.rint(features.pixels[members]).astype(int).T
        labels[rows, columns] = number
    return labels


def within_hull(features: Features, points: Points, camera: Camera, margin: float) -> Array:
    """Which features appear in the convex hull of `points`, and within `margin` [m] of their depths.

    The hull in space would not do: that of one flat face has no inside.
    """
    points = points[points[:, 2] > 0]
    if len(points) < 3:
        return np.zeros(len(features), bool)
    hull, depths = cv2.convexHull(camera.project(points).astype(np.float32)), features.points[:, 2]
    inside = np.array(
        [cv2.pointPolygonTest(hull, pixel, False) >= 0 for pixel in features.pixels.tolist()], bool
    )
    return np.asarray(
        inside & (points[:, 2].min() - margin < depths) & (depths < points[:, 2].max() + margin)
    )
