"""RealSense cameras, through their own SDK."""

from collections.abc import Generator
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from jostle.formats.calibration import Calibration, DepthSensor, Lens, units_per_metre
from jostle.formats.live import PATIENCE_S, device_name, unplugged
from jostle.formats.pictures import Picture
from jostle.formats.shots import Parts, Shot
from jostle.geometry.transforms import from_rotation_translation
from jostle.runtime.errors import InputError
from jostle.runtime.extras import import_extra
from jostle.sensing.camera import Camera

_POLL_MS = 200


def realsense(path: Path, given: Calibration | None) -> Generator[Shot, None, None]:
    """A `Device`: the first camera, the one with a serial number, or a file that the SDK recorded."""
    rs = import_extra("pyrealsense2", "realsense", "A RealSense camera")
    try:
        pipeline = rs.pipeline()
        profile = pipeline.start(_configuration(rs, path, pipeline))
    except RuntimeError as error:
        raise InputError(
            f"{path} cannot be opened ({error}). Check that it is plugged into USB 3, that no other program "
            "has it, and that it has colour and depth."
        ) from error
    try:
        own = _calibration(rs, profile, str(path))
        calibration = own.overridden_by(given)
        for frames in _framesets(rs, pipeline, profile.get_device(), path):
            # Copied, since the SDK has only a few buffers and stalls while they are held.
            rgb, depth = (
                np.array(f.get_data()) for f in (frames.get_color_frame(), frames.get_depth_frame())
            )
            parts = Parts(partial(Picture, rgb), partial(np.asarray, depth))
            yield Shot(
                path, calibration=calibration, time=frames.get_color_frame().timestamp / 1000, parts=parts
            )
    except RuntimeError as error:
        raise unplugged(path) from error
    finally:
        with suppress(RuntimeError):  # It has stopped already if the camera is gone.
            pipeline.stop()


def _configuration(rs: Any, path: Path, pipeline: Any) -> Any:
    config, name = rs.config(), device_name(path)
    if Path(name).is_file():
        config.enable_device_from_file(name, repeat_playback=False)
    elif name:
        config.enable_device(name)
    # Zeros leave the size and the rate open. Given alone, a format would be taken for a stream's index.
    config.enable_stream(rs.stream.color, 0, 0, rs.format.rgb8, 0)
    config.enable_stream(rs.stream.depth, 0, 0, rs.format.z16, 0)
    config.resolve(rs.pipeline_wrapper(pipeline))  # Fails at once, where starting would wait for a camera.
    return config


def _framesets(rs: Any, pipeline: Any, device: Any, path: Path) -> Generator[Any, None, None]:
    last = monotonic()
    while monotonic() - last < PATIENCE_S:
        came, frames = pipeline.try_wait_for_frames(_POLL_MS)
        if came and frames.get_color_frame() and frames.get_depth_frame():
            last = monotonic()
            yield frames
        elif device.is_playback() and device.as_playback().current_status() == rs.playback_status.stopped:
            return
    raise unplugged(path)


def _calibration(rs: Any, profile: Any, source: str) -> Calibration:
    colour, depth = (
        profile.get_stream(s).as_video_stream_profile() for s in (rs.stream.color, rs.stream.depth)
    )
    between = depth.get_extrinsics_to(colour)
    T_camera_depth = from_rotation_translation(np.reshape(between.rotation, (3, 3)).T, between.translation)
    units_per_m = units_per_metre(profile.get_device().first_depth_sensor().get_depth_scale())
    return Calibration(
        source, _camera(colour), units_per_m, depth=DepthSensor(_camera(depth), T_camera_depth)
    )


def _camera(stream: Any) -> Camera:
    its = stream.get_intrinsics()
    lens = Lens.named(its.model.name, its.coeffs)
    return Camera(its.width, its.height, its.fx, its.fy, its.ppx, its.ppy, *lens)
