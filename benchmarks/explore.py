"""The explore loop on simulated tables of 35 scans: `python -m benchmarks.explore [DATA] --help`."""

import argparse
import json
import math
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np

import jostle
from benchmarks import verification
from benchmarks.explore_episodes import TABLES, Configuration, explored, recognised
from benchmarks.explore_sides import measure_sides
from benchmarks.hypotheses import report
from jostle.recognition.naming.paper import WordsAndHues
from jostle.runtime.threads import use_single_threaded_libraries
from jostle.runtime.workers import Processes

LEARNING, TESTING = 100, 1000
"""The first seeds. They differ, and so do the tables and their light."""


def paper() -> Configuration:
    """With about as many pushes as the default takes. The paper's own robots took 20 for each object."""
    stages = jostle.Stages.of_the_paper()
    stages = replace(stages, learning=replace(stages.learning, max_pushes=8), max_pushes=60)
    return Configuration(stages, jostle.Settings(naming=WordsAndHues()))


def mujoco() -> Configuration:
    from jostle.sim.opengl import MujocoRenderer

    return Configuration(humanoid={"renderer": MujocoRenderer()})


CONFIGURATIONS = {
    "default": Configuration,
    "paper": paper,
    "vergence": lambda: Configuration(humanoid={"vergence_error": math.radians(0.1)}),
    "mujoco": mujoco,
}


def measure(data: Path, scenes: int = 30) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        runs = [Run(data, name, Path(folder), scenes) for name in CONFIGURATIONS]
        return {run.name: {part: getattr(run, part)() for part in PARTS} for run in runs}


PARTS = ("discovery", "recognition", "sides", "recovery")


class Run:
    """One configuration. Every episode is kept in `folder`, so a long run can be cut up and resumed."""

    def __init__(self, data: Path, name: str, folder: Path, scenes: int, jobs: int = 1) -> None:
        use_single_threaded_libraries()
        self.name, self._data, self._folder, self._scenes = name, data, folder, scenes
        self._configuration = CONFIGURATIONS[name]()
        self._library, self._jobs = cache(self._merged), jobs

    def discovery(self) -> dict:
        """With the paper's table 1."""
        runs = self._each(Run._explored, self._scenes)
        total = {
            key: sum(run[key] for run in runs)
            for key in ("objects", "discovered", "phantoms", "false_joints", "fell", "pushes")
        }
        grades = Counter(grade for run in runs for grade in run["hypotheses"])
        seconds = [second for run in runs for second in run["seconds"]]
        return total | {
            "scenes": len(runs),
            "errors": [run["error"] for run in runs if run["error"]],
            "discovered_percent": 100 * total["discovered"] / total["objects"],
            "phantom_percent": 100 * total["phantoms"] / max(total["phantoms"] + total["discovered"], 1),
            "mask_iou": sum((run["mask_iou"] or 0) * run["discovered"] for run in runs)
            / max(total["discovered"], 1),
            "median_seconds_a_push": np.median(seconds),
            "mean_seconds_a_push": np.mean(seconds),
            "hypotheses_percent": {grade: 100 * count / grades.total() for grade, count in grades.items()},
        }

    def recognition(self) -> dict:
        """Table 2. Each round of five tables is tested against the library that one round learned."""
        right, fell, errors = [], 0, []
        rounds = math.ceil(self._scenes / TABLES)
        self._each(Run._explored, TABLES * rounds)
        for round in range(rounds):  # Here, so that no two workers write one library.
            self._library(round)
        for run in self._each(Run._tested, self._scenes):
            right += [[answer == name for answer in answers] for name, answers in run["answers"].items()]
            fell, errors = fell + run["fell"], errors + [run["error"]] * bool(run["error"])
        percent = (100 * np.mean(right, axis=0)).tolist()
        return {"objects": len(right), "percent_by_pushes": percent, "fell": fell, "errors": errors}

    def sides(self) -> dict:
        """Figure 10, of the first round."""
        return self._kept("sides", lambda: measure_sides(self._data, self._configuration, self._entries(0)))

    def recovery(self) -> dict:
        """Tables 3 and 4: objects found again after a change of distance or a turn."""
        return self._kept(
            "recovery", lambda: verification.measure(self._data, self._configuration.stages.method, 1)
        )

    def _each(self, episode: Callable[["Run", int], dict], scenes: int) -> list[dict]:
        work = partial(_in_a_worker, (self._data, self.name, self._folder, self._scenes), episode)
        with Processes(self._jobs) as workers:
            return list(workers.map(work, range(scenes)))

    def _tested(self, scene: int) -> dict:
        return self._kept(f"test-{scene}", lambda: self._recognised(scene))

    def _explored(self, scene: int) -> dict:
        path = self._folder / f"{self.name}-{scene}.jostle"
        return self._kept(
            f"learn-{scene}", lambda: explored(self._data, self._configuration, LEARNING + scene, path)
        )

    def _recognised(self, scene: int) -> dict:
        run = recognised(self._data, self._configuration, TESTING + scene, self._library(scene // TABLES))
        truths = {name: truth for name, (truth, _) in self._entries(scene // TABLES).items()}
        return run | {"answers": {name: list(map(truths.get, said)) for name, said in run["answers"].items()}}

    def _entries(self, round: int) -> dict:
        """Of five tables, phantoms included: the true object, and each view with the pushes that it took."""
        entries = {}
        for scene in range(TABLES * round, TABLES * (round + 1)):
            learned = self._explored(scene)["entries"]
            with jostle.Library(self._folder / f"{self.name}-{scene}.jostle") as library:
                for name, entry in learned.items():
                    views = list(zip(entry["pushes"], library.views(name), strict=False))
                    entries[f"{scene} {name}"] = entry["truth"], views
        return entries

    def _merged(self, round: int) -> jostle.Library:
        library = jostle.Library(
            self._folder / f"{self.name}-round-{round}.jostle", self._configuration.settings
        )
        for name, (_, views) in self._entries(round).items():
            if name not in library.names:
                library.add_views(name, [view for _, view in views])
        return library

    def _kept(self, part: str, compute: Callable[[], dict]) -> dict:
        path = self._folder / f"{self.name}-{part}.json"
        if not path.exists():
            path.write_text(json.dumps(compute()))
        return json.loads(path.read_text())


def _in_a_worker(run: tuple, episode: Callable[[Run, int], dict], scene: int) -> dict:
    return episode(_run(*run), scene)


_run = lru_cache(maxsize=1)(Run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--scenes", type=int, default=30, help="to learn from, and as many to test on")
    parser.add_argument("--configurations", nargs="+", choices=CONFIGURATIONS, default=list(CONFIGURATIONS))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--keep", type=Path, help="a folder in which episodes are kept, and not run again")
    parser.add_argument("--jobs", type=int, default=1, help="episodes at once")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := asked.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for name in asked.configurations:
            run = Run(asked.data, name, folder, asked.scenes, asked.jobs)
            report({name: {part: getattr(run, part)() for part in asked.parts}})


if __name__ == "__main__":
    main()
