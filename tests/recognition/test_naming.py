import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle import View
from jostle.recognition.naming.histograms import Axis, joint_histogram
from jostle.recognition.naming.paper import NearestNeighbours, chi_squared, hue_histogram
from jostle.recognition.naming.spans import Span, Spans
from jostle.recognition.naming.traits import Traits
from jostle.sim.shapes import printed

seeds = st.integers(0, 1000)


@given(seeds)
def test_the_histogram_splits_each_sample_between_its_neighbouring_bins(seed):
    bins, places = (4, 1, 6), np.random.default_rng(seed).uniform(-2, 8, (3, 50))
    shares = [
        np.maximum(1 - abs(row.clip(0, n - 1)[:, None] - np.arange(n)), 0)
        for row, n in zip(places, bins, strict=True)
    ]
    expected = np.einsum("ni,nj,nk->ijk", *shares).ravel() / 50
    assert joint_histogram(*map(Axis, places, bins)) ** 2 == pytest.approx(expected, abs=1e-5)


@given(seeds, st.integers(1, 8))
def test_the_distance_to_a_span_is_that_of_ridge_regression(seed, count):
    *vectors, query = np.random.default_rng(seed).normal(size=(count + 1, 30))
    centred, target = vectors - np.mean(vectors, axis=0), query - np.mean(vectors, axis=0)
    weights = np.linalg.solve(centred @ centred.T + 0.5 * np.eye(count), centred @ target)
    expected = np.sum((target - weights @ centred) ** 2) + 0.5 * weights @ weights
    spans = Spans([Span.of(np.array(vectors), 0.5), Span.of(query[None], 0.5)])
    assert spans.distances(query) == pytest.approx([expected, 0], abs=1e-6)


def test_the_pattern_ignores_turns_casts_and_the_background():
    rgb, mask = printed(0)[:150, :150], np.hypot(*(np.indices((150, 150)) - 74.5)) < 70
    changed = np.where(mask[..., None], np.rot90(rgb) * (0.9, 0.8, 0.7), 255).astype(np.uint8)
    first, second, other = (
        Traits.of(View(picture, mask)).pattern for picture in (rgb, changed, printed(1)[:150, :150])
    )
    assert np.sum((first - second) ** 2) < 0.2 * np.sum((first - other) ** 2)


def test_faint_colours_hardly_count_in_the_hue_histogram():
    rgb = np.array([[(200, 0, 0), (196, 196, 200), (0, 200, 0)]], np.uint8)
    histogram = hue_histogram(View(rgb, np.array([[True, True, False]])), 6)
    assert histogram[0] == pytest.approx(255 / 260) and histogram.sum() == pytest.approx(1)


def test_chi_squared_is_the_textbook_sum():
    a, b = np.array([[0.5, 0.5, 0, 0], [0, 0.2, 0.8, 0]]), np.array([0, 0.2, 0.8, 0])
    assert chi_squared(a, b) == pytest.approx([(0.5 + 0.09 / 0.7 + 0.8) / 2, 0])


def test_two_of_three_neighbours_outvote_the_nearest():
    histograms = np.array([[0.5, 0.5], [0.6, 0.4], [0.7, 0.3], [0, 1]])
    scores = NearestNeighbours().train(histograms, np.array([0, 1, 1, 2]))(histograms[0])
    assert scores[1] > scores[0] > scores[2] == 0
