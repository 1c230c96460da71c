import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.cylinders import degrees_between, half_cylinder
from jostle.geometry.cylinder import distance_to_cylinder, fit_cylinder_by_gaussian_image, fit_cylinder_robust
from jostle.geometry.plane import fit_plane, fit_plane_robust, height_above
from jostle.geometry.rigid import fit_rigid, fit_rigid_robust
from jostle.geometry.sphere import distance_to_sphere, fit_sphere, fit_sphere_robust
from jostle.geometry.transforms import apply
from jostle.geometry.xmeans import x_means

generators = st.integers(0, 2**32).map(np.random.default_rng)
offsets = st.sampled_from([0.0, 1e6])
RADII = (0.01, 0.15)
CYLINDER_FITS = [fit_cylinder_robust, fit_cylinder_by_gaussian_image]
DEGENERATE = [np.empty((0, 3)), np.ones((1, 3)), np.ones((50, 3)), np.outer(np.arange(50.0), (1, 2, 3)) / 500]


def directions(rng, count, dimensions=3):
    vectors = rng.normal(size=(count, dimensions))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def face(rng, count, size=(0.1, 0.1)):
    return np.column_stack([rng.uniform(0, size, (count, 2)), rng.normal(0, 0.001, count)])


@given(generators, st.sampled_from([2, 3]), st.sampled_from([0.0, 1000.0]))
def test_the_fewest_points_give_the_centre_with_its_signs_and_the_radius_not_its_square(rng, size, offset):
    centre = rng.normal(size=size) + offset
    assert np.allclose(fit_sphere(centre + 0.04 * directions(rng, size + 1, size)), [*centre, 0.04], 0, 1e-5)


@given(generators, offsets)
def test_a_noisy_half_ball_is_found_among_outliers(rng, offset):
    ball = 0.04 * directions(rng, 200)
    ball[:, 2] = -abs(ball[:, 2])
    points = np.vstack([ball + rng.normal(0, 0.001, ball.shape), rng.uniform(-0.1, 0.1, (100, 3))]) + offset
    found = fit_sphere_robust(points, 0.003, RADII, rng)
    assert np.allclose(found.model, [offset, offset, offset, 0.04], 0, 0.0015)
    assert np.array_equal(found.inliers, abs(distance_to_sphere(found.model, points)) < 0.003)


@pytest.mark.parametrize("fit", CYLINDER_FITS)
@settings(max_examples=15)
@given(generators, offsets, st.sampled_from([1, 10]))
def test_the_axis_of_a_half_cylinder_is_found_far_away_and_with_repeated_points(fit, rng, offset, copies):
    points, axis = half_cylinder(rng, count=1000)
    points = np.vstack([points, *[points[:100]] * (copies - 1)]) + offset
    found = fit(points, 0.003, RADII, rng)
    assert degrees_between(found.model[3:6], axis) < 1
    assert np.median(abs(distance_to_cylinder(found.model, points))) < 0.0015


@pytest.mark.parametrize("fit", [fit_sphere_robust, *CYLINDER_FITS])
@settings(max_examples=20)
@given(generators)
def test_no_bounded_round_shape_beats_the_plane_on_a_flat_patch(fit, rng):
    points = face(rng, 100)
    curved = fit(points, 0.002, RADII, rng)
    assert curved is None or curved.inliers.sum() < fit_plane_robust(points, 0.002, rng).inliers.sum()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("points", DEGENERATE)
@pytest.mark.parametrize("fit", [fit_sphere_robust, *CYLINDER_FITS])
def test_repeated_or_collinear_points_are_no_round_shape(fit, points):
    assert fit(points, 0.002, RADII, np.random.default_rng(0)) is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("points", DEGENERATE[2:])
def test_repeated_or_collinear_points_lie_on_their_plane_and_follow_their_motion(points):
    rng = np.random.default_rng(0)
    assert fit_plane_robust(points, 0.002, rng).inliers.all()
    assert fit_rigid_robust(points, points + 1, 0.002, rng).inliers.all()


def test_many_single_precision_points_far_from_the_origin_give_their_plane_and_motion():
    points = (face(np.random.default_rng(0), 100_000) + 100).astype(np.float32)
    assert abs(height_above(fit_plane(points), points)).max() < 0.006
    assert np.allclose(apply(fit_rigid(points, points + 1), points), points + 1, 0, 1e-4)


@given(generators, st.sampled_from([(0.1, 0.1), (0.3, 0.05)]), st.sampled_from([30, 300]))
def test_x_means_leaves_one_flat_face_whole(rng, size, count):
    assert len(x_means(face(rng, count, size), 0.01, rng)) == 1


@given(generators, st.integers(2, 5), offsets)
def test_x_means_parts_faces_that_share_a_plane(rng, count, offset):
    points = np.vstack([face(rng, 100) + np.array([0.25 * k, 0, 0]) for k in range(count)]) + offset
    clusters = x_means(points, 0.01, rng)
    assert (
        sorted(members.tolist() for members in clusters) == np.arange(100 * count).reshape(-1, 100).tolist()
    )


@pytest.mark.parametrize("points", DEGENERATE)
def test_x_means_makes_at_most_one_cluster_of_repeated_or_collinear_points(points):
    assert [len(c) for c in x_means(points, 0.01, np.random.default_rng(0))] == [len(points)][: len(points)]
