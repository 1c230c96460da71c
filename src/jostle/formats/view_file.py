"""`STEM.view.json`: what an exported picture's pixels do not tell."""

from pathlib import Path

from pydantic import PositiveFloat

from jostle.formats.camera_file import CameraFile
from jostle.formats.documents import Document, RigidRows, parse, read_text
from jostle.runtime.limits import MAX_CALIBRATION_BYTES

_EXAMPLE = '{"name": "tea", "camera": null, "width_m": 0.08, "T_object_view": null}'


class ViewFile(Document):
    name: str
    camera: CameraFile | None = None
    width_m: PositiveFloat | None = None
    T_object_view: RigidRows | None = None


def read_view_file(path: Path) -> ViewFile:
    return parse(ViewFile, read_text(path, MAX_CALIBRATION_BYTES), str(path), _EXAMPLE)
