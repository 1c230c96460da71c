import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.recognition import nibbles
from jostle.recognition.classes import ClassSearch
from jostle.recognition.places import fit_places
from jostle.recognition.projection import principal_components
from jostle.recognition.votes import Bins, cast_votes, find_bursts, pack_geometry
from jostle.recognition.warps import stretch

seeds = st.integers(0, 2**32 - 1)


def levels(rng, count):
    return rng.integers(0, 16, (count, nibbles.DIMENSIONS)).astype(np.float32)


@given(seeds, st.integers(0, 200))
def test_the_two_nearest_members_of_the_opened_leaves_are_exact(seed, count):
    rng = np.random.default_rng(seed)
    members, queries, leaf = levels(rng, count), levels(rng, 5), rng.integers(0, 6, count)
    leaves = np.array([rng.permutation(6)[:3] for _ in queries])
    lists = nibbles.sort_into_lists(leaf, nibbles.pack(members))
    found, distance = nibbles.nearest_members(*lists, nibbles.pack(queries), leaves, 1000, 2)
    for query, opened, numbers, given_distance in zip(queries, leaves, found, distance, strict=True):
        exact = np.append(
            np.where(np.isin(leaf, opened), np.linalg.norm(members - query, axis=1), np.inf), np.inf
        )
        np.testing.assert_allclose(given_distance, np.sort(np.append(exact, np.inf))[:2], rtol=1e-5)
        np.testing.assert_allclose(exact[numbers], given_distance, rtol=1e-5)


def test_no_further_leaf_is_opened_once_enough_were_compared():
    members = levels(np.random.default_rng(0), 100)
    lists, query = (
        nibbles.sort_into_lists(np.arange(100) // 50, nibbles.pack(members)),
        nibbles.pack(members[-1:]),
    )
    nearest = [nibbles.nearest_members(*lists, query, np.array([[0, 1]]), n, 1)[0].item() for n in (50, 51)]
    assert nearest[0] < 50 and nearest[1] == 99


def test_the_tree_leads_a_centre_to_its_own_leaf():
    rng = np.random.default_rng(0)
    branches = levels(rng, nibbles.BRANCHES)
    leaves = nibbles.pack(
        np.repeat(branches, nibbles.BRANCHES, axis=0) + rng.normal(0, 1, (nibbles.LEAVES, 32))
    )
    tree = nibbles.as_tree(nibbles.pack(branches), leaves)
    assert (
        nibbles.nearest_leaves(tree, leaves[::37].copy(), 2, 3)[:, 0] == np.arange(nibbles.LEAVES)[::37]
    ).all()


def test_mahalanobis_prefers_a_steady_direction_to_a_wide_one():
    rng = np.random.default_rng(0)
    points, noise = rng.normal(0, (3, 1, 0.1), (5000, 3)), rng.normal(0, (3, 0.1, 0.1), (5000, 3))
    assert np.abs(principal_components(points, 1).matrix).argmax() == 0
    assert np.abs(principal_components(points, 1, noise).matrix).argmax() == 1


def test_each_patch_votes_for_its_whole_class_with_a_total_of_one():
    rng, search = np.random.default_rng(0), ClassSearch()
    patches = np.repeat(rng.normal(size=(100, 64)), 20, axis=0) + rng.normal(0, 0.1, (2000, 64))
    patches = np.float32(patches / np.linalg.norm(patches, axis=1, keepdims=True))
    index = search.index([search.encode(patches)])
    seen, learned, weight = index.match(index.project(patches[::20]))
    assert index.points.shape == (2000, 20) and 70 <= len(index.members) <= 120
    np.testing.assert_allclose(np.bincount(seen, weight), 1, rtol=1e-5)
    assert set(seen[learned // 20 == seen]) == set(range(100))


def votes_for(rng, linear, shift, count):
    units = rng.uniform(-0.5, 0.5, (count, 2))
    geometry = pack_geometry(units, np.tile(linear, (count, 1, 1)))
    pixels, axes = np.float32(units @ linear.T + shift), np.tile(np.eye(2, dtype=np.float32), (count, 1, 1))
    return pixels, axes, geometry


@given(seeds, st.sampled_from([0.0, np.pi, -np.pi / 2]) | st.floats(-np.pi, np.pi), st.floats(40, 250))
def test_two_copies_make_two_places_among_random_votes(seed, angle, size):
    rng = np.random.default_rng(seed)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear, shifts = turn @ stretch(0.7 * size, size, rng.uniform(0, np.pi)), [(200, 300), (900, 100)]
    groups = [votes_for(rng, linear, shift, count) for shift, count in zip(shifts, (12, 8), strict=True)]
    groups += [
        votes_for(rng, rng.uniform(40, 250) * np.eye(2), rng.uniform(0, 1000, 2), 1) for _ in range(60)
    ]
    numbers = np.arange(80)
    votes = cast_votes(
        numbers, numbers, np.ones(80, np.float32), *map(np.concatenate, zip(*groups, strict=True))
    )
    places = fit_places(find_bursts(votes, np.zeros(80, np.int32), np.array([0.7]), Bins()))
    for homography, shift in zip(places.homography, shifts, strict=False):
        np.testing.assert_allclose(homography[:2], np.c_[linear, shift], atol=0.05 * size)
    assert places.weight[:2] == pytest.approx([12, 8], abs=1)


@pytest.mark.parametrize(("repeats", "activation"), [(0.0, 1), (1.0, 5)])
def test_repeated_votes_of_one_patch(repeats, activation):
    zeros = np.zeros(5, np.int64)
    votes = cast_votes(
        zeros, zeros, np.ones(5, np.float32), *votes_for(np.random.default_rng(0), 99 * np.eye(2), 0, 1)
    )
    bursts = find_bursts(votes, np.zeros(5, np.int32), np.array([0.7]), Bins(repeats=repeats))
    assert bursts.activation.tolist() == [activation]
