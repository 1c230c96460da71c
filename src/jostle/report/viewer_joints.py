"""Links and joints in Rerun."""

from collections.abc import Iterable

from jostle.articulation.results import Articulation
from jostle.report.drawing import PALETTE
from jostle.report.viewer import CAMERA, Viewer
from jostle.sensing.frame import Frame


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
