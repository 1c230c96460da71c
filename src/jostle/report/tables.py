"""Records as tables of text, for the terminal and the page alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jostle.report.records import Record


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]


def detections_table(search: Record) -> Table:
    """Numbered like the labels in the annotated picture."""
    rows = [
        (
            number,
            _tracked_name(found),
            f"{found['score']:.2f}",
            numbers(found["box"], ".0f"),
            _position(found),
        )
        for number, found in enumerate(search["detections"], start=1)
    ]
    return Table(("#", "Object", "Score", "Box [px]", "Position [m]"), rows)


def searches_table(searches: Sequence[Record]) -> Table:
    rows = [
        (search["image"], search["frame"], *row[1:])
        for search in searches
        for row in detections_table(search).rows or [("", "(nothing)", "", "", "")]
    ]
    return Table(("Picture", "Frame", *detections_table({"detections": []}).headings[1:]), rows)


def stages_table(explanation: Record) -> Table:
    rows = [(stage["name"], stage["count"], stage["note"]) for stage in explanation["stages"]]
    return Table(("Stage", "Left", "Note"), rows)


def verdict(explanation: Record) -> str:
    name, stage = explanation["name"], explanation["lost_at"]
    return f"{name} was found." if stage is None else f"{name} was lost at this stage: {stage}."


def learned_table(objects: Sequence[Record]) -> Table:
    rows = [(o["name"], "new" if o["new"] else "known", o["added"], o["views"]) for o in objects]
    return Table(("Object", "Status", "Views added", "Views"), rows)


def views_table(record: Record) -> Table:
    rows = [
        (
            number,
            numbers(view["size_px"], "d", " × "),
            numbers(view["size_m"], ".3f", " × "),
            "yes" if view["has_depth"] else "no",
            "yes" if view["gives_poses"] else "no",
        )
        for number, view in enumerate(record["views"])
    ]
    return Table(("View", "Size [px]", "Size [m]", "Depth", "Gives poses"), rows)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _tracked_name(detection: Record) -> str:
    return f"{detection['name']} #{detection['track']}" if "track" in detection else str(detection["name"])


def _position(detection: Record) -> str:
    pose = detection["T_camera_object"]
    return numbers(pose and [row[3] for row in pose[:3]], ".3f")


def numbers(values: Sequence[float] | None, style: str, between: str = ", ") -> str:
    return "-" if values is None else between.join(format(value, style) for value in values)
