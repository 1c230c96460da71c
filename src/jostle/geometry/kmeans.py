"""k-means in two steps, since one step costs points times classes."""

import warnings

import numpy as np

from jostle.runtime.arrays import Array


def k_means(points: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """The centres of `count` classes, and each point's class. A class may be empty."""
    from scipy.cluster.vq import kmeans2  # Slow to import, and the default search never clusters.

    start = points[rng.choice(len(points), count, replace=count > len(points))]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        centres, classes = kmeans2(points, start, iter=12, minit="matrix", check_finite=False)
    return centres, classes
