"""Photos of flat linkages, drawn at any turn, place and distance on a plain background."""

import cv2
import numpy as np

from jostle import Frame
from jostle.geometry.transforms import apply

_COLOURS = ((170, 40, 40), (60, 70, 90), (40, 110, 60), (150, 110, 30))

KINDS = {
    "hinge": ("turn",),
    "slide": ("slide",),
    "chain of 3": ("turn", "turn"),
    "chain of 4": ("turn", "turn", "turn"),
    "hinge and slide": ("turn", "slide"),
    "rigid": ("fixed",),
    "two things": ("free",),
}


def motion(turn: float, shift=(0.0, 0.0), zoom: float = 1.0) -> np.ndarray:
    cos, sin = zoom * np.cos(turn), zoom * np.sin(turn)
    return np.array([[cos, -sin, shift[0]], [sin, cos, shift[1]], [0, 0, 1]])


def photos(kind: str, seed: int, count: int = 6, printed: bool = False):
    """The frames, with no masks, and (joints, frames, 2) pixels of the links' meeting points."""
    rng, joints = np.random.default_rng(seed), KINDS[kind]
    length = 330 / (len(joints) + 1)
    outlines = [_outline(length, rng) for _ in range(len(joints) + 1)]
    spots = rng.uniform((0, -7), (length, 7), (len(outlines), 10 * printed, 2))
    frames, pivots = [], []
    for number in range(count):
        poses = [np.eye(3)]
        for joint in joints:
            poses.append(poses[-1] @ motion(0, (length, 0)) @ _worked(joint, length, rng))
        middle = np.mean(
            [apply(T, outline).mean(axis=0) for T, outline in zip(poses, outlines, strict=True)], 0
        )
        view = motion(rng.uniform(0, 2 * np.pi), rng.uniform((305, 225), (335, 255)), rng.uniform(0.8, 1.1))
        poses = view @ motion(0, -middle) @ np.array(poses)
        picture = np.full((480, 640, 3), 225, np.uint8)
        for T, outline, own, colour in zip(poses, outlines, spots, _COLOURS, strict=False):
            cv2.fillPoly(picture, [np.rint(16 * apply(T, outline)).astype(np.int32)], colour, cv2.LINE_AA, 4)
            for spot in np.rint(16 * apply(T, own)).astype(int).tolist():
                cv2.circle(picture, spot, 45, (15, 15, 15), cv2.FILLED, cv2.LINE_AA, 4)
        noisy = picture * rng.uniform(0.9, 1.1) + rng.normal(0, 2, (480, 640, 1))
        frames.append(Frame(noisy.clip(0, 255).astype(np.uint8), number=number))
        pivots.append(poses[1:, :2, 2])
    return frames, np.swapaxes(pivots, 0, 1)


def _outline(length: float, rng: np.random.Generator) -> np.ndarray:
    along = np.linspace(-10, length + 10, 6)
    widths = rng.uniform(10, 22, (2, 6))
    return np.vstack([np.column_stack([along, widths[0]]), np.column_stack([along, -widths[1]])[::-1]])


def _worked(joint: str, length: float, rng: np.random.Generator) -> np.ndarray:
    return {
        "turn": motion(rng.uniform(-1.2, 1.2)),
        "slide": motion(0, (rng.uniform(-0.45, 0) * length, 0)),
        "fixed": motion(0.7),
        "free": motion(rng.uniform(-1, 1), rng.uniform((20, -60), (60, 60))),
    }[joint]
