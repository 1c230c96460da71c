"""What the search behind `find` says of a segmented view."""

from dataclasses import replace

import numpy as np

from jostle.recognition.finding import search_frame
from jostle.recognition.recogniser import Recogniser
from jostle.recognition.settings import Settings
from jostle.recognition.silhouette import filled
from jostle.recognition.view import View
from jostle.runtime.arrays import Mask, Pixels
from jostle.sensing.frame import Frame

_LEAST_SCORE = 0.1
"""Below what `find` reports by itself, since the look has its say too."""

_CORNERS = 1200
"""See `Looking`. Fewer than for a scene, where most fall on other things."""

_PLACES = 12
"""The most that are compared. One object fills the view, so it is among the first or nowhere."""

_MOST_PIXELS = 400 * 400
"""A larger view is reduced: it holds more detail than was learned."""

_COVERED = 0.3
"""Share of the mask that an outline must cover, so that a shared logo does not count."""

_ON_THE_MASK = 0.7
"""Share of the agreeing points that must lie on the mask, so that a neighbour does not count."""


def print_scores(view: View, recogniser: Recogniser) -> dict[str, float]:
    """The best score of each object whose print lies on the view's mask."""
    if (gallery := recogniser.gallery()) is None:
        return {}
    gallery = replace(gallery, marks=None)  # The search for solids takes ten times as long as the rest.
    finding = search_frame(
        Frame(view.rgb, view.depth, view.camera), gallery, _brief(recogniser.settings), _LEAST_SCORE
    )
    scores: dict[str, float] = {}
    for found in sorted(finding.candidates, key=lambda candidate: -candidate.score):
        name = gallery.names[found.view]
        if name not in scores and _lies_on(
            view.mask, *map(finding.scene.to_frame, (found.outline, found.pixels))
        ):
            scores[name] = found.score
    return scores


def _brief(settings: Settings) -> Settings:
    looking = replace(settings.looking, corners=_CORNERS, most_pixels=_MOST_PIXELS)
    return replace(settings, looking=looking, bins=settings.bins._replace(bursts=_PLACES))


def _lies_on(mask: Mask, outline: Pixels, agreeing: Pixels) -> bool:
    inside = filled(outline, mask.shape)
    columns, rows = np.clip(np.rint(agreeing), 0, np.array(mask.shape[::-1]) - 1).astype(int).T
    return bool(inside[mask].mean() >= _COVERED and mask[rows, columns].sum() >= _ON_THE_MASK * len(rows))
