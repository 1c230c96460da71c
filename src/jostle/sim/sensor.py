"""The faults of a real camera, added to exact pictures."""

from dataclasses import dataclass

import cv2
import numpy as np

from jostle.runtime.arrays import Depth, Rgb


@dataclass(frozen=True)
class Sensor:
    grey_noise: float = 2.0
    """Standard deviation in [grey levels]."""
    blur: float = 0.5
    """Of the lens: a standard deviation in [px]."""
    light_change: float = 0.2
    """Each exposure is brighter or darker by up to this share."""
    depth_noise: float = 0.002
    """Standard deviation in [m] within a distance of 1 m. Beyond, it grows with the square."""
    hole_step: float = 0.015
    """A step between neighbouring pixels, as a share of the depth, that leaves a hole on both sides."""

    def gain(self, rng: np.random.Generator) -> float:
        """The light of one moment. Both eyes of a stereo pair share it."""
        return 1 + rng.uniform(-self.light_change, self.light_change)

    def colour(self, rgb: Rgb, gain: float, rng: np.random.Generator) -> Rgb:
        soft = cv2.GaussianBlur(rgb.astype(np.float32), (5, 5), max(self.blur, 1e-3))
        noisy = gain * soft + self.grey_noise * rng.standard_normal(rgb.shape, np.float32)
        return np.asarray(np.rint(noisy).clip(0, 255), np.uint8)

    def depth(self, depth: Depth, rng: np.random.Generator) -> Depth:
        """In whole millimetres, with NaN in the holes."""
        known, cross = np.nan_to_num(depth), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        step = np.maximum(cv2.dilate(known, cross) - known, known - cv2.erode(known, cross))
        noise = self.depth_noise * np.maximum(depth, 1) ** 2 * rng.standard_normal(depth.shape, np.float32)
        return np.where(step > self.hole_step * known, np.float32(np.nan), np.round(depth + noise, 3))
