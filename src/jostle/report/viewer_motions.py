"""Pushes and joints in Rerun."""

from collections.abc import Iterable

import numpy as np

from jostle.articulation.results import Articulation
from jostle.formats.labels import Label
from jostle.report.drawing import PALETTE
from jostle.report.viewer import CAMERA, Viewer
from jostle.robot.events import Event, Learned, Observed, Planned, Pushed, Recognised
from jostle.sensing.frame import Frame

_LINE = 0.003
"""The radius of a line, in [m]."""


class PushViewer:
    """A listener that shows each look, and each push as it was planned and as it went."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._names: dict[int, str] = {}

    def __call__(self, event: Event) -> None:
        rr, log = self._viewer.rr, self._viewer.log
        match event:
            case Observed(frame=frame, labels=ids):
                things = np.unique(ids[ids > 0]).tolist()
                labels = [Label(self._names.get(n, "thing"), ids == n, track=n) for n in things]
                self._viewer.add_labels(frame, labels)
                log("world/push", rr.Clear(recursive=True))
            case Planned(push=push):
                points = np.array([push.start, *push.via, push.end])
                arrows = rr.Arrows3D(
                    origins=points[:-1], vectors=np.diff(points, axis=0), radii=_LINE, colors=PALETTE[0]
                )
                log("world/push/planned", arrows)
            case Pushed(outcome=outcome):
                log("world/push/path", rr.LineStrips3D([outcome.path], radii=_LINE / 2, colors=PALETTE[1]))
                log("force", rr.BarChart(np.linalg.norm(outcome.forces, axis=1)))
            case Learned(object=entry):
                self._names[entry.thing] = entry.name
                self._show_pose(event)
            case Recognised(matches=(best, *_)):
                self._names[event.thing] = best.name

    def _show_pose(self, event: Learned) -> None:
        """Where the object lay when its newest view was learned, until the next push."""
        if event.object.sightings and (pose := event.object.sightings[-1].T_world_object) is not None:
            entity, viewer = ("world", "push", "learned", event.object.name), self._viewer
            viewer.log(entity, viewer.transform(pose), viewer.rr.TransformAxes3D(0.08))


def show_joints(viewer: Viewer, articulation: Articulation, frames: Iterable[Frame]) -> None:
    """Each link's points and each joint's axis and value, over the `frames` that they were inferred from."""
    rr, wanted = viewer.rr, iter(enumerate(articulation.frames))
    size = max((joint.length for joint in articulation.joints), default=0.1)
    index, number = next(wanted, (0, None))
    for frame in frames:
        if frame.number != number:
            continue
        camera = frame.camera or articulation.camera
        viewer.add(
            Frame(frame.rgb, frame.depth, camera, time=frame.time, T_world_camera=frame.T_world_camera)
        )
        for place, link in enumerate(articulation.links):
            entity = (*CAMERA.split("/"), "links", link.name)
            viewer.log(entity, viewer.transform(link.poses[index]))
            if index == 0:
                viewer.log(
                    entity, rr.Points3D(link.points, colors=PALETTE[place % len(PALETTE)], radii=size / 80)
                )
        for joint in articulation.joints:
            viewer.log(("joints", joint.name), rr.Scalars(joint.values[index]))
            if index == 0:
                along = joint.length * joint.axis
                arrow = rr.Arrows3D(
                    origins=joint.origin - along / 2,
                    vectors=along,
                    radii=size / 40,
                    labels=joint.type,
                    colors=(255, 60, 60),
                )
                viewer.log((*CAMERA.split("/"), "links", joint.parent, joint.name), arrow)
        index, number = next(wanted, (0, None))
