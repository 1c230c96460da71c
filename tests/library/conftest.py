import numpy as np
import pytest

from jostle import Library
from jostle.demo.scenes import PACKAGE_WIDTH_M, table_scene
from jostle.sim.artwork import printed_package


@pytest.fixture(scope="session")
def fronts():
    rng = np.random.default_rng(3)
    return {name: printed_package(rng) for name in ("tea", "rice", "cocoa")}


@pytest.fixture(scope="session")
def whole(fronts):
    """Masks of the whole fronts."""
    return {name: np.ones(front.shape[:2], bool) for name, front in fronts.items()}


@pytest.fixture(scope="session")
def scene(fronts):
    """A frame with all three, and their true poses by name."""
    frame, placed = table_scene(np.random.default_rng(1), fronts)
    return frame, {package.name: package.T_camera_object for package in placed}


@pytest.fixture
def path(tmp_path, fronts, whole):
    """A library of tea and rice, with their widths."""
    with Library(tmp_path / "kitchen.jostle") as library:
        for name in ("tea", "rice"):
            library.add(name, fronts[name], whole[name], PACKAGE_WIDTH_M)
    return library.path


@pytest.fixture
def library(path):
    with Library(path) as library:
        yield library
