import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.geometry.plane import fit_plane, fit_plane_robust, height_above
from jostle.geometry.ransac import draw_samples
from jostle.geometry.rigid import fit_rigid, fit_rigid_robust
from jostle.geometry.transforms import (
    apply,
    displacement,
    from_rotation_translation,
    inverse,
    rotation_angle,
    rotation_from_vector,
)

generators = st.integers(0, 2**32).map(np.random.default_rng)
angles = st.sampled_from([0.0, 1e-9, np.pi - 1e-9, np.pi]) | st.floats(0, np.pi)


def turn(rng, angle):
    axis = rng.normal(size=3)
    return angle * axis / np.linalg.norm(axis)


def transform(rng, angle):
    return from_rotation_translation(rotation_from_vector(turn(rng, angle)), rng.normal(size=3))


@given(generators, angles)
def test_a_rotation_vector_means_what_it_does_to_opencv(rng, angle):
    vector = turn(rng, angle)
    assert np.allclose(rotation_from_vector(vector), cv2.Rodrigues(vector)[0])


@given(generators, angles)
def test_the_angle_is_exact_even_near_no_turn_and_half_a_turn(rng, angle):
    assert rotation_angle(transform(rng, angle)) == pytest.approx(angle, abs=1e-12)


@given(generators, angles)
def test_the_inverse_undoes_and_the_product_chains(rng, angle):
    T_a_b, T_b_c, points = transform(rng, angle), transform(rng, 1.0), rng.normal(size=(5, 3))
    assert np.allclose(apply(inverse(T_a_b), apply(T_a_b, points)), points)
    assert np.allclose(apply(T_a_b @ T_b_c, points), apply(T_a_b, apply(T_b_c, points)))


def test_a_spin_in_place_is_a_small_displacement_though_its_translation_is_large():
    centre, rotation = np.array([0, 0, 0.6]), rotation_from_vector(np.radians([0, 3, 0]))
    T = from_rotation_translation(rotation, centre - rotation @ centre)
    assert np.linalg.norm(T[:3, 3]) > 0.03
    assert displacement(T, centre + np.random.default_rng(0).normal(0, 0.03, (50, 3))) < 0.003


@given(generators, angles, st.sampled_from([0.0, 1000.0]))
def test_three_points_give_the_motion_and_never_its_mirror_image(rng, angle, offset):
    T, points = transform(rng, angle), rng.normal(size=(3, 3)) + offset
    assert np.allclose(fit_rigid(points, apply(T, points)), T, atol=1e-5)


@pytest.mark.parametrize("points", [np.ones((4, 3)), np.outer(np.arange(4.0), (1, 2, 3))])
def test_repeated_or_collinear_points_still_give_a_rotation(points):
    T = fit_rigid(points, points + 1)
    assert np.linalg.det(T[:3, :3]) == pytest.approx(1)
    assert np.allclose(apply(T, points), points + 1)


@given(generators, angles)
def test_a_motion_is_found_among_as_many_wrong_matches(rng, angle):
    T, source = transform(rng, angle), rng.uniform(-0.1, 0.1, (60, 3))
    target = apply(T, source) + rng.normal(0, 0.0005, source.shape)
    target[30:] += rng.uniform(0.02, 0.2, (30, 3)) * rng.choice([-1, 1], (30, 3))
    found = fit_rigid_robust(source, target, 0.005, rng)
    assert found.inliers.tolist() == 30 * [True] + 30 * [False]
    assert displacement(inverse(T) @ found.model, source) < 0.001


@pytest.mark.parametrize("count", [0, 2, 10])
def test_too_few_or_unrelated_matches_give_no_motion(count):
    rng = np.random.default_rng(0)
    assert fit_rigid_robust(*rng.normal(size=(2, count, 3)), 0.001, rng) is None


@given(generators, st.integers(3, 20))
def test_no_sample_repeats_a_datum(rng, count):
    assert all(len(set(sample)) == 3 for sample in draw_samples(count, 3, 30, rng))


@given(generators, angles)
def test_a_plane_has_a_unit_normal_towards_the_origin(rng, angle):
    points = apply(transform(rng, angle), rng.normal(size=(10, 3)) * (1, 1, 0))
    plane = fit_plane(points)
    assert np.linalg.norm(plane[:3]) == pytest.approx(1)
    assert np.allclose(height_above(plane, points), 0)
    assert height_above(plane, np.zeros((1, 3)))[0] >= 0


@given(generators, angles)
def test_a_plane_is_found_under_clutter(rng, angle):
    points = rng.uniform(-0.5, 0.5, (100, 3))
    points[:, 2] = np.concatenate([rng.normal(0, 0.0005, 60), rng.uniform(0.02, 0.3, 40)])
    found = fit_plane_robust(apply(transform(rng, angle), points), 0.005, rng)
    assert found.inliers.tolist() == 60 * [True] + 40 * [False]
