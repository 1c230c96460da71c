"""Accuracy and speed of `find` on real pictures."""

import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean, geometric_mean

from benchmarks import vocabulary
from benchmarks.contenders import CONTENDERS, learn_jostle, race, records, timed
from benchmarks.score_find import score
from benchmarks.sets import FOUR, Set, read_set
from jostle import Library
from jostle.recognition.quantised import QuantisedSearch
from jostle.recognition.settings import Settings


def measure(data: Path) -> dict:
    for learn in CONTENDERS.values():  # Compiles the kernels.
        learn(read_set(data / FOUR[0]).references[:1])
    sets = {name: _race_on(read_set(data / name)) for name in (*FOUR, "smvs_dvd", "lowtexture_table")}
    summary = {
        contender: {
            "errors": fmean(1 - sets[name][contender]["f1"] for name in FOUR),
            "find_ms": geometric_mean(sets[name][contender]["find_ms"] for name in FOUR),
            "learn_ms": geometric_mean(sets[name][contender]["learn_ms"] for name in FOUR),
        }
        for contender in CONTENDERS
    }
    return {
        "four_sets": summary,
        "sets": sets,
        "false_detections": {name: _false_detections(data, name) for name in FOUR},
        "f1_added_one_at_a_time": {name: _one_at_a_time(read_set(data / name)) for name in FOUR},
        "f1_without_mahalanobis": _without_mahalanobis(data),
    }


def _race_on(real: Set) -> dict:
    learned = {name: timed(learn, real.references) for name, learn in CONTENDERS.items()}
    results = {}
    for name, (found, find_ms) in race(
        {name: find for name, (find, _) in learned.items()}, real.scenes
    ).items():
        tally, learn_ms = score(real.truth, found), learned[name][1] / len(real.references)
        results[name] = {"f1": tally.f1, **asdict(tally), "find_ms": find_ms, "learn_ms": learn_ms}
    return results


def _false_detections(data: Path, learned: str) -> dict:
    find = learn_jostle(read_set(data / learned).references)
    others = [read_set(data / name) for name in (*FOUR, "negatives") if name != learned]
    counts = [len(find(rgb)) for other in others for rgb in other.scenes.values()]
    return {"pictures": len(counts), "false": sum(counts)}


def _one_at_a_time(real: Set) -> float:
    """In reverse order, with a search after each view, so that the index grows in steps."""
    library = Library()
    for reference in reversed(real.references):
        library.add(*reference)
        library.find(reference.rgb)
    return _f1(lambda rgb: records(library.find(rgb)), real)


def _without_mahalanobis(data: Path) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "euclidean.npz")
        vocabulary.train(Settings(), mahalanobis=False).save(path)
        settings = replace(Settings(), search=QuantisedSearch(vocabulary=path))
        sets = {name: read_set(data / name) for name in FOUR}
        return {name: _f1(learn_jostle(real.references, settings), real) for name, real in sets.items()}


def _f1(find, real: Set) -> float:
    return score(real.truth, {key: find(rgb) for key, rgb in real.scenes.items()}).f1
