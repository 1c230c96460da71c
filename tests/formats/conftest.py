import cv2
import numpy as np
import pytest


@pytest.fixture(scope="session")
def rgb():
    """Smooth, so that lossy formats keep it, and with no symmetry."""
    coarse = np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8)
    return cv2.resize(coarse, (96, 64), interpolation=cv2.INTER_CUBIC)
