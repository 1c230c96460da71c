"""How time, memory and accuracy change as a library grows."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from matplotlib.figure import Figure

from benchmarks.contenders import CONTENDERS, race, records, timed
from benchmarks.score_find import score
from benchmarks.sets import FOUR, read_set
from jostle import Library

COUNTS = (3, 10, 30, 100, 300, 1000)
MOST_FOR_THE_PAPER = 100
"""Its configuration takes 20 MB an object."""


def measure(data: Path) -> dict:
    posters = read_set(data / "posters1000").references
    with tempfile.TemporaryDirectory() as folder:
        stock = Path(folder, "posters.jostle")
        with Library(stock) as library:
            for reference in posters:
                library.add(*reference)
        sets = {name: _with_posters(data / name, stock) for name in FOUR}
        return {
            "with_posters": sets,
            "time_ratio": geometric_mean(row["ms_with"] / row["ms"] for row in sets.values()),
            "thousand_objects": _upkeep(stock, data / FOUR[0]),
            "processes": _processes(data / FOUR[0], Path(folder, "small.jostle"), stock),
            "curves": _curves(data, posters),
        }


def plot(results: dict) -> Figure:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    titles = {"find_ms": "Finding in one picture [ms]", "learn_s": "Learning all objects [s]"}
    for axes, (key, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for name, curve in results["curves"].items():
            axes.loglog(curve["objects"], curve[key], "o-", label=name)
        axes.set(title=title, xlabel="Objects in the library")
        axes.grid(alpha=0.3)
    axes.legend()
    return figure


def _with_posters(folder: Path, stock: Path) -> dict:
    real = read_set(folder)
    with Library() as small, Library(shutil.copy(stock, stock.with_stem("both"))) as large:
        for reference in real.references:
            small.add(*reference)
            large.add(*reference)
        finders = {"": lambda rgb: records(small.find(rgb)), "_with": lambda rgb: records(large.find(rgb))}
        row = {}
        for suffix, (found, ms) in race(finders, real.scenes).items():
            row |= {f"f1{suffix}": score(real.truth, found).f1, f"ms{suffix}": ms}
    return row | {"megabytes_with": _run("find", large.path, folder / "scenes", "--jobs", "1")[1]}


def _upkeep(stock: Path, folder: Path) -> dict:
    """Opening counts up to the end of the first search, which loads the models and builds the index."""
    blank = np.zeros((32, 32, 3), np.uint8)
    start = time.perf_counter()
    with Library(stock) as library:
        library.find(blank)
        open_ms = 1000 * (time.perf_counter() - start)
        add_ms = timed(library.add, *read_set(folder).references[0])[1]
        return {"open_ms": open_ms, "add_ms": add_ms, "next_search_ms": timed(library.find, blank)[1]}


def _processes(folder: Path, small: Path, stock: Path) -> dict:
    _run("learn", small, folder / "objects")
    picture = min((folder / "scenes").iterdir())
    commands = {
        "help_s": ["--help"],
        "find_s": ["find", small, picture],
        "find_1000_s": ["find", stock, picture],
    }
    return {key: median(_run(*command)[0] for _ in range(5)) for key, command in commands.items()}


def _run(*arguments) -> tuple[float, float]:
    """Seconds and peak megabytes of a command. A small launcher keeps this process's own size out of it."""
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, "-m", "jostle", *map(os.fspath, arguments)]
    seconds, peak = map(float, subprocess.check_output(command).split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def _curves(data: Path, posters: list) -> dict:
    """The paper's figure 6, with posters as the objects and six of the pantry's scenes."""
    scenes = dict(list(read_set(data / FOUR[0]).scenes.items())[::5])
    curves = {name: {"objects": [], "find_ms": [], "learn_s": []} for name in CONTENDERS}
    for count in COUNTS:
        names = [name for name in CONTENDERS if name != "paper" or count <= MOST_FOR_THE_PAPER]
        learned = {name: timed(CONTENDERS[name], posters[:count]) for name in names}
        for name, (_, ms) in race({name: find for name, (find, _) in learned.items()}, scenes).items():
            for key, value in (("objects", count), ("find_ms", ms), ("learn_s", learned[name][1] / 1000)):
                curves[name][key].append(value)
    return curves
