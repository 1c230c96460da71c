"""`report.html`: one page that needs no network and runs no script."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import cv2

from jostle.formats.outputs import OutputFolder
from jostle.report.tables import Table
from jostle.runtime.arrays import Rgb

_EMBEDDED_QUALITY = 72


@dataclass(frozen=True)
class Card:
    title: str
    pictures: Sequence[str]
    """Links, as `Page.add_picture` or `embedded` gives them."""
    blocks: Sequence[Table | str] = ()
    """Tables and paragraphs."""


@dataclass(frozen=True)
class Section:
    title: str
    summary: str
    cards: Sequence[Card]
    layout: Literal["large", "small", "rows"] = "large"
    """Of the pictures: one to a card, thumbnails, or side by side across the page."""


def embedded(rgb: Rgb) -> str:
    """A link that holds its picture, for a page that is sent on as one file."""
    jpeg = cv2.imencode(".jpg", rgb[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, _EMBEDDED_QUALITY))[1]
    return f"data:image/jpeg;base64,{b64encode(jpeg.tobytes()).decode()}"


def embedded_svg(svg: str) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"


class Page:
    """A report in the making. Pictures go to its folder at once, so that a long batch needs no memory."""

    def __init__(self, folder: Path, inputs: Iterable[Path] = ()) -> None:
        self._path, self._inputs = folder, list(inputs)
        self._folder = OutputFolder(folder, self._inputs)

    def add_picture(self, name: str, content: bytes, suffix: str = ".jpg") -> str:
        """Save a picture under a name like `name`, and return the link to it."""
        path = self._folder.claim(name, suffix)
        path.write_bytes(content)
        return quote(path.name)

    def claim(self, name: str, suffix: str) -> Path:
        """A path beside the page for another result, which is no input."""
        return self._folder.claim(name, suffix)

    def add_labels(self, name: str, png: bytes) -> None:
        self._labels.claim(name, ".png").write_bytes(png)

    @cached_property
    def _labels(self) -> OutputFolder:
        return OutputFolder(self._path / "labels", self._inputs)

    def write(self, title: str, sections: Sequence[Section], problems: Sequence[str] = ()) -> Path:
        from jinja2 import Environment, StrictUndefined  # Slow to load.

        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        template = environment.from_string(files("jostle.report").joinpath("page.html").read_text("utf-8"))
        html = template.render(title=title, sections=sections, problems=problems)
        path = self._folder.claim("report", ".html")
        path.write_text(html, encoding="utf-8", errors="backslashreplace")
        return path
