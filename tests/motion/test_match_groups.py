import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jostle.geometry.transforms import rotation_from_vector
from jostle.motion.epipolar import group_matches
from jostle.segmentation.labels import cross_counts
from jostle.sensing.camera import Camera

CAMERA = Camera(640, 480, 550.0, 550.0, 319.5, 239.5)


def dome(rng, x, shift, count=70):
    """The matches on a rounded thing that turns and shifts."""
    flat = rng.uniform(-0.06, 0.06, (count, 2))
    points, centre = np.column_stack([flat, 6 * (flat**2).sum(axis=1)]), np.array([x, 0, 0.7])
    moved = points @ rotation_from_vector(rng.normal(0, 0.2, 3)).T + shift
    return np.hstack([CAMERA.project(p + centre) for p in (points, moved)]) + rng.normal(0, 0.4, (count, 4))


def wrong(rng, count):
    return rng.uniform(0, (640, 480, 640, 480), (count, 4))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 3))
def test_motions_are_counted_and_wrong_matches_left_out(seed, count):
    rng = np.random.default_rng(seed)
    bodies = [dome(rng, 0.22 * (k - 1), (0, 0.15 * (-1) ** k, 0)) for k in range(count)]
    truth = np.repeat(np.arange(count + 1), [100] + [70] * count)
    counts = cross_counts(truth, group_matches(np.vstack([wrong(rng, 100), *bodies])))
    assert counts.shape == (count + 1, count + 1)
    assert counts[0, 0] >= 96
    assert (counts[1:, 1:].max(axis=1) >= 66).all()


@pytest.mark.parametrize("count", [0, 1, 7, 400])
def test_wrong_matches_alone_make_no_motion(count):
    assert group_matches(wrong(np.random.default_rng(0), count)).tolist() == [0] * count


def test_copies_of_a_match_are_no_support_for_it():
    assert not group_matches(np.repeat(wrong(np.random.default_rng(0), 30), 12, axis=0)).any()


def test_the_real_pairs_are_grouped(data):
    from benchmarks.plain import misclassified

    assert misclassified(data, group_matches)["mean_percent"] < 2.5
