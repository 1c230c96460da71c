"""Grouping the point tracks of Hopkins 155 into rigid motions: `python -m benchmarks.hopkins`.

jostle itself groups tracks by joints, and these sequences have few. So this measures its first two steps:
the flat patches, and the rigid bodies that grow from them. The bodies that explain most are then kept.
"""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import spectral_clustering

from jostle.articulation.relations import JointSettings
from jostle.articulation.sequence.scene import Scene
from jostle.motion.groups import Flows
from jostle.runtime.threads import use_single_threaded_libraries
from jostle.sensing.tracks import Tracks, guessed_camera

FLOOR = 0.15
"""In [px]: errors below this are all as good."""

LEAST_GAIN = 0.03
"""In the mean logarithm of the errors, for one more body where their number is not given."""

MOST_BODIES = 8


def costs_of_bodies(pixels: np.ndarray, size: list[int]) -> np.ndarray:
    """(bodies, tracks) the logarithm of each track's error on each body."""
    tracks = Tracks(pixels, guessed_camera(*size))
    scene, flows, everything = Scene(tracks, JointSettings(unrest=0)), Flows(tracks), np.arange(len(tracks))
    seeds = [flows.background, *flows.groups(flows.moving)][:MOST_BODIES]
    return np.array([_cost(scene, members) for members in [*seeds, everything] if len(members) > 5])


def _cost(scene: Scene, members: np.ndarray) -> np.ndarray:
    everything = np.arange(len(scene.tracks))
    errors = scene.errors(everything, scene.motion(members).roots)[0, 0]
    grown = np.flatnonzero(errors < 2 * np.quantile(errors[members], 0.7))
    return np.log(np.hypot(scene.errors(everything, scene.motion(grown).roots)[0, 0], FLOOR))


def labels(costs: np.ndarray, count: int | None) -> np.ndarray:
    """Each track's body, among the best `count` of them, or among as many as pay."""

    def total(bodies: tuple[int, ...]) -> float:
        return costs[list(bodies)].min(axis=0).mean() + LEAST_GAIN * len(bodies)

    counts = range(1, min(len(costs), 5) + 1) if count is None else [min(count, len(costs))]
    best = min((bodies for n in counts for bodies in combinations(range(len(costs)), n)), key=total)
    return costs[list(best)].argmin(axis=0)


def shape_interaction(pixels: np.ndarray, count: int) -> np.ndarray:
    """The peer: spectral clustering of the tracks' leading singular vectors, given the number of motions."""
    basis = np.linalg.svd(pixels.transpose(0, 2, 1).reshape(-1, pixels.shape[1]), full_matrices=False)[2]
    unit = basis[: 4 * count] / np.linalg.norm(basis[: 4 * count], axis=0)
    return spectral_clustering((unit.T @ unit) ** 4, n_clusters=count, random_state=0)


def misclassified(found: np.ndarray, truth: np.ndarray) -> float:
    """In [%], with the best pairing of groups."""
    table = np.zeros((found.max() + 1, truth.max() + 1))
    np.add.at(table, (found, truth), 1)
    return float(100 * (1 - table[linear_sum_assignment(-table)].sum() / len(truth)))


def measure(data: Path) -> dict:
    errors: dict[str, list[float]] = {"number_given": [], "number_unknown": [], "peer_number_given": []}
    index = json.loads((data / "hopkins155/index.json").read_text())
    del index["dancing"]  # It is not one of the 155.
    for name, about in index.items():
        with np.load(data / f"hopkins155/tracks/{name}.npz") as sequence:
            pixels, truth = sequence["xy"], sequence["label"]
        costs, count = costs_of_bodies(pixels, about["size_wh"]), len(np.unique(truth))
        found = labels(costs, count), labels(costs, None), shape_interaction(pixels, count)
        for each, groups in zip(errors.values(), found, strict=True):
            each.append(misclassified(groups, truth))
    return {name: {"mean_%": np.mean(each), "median_%": np.median(each)} for name, each in errors.items()}


if __name__ == "__main__":
    use_single_threaded_libraries()
    print(json.dumps(measure(Path("../shared/data")), indent=1))
