"""Which way is up."""

import numpy as np

from jostle.formats.model import CAMERA_UP
from jostle.segmentation.background import BackgroundSettings, find_background
from jostle.sensing.frame import Frame
from jostle.sensing.surface import Surface

_UPRIGHT_CAMERA = np.array([0.0, -1.0, -1.0])
"""Up lies on this side, for a camera that looks anywhere from somewhat upwards to straight down."""


def find_up(frame: Frame, rng: np.random.Generator) -> tuple[float, float, float]:
    """In the frame's camera frame: the world's z, or else square to the table, or else up in the picture.

    A world whose z is the first camera's line of sight, as a SLAM system makes, does not count.
    """
    up = np.array(CAMERA_UP)
    if frame.T_world_camera is not None and frame.T_world_camera[2, :3] @ _UPRIGHT_CAMERA > 0:
        up = frame.T_world_camera[2, :3]
    elif frame.depth is not None and frame.camera is not None:
        surface = Surface.from_depth(frame.rgb, frame.depth, frame.camera)
        if supports := find_background(surface, BackgroundSettings(), rng).supports:
            up = supports[0].plane[:3]
    return float(up[0]), float(up[1]), float(up[2])
