from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real pictures beside the checkout. Tests that ask for it skip where it is absent."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return folder


@pytest.fixture
def unplugged_camera(monkeypatch):
    """Every camera of OpenCV's gives grey frames of the levels 1, 2 and 3, and then fails."""

    def capture(_):
        frames = iter([(True, np.full((64, 96, 3), level, np.uint8)) for level in (1, 2, 3)])
        return Mock(read=lambda: next(frames, (False, None)))

    monkeypatch.setattr("cv2.VideoCapture", capture)
