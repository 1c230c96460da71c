"""A frame that is yet to be read, so that a batch can decode in parallel and outlive a damaged file."""

from dataclasses import dataclass
from pathlib import Path

from jostle.formats.calibration import Calibration
from jostle.formats.depth import read_depth
from jostle.formats.pictures import Picture, read_mask, read_picture
from jostle.runtime.arrays import Mask, Rgb, Transform
from jostle.runtime.errors import InputError
from jostle.sensing.frame import Frame
from jostle.sensing.rig import Rig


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

    def read(self) -> Frame:
        return self._frame(self._picture())

    def read_with_mask(self) -> tuple[Frame, Mask | None]:
        """Also the mask file, or else the alpha channel, where there is one."""
        picture = self._picture()
        return self._frame(picture), read_mask(self.mask_path, picture) if self.mask_path else picture.opaque

    def _picture(self) -> Picture:
        return self.decoded or read_picture(self.path)

    def _frame(self, picture: Picture) -> Frame:
        camera, depth, units_per_m, pose = None, None, None, self.T_world_camera
        if self.calibration is not None:
            try:
                camera, turn = self.calibration.camera_of(picture)
            except InputError as error:
                raise InputError(f"{self.path}: {error}") from error
            units_per_m = self.calibration.depth_units_per_m
            pose = None if pose is None else turn.upright_pose(pose)
        if self.depth_path is not None:
            depth = read_depth(self.depth_path, picture, units_per_m)
        right, rig = (None, None) if self.right_path is None else self._second_eye(picture, self.right_path)
        return Frame(
            picture.rgb,
            depth,
            camera,
            right=right,
            rig=rig,
            source=str(self.path),
            number=self.number,
            time=self.time,
            T_world_camera=pose,
        )

    def _second_eye(self, left: Picture, path: Path) -> tuple[Rgb, Rig]:
        if self.calibration is None or not self.calibration.is_stereo:
            lacking = "baseline" if self.calibration else "calibration"
            raise InputError(
                f"{self.path} has a right picture but no {lacking}. "
                'Give --camera fx,fy,cx,cy with --baseline METRES, or a camera.json with "baseline_m".'
            )
        right = read_picture(path)
        try:
            return right.rgb, self.calibration.rig_of(left, right)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
