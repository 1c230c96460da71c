"""jostle, the paper's configuration and the OpenCV peers, behind one pair of calls."""

import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from benchmarks.opencv_peers import Peer
from benchmarks.sets import Reference
from jostle import Frame, Library
from jostle.library.library import reference_view
from jostle.recognition.paper import PAPER
from jostle.recognition.recogniser import Recogniser
from jostle.recognition.settings import Settings

Find = Callable[[np.ndarray], list[dict]]

_BLANK = np.zeros((32, 32, 3), np.uint8)
"""Searching it builds the index, which belongs to learning."""


def learn_jostle(references: Sequence[Reference], settings: Settings | None = None) -> Find:
    library = Library(settings=settings)
    for reference in references:
        library.add(*reference)
    library.find(_BLANK)
    return lambda rgb: records(library.find(rgb))


def learn_paper(references: Sequence[Reference]) -> Find:
    """With no library, which would hold a second copy of 20 MB a view."""
    recogniser = Recogniser(PAPER)
    for name, rgb, mask in references:
        view = reference_view(Frame(rgb), mask, None)
        recogniser.add(name, recogniser.learn(view), lambda view=view: view)
    recogniser.find(Frame(_BLANK))
    return lambda rgb: records(recogniser.find(Frame(rgb)))


def learn_peer(kind: str, references: Sequence[Reference]) -> Find:
    peer = Peer(kind)
    for reference in references:
        peer.add(*reference)
    peer.build()
    return peer.find


CONTENDERS = {
    "jostle": learn_jostle,
    "paper": learn_paper,
    "sift": lambda references: learn_peer("sift", references),
    "orb": lambda references: learn_peer("orb", references),
}


def records(detections: Sequence) -> list[dict]:
    return [vars(detection) for detection in detections]


def timed(job: Callable, *arguments) -> tuple:
    """The result, and the time in [ms]."""
    start = time.perf_counter()
    return job(*arguments), 1000 * (time.perf_counter() - start)


def race(finders: Mapping[str, Find], scenes: Mapping[str, np.ndarray]) -> dict[str, tuple[dict, float]]:
    """Each finder's detections by scene, and its median [ms]. They take turns, so drift hits all alike."""
    for find in finders.values():
        find(next(iter(scenes.values())))
    runs = {key: {name: timed(find, rgb) for name, find in finders.items()} for key, rgb in scenes.items()}
    return {
        name: (
            {key: run[name][0] for key, run in runs.items()},
            float(np.median([run[name][1] for run in runs.values()])),
        )
        for name in finders
    }
