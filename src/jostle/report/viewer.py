"""Cameras, points, masks and poses in Rerun."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from jostle.formats.labels import Label, xywh_of
from jostle.formats.pictures import encode_picture
from jostle.library import Library
from jostle.recognition.results import Detection
from jostle.report.drawing import PALETTE, Colour
from jostle.report.labelling import LibraryLabeller
from jostle.report.viewer_link import open_recording
from jostle.runtime.arrays import Mask, Transform
from jostle.sensing.frame import Frame
from jostle.sensing.lens import straightened

CAMERA, PICTURE = "world/camera", "world/camera/picture"

_POINTS = 20_000
"""About as many of a frame's pixels are shown in 3-D."""

_AXES_M = 0.05


class Viewer:
    """Shows frames as they come if `target` is "live", and else saves them to that `.rrd` file.

    `library` gives the shapes of its objects, which are shown at their poses.
    """

    def __init__(self, target: str | os.PathLike[str], library: Library | None = None) -> None:
        self.rr, self._stream = open_recording(os.fspath(target))
        self._labeller = LibraryLabeller(library)
        self._frames = 0
        self._classes: dict[tuple[str, int | None], int] = {}
        self._placed: dict[tuple[str, ...], int | None] = {}

    def add(self, frame: Frame, detections: Sequence[Detection] = ()) -> None:
        self.add_labels(frame, self._labeller.labels(frame, detections))

    def add_labels(self, frame: Frame, labels: Sequence[Label]) -> None:
        """Moves on to the next step of the timeline `frame`."""
        if self._frames == 0:
            axes = self.rr.ViewCoordinates
            self.log("world", axes.RDF if frame.T_world_camera is None else axes.RIGHT_HAND_Z_UP, static=True)
        self._stream.set_time("frame", sequence=self._frames)
        self._frames += 1
        if frame.time is not None:
            self._stream.set_time("time", duration=frame.time)
        T_world_camera = np.eye(4) if frame.T_world_camera is None else frame.T_world_camera
        self._show_camera(frame, T_world_camera)
        self._show_masks(frame, labels)
        self._show_poses(labels, T_world_camera)

    def log(self, entity: str | Sequence[str], *archetypes: Any, static: bool = False) -> None:
        """At the present frame. In a list of the path's parts, any text is safe."""
        self._stream.log(entity if isinstance(entity, str) else list(entity), *archetypes, static=static)

    def transform(self, T_parent_child: Transform) -> Any:
        return self.rr.Transform3D(translation=T_parent_child[:3, 3], mat3x3=T_parent_child[:3, :3])

    def close(self) -> None:
        self._stream.disconnect()

    def __enter__(self) -> Viewer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _show_camera(self, frame: Frame, T_world_camera: Transform) -> None:
        """Rerun knows no lens, so the picture of one that distorts is straightened."""
        rr, camera, rgb = self.rr, frame.camera, frame.rgb
        if camera is not None:
            pinhole, rgb = camera.pinhole, straightened(rgb, camera)
            self.log(CAMERA, self.transform(T_world_camera))
            size = [pinhole.width, pinhole.height]
            self.log(
                PICTURE,
                rr.Pinhole(image_from_camera=pinhole.matrix, resolution=size, image_plane_distance=0.1),
            )
        self.log(
            f"{PICTURE}/colour",
            rr.EncodedImage(contents=encode_picture(rgb, ".jpg"), media_type="image/jpeg"),
        )
        if camera is not None and frame.depth is not None:
            step = max(1, round((frame.depth.size / _POINTS) ** 0.5))
            rows, columns = step * np.array(np.nonzero(np.isfinite(frame.depth[::step, ::step])))
            points = camera.backproject(np.column_stack([columns, rows]), frame.depth[rows, columns])
            self.log(f"{CAMERA}/points", rr.Points3D(points, colors=frame.rgb[rows, columns]))

    def _show_masks(self, frame: Frame, labels: Sequence[Label]) -> None:
        def shown(mask: Mask) -> Mask:
            return mask if frame.camera is None else straightened(mask, frame.camera)

        rr, masks = self.rr, [shown(label.mask) for label in labels]
        ids = np.zeros(shown(np.zeros(frame.rgb.shape[:2], bool)).shape, np.min_scalar_type(len(masks)))
        for number, mask in reversed(list(enumerate(masks, start=1))):
            ids[mask] = number
        classes = [(n, _caption(label), self._colour(label)) for n, label in enumerate(labels, start=1)]
        self.log(PICTURE, rr.AnnotationContext([(0, "", (0, 0, 0, 0)), *classes]))
        self.log(f"{PICTURE}/masks", rr.SegmentationImage(ids, opacity=0.35))
        boxes = np.reshape(list(map(xywh_of, masks)), (-1, 4))
        numbers = np.arange(1, len(boxes) + 1)
        self.log(
            f"{PICTURE}/boxes", rr.Boxes2D(array=boxes, array_format=rr.Box2DFormat.XYWH, class_ids=numbers)
        )

    def _show_poses(self, labels: Sequence[Label], T_world_camera: Transform) -> None:
        """A shape is sent when its object comes into view, and after that only its pose."""
        before, self._placed = self._placed, {}
        for label in labels:
            if label.T_camera_object is None:
                continue
            copy = label.track or 1 + sum(entity[2] == label.name for entity in self._placed)
            entity = "world", "objects", label.name, str(copy)
            self.log(
                entity,
                self.transform(T_world_camera @ label.T_camera_object),
                self.rr.TransformAxes3D(_AXES_M),
            )
            self._placed[entity] = None if label.shape is None else label.shape.number
            if label.shape is not None and before.get(entity) != label.shape.number:
                vertices, faces, colours = label.shape.load()
                self.log(
                    entity,
                    self.rr.Mesh3D(vertex_positions=vertices, triangle_indices=faces, vertex_colors=colours),
                )
        for gone in before.keys() - self._placed.keys():
            self.log(gone, self.rr.Clear(recursive=True))

    def _colour(self, label: Label) -> Colour:
        return PALETTE[self._classes.setdefault((label.name, label.track), len(self._classes)) % len(PALETTE)]


def _caption(label: Label) -> str:
    return label.name if label.track is None else f"{label.name} #{label.track}"
