"""A frame that is yet to be read, so that a batch can decode in parallel and outlive a damaged file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from jostle.formats.calibration import Calibration
from jostle.formats.depth import in_metres, on_picture, read_depth
from jostle.formats.pictures import Picture, read_mask, read_picture
from jostle.runtime.arrays import Array, Depth, Mask, Rgb, Transform
from jostle.runtime.errors import InputError, blaming
from jostle.sensing.frame import Frame
from jostle.sensing.rig import Rig


@dataclass(frozen=True)
class Parts:
    """How to decode a frame of a bag or a camera, which has no files."""

    colour: Callable[[], Picture]
    depth: Callable[[], Array] | None = None
    """In the sensor's units."""
    right: Callable[[], Picture] | None = None


@dataclass(frozen=True, eq=False)
class Shot:
    """Where the parts of one frame are."""

    path: Path
    number: int = 0
    calibration: Calibration | None = None
    depth_path: Path | None = None
    mask_path: Path | None = None
    right_path: Path | None = None
    time: float | None = None
    T_world_camera: Transform | None = None
    decoded: Picture | None = None
    """The picture of a video's frame, which has no file of its own."""
    parts: Parts | None = None
    filmed: bool = False
    """For a picture file that was saved from a video, a bag or a camera."""
    flaw: str | None = None
    """As in `Frame`."""

    def read(self) -> Frame:
        return self._frame(self._picture())

    def read_with_mask(self) -> tuple[Frame, Mask | None]:
        """Also the mask file, or else the alpha channel, where there is one."""
        picture = self._picture()
        return self._frame(picture), read_mask(self.mask_path, picture) if self.mask_path else picture.opaque

    def _picture(self) -> Picture:
        return self.parts.colour() if self.parts else self.decoded or read_picture(self.path)

    def _frame(self, picture: Picture) -> Frame:
        camera, pose = None, self.T_world_camera
        if self.calibration is not None:
            with blaming(self.path):
                camera, turn = self.calibration.camera_of(picture)
            pose = None if pose is None else turn.upright_pose(pose)
        right, rig = self._second_eye(picture)
        return Frame(
            picture.rgb,
            self._depth(picture),
            camera,
            right=right,
            rig=rig,
            source=str(self.path),
            number=self.number,
            time=self.time,
            filmed=self.filmed or bool(self.decoded or self.parts),
            T_world_camera=pose,
            flaw=self.flaw,
        )

    def _depth(self, picture: Picture) -> Depth | None:
        if self.parts is not None and self.parts.depth is not None:
            where = Path(f"{self.path}, the depth of frame {self.number},")
            depth = in_metres(self.parts.depth(), where, self.calibration)
            return on_picture(depth, where, picture, self.calibration)
        return None if self.depth_path is None else read_depth(self.depth_path, picture, self.calibration)

    def _second_eye(self, left: Picture) -> tuple[Rgb, Rig] | tuple[None, None]:
        packed = self.parts.right if self.parts else None
        read = partial(read_picture, self.right_path) if self.right_path else packed
        if read is None:
            return None, None
        if self.calibration is None or not self.calibration.is_stereo:
            lacking = "baseline" if self.calibration else "calibration"
            raise InputError(
                f"{self.path} has a right picture but no {lacking}. "
                "If the calibration is two files, give --camera for each. For rectified pictures, "
                'give --camera fx,fy,cx,cy with --baseline METRES, or a camera.json with "baseline_m".'
            )
        right = read()
        with blaming(self.right_path or self.path):
            return right.rgb, self.calibration.rig_of(left, right)
