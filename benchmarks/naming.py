"""Naming and refusing segmented views through `Library.classify`, beside the paper's configuration.

python -m benchmarks.naming DATA [--paper] [--only eth80 ...]
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import segmented
from benchmarks.segmented import Segment
from jostle import Library, Settings, View
from jostle.discovery.identity import IdentitySettings, identify
from jostle.discovery.tracks import Track
from jostle.recognition.naming.paper import NearestNeighbours, SupportVectors, WordsAndHues
from jostle.runtime.threads import use_single_threaded_libraries

STRICT = 0.8
"""The stricter score of the manual."""

PAPER = {
    "paper, 3 neighbours": Settings(naming=WordsAndHues(NearestNeighbours())),
    "paper, SVM": Settings(naming=WordsAndHues(SupportVectors())),
}

Objects = Mapping[str, Sequence[Segment]]


class Answers(NamedTuple):
    """A row for each view."""

    right: np.ndarray
    scores: np.ndarray
    """Of the best match, or −1 if there is none."""
    ms: np.ndarray

    def named(self, least: float = 0) -> float:
        return _percent(self.right & (self.scores >= least))

    def misnamed(self) -> float:
        return _percent(~self.right & (self.scores >= 0))

    def refused(self, least: float = 0) -> float:
        return _percent(self.scores < least)


def eth80(data: Path, settings: Settings) -> dict:
    """Even views are learned, and odd ones tested."""
    objects, rng = segmented.eth80(data), np.random.default_rng(0)
    library, odd = _learned(_views(objects, slice(0, None, 2)), settings), _views(objects, slice(1, None, 2))
    clean = _ask(library, odd)
    figures = {
        "named": clean.named(),
        "named under casts": _ask(
            library, _changed(odd, lambda s: s._replace(frame=segmented.cast(s.frame, rng)))
        ).named(),
        "named when rough": _ask(library, _changed(odd, lambda s: segmented.rough(s, rng))).named(),
        "ms a view, mean and 95th percentile": np.round(
            [clean.ms.mean(), np.percentile(clean.ms, 95)], 1
        ).tolist(),
    }
    if settings.naming.min_score == 0:  # The paper's configuration refuses nothing.
        return figures
    names = list(objects)
    categories = _unlearned(library, odd, [names[start : start + 10] for start in range(0, 80, 10)])
    pairs, rest = [], []
    for group in _without(library, [names[n::5] for n in range(5)]):  # Two of each category.
        pairs.append(_ask(library, {name: odd[name] for name in group}))
        rest.append(_ask(library, {name: odd[name] for name in names if name not in group}))
    return figures | {
        "unlearned categories refused": categories.refused(),
        "unlearned objects refused, strict": _joined(pairs).refused(STRICT),
        "the rest named, strict": _joined(rest).named(STRICT),
    }


def few_views(objects: Objects, learned: slice, settings: Settings) -> dict:
    """The other views are tested. Then a fifth of the objects at a time is left unlearned."""
    tested = _others(objects, learned)
    library, names = _learned(_views(objects, learned), settings), list(objects)
    known = _ask(library, tested)
    figures = {"views": len(known.right), "named": known.named(), "ms a view": round(known.ms.mean(), 1)}
    if settings.naming.min_score == 0:
        return figures
    unknown = _unlearned(library, tested, [names[n::5] for n in range(5)])
    return figures | {
        "first": _ask(library, tested, min_score=0).named(),
        "misnamed": known.misnamed(),
        "unlearned refused": unknown.refused(),
        "named, strict": known.named(STRICT),
        "unlearned refused, strict": unknown.refused(STRICT),
    }


def joining(objects: Objects, learned: slice) -> dict:
    """Two views at a time stand for a push. Each pair is tried with its object learned, and without."""
    library, names = _learned(_views(objects, learned), Settings()), list(objects)
    tracks = [
        (name, Track(views=[View.from_frame(*view) for view in pair]))
        for name, views in _others(objects, learned).items()
        for pair in zip(views[::4], views[1::4], strict=False)
    ]

    def entry(track: Track) -> str | None:
        identity = identify(library, track, library.names, IdentitySettings())
        return identity and identity.name

    known = [(name, entry(track)) for name, track in tracks]
    groups = _without(library, [names[n::5] for n in range(5)])
    return {
        "pushes": len(tracks),
        "joined": sum(name == found for name, found in known),
        "joined another": sum(found not in (name, None) for name, found in known),
        "merged when new": sum(
            bool(entry(track)) for group in groups for name, track in tracks if name in group
        ),
    }


def catalogue(folder: Path, settings: Settings) -> dict:
    """Learned from the references of the `find` benchmark, and asked about boxes in its photographs."""
    (references, objects), library = segmented.boxed(folder), Library(settings=settings)
    for reference in references:
        library.add(*reference)
    answers = _ask(library, objects)
    return {"views": len(answers.right), "named": answers.named(), "misnamed": answers.misnamed()}


FEW_VIEWS = {
    "osd": (segmented.osd, {"every other view": slice(0, None, 2), "one view": slice(1)}),
    "hope": (segmented.hope, {"first lighting": slice(0, None, 5)}),
    "scans": (segmented.scans, {"six views": slice(6), "two views": slice(2)}),
    "stereo": (segmented.stereo_scans, {"four views": slice(4)}),
    "generated": (lambda data: segmented.generated(), {"three views": slice(3)}),
}
CATALOGUES = ("grocery_cartons", "hope_clutter", "pantry_table")
SETS = ("eth80", *FEW_VIEWS, *CATALOGUES)


def measure(data: Path, only: Sequence[str] = SETS, paper: bool = True) -> dict:
    use_single_threaded_libraries()
    configurations, figures = {"jostle": Settings()} | (PAPER if paper else {}), {}
    if "eth80" in only:
        figures["eth80"] = {name: eth80(data, settings) for name, settings in configurations.items()}
        figures["eth80"]["joining"] = joining(segmented.eth80(data), slice(0, None, 2))
    for name, (read, splits) in FEW_VIEWS.items():
        if name in only:
            objects = read(data)
            for split, learned in splits.items():
                figures[f"{name}, {split}"] = {
                    c: few_views(objects, learned, s) for c, s in configurations.items()
                }
                figures[f"{name}, {split}"]["joining"] = joining(objects, learned)
    for name in (name for name in CATALOGUES if name in only):
        figures[name] = {c: catalogue(data / name, settings) for c, settings in configurations.items()}
    return figures


def _views(objects: Objects, chosen: slice) -> Objects:
    return {name: views[chosen] for name, views in objects.items()}


def _others(objects: Objects, chosen: slice) -> Objects:
    return {name: [views[i] for i in np.delete(range(len(views)), chosen)] for name, views in objects.items()}


def _changed(objects: Objects, change: Callable[[Segment], Segment]) -> Objects:
    return {name: list(map(change, views)) for name, views in objects.items()}


def _learned(objects: Objects, settings: Settings) -> Library:
    library = Library(settings=settings)
    for name, views in objects.items():
        for view in views:
            library.add(name, *view)
    library.classify(*views[0])  # Loading and training are not part of a view's time.
    return library


def _ask(library: Library, objects: Objects, min_score: float | None = None) -> Answers:
    rows = []
    for name, views in objects.items():
        for frame, mask in views:
            start = time.perf_counter()
            best, score = next(iter(library.classify(frame, mask, min_score)), (None, -1))
            rows.append((best == name, score, 1000 * (time.perf_counter() - start)))
    return Answers(*map(np.array, zip(*rows, strict=True)))


def _without(library: Library, groups: list[list[str]]) -> Iterator[list[str]]:
    """Each group in turn, while it is out of the library."""
    for group in groups:
        removed = {name: library.views(name) for name in group}
        library.remove(*group)
        yield group
        for name, views in removed.items():
            library.add_views(name, views)


def _unlearned(library: Library, objects: Objects, groups: list[list[str]]) -> Answers:
    return _joined(
        [_ask(library, {name: objects[name] for name in group}) for group in _without(library, groups)]
    )


def _joined(answers: Sequence[Answers]) -> Answers:
    return Answers(*map(np.concatenate, zip(*answers, strict=True)))


def _percent(flags: np.ndarray) -> float:
    return round(100 * float(flags.mean()), 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--paper", action="store_true", help="also the paper's configuration, which takes minutes"
    )
    parser.add_argument("--only", nargs="+", choices=SETS, default=SETS)
    print(json.dumps(measure(**vars(parser.parse_args())), indent=1))
