"""Which of the mixture's Gaussians, links and joints are the object's."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from jostle.articulation.hints import Hint
from jostle.articulation.mixture.cloud import ACROSS, FITTING
from jostle.articulation.mixture.gaussians import Mixture
from jostle.articulation.mixture.steps import match_fits
from jostle.articulation.mixture.views import Views
from jostle.articulation.relations import two_states
from jostle.articulation.results import Articulation, Joint
from jostle.geometry.transforms import apply
from jostle.runtime.errors import InputError, warn
from jostle.sensing.camera import Camera

_MATCHES = 10
"""In each view, which prove a link."""

_SLIVER = 0.02
"""Share of the Gaussians below which a link fits somewhere by chance."""

_MARKED = 0.2
"""Share of a link that a hint must cover. It is low: people paint roughly, and Gaussians lie on edges."""

_GAP = 4.0
"""In [unit]: Gaussians that are farther apart are on separate pieces."""

_STRAYS = 15
"""Gaussians of a link on a piece, up to which they may be there by mistake."""


def borne_out(mixture: Mixture, views: Views, least: float) -> Mixture:
    """Without links that fit by chance, as one flat face does on another. The best is always kept.

    A link needs matches, or else the share `least` of what the views could show of it must fit.
    """
    fitting, shown, matched = np.zeros((3, mixture.motions.shape[1]))
    for view in views.others:
        cloud, placed, matches = views.clouds[view], mixture.placed(view), views.matches[view]
        fits = cloud.nearest(placed, ACROSS)[1] > FITTING
        np.add.at(fitting, mixture.links, fits)
        np.add.at(shown, mixture.links, fits | ~cloud.hides(placed.points))
        distances, owners = KDTree(mixture.means.points).query(matches.source)
        own = (mixture.links[owners] == np.arange(len(shown))[:, None]) & (distances < _GAP / 2)
        matched += (own & (match_fits(mixture.motions[view], matches) > FITTING)).sum(axis=1)
    sizable = np.bincount(mixture.links, minlength=len(shown)) >= _SLIVER * len(mixture.links)
    shares = sizable * fitting / np.maximum(shown, 1)
    kept = (shares >= min(least, shares.max())) | (matched >= _MATCHES * len(views.others))
    if not kept[mixture.links].all():
        warn("Some of what changed between the views fits no rigid motion, and is left out.")
    return mixture.take(kept[mixture.links])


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


def doubting_gaps(found: Articulation, unit: float) -> Articulation:
    """Between two states, separate things often move as if jointed. So only links that touch are sure.

    A hinge holds its links together in both states. An open drawer may show only its front.
    """

    def touch(joint: Joint, value: float) -> bool:
        child = KDTree(apply(joint.line.motion(value), found.link(joint.child).points))
        return bool(KDTree(found.link(joint.parent).points).count_neighbors(child, _GAP * unit) > _STRAYS)

    def proven(joint: Joint) -> bool:
        enough = all if joint.type == "revolute" else any
        return not two_states(joint.values) or enough(touch(joint, value) for value in joint.range)

    return replace(found, joints=tuple(replace(j, sure=j.sure and proven(j)) for j in found.joints))
