"""Small charts as SVG, in colours that stand out on light and dark pages alike."""

from collections.abc import Sequence

import numpy as np

from jostle.recognition.view import View
from jostle.robot.pushing import Outcome
from jostle.runtime.arrays import Array

_BLUE, _GREY = "#2b83d6", "#888"

_LEFT, _TOP, _WIDTH, _HEIGHT = 44, 28, 340, 236
"""The plot's place in a chart of 400 × 300."""

_MOST_POINTS = 340


def force_chart(outcome: Outcome) -> str:
    """The force on the hand from home to home. The stroke is shaded."""
    force = np.linalg.norm(outcome.forces, axis=1)
    count, top = max(len(force), 1), 5 * np.ceil(force.max(initial=1) / 5)
    starts = np.arange(0, len(force), -(-count // _MOST_POINTS))
    peaks = np.maximum.reduceat(force, starts)  # A contact lasts one sample, and must not be skipped.
    line = np.column_stack([_LEFT + _WIDTH * starts / count, _TOP + _HEIGHT * (1 - peaks / top)])
    x0, x1 = (_LEFT + _WIDTH * index / count for index in (outcome.stroke.start, outcome.stroke.stop))
    bottom = _TOP + _HEIGHT
    return _svg(
        400,
        300,
        f'<path d="M{x0:.0f} {_TOP}v{_HEIGHT}H{x1:.0f}V{_TOP}" fill="{_BLUE}" opacity=".15"/>',
        f'<path d="M{_LEFT} {_TOP}v{_HEIGHT}h{_WIDTH}" fill="none" stroke="{_GREY}"/>',
        f'<polyline points="{_points(line)}" fill="none" stroke="{_BLUE}" stroke-width="1.5"/>',
        _text(_LEFT + _WIDTH / 2, 16, "Force on the hand", "middle"),
        _text(_LEFT - 5, _TOP + 5, f"{top:.0f} N", "end"),
        _text(_LEFT - 5, bottom + 5, "0", "end"),
        _text(_LEFT + _WIDTH, bottom + 20, f"{count * outcome.period:.1f} s", "end"),
        _text((x0 + x1) / 2, bottom + 20, outcome.result if x1 > x0 else "", "middle"),
    )


def values_chart(title: str, values: Array, extremes: tuple[str, str], frames: tuple[int, int]) -> str:
    """One value a frame. `extremes` name the least and the greatest, and `frames` the first and the last."""
    left, width, bottom = _LEFT + 26, _WIDTH + 100, _TOP + _HEIGHT
    heights = (values - values.min()) / max(np.ptp(values), 1e-12)
    line = np.column_stack([np.linspace(left, left + width, len(values)), bottom - _HEIGHT * heights])
    line = line[:: 1 + len(line) // (4 * _MOST_POINTS)]
    dots = line if len(line) <= 30 else line[:0]
    return _svg(
        530,
        300,
        f'<path d="M{left} {_TOP}v{_HEIGHT}h{width}" fill="none" stroke="{_GREY}"/>',
        f'<polyline points="{_points(line)}" fill="none" stroke="{_BLUE}" stroke-width="1.5"/>',
        *(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{_BLUE}"/>' for x, y in dots),
        _text(left + width / 2, 16, title, "middle"),
        _text(left - 8, bottom + 5, extremes[0], "end"),
        _text(left - 8, _TOP + 5, extremes[1], "end"),
        _text(left, bottom + 22, f"frame {frames[0]}", "start"),
        _text(left + width, bottom + 22, f"frame {frames[1]}", "end"),
    )


def coverage_dial(coverage: float, views: Sequence[View]) -> str:
    """An arc for `coverage`, and a dot for the direction of each view whose pose is known."""
    arc = 65 + 46 * _clockwise(np.linspace(0, 2 * np.pi * coverage, 60))
    dots = 65 + 59 * _clockwise(_bearings(views))
    return _svg(
        130,
        130,
        f'<circle cx="65" cy="65" r="46" fill="none" stroke="{_GREY}" stroke-width="9" opacity=".25"/>',
        f'<polyline points="{_points(arc)}" fill="none" stroke="{_BLUE}" stroke-width="9"/>',
        *(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="#e8871e"/>' for x, y in dots),
        _text(65, 70, f"{coverage:.0%}", "middle"),
    )


def _bearings(views: Sequence[View]) -> Array:
    """In [rad], from the first. A level camera's x axis goes round in one plane as the object turns."""
    across = np.array([view.T_object_view[:3, 0] for view in views if view.T_object_view is not None])
    if len(across) == 0:
        return np.zeros(0)
    x, y = np.linalg.svd(across)[2][:2] @ across.T
    return np.asarray(np.arctan2(y, x) - np.arctan2(y[0], x[0]))


def _clockwise(angles: Array) -> Array:
    return np.column_stack([np.sin(angles), -np.cos(angles)])


def _points(points: Array) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{_GREY}">{text}</text>'


def _svg(width: int, height: int, *parts: str) -> str:
    font = 'font-family="sans-serif" font-size="14"'
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>{"".join(parts)}</svg>'
