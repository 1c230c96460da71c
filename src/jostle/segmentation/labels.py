"""Pictures of numbers, in which 0 is no object."""

import cv2
import numpy as np

from jostle.runtime.arrays import Array, Mask
from jostle.runtime.kernels import kernel

_CRUMB = 20


def cross_counts(first: Array, second: Array, weights: Array | None = None) -> Array:
    """At [a, b], how many places (or how much of `weights`) are a in `first` and b in `second`."""
    rows, columns = int(first.max(initial=0)) + 1, int(second.max(initial=0)) + 1
    pairs = first.ravel().astype(np.intp) * columns + second.ravel()
    sums = np.bincount(pairs, None if weights is None else weights.ravel(), rows * columns)
    return sums.reshape(rows, columns)


def members(labels: Array) -> dict[int, Array]:
    """For each number but 0, the flat indices of its places, in order."""
    order, ends = _sorted_places(labels.ravel().astype(np.int32, copy=False))
    return {n: order[ends[n - 1] : ends[n]] for n in range(1, len(ends)) if ends[n] > ends[n - 1]}


def without_crumbs(labels: Array) -> Array:
    """`labels`, less the numbers that have too few places left to be anything."""
    return np.asarray(labels * (np.bincount(labels[labels > 0], minlength=1) >= _CRUMB).take(labels))


def nearest_labels(seeds: Array, region: Mask) -> Array:
    """For each place in `region`, the nearest number in `seeds` that lies in `region`. There must be one."""
    x, y, width, height = cv2.boundingRect(region.view(np.uint8))
    window = np.s_[y : y + height, x : x + width]
    seeded = (seeds[window] > 0) & region[window]
    _, nearest = cv2.distanceTransformWithLabels(
        (~seeded).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(seeds[window][seeded][nearest[region[window]].astype(np.intp) - 1])


def enclosures(labels: Array, blank: Mask) -> tuple[Array, Array]:
    """The connected parts of `blank`, numbered from 1, and for each the number that frames it, or else 0."""
    count, parts = cv2.connectedComponents(blank.view(np.uint8), connectivity=4)
    return parts, _frames(labels.astype(np.int32, copy=False), parts, count)


@kernel
def _frames(labels: Array, parts: Array, count: int) -> Array:
    """The winner of a running majority vote along each part's border, if it leads by half of the votes.

    A part that has the background or the picture's edge on its border has no frame.
    """
    height, width = labels.shape
    leader, lead, votes = np.zeros((3, count), np.int32)
    unframed = np.zeros(count, np.bool_)
    unframed[0] = True
    for y in range(height):
        for x in range(width):
            part = parts[y, x]
            if unframed[part]:
                continue
            for i, j in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                if not (0 <= i < height and 0 <= j < width) or parts[i, j] == labels[i, j] == 0:
                    unframed[part] = True
                elif parts[i, j] == 0:
                    leader[part] = labels[i, j] if lead[part] == 0 else leader[part]
                    lead[part] += 1 if leader[part] == labels[i, j] else -1
                    votes[part] += 1
    for part in range(count):
        if unframed[part] or 2 * lead[part] < votes[part]:
            leader[part] = 0
    return leader


@kernel
def _sorted_places(labels: Array) -> tuple[Array, Array]:
    """A counting sort, and where each number's places end."""
    most = 0
    for label in labels:
        most = max(most, label)
    ends = np.zeros(most + 2, np.int64)
    for label in labels:
        if label:
            ends[label + 1] += 1
    for label in range(most + 1):
        ends[label + 1] += ends[label]
    order = np.empty(ends[most + 1], np.int64)
    for place in range(len(labels)):
        if labels[place]:
            order[ends[labels[place]]] = place
            ends[labels[place]] += 1
    return order, ends[:-1]
