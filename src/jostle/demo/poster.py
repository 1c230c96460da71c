"""The demo in one picture."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import cv2
import numpy as np

from jostle.library import Library
from jostle.recognition.view import View
from jostle.report.drawing import draw_label
from jostle.report.looks import draw_push
from jostle.robot.events import Event, Observed, Planned, Pushed
from jostle.robot.protocols import Arm
from jostle.runtime.arrays import Array, Rgb
from jostle.sensing.camera import Camera
from jostle.sim.humanoid import Humanoid
from jostle.sim.rendering import look_at

_ONLOOKER = Camera(640, 480, 620.0, 620.0, 319.5, 239.5)
_T_WORLD_ONLOOKER = look_at((0.45, 0.85, 0.62), (0.0, -0.2, 0.23))

_NEAR_M = 0.02
"""To the end of the push, when the picture is taken."""

_TILE, _TILES = 120, 16
"""The side of a view in [px], and how many fit under three pictures."""

_PAPER = (245, 245, 245)


class Photographer:
    """A listener that takes the first push from outside and from the eyes. Explore with its `robot`."""

    def __init__(self, humanoid: Humanoid) -> None:
        arms = [cast(Arm, _Watched(arm, self._consider)) for arm in humanoid.robot.arms]
        self.robot, self._world = replace(humanoid.robot, arms=arms), humanoid.world
        self.pictures: list[Rgb] = []
        self._look: Observed | None = None
        self._end = np.full(3, np.inf)

    def __call__(self, event: Event) -> None:
        match event:
            case Observed():
                self._look = event
            case Planned():
                self._end = event.push.end
            case Pushed() if self._look and len(self.pictures) == 1:
                self.pictures.append(draw_push(self._look, event.thing, event.outcome))

    def _consider(self, tip: Array) -> None:
        if not self.pictures and np.linalg.norm(tip - self._end) < _NEAR_M:
            self.pictures.append(self._world.picture(_ONLOOKER, _T_WORLD_ONLOOKER).rgb)


class _Watched:
    def __init__(self, arm: Arm, moved: Callable[[Array], None]) -> None:
        self._arm, self._moved = arm, moved

    def __getattr__(self, name: str) -> Any:
        return getattr(self._arm, name)

    def move(self, point: Array) -> None:
        self._arm.move(point)
        self._moved(point)


def poster(push: Sequence[Rgb], recognised: Rgb | None, library: Library) -> Rgb:
    """A push from outside and from the eyes, and the recognition, above some of the views."""
    sheet = np.full((_ONLOOKER.height + _TILE, _TILES * _TILE, 3), _PAPER, np.uint8)
    panels = [*zip(push, ("It pushes", "What it sees"), strict=False), (recognised, "Recognised, rearranged")]
    for place, (picture, title) in enumerate(panels):
        if picture is not None:
            panel = sheet[: _ONLOOKER.height, place * _ONLOOKER.width :][:, : _ONLOOKER.width - 4]
            panel[:] = picture[:, : panel.shape[1]]
            draw_label(panel, title, np.zeros((1, 2)), _PAPER, [], size=22)
    views = [view for name in library.names for view in library.views(name)]
    for place, index in enumerate(np.linspace(0, len(views) - 1, min(len(views), _TILES), dtype=int)):
        sheet[-_TILE:, place * _TILE :][:, :_TILE] = _tile(views[index])
    return sheet


def _tile(view: View) -> Rgb:
    cut_out, side = np.where(view.mask[..., None], view.rgb, np.array(_PAPER, np.uint8)), max(view.mask.shape)
    rows, columns = (side - np.array(view.mask.shape)) // 2
    square = cv2.copyMakeBorder(cut_out, rows, rows, columns, columns, cv2.BORDER_CONSTANT, value=_PAPER)
    return cv2.resize(square, (_TILE, _TILE), interpolation=cv2.INTER_AREA)
