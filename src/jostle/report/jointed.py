"""What `joints` reports."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from jostle.articulation.results import Articulation, Joint
from jostle.formats.pictures import encode_picture
from jostle.report.charts import values_chart
from jostle.report.drawing import reduced
from jostle.report.linkage import draw_linkage, draw_model, value_text
from jostle.report.page import Card, Page, Section, embedded_svg
from jostle.report.reel import Reel, Still
from jostle.report.tables import Table, counted, numbers
from jostle.runtime.arrays import Rgb

_FILM_SIDE = 640
"""In [px]."""

_PAUSE = 0.7
"""In [s], on each of a few photos."""

_FILM_LENGTH = (3.0, 12.0)
"""In [s]. A video plays at its own pace if it then lasts between these."""

_FEW = 12
"""Frames that are all shown on their own too."""


def joints_table(found: Articulation) -> Table:
    rows = [
        (
            joint.type,
            joint.parent,
            joint.child,
            "yes" if joint.sure else "no",
            " to ".join(value_text(joint, value, found.metric) for value in joint.range),
            f"{numbers((joint.axis.round(2) + 0).tolist(), '.2f')} ± {np.degrees(joint.axis_std):.1f}°",
            numbers(joint.origin.tolist() if found.metric else None, ".3f"),
            numbers(found.pivot_px(joint)[0], ".0f"),
        )
        for joint in found.joints
    ]
    return Table(("Type", "Parent", "Child", "Sure", "Range", "Axis", "Origin [m]", "Pivot [px]"), rows)


def write_results(page: Page, found: Articulation, reel: Reel) -> Path:
    """The models, the pictures and the page. Returns the page's path."""
    film = Card("", [page.add_picture("links", _film(found, reel.stills), ".webp")])
    charts = [Card(f"{joint.child} on {joint.parent}", [_chart(found, joint)]) for joint in found.joints]
    summary = f"{counted(len(found.links), 'link')} and {counted(len(found.joints), 'joint')}"
    summary += f" in {counted(len(found.frames), 'frame')}. {found.reason or ''}"
    sections = [Section("Motion", summary, [film, *charts])]
    if found.joints:
        note = "Axis, origin and pivot are those of the first frame, in its camera's frame."
        sections.append(Section("Joints", note, [Card("", [], [joints_table(found)])], "rows"))
    if found.shapes():
        sections.append(_models(page, found, reel.stills[0]))
    stills = [
        Card(
            f"Frame {found.frames[s.place]}",
            [_saved(page, f"frame_{found.frames[s.place]:06d}", draw_linkage(s.rgb, found, s.place))],
        )
        for s in _telling(found, reel)
    ]
    sections.append(Section("Frames", "Dots are the links' points, and white lines the axes.", stills))
    return page.write("Links and joints", sections)


def _models(page: Page, found: Articulation, first: Still) -> Section:
    urdf, mjcf = page.claim("model", ".urdf"), page.claim("model", ".xml")
    found.write_urdf(urdf)
    found.write_mjcf(mjcf)
    scale = "in metres" if found.metric else "not to scale: give --size for that"
    summary = f"{urdf.name} and {mjcf.name} (MJCF) are upright, and {scale}."
    if not found.joints:
        summary += (
            " With no joint to mark the object, they hold what was followed: in a film, the background."
        )
    picture = _saved(page, "model", draw_model(first.rgb, found))
    return Section("Model", summary, [Card("With every joint at 0", [picture])])


def _film(found: Articulation, stills: Sequence[Still]) -> bytes:
    """An animated WebP, which plays on a page that runs no script."""
    first, last = stills[0].time, stills[-1].time
    length = _PAUSE * len(stills) if first is None or last is None else last - first
    pause_ms = round(1000 * np.clip(length, *_FILM_LENGTH) / len(stills))
    pictures = [Image.fromarray(draw_linkage(reduced(s.rgb, _FILM_SIDE), found, s.place)) for s in stills]
    content = BytesIO()
    pictures[0].save(
        content, "WEBP", append_images=pictures[1:], save_all=True, duration=pause_ms, method=0, kmax=1
    )
    return content.getvalue()


def _chart(found: Articulation, joint: Joint) -> str:
    low, high = (value_text(joint, value, found.metric) for value in joint.range)
    title = "Angle" if joint.type == "revolute" else "Travel"
    return embedded_svg(values_chart(title, joint.values, (low, high), (found.frames[0], found.frames[-1])))


def _telling(found: Articulation, reel: Reel) -> list[Still]:
    """The first frame, the last, and those where a joint is at an end of its range."""
    if len(found.frames) <= _FEW:
        return reel.stills
    ends = [int(end(joint.values)) for joint in found.joints for end in (np.argmin, np.argmax)]
    return sorted(set(map(reel.nearest, [0, *ends, len(found.frames)])))


def _saved(page: Page, name: str, picture: Rgb) -> str:
    return page.add_picture(name, encode_picture(picture, ".jpg"))
