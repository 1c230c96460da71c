"""`poses.jsonl`: when each frame of a recording was taken, and from where."""

from pathlib import Path

from pydantic import NonNegativeInt

from jostle.formats.camera_file import CameraFile
from jostle.formats.documents import Document, RigidRows, parse, read_text
from jostle.runtime.errors import InputError
from jostle.runtime.limits import MAX_POSES_BYTES

_EXAMPLE = '{"frame": 0, "time": 0.0, "T_world_camera": [[1,0,0,0], [0,1,0,0], [0,0,1,0], [0,0,0,1]]}'


class PoseLine(Document):
    frame: NonNegativeInt | None = None
    time: float | None = None
    filmed: bool = False
    T_world_camera: RigidRows | None = None
    T_left_right: RigidRows | None = None
    camera: CameraFile | None = None


def read_poses_file(path: Path, frames: int) -> dict[int, PoseLine]:
    """The lines by frame number, for a recording of that many `frames`.

    Lines with no `frame` go by their order, so there must be one for each frame.
    """
    numbered = enumerate(read_text(path, MAX_POSES_BYTES).split("\n"), start=1)
    lines = [parse(PoseLine, text, f"{path}, line {n},", _EXAMPLE) for n, text in numbered if text.strip()]
    if not lines or (len(lines) != frames and any(line.frame is None for line in lines)):
        raise InputError(
            f"{path} has {len(lines)} lines for {frames} pictures. "
            'Write one line a picture, or give each line its "frame".'
        )
    poses: dict[int, PoseLine] = {}
    for place, line in enumerate(lines):
        frame = place if line.frame is None else line.frame
        if poses.setdefault(frame, line) is not line:
            raise InputError(f"{path} has two lines for frame {frame}. Keep one.")
    return poses
