"""Which of the mixture's Gaussians are the object's."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from jostle.articulation.hints import Hint
from jostle.articulation.mixture.gaussians import Mixture
from jostle.articulation.mixture.views import Views
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera

_MARKED = 0.2
"""Share of a link that a hint must cover. It is low: people paint roughly, and Gaussians lie on edges."""

_GAP = 4.0
"""In [unit]: Gaussians that are farther apart are on separate pieces."""

_STRAYS = 15
"""Gaussians of a link on a piece, up to which they may be there by mistake."""


def hinted(mixture: Mixture, views: Views, hint: Hint, camera: Camera) -> Mixture:
    """What lies in a box; or the link under each label, and the largest one that is not painted."""
    places = mixture.placed(0).points * views.clouds[0].unit
    labels = hint.at(places if places.shape[1] == 2 else camera.project(places))
    if not labels.any():
        raise InputError("The hint lies off the object. Draw it on the first frame.")
    sizes = np.bincount(mixture.links)
    marked = np.bincount(mixture.links, labels > 0) / np.maximum(sizes, 1)
    if not hint.names_links:
        return mixture.take((labels > 0) & (marked >= min(_MARKED, marked.max()))[mixture.links])
    kept = [np.bincount(mixture.links[labels == label]).argmax() for label in np.unique(labels[labels > 0])]
    if (unpainted := sizes * (marked < _MARKED)).any():
        kept.append(unpainted.argmax())
    return mixture.take(np.isin(mixture.links, kept))


def without_clutter(mixture: Mixture) -> Mixture:
    """Things that stand nearby move as a still base does. So a link keeps only the pieces that it shares."""
    tree = KDTree(mixture.means.points)
    count, pieces = connected_components(tree.sparse_distance_matrix(tree, _GAP, output_type="coo_matrix"))
    table = np.zeros((count, mixture.motions.shape[1]), int)
    np.add.at(table, (pieces, mixture.links), 1)
    present = table > _STRAYS
    shared = present.sum(axis=1) > 1
    return mixture.take(shared[pieces] | ~present[shared].any(axis=0)[mixture.links])
