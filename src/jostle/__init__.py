"""Learn objects from a photo or a move, and find them again."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jostle.articulation.inferring import infer_joints as infer_joints
    from jostle.articulation.results import Articulation as Articulation
    from jostle.discovery import learn_moved as learn_moved
    from jostle.discovery.results import Segmentation as Segmentation
    from jostle.discovery.segmenting import segment as segment
    from jostle.formats import read_frames as read_frames
    from jostle.library import Library as Library
    from jostle.library.following import Follower as Follower
    from jostle.recognition.naming.namer import Match as Match
    from jostle.recognition.results import Detection as Detection
    from jostle.recognition.results import Explanation as Explanation
    from jostle.recognition.settings import Settings as Settings
    from jostle.recognition.view import View as View
    from jostle.report.dataset import Dataset as Dataset
    from jostle.report.viewer import Viewer as Viewer
    from jostle.robot.exploring import explore as explore
    from jostle.robot.exploring import recognise as recognise
    from jostle.robot.hand.watching import Hand as Hand
    from jostle.robot.protocols import Limits as Limits
    from jostle.robot.protocols import Robot as Robot
    from jostle.robot.stages import Stages as Stages
    from jostle.runtime.errors import InputError as InputError
    from jostle.runtime.errors import JostleError as JostleError
    from jostle.runtime.errors import LibraryError as LibraryError
    from jostle.runtime.errors import UnknownObjectError as UnknownObjectError
    from jostle.sensing.camera import Camera as Camera
    from jostle.sensing.frame import Frame as Frame
    from jostle.sensing.rig import Rig as Rig

__version__ = "0.1.0"

# Each name is imported on first use, so that `jostle --help` does not wait for OpenCV and numba.
_HOMES = {
    "Articulation": "articulation.results",
    "Camera": "sensing.camera",
    "Dataset": "report.dataset",
    "Detection": "recognition.results",
    "Explanation": "recognition.results",
    "Follower": "library.following",
    "Frame": "sensing.frame",
    "Hand": "robot.hand.watching",
    "InputError": "runtime.errors",
    "JostleError": "runtime.errors",
    "Library": "library",
    "LibraryError": "runtime.errors",
    "Limits": "robot.protocols",
    "Match": "recognition.naming.namer",
    "Segmentation": "discovery.results",
    "Rig": "sensing.rig",
    "Robot": "robot.protocols",
    "Settings": "recognition.settings",
    "Stages": "robot.stages",
    "UnknownObjectError": "runtime.errors",
    "View": "recognition.view",
    "Viewer": "report.viewer",
    "explore": "robot.exploring",
    "infer_joints": "articulation.inferring",
    "learn_moved": "discovery",
    "read_frames": "formats",
    "recognise": "robot.exploring",
    "segment": "discovery.segmenting",
}

if not TYPE_CHECKING:  # Or else type checkers would accept any misspelt name.
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'jostle' has no attribute {name!r}")
        return getattr(import_module(f"jostle.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
