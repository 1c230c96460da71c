"""The sides of an object that its views show, as triangles."""

from collections.abc import Sequence

import numpy as np

from jostle.formats.labels import ColouredMesh, xywh_of
from jostle.geometry.transforms import apply
from jostle.recognition.view import View
from jostle.runtime.arrays import Transform

_POINTS = 4000
"""About as many of each view's pixels become vertices."""

_STEEPEST = 5.0
"""In steps of the grid: a longer edge crosses a jump in depth, or lies at more than 75° to the camera."""


def mesh_of(views: Sequence[View]) -> ColouredMesh:
    """In the object's frame, of the views that are registered there. They overlap, and are not fused."""
    sheets = [_sheet(view, view.T_object_view) for view in views if view.T_object_view is not None]
    starts = np.cumsum([0, *(len(sheet.vertices) for sheet in sheets)])
    return ColouredMesh(
        np.vstack([sheet.vertices for sheet in sheets]),
        np.vstack([sheet.faces + start for sheet, start in zip(sheets, starts, strict=False)]),
        np.vstack([sheet.colours for sheet in sheets]),
    )


def _sheet(view: View, T_object_view: Transform) -> ColouredMesh:
    x, y, width, height = xywh_of(view.mask)
    step = max(1.0, (np.count_nonzero(view.mask) / _POINTS) ** 0.5)
    columns, rows = np.meshgrid(
        *(
            np.linspace(low, low + side - 1, int(side / step) or 1).round().astype(int)
            for low, side in ((x, width), (y, height))
        )
    )
    points = view.points_at(np.column_stack([columns.ravel(), rows.ravel()]))
    points[~view.mask[rows, columns].ravel()] = np.nan
    grid = np.arange(rows.size).reshape(rows.shape)
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    faces = np.dstack([a, b, c, a, c, d]).reshape(-1, 3)
    edges = np.linalg.norm(points[faces] - points[np.roll(faces, 1, axis=1)], axis=2)
    faces = faces[(edges < _STEEPEST * step * view.pixel_m).all(axis=1)]
    if len(faces) == 0:  # A speck still has a place.
        points, colours = view.cloud(_POINTS)
        return ColouredMesh(apply(T_object_view, points), faces, colours)
    used, faces = np.unique(faces, return_inverse=True)
    colours = view.rgb[rows, columns].reshape(-1, 3)
    return ColouredMesh(apply(T_object_view, points[used]), faces.reshape(-1, 3), colours[used])
