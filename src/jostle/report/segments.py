"""A segmentation as JSON values, on whose fields scripts rely, and as a table."""

from collections.abc import Sequence

import numpy as np

from jostle.discovery.results import Segmentation, SegmentedFrame, SegmentedObject
from jostle.geometry.transforms import displacement, rotation_angle
from jostle.report.records import Record, rounded
from jostle.report.tables import Table, numbers


def segmentation_record(result: Segmentation, named: bool) -> Record:
    return {
        "objects": [
            _object_record(thing) | (_name_record(thing) if named else {}) for thing in result.objects
        ],
        "frames": list(map(_frame_record, result.frames)),
    }


def objects_table(objects: Sequence[Record]) -> Table:
    """With only the columns that say something."""
    rows = list(map(_row, objects))
    headings = [heading for heading in rows[0] if any(row[heading] is not None for row in rows)]
    return Table(headings, [["-" if row[h] is None else row[h] for h in headings] for row in rows])


def _object_record(thing: SegmentedObject) -> Record:
    T, centre = thing.T_after_before, thing.centre
    return {
        "id": thing.id,
        "box": thing.box and list(thing.box),
        "shape": thing.shape,
        "state": thing.state,
        "moved": thing.moved,
        "T_after_before": rounded(T, 6),
        "rotation_known": thing.rotation_known,
        "centre": rounded(centre, 4),
        "shift": None if T is None or centre is None else rounded(displacement(T, centre[None]), 4),
        "turn": rounded(rotation_angle(T), 4) if T is not None and thing.rotation_known else None,
    }


def _name_record(thing: SegmentedObject) -> Record:
    return {"name": thing.name, "score": rounded(thing.score, 4)}


def _frame_record(frame: SegmentedFrame) -> Record:
    record = {
        "image": frame.source,
        "frame": frame.number,
        "T_first_camera": rounded(frame.T_first_camera, 6),
    }
    return record if frame.time is None else record | {"time": frame.time}


def _row(thing: Record) -> Record:
    turn = "unknown" if thing["turn"] is None else f"{np.degrees(thing['turn']):.0f}"
    return {
        "Picture": thing.get("image"),
        "Id": thing["id"],
        "Name": (thing["name"] or "(unknown)") if "name" in thing else None,
        "Score": thing.get("score") and f"{thing['score']:.2f}",
        "Shape": thing["shape"],
        "Box [px]": numbers(thing["box"], "d"),
        "Centre [m]": thing["centre"] and numbers(thing["centre"], ".3f"),
        "State": None if thing["state"] == "seen" else thing["state"],
        "Shift [m]": f"{thing['shift']:.3f}" if thing["moved"] and thing["shift"] is not None else None,
        "Turn [°]": turn if thing["moved"] and thing["shape"] else None,
    }
