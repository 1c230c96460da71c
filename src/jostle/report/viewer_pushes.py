"""An exploration in Rerun."""

import numpy as np

from jostle.formats.labels import Label
from jostle.report.drawing import PALETTE
from jostle.report.viewer import Viewer
from jostle.report.viewer_joints import show_joints
from jostle.robot.events import Event, Jointed, Learned, Observed, Planned, Pushed, Recognised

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
            case Jointed():
                show_joints(self._viewer, event.articulation, event.frames)
            case Recognised(matches=(best, *_)):
                self._names[event.thing] = best.name

    def _show_pose(self, event: Learned) -> None:
        """Where the object lay when its newest view was learned, until the next push."""
        if event.object.sightings and (pose := event.object.sightings[-1].T_world_object) is not None:
            entity, viewer = ("world", "push", "learned", event.object.name), self._viewer
            viewer.log(entity, viewer.transform(pose), viewer.rr.TransformAxes3D(0.08))
